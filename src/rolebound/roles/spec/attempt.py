"""An attempt: one execution of the reviewed commands, checked after each of them."""

from __future__ import annotations

import os
from collections.abc import Iterator

from attrs import evolve, frozen

from rolebound import Context, ExecutorError, RunView, Unmet, effect, guard, stored_as
from rolebound.facts import snapshot
from rolebound.ports import Command, Outcome
from rolebound.roles.spec.actions import Submit
from rolebound.roles.spec.environment import Environment, environment, variables
from rolebound.roles.spec.project import project_link, read_records
from rolebound.roles.spec.records.graph import File, entry, fingerprints
from rolebound.roles.spec.reviews import ReviewOutcome
from rolebound.roles.spec.submission import Submission, behaviour
from rolebound.roles.spec.terms import Terms, latest, submitted_plan
from rolebound.roles.spec.work import Work, empty_write_paths, work
from rolebound.text import clip, listing


@stored_as("attempt")
@frozen(kw_only=True)
class Attempt:
    """One execution so far. It is noted before each command, so a crash leaves a true account."""

    review: int
    """Which of the run's reviews authorised it. Each authorises one attempt."""
    behaviour: str
    started: float
    seen: float
    """When it was last observed."""
    calls: int = 0
    elapsed_ms: int = 0
    log: tuple[str, ...] = ()
    ended: bool = False
    outputs: tuple[File, ...] = ()
    error: str = ""
    """Why a command failed, which corrected code may mend."""
    breach: str = ""
    """How it went beyond what was approved, which ends the run."""


@guard(work, environment, name="is_no_retry")
def is_no_retry(run: RunView, plan: Submit, prepared: Work, found: Environment) -> Iterator[Unmet]:
    if behaviour(run, plan, prepared, found) in {each.behaviour for each in run.notes(Attempt)}:
        yield Unmet(
            "This very work has been executed already, and no retry is approved.",
            "Correct the code, or ask: a retry or a change of behaviour is a new decision.",
        )


def has_started(context: Context) -> bool:
    attempts = context.run.notes(Attempt, last=1)
    return bool(attempts) and attempts[0].review == len(context.run.notes(ReviewOutcome))


@effect(happened=has_started, name="run_commands")
def run_commands(context: Context) -> None:
    run, root = context.run, context.workspace.root
    terms, submission = latest(run, Terms), latest(run, Submission)
    empty_write_paths(context)
    for path in terms.write_paths:
        os.makedirs(os.path.join(root, os.path.dirname(path)), exist_ok=True)
    before, now = context.afresh().get(snapshot).tree, context.now()
    attempt = Attempt(
        review=len(run.notes(ReviewOutcome)), behaviour=submission.behaviour, started=now, seen=now
    )
    for command in commands(context):
        attempt = evolve(attempt, calls=attempt.calls + 1)
        context.note(attempt)
        attempt = _call(context, attempt, command, terms.bounds.get("max_elapsed_ms"))
        outputs = tuple(fingerprints(root, terms.write_paths).values())
        attempt = evolve(attempt, outputs=outputs, seen=max(context.now(), attempt.seen))
        attempt = evolve(attempt, breach=" ".join(_breaches(context.afresh(), attempt, before)))
        if attempt.error or attempt.breach:
            break
    context.note(evolve(attempt, ended=True))


def commands(context: Context) -> Iterator[Command]:
    run, root = context.run, context.workspace.root
    plan, terms = submitted_plan(run), latest(run, Terms)
    folders = {os.path.dirname(os.path.join(root, path)) for path in terms.write_paths}
    programs = latest(run, Submission).environment.programs
    for call, program in zip(plan.commands, programs, strict=True):
        cwd = os.path.normpath(os.path.join(root, call.cwd))
        yield Command(
            # With no program, it is one that an earlier command builds.
            argv=(program.path if program else os.path.join(cwd, call.argv[0]), *call.argv[1:]),
            cwd=cwd,
            env=variables(plan, call),
            inherit_env=False,
            readable=(root, *(file.path for file in terms.inputs if os.path.isabs(file.path))),
            writable=tuple(sorted(folders)),
        )


def _call(context: Context, attempt: Attempt, command: Command, limit: float | None) -> Attempt:
    name = f"Command {attempt.calls}"
    timeout = None if limit is None else max(limit - attempt.elapsed_ms + 1, 1) / 1000
    try:
        outcome = context.execute(evolve(command, timeout=timeout), f"{name}: {command.argv[0]}")
    except ExecutorError as cause:
        said = f"{name} did not run to its end, and its time is unresolved: {cause}"
        return evolve(attempt, log=(*attempt.log, said), error=said)
    elapsed = attempt.elapsed_ms + round(outcome.seconds * 1000)
    if outcome.ended_by == "timeout" and limit is not None:
        elapsed = max(elapsed, int(limit) + 1)  # it was stopped for passing the limit
    said = f"{name} {_ending(outcome)}"
    error = "" if outcome.exit_code == 0 else said
    return evolve(attempt, elapsed_ms=elapsed, log=(*attempt.log, said), error=error)


def _ending(outcome: Outcome) -> str:
    code = outcome.exit_code
    text = f"was ended by a {outcome.ended_by}." if code is None else f"exited with {code}."
    for name, data in (("stdout", outcome.stdout), ("stderr", outcome.stderr)):
        if data.strip():
            text += f" {name}: {clip(data.decode(errors='replace').strip(), 4000)}"
    return text


def _breaches(context: Context, attempt: Attempt, before: str) -> Iterator[str]:
    """How the commands so far went beyond what was approved. `before` is the tree at the start."""
    run, terms = context.run, latest(context.run, Terms)
    written = context.changed_paths(before, context.get(snapshot).tree)
    if strays := sorted(written - set(terms.write_paths)):
        yield f"It wrote outside write_paths: {listing(strays)}."
    graph = read_records(
        context, project_link(run), entry(latest(run, ReviewOutcome).record, "review")
    )
    if graph.findings:
        yield f"It changed an input or a record: {graph.findings[0].message.split('. ')[0]}."
    used = {
        "max_elapsed_ms": attempt.elapsed_ms,
        "max_output_bytes": sum(file.size for file in attempt.outputs),
    }
    for name, amount in used.items():
        if amount > terms.bounds.get(name, amount):
            yield f"It used {amount}, over the {name} of {terms.bounds[name]}."
