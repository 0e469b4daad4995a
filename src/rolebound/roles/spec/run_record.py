"""The run record of an attempt, and the conditions that decide where the run goes next."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import asdict, frozen

from rolebound import Context, RunView, Unresolved, effect, guard, stored_as
from rolebound.events import Moved
from rolebound.roles.spec.actions import Submit
from rolebound.roles.spec.attempt import Attempt, commands
from rolebound.roles.spec.comparison import Entrant, failures, write_results
from rolebound.roles.spec.observations import check_result
from rolebound.roles.spec.records.graph import Actor, File, entry, fingerprints, load
from rolebound.roles.spec.records.rules import CheckOutcome, result
from rolebound.roles.spec.reviews import ReviewOutcome
from rolebound.roles.spec.submission import Submission
from rolebound.roles.spec.terms import Terms, latest, submitted_plan, worker, writer
from rolebound.roles.spec.work import Output
from rolebound.text import clip

_LIBRARY = Actor("rolebound", "rolebound")
_WAIVED = "The run is observe-only and a guard was waived, so this may not be the reviewed work."
_INTERRUPTED = (
    "Unresolved: the attempt was interrupted, so its last command's outcome is unknown, its files "
    "are as they were found afterwards, and finished_at and elapsed_ms are lower bounds."
)


@stored_as("report")
@frozen
class AttemptReport:
    """An attempt that has its run record."""

    review: int
    entrant: Entrant
    problems: tuple[str, ...]
    """Empty if it passed."""


@guard(name="went_beyond_approval")
def went_beyond_approval(run: RunView, _: object) -> bool:
    return bool(latest(run, Attempt).breach)


@guard(name="attempt_failed")
def attempt_failed(run: RunView, _: object) -> bool:
    return bool(latest(run, AttemptReport).problems)


@guard(name="is_paired")
def is_paired(run: RunView, _: object) -> bool:
    return bool(latest(run, Terms).paired_checks)


@effect(repeatable=True, name="record_attempt")
def record_attempt(context: Context) -> str:
    """Give the last attempt its run record, unless it has one."""
    run = context.run
    attempts, reports = run.notes(Attempt, last=1), run.notes(AttemptReport, last=1)
    if not attempts or (reports and reports[0].review == attempts[0].review):
        return ""
    report = _write_record(context, attempts[0], latest(run, Terms))
    if not report.problems and not latest(run, Terms).paired_checks:
        write_results(context, report.entrant)
    context.note(report)
    outcome = clip(" ".join(report.problems), 1500) or "Every check passed."
    return f"The attempt is recorded in {report.entrant.record.path}. {outcome}"


def _write_record(context: Context, attempt: Attempt, terms: Terms) -> AttemptReport:
    run, root = context.run, context.workspace.root
    outputs = attempt.outputs
    if not attempt.ended:
        outputs = tuple(fingerprints(root, terms.write_paths).values())
        context.note(Unresolved(_INTERRUPTED.removeprefix("Unresolved: ")))
    kept = _keep_outputs(context, outputs, authorised=attempt.ended)

    if problems := list(_reasons_not_to_check(run, attempt)):
        unchecked: CheckOutcome = ("unable_to_determine", "The attempt did not end as approved.")
        results = [result(check.id, None, unchecked) for check in terms.checks]
    else:
        results = _check_results(context, kept)
        problems = list(dict.fromkeys([*_unusable(root, terms, outputs), *failures(results)]))

    # Its author and name do not depend on the worker, so both runs of a pair have the same one.
    inputs = writer(context, _LIBRARY).snapshot("inputs", "The saved inputs.", terms.inputs)
    content = {
        **_what_was_run(context, attempt, problems),
        "input_snapshot_ref": inputs.ref,
        "check_results": results,
        "resource_use": _resource_use(attempt, terms.inputs, outputs),
    }
    # Revision 1 lists copies, so it outlives later attempts. Upstream accepts only declared paths.
    copies = [*kept.values()]
    record = _revision(context, content, copies, "Copies of what it wrote; if nothing, its inputs.")
    if not problems:
        record = _revision(context, content, outputs, "What it wrote, in place.", after=record)
    work = latest(run, Submission).snapshot
    entrant = Entrant(record, worker(run), work, inputs, tuple(results))
    return AttemptReport(attempt.review, entrant, tuple(problems))


def _keep_outputs(context: Context, outputs: Sequence[File], authorised: bool) -> dict[str, File]:
    """Preserve a copy of each output, and return the copies by the outputs' paths."""
    write = writer(context)
    kept = {file.path: write.keep(file) for file in outputs}
    for file in outputs:
        context.note(Output(file, kept[file.path], authorised))
    return kept


