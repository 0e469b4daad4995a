"""A read-only run's view of a checkout that it shares with others.

Such a run takes no claim, so no change in the files is known to be its worker's. It therefore sees
them as they were when it began, and can write nothing: its handoff blames nobody, and its ending
reverts nobody's work. The worker reads the real files, so if those change the run cannot complete.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn, cast

from attrs import evolve

from rolebound._core.guards import Unmet
from rolebound._text import listing
from rolebound._work.role import Role
from rolebound.errors import RunError, WorkspaceError
from rolebound.ports import Commit, Origin, Snapshot, Workspace


class SharedWorkspace:
    def __init__(self, workspace: Workspace) -> None:
        self.real = workspace

    def claim(self, run_id: str, *, replacing: str | None = None) -> str:
        return run_id

    def holder(self) -> str:
        return self._run_id

    def attach(self, run_id: str, origin: Origin) -> None:
        self._run_id, self._start = run_id, origin.snapshot
        self.real.attach(run_id, origin)

    def snapshot(self) -> Snapshot:
        changed = self._what_changed()
        uncovered = (*self._start.uncovered, changed) if changed else self._start.uncovered
        return evolve(self._start, uncovered=uncovered)

    def history(self, since: str | None) -> Sequence[Commit] | None:
        return () if since == self._start.head else self.real.history(since)

    def outdated(self) -> Unmet | None:
        """Why what the worker read may not be the files that its handoff names, if it may not."""
        if not (changed := self._what_changed()):
            return None
        next_step = "Leave those files as they are. Give up as blocked, and quote this."
        return Unmet(changed, next_step, code="checkout_changed")

    def _what_changed(self) -> str:
        changes = self.real.diff(self._start.tree, self.real.snapshot().tree)
        paths = listing(change.path for change in changes)
        return paths and f"The shared checkout has changed since this run began: {paths}."

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise WorkspaceError("This run shares its checkout, so it may change nothing there.")

    write = restore = commit = _refuse

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)


def seen_as(workspace: Workspace, *, shared: bool) -> Workspace:
    real = workspace.real if isinstance(workspace, SharedWorkspace) else workspace
    return cast("Workspace", SharedWorkspace(real)) if shared else real


def require_read_only(role: Role) -> None:
    if role.workspace is None:
        raise RunError(f"The role {role.name} has no workspace to share.")
    if writing := [state.name for state in role.states if state.permits - {"read"}]:
        raise RunError(
            f"Only a read-only role can share a checkout, and {role.name} may write or run "
            f'commands in {listing(writing)}. Give those states permits=["read"], or give the '
            "run a linked worktree."
        )
