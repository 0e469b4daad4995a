"""Writing up an attempt: its checks, its run record, and the comparisons that go to review."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import asdict, frozen

from rolebound._core.events import Moved
from rolebound._core.guards import effect, guard
from rolebound._core.names import stored_as
from rolebound._text import clip
from rolebound._work.context import Context, Unresolved
from rolebound._work.view import RunView
from rolebound.roles.spec.actions import Observation, Submit
from rolebound.roles.spec.comparing import Entrant, write_results
from rolebound.roles.spec.executing import Attempt, commands
from rolebound.roles.spec.records.compare import compare, result
from rolebound.roles.spec.records.graph import Actor, File, entry, fingerprints, load
from rolebound.roles.spec.records.strict import MAX_JSON_BYTES, dump, parse, select
from rolebound.roles.spec.reviewing import Verdict
from rolebound.roles.spec.submitting import Submission
from rolebound.roles.spec.terms import Check, Terms, latest, worker, writer
from rolebound.roles.spec.work import Output

MAX_OBSERVATION = 1 << 20

_LIBRARY = Actor("rolebound", "rolebound")
_WAIVED = "The run is observe-only and a guard was waived, so this may not be the reviewed work."
_INTERRUPTED = (
    "Unresolved: the attempt was interrupted, so its last command's outcome is unknown, its files "
    "are as they were found afterwards, and finished_at and elapsed_ms are lower bounds."
)


@stored_as("report")
@frozen
class Report:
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
    return bool(latest(run, Report).problems)


@guard(name="is_paired")
def is_paired(run: RunView, _: object) -> bool:
    return bool(latest(run, Terms).paired_checks)


@effect(repeatable=True, name="record_attempt")
def record_attempt(context: Context) -> str:
    """Give the last attempt its run record, unless it has one."""
    run = context.run
    attempts, reports = run.notes(Attempt, last=1), run.notes(Report, last=1)
    if not attempts or (reports and reports[0].review == attempts[0].review):
        return ""
    report = _write_up(context, attempts[0], latest(run, Terms))
    if not report.problems and not latest(run, Terms).paired_checks:
        write_results(context, report.entrant)
    context.note(report)
    verdict = clip(" ".join(report.problems), 1500) or "Every check passed."
    return f"The attempt is recorded in {report.entrant.record.path}. {verdict}"


def _write_up(context: Context, attempt: Attempt, terms: Terms) -> Report:
    run, root, write = context.run, context.workspace.root, writer(context)
    plan, submission = run.taken(Submit)[-1].action, latest(run, Submission)
    outputs = attempt.outputs
    if not attempt.ended:
        outputs = tuple(fingerprints(root, terms.write_paths).values())
        context.note(Unresolved(_INTERRUPTED.removeprefix("Unresolved: ")))
    kept = {file.path: write.keep(file) for file in outputs}
    for file in outputs:
        context.note(Output(file, kept[file.path], authorised=attempt.ended))

    stops = [text for text in (attempt.breach, attempt.error) if text]
    stops += [] if attempt.ended else [_INTERRUPTED]
    stops += [_WAIVED] if any(isinstance(event, Moved) for event in run.waived) else []
    sources = {each.check: each for each in plan.observations}
    results = [
        result(check.id, None, ("unable_to_determine", "The attempt did not end as approved."))
        if stops
        else _check(root, check, sources[check.id], kept)
        for check in terms.checks
    ]
    failed = [f"{r['check_id']}: {r['detail']}" for r in results if r["outcome"] != "pass"]
    problems = stops or list(dict.fromkeys([*_unusable(root, terms, outputs), *failed]))

    details = "\n".join(dict.fromkeys([*attempt.log, *problems]))
    settings = list(_settings(terms, plan))
    # Its author and name do not depend on the worker, so both runs of a pair have the same one.
    inputs = writer(context, _LIBRARY).snapshot("inputs", "The saved inputs.", terms.inputs)
    content = {
        "step_id": terms.step,
        "step_revision": terms.revision,
        "spec_snapshot_ref": terms.specification.ref,
        "work_snapshot_ref": submission.snapshot.ref,
        "pre_execution_review_ref": latest(run, Verdict).record.ref,
        "input_snapshot_ref": inputs.ref,
        "commands": [
            {
                "program": command.argv[0],
                "args": command.argv[1:],
                "cwd": call.cwd,
                "environment": [row for row in settings if row["name"] in call.environment],
            }
            for call, command in zip(
                plan.commands[: attempt.calls], commands(context), strict=False
            )
        ],
        "effective_settings": settings,
        "environment": {
            "runtime": _runtime(submission, plan),
            "platform": submission.environment.platform,
            "details": details.encode(errors="backslashreplace").decode(),
        },
        "check_results": results,
        "worker": asdict(worker(run)),
        "started_at": _timestamp(attempt.started),
        "finished_at": _timestamp(attempt.seen),
        "resource_use": {
            "elapsed_ms": attempt.elapsed_ms,
            "input_bytes": sum(file.size for file in terms.inputs),
            "output_bytes": sum(file.size for file in outputs),
            "calls": attempt.calls,
        },
    }

    def revision(files: Sequence[File], purpose: str, after: File | None = None) -> File:
        listed = write.snapshot("outputs", purpose, files or terms.inputs)
        return write.record(
            "run", "run", content | {"output_snapshot_ref": listed.ref}, after=after
        )

    # Revision 1 lists copies, so it outlives later attempts. Upstream accepts only declared paths.
    record = revision([*kept.values()], "Copies of what it wrote; if nothing, its inputs.")
    if not problems:
        record = revision(outputs, "What it wrote, in place.", after=record)
    entrant = Entrant(record, worker(run), submission.snapshot, inputs, tuple(results))
    return Report(attempt.review, entrant, tuple(problems))


def _check(
    root: str, check: Check, source: Observation, kept: Mapping[str, File]
) -> dict[str, Any]:
    try:
        observed = _observe(root, check, source, kept)
    except LookupError as missing:
        return result(check.id, None, ("unable_to_determine", missing.args[0]))
    return result(check.id, observed, compare(observed, check.expected, check.rule))


def _observe(root: str, check: Check, source: Observation, kept: Mapping[str, File]) -> Any:
    if not (file := kept.get(source.path)):
        raise LookupError(f"{source.path} was not written.")
    if check.rule["category"] == "exact_bytes":
        return {"sha256": file.sha256}
    if file.size > MAX_JSON_BYTES:
        raise LookupError(f"{source.path} is too large to read an observation from.")
    value, findings = parse(Path(root, file.path).read_bytes(), source.path)
    if findings:
        raise LookupError(str(findings[0]))
    try:
        observed = select(value, source.pointer)
    except LookupError:
        raise LookupError(f"{source.path} has nothing at {source.pointer}.") from None
    # A comparison record holds it seven levels down.
    if len(nested := dump([[[[[[[observed]]]]]]])) > MAX_OBSERVATION or parse(nested, "")[1]:
        raise LookupError(f"The observation in {source.path} is too large or deep for a record.")
    return observed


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