def _reasons_not_to_check(run: RunView, attempt: Attempt) -> Iterator[str]:
    yield from filter(None, (attempt.breach, attempt.error))
    if not attempt.ended:
        yield _INTERRUPTED
    if any(isinstance(event, Moved) for event in run.waived):
        yield _WAIVED


def _check_results(context: Context, kept: Mapping[str, File]) -> list[dict[str, Any]]:
    run, root = context.run, context.workspace.root
    sources = {each.check: each for each in submitted_plan(run).observations}
    checks = latest(run, Terms).checks
    return [check_result(root, check, sources[check.id], kept) for check in checks]


def _what_was_run(context: Context, attempt: Attempt, problems: Sequence[str]) -> dict[str, Any]:
    """The fields of a run record that say what ran, where, when and on whose authority."""
    run = context.run
    terms, submission, plan = latest(run, Terms), latest(run, Submission), submitted_plan(run)
    settings = list(_settings(terms, plan))
    started = zip(plan.commands[: attempt.calls], commands(context), strict=False)
    details = "\n".join(dict.fromkeys([*attempt.log, *problems]))
    return {
        "step_id": terms.step,
        "step_revision": terms.revision,
        "spec_snapshot_ref": terms.specification.ref,
        "work_snapshot_ref": submission.snapshot.ref,
        "pre_execution_review_ref": latest(run, ReviewOutcome).record.ref,
        "commands": [
            {
                "program": command.argv[0],
                "args": command.argv[1:],
                "cwd": call.cwd,
                "environment": [row for row in settings if row["name"] in call.environment],
            }
            for call, command in started
        ],
        "effective_settings": settings,
        "environment": {
            "runtime": _runtime(submission, plan),
            "platform": submission.environment.platform,
            "details": details.encode(errors="backslashreplace").decode(),
        },
        "worker": asdict(worker(run)),
        "started_at": _timestamp(attempt.started),
        "finished_at": _timestamp(attempt.seen),
    }


def _resource_use(
    attempt: Attempt, inputs: Sequence[File], outputs: Sequence[File]
) -> dict[str, int]:
    return {
        "elapsed_ms": attempt.elapsed_ms,
        "input_bytes": sum(file.size for file in inputs),
        "output_bytes": sum(file.size for file in outputs),
        "calls": attempt.calls,
    }


def _revision(
    context: Context,
    content: Mapping[str, Any],
    outputs: Sequence[File],
    purpose: str,
    after: File | None = None,
) -> File:
    """Write a revision of the run record, with a snapshot of these outputs."""
    write = writer(context)
    listed = write.snapshot("outputs", purpose, outputs or latest(context.run, Terms).inputs)
    return write.record("run", "run", {**content, "output_snapshot_ref": listed.ref}, after=after)


def _unusable(root: str, terms: Terms, outputs: Sequence[File]) -> Iterator[str]:
    """Why no record could list these outputs as the step's."""
    written = {file.path for file in outputs}
    yield from (f"The output {p} was not written." for p in terms.outputs if p not in written)
    yield from map(str, load(root, *map(entry, outputs)).findings[:10])


def _settings(terms: Terms, plan: Submit) -> Iterator[dict[str, Any]]:
    for row in plan.settings:
        choice = terms.choice(row.decision)
        assert choice  # checked on submission
        source = f"{row.source} (used at {row.used_at})"
        yield {
            "name": row.name,
            "value": row.value,
            "decision_ref": choice.file.ref,
            "source": source,
        }


def _runtime(submission: Submission, plan: Submit) -> str:
    programs = dict.fromkeys(filter(None, submission.environment.programs))
    seen = "; ".join(f"{program.path} (sha256 {program.sha256})" for program in programs)
    return f"Observed: {seen or 'unresolved'}. Stated by the worker: {plan.runtime}"


def _timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
