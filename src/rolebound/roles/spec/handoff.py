"""A spec worker's handoff: the records written so far, and the one that the run is waiting for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import evolve, frozen

from rolebound._core.handoff import Section
from rolebound._text import clip
from rolebound._work.context import Context
from rolebound._work.handoff import Handoff
from rolebound.roles.spec.actions import Accept
from rolebound.roles.spec.checking import project_link, read
from rolebound.roles.spec.comparing import Results
from rolebound.roles.spec.records.graph import Actor, entry
from rolebound.roles.spec.records.writer import first_revision
from rolebound.roles.spec.reopening import Proposal
from rolebound.roles.spec.results import Report
from rolebound.roles.spec.reviewing import Verdict, acceptance_links, request
from rolebound.roles.spec.submitting import Submission
from rolebound.roles.spec.work import Output, early_outputs, own_changes, unpermitted

AWAITING_ACCEPTANCE = "awaiting_acceptance"

_OF_RESULTS = (
    "Each output keeps to its own rule, which no check evaluates.",
    "The evidence supports the requirements, and the run record leaves nothing unresolved.",
)


@frozen(kw_only=True)
class SpecHandoff(Handoff):
    """Paths are relative to the workspace."""

    project: str = ""
    """The project record in force."""
    to_review: str | None = None
    """The snapshot that awaits a review."""
    workers: tuple[Actor, ...] = ()
    """Whom that review must list as workers."""
    checklist: tuple[str, ...] = ()
    """What its reviewer must confirm, since code cannot."""
    to_accept: Mapping[str, Any] | None = None
    """The content of the awaited acceptance, less the user's response."""
    attempts: tuple[str, ...] = ()
    """The run record of each attempt, failed ones too."""
    comparisons: tuple[str, ...] = ()
    amendment: str | None = None

    def observe(self, context: Context) -> SpecHandoff:
        run, wanted = context.run, request(context.run)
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
            attempts=tuple(_record_of(context, report) for report in run.notes(Report)),
            comparisons=tuple(f.path for r in run.notes(Results, last=1) for f in r.comparisons),
            amendment=next((each.record.path for each in run.notes(Proposal)), None),
        )

    def markdown(self, *extra: Section) -> str:
        lines = (self.to_review, *self.checklist) if self.to_review else ()
        return super().markdown(Section("To review", lines), *extra)


def _record_of(context: Context, report: Report) -> str:
    """The last revision of an attempt's record that still holds."""
    record = report.entrant.record
    lasting = first_revision(record.path)
    holds = lasting == record.path or not read(context, entry(record)).findings
    return record.path if holds else lasting


def report_records(context: Context) -> Iterator[Section]:
    run = context.run
    attempts = [
        f"{_record_of(context, each)}: {clip(' '.join(each.problems), 2000) or 'passed.'}"
        for each in run.notes(Report)
    ]
    yield Section("Attempts", tuple(attempts))
    for results in run.notes(Results, last=1):
        yield Section("Comparison", (*(f.path for f in results.comparisons), *results.problems))
    yield Section("Reviews", tuple(clip(verdict.summary, 2000) for verdict in run.notes(Verdict)))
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
