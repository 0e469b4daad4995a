"""Judging a stop, by a run of the role that lasts through the turn's vetoes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from threading import Event as Flag
from threading import Timer
from typing import NamedTuple

from attrs import evolve

from rolebound import executors, roles
from rolebound._core.events import Refused
from rolebound._core.guards import Unmet
from rolebound._engine.endings import ending_of
from rolebound._engine.prune import prune
from rolebound._engine.run import Run
from rolebound._text import clip
from rolebound._work.handoff import Handoff
from rolebound.cli._assistant.baseline import Record, to_judge_from
from rolebound.cli._assistant.project import Project
from rolebound.cli._assistant.turns import Turn
from rolebound.cli._catalog import RunCatalog
from rolebound.cli._settings import Settings
from rolebound.errors import RoleboundError, RunError, WorkspaceError
from rolebound.ports import Snapshot
from rolebound.workspaces import GitWorkspace

KEPT_RUNS = 50
_GOAL_SIZE = 2000


class Verdict(NamedTuple):
    unmet: Sequence[Unmet] = ()
    handoff: Handoff | None = None
    """None while the run goes on, because the stop is vetoed."""
    proven: Snapshot | None = None


def run_for(project: Project, record: Record, settings: Settings, turn: Turn, now: Snapshot) -> Run:
    """The turn's own run, which remembers its checks' results, if it still has this baseline."""
    start = to_judge_from(record, project.files, now)
    executor = executors.SubprocessExecutor(settings.allow_env)
    if turn.run:
        with suppress(RunError, WorkspaceError):  # It may have been pruned, or the project moved.
            workspace = project.files.since(start)
            run = Run.resume(roles.assistant, turn.run, workspace=workspace, executor=executor)
            view = run._engine.view
            if not view.ended and view.origin.snapshot == start.files:
                return run
            run.abort("The baseline moved, so another run judges the work.")
    run = Run.start(
        roles.assistant,
        _brief(project, record, settings, turn),
        workspace=project.files.since(start),
        executor=executor,
        budget=settings.budget_for(roles.assistant),
        observe_only=settings.observe_only,
    )
    run.detach()
    return run


def _brief(project: Project, record: Record, settings: Settings, turn: Turn) -> dict[str, object]:
    given = settings.for_brief(roles.assistant.brief, is_own=True)
    return given | {
        "id": "turn",
        "goal": clip(turn.prompt.strip(), _GOAL_SIZE) or "(The prompt was not seen.)",
        "hook_files": project.own_files,
        "may_change_tests": [*given.get("may_change_tests", ()), *record.allowed],
        # With no tool to declare a change, whatever is not proved takes the person's word.
        "test_changes": "forbid" if given.get("test_changes") in ("ask", "forbid") else "prove",
    }


def judge(run: Run, *, may_veto: bool, seconds: float) -> Verdict:
    """Try the stop. Unless it is vetoed, the run has ended when this returns."""
    out_of_time = Flag()
    timer = Timer(seconds, out_of_time.set)
    timer.start()
    try:
        reply = run.try_stop(cancel=out_of_time)
    finally:
        timer.cancel()
    if run.status == "complete":
        return Verdict((), run.handoff, ending_of(run._engine.context()).snapshot)
    unmet = reply.unmet or _last_refusal(run)
    if out_of_time.is_set():
        unmet = [_too_slow(seconds)]
    elif may_veto and not reply.ok and not all(reason.facts.get("was_red") for reason in unmet):
        return Verdict(unmet)
    run.abort(f"The work is unproven. {unmet[0].message}")
    return Verdict(unmet, run.handoff)


def _last_refusal(run: Run) -> Sequence[Unmet]:
    """There is none if the run was ended from outside while its checks ran."""
    refusals = (event.unmet for event in reversed(run.events) if isinstance(event, Refused))
    return next(refusals, [Unmet("Its run was ended before the checks were.", code="run_ended")])


def _too_slow(seconds: float) -> Unmet:
    message = (
        f"The checks did not end within {seconds:.0f} seconds, which is all that a hook is given. "
        "Name quicker ones in the settings."
    )
    return Unmet(message, code="checks_too_slow")


def end_runs(project: Project, turns: Iterable[Turn]) -> None:
    """Give a handoff to any run that these turns have left live."""
    catalog = RunCatalog(GitWorkspace(project.files.root))
    for turn in turns:
        with suppress(RunError, WorkspaceError):  # The project may have been moved.
            if turn.run and (found := catalog.open(turn.run)):
                found.run.abort("The turn ended before its work was proven.")


def with_run(project: Project, record: Record, run: Run) -> Record:
    """Every turn that changes a file has a run, so only the latest are kept."""
    runs = tuple(dict.fromkeys([*record.runs, run.id]))
    for old in runs[:-KEPT_RUNS]:
        with suppress(RoleboundError):  # A person may have pruned it.
            prune(old, store=run.store, workspace=GitWorkspace(project.files.root))
    return evolve(record, runs=runs[-KEPT_RUNS:])
