"""A spec worker's handoff: the records written so far, and the one that the run is waiting for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve, frozen

from rolebound import Context, Handoff, Section
from rolebound.roles.spec.acceptance import acceptance_links
from rolebound.roles.spec.actions import Accept
from rolebound.roles.spec.amendment import Proposal
from rolebound.roles.spec.comparison import Results
from rolebound.roles.spec.partner import SharedPaths
from rolebound.roles.spec.project import project_link, read_records
from rolebound.roles.spec.records.graph import Actor, entry
from rolebound.roles.spec.records.writer import first_revision
from rolebound.roles.spec.reviews import ReviewOutcome, review_request
from rolebound.roles.spec.run_record import AttemptReport
from rolebound.roles.spec.states import AWAITING_ACCEPTANCE
from rolebound.roles.spec.submission import Submission
from rolebound.roles.spec.work import Output, early_outputs, own_changes, unpermitted
from rolebound.text import clip, listing

_OF_RESULTS = (
    "Each output keeps to its own rule, which no check evaluates.",
    "The evidence supports the requirements, and the run record leaves nothing unresolved.",
)


@frozen(kw_only=True)
class SpecHandoff(Handoff):
    """A spec worker's handoff. Paths are relative to the workspace.

    The work snapshot lists the specification with its approval and review, the inputs, a copy under
    `artifacts/kept/` of every file in scope, and `rolebound-work.json`. That file holds the
    arguments of `submit`, with `format` (1), `files` (each `path`, `sha256` and `kept` copy),
    `platform`, `programs`, `checklist` and `consulted`, which fingerprints the files that an
    argument names and those whose change was disowned.

    Every attempt gets revision 1 of a run record, which lists preserved copies of its outputs. One
    that passes also gets revision 2, which lists the outputs in place and is the one to accept.
    Once those are replaced, `attempts` names revision 1 again. Exit codes and the ends of the
    output are in `environment.details`. An interrupted attempt is recorded on resume, and is not
    run again. A `.json` output must be strict JSON that does not pose as a record.

    An amendment's `edits` are all the files that the step's next revision may add: those that the
    worker listed, and the next `r<N>.json` of the step, its units and each superseded decision. A
    reopened step's work snapshot lists the accepted work that it replaces, and a second snapshot
    with the new copies. Their names come from their content, so no amendment could list them.
    Vibe2Spec verifies that inner snapshot's fingerprints, and the library compares its paths with
    the amendment.

    Attributes:
        project: The project record in force.
        to_review: The snapshot that awaits a review.
        workers: Whom that review must list as workers.
        checklist: What its reviewer must confirm, since code cannot.
        to_accept: The content of the awaited acceptance, less the user's response.
        attempts: The run record of each attempt, failed ones too.
        comparisons: The latest comparison record of each unit.
        amendment: The record that proposes reopening a finished step.
    """

    project: str = ""
    to_review: str | None = None
    workers: tuple[Actor, ...] = ()
    checklist: tuple[str, ...] = ()
    to_accept: Mapping[str, Any] | None = None
    attempts: tuple[str, ...] = ()
    comparisons: tuple[str, ...] = ()
    amendment: str | None = None

    def observe(self, context: Context) -> SpecHandoff:
        """Fill in the fields above.

        Args:
            context: The run and its workspace, as they are now.

        Returns:
            A copy with those fields set.
        """
        run, wanted = context.run, review_request(context.run)
        checklist: tuple[str, ...] = ()
        if wanted:
            prepared = run.notes(Submission, last=1)[0].checklist
            checklist = _OF_RESULTS if wanted.phase == "results" else prepared
        return evolve(
            self,
            project=project_link(run).path,
            to_review=wanted.snapshot.path if wanted else None,
            workers=wanted.workers if wanted else (),
            checklist=checklist,
            to_accept=acceptance_links(run) if run.state == AWAITING_ACCEPTANCE else None,
            attempts=tuple(_record_of(context, report) for report in run.notes(AttemptReport)),
            comparisons=tuple(f.path for r in run.notes(Results, last=1) for f in r.comparisons),
            amendment=next((each.record.path for each in run.notes(Proposal)), None),
        )

    def markdown(self, *extra: Section) -> str:
        """The handoff as a page, with the checklist of any awaited review.

        Args:
            *extra: More sections to show.

        Returns:
            Markdown text.
        """
        lines = (self.to_review, *self.checklist) if self.to_review else ()
        return super().markdown(Section("To review", lines), *extra)


def _record_of(context: Context, report: AttemptReport) -> str:
    """The last revision of an attempt's record that still holds."""
    record = report.entrant.record
    lasting = first_revision(record.path)
    holds = lasting == record.path or not read_records(context, entry(record)).findings
    return record.path if holds else lasting


def report_records(context: Context) -> Iterator[Section]:
    run = context.run
    attempts = [
        f"{_record_of(context, each)}: {clip(' '.join(each.problems), 2000) or 'passed.'}"
        for each in run.notes(AttemptReport)
    ]
    yield Section("Attempts", tuple(attempts))
    for results in run.notes(Results, last=1):
        yield Section("Comparison", (*(f.path for f in results.comparisons), *results.problems))
    for shared in run.notes(SharedPaths, last=1):
        warning = (
            f"The two runs wrote different bytes at {listing(shared.paths)}, so the partner's "
            "record lists copies. Vibe2Spec's validator rejects that."
        )
        yield Section("Outputs that differ", (warning,), "risk")
    yield Section(
        "Reviews", tuple(clip(review.summary, 2000) for review in run.notes(ReviewOutcome))
    )
    yield Section("Acceptance", tuple(taken.action.describe() for taken in run.taken(Accept)))
    yield Section("Reopening", tuple(each.record.path for each in run.notes(Proposal)), "undone")


def report_unapproved(context: Context) -> Iterator[Section]:
    run = context.run
    early = [
        f"{output.file.path} is no evidence of a reviewed command. A copy is {output.kept.path}."
        for output in run.notes(Output)
        if not output.authorised
    ]
    early += [f"{file.path} is there, and is not authorised." for file in early_outputs(context)]
    yield Section("Unauthorised outputs", tuple(dict.fromkeys(early)), "risk")
    outside = unpermitted(run, context.get(own_changes).paths)
    yield Section("Changed outside the permitted paths", tuple(outside), "risk")
