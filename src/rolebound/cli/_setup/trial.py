"""Running a project's checks once, on its files as they are and just as the proof would."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from attrs import frozen

from rolebound._core.actions import Action
from rolebound._core.guards import effect
from rolebound._core.moves import Move
from rolebound._core.names import stored_as
from rolebound._engine.run import Run
from rolebound._work.changes import snapshot
from rolebound._work.context import Context
from rolebound.cli._settings import Settings
from rolebound.cli._setup.environment import deactivated
from rolebound.errors import RunError
from rolebound.executors import SubprocessExecutor
from rolebound.policies._define import define
from rolebound.stores import MemoryStore
from rolebound.testproof import CheckedBrief
from rolebound.testproof.checks import Candidate, Suite
from rolebound.testproof.run_checks import check_runner
from rolebound.workspaces.git._unclaimed import UnclaimedWorkspace


class HooksExecutor(SubprocessExecutor):
    """Runs commands with the variables that checks have when a hook starts them."""

    def environment(self) -> Mapping[str, str]:
        return deactivated(super().environment())

    def withheld(self) -> list[str]:
        return sorted(os.environ.keys() - super().environment().keys())


@stored_as("try_checks")
@frozen
class TryChecks(Action):
    """Run the checks."""


def try_checks(root: Path, settings: Settings, on_news: Callable[[object], None]) -> Suite:
    """The checks' results. No run, ref or scratch copy is left behind."""
    suites: list[Suite] = []

    @effect(repeatable=True, name="try_checks")
    def run_them(context: Context) -> None:
        suites.append(check_runner(context).run(Candidate(context.get(snapshot).tree), "work"))

    # With no scope it has no wind-up, which would revert what a person edits in the meantime.
    moves = [Move("trying", TryChecks, "complete", effect=run_them)]
    role = define("trial", states=["trying"], moves=moves, brief=CheckedBrief, scoped=False)
    brief = settings.for_brief(CheckedBrief) | {"id": "trial", "goal": "Try the checks."}
    workspace, run_id = UnclaimedWorkspace(root), f"trial-{os.urandom(8).hex()}"
    executor = HooksExecutor(settings.allow_env)
    try:
        with Run.start(
            role, brief, workspace=workspace, store=MemoryStore(), executor=executor, run_id=run_id
        ) as run:
            run.subscribe(on_news)
            reply = run.call(TryChecks())
    finally:
        workspace.forget(run_id)
    if not suites:
        raise RunError(reply.text)
    return suites[0]
