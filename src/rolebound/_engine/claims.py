"""A workspace's claim, and telling a start that was killed from a run kept in another store.

A run claims its workspace before its journal can begin. So that a kill between the two leaves
nothing in the way, it first says in its store which process is starting it.
"""

from __future__ import annotations

from rolebound._core.guards import Unmet
from rolebound._engine.processes import is_alive, this_process
from rolebound._engine.relocation import workspace_gone
from rolebound._engine.sharing import SharedWorkspace
from rolebound._work.context import Context
from rolebound.errors import WorkspaceError
from rolebound.ports import Lifecycle, Store, SupportsHolder, supports

_STARTING = "starting"


def require_claim(context: Context) -> None:
    run_id = context.run.run_id
    if (other := context.workspace.claim(run_id)) != run_id:
        raise WorkspaceError(f"Run {other} has taken over the workspace.")


def holder(workspace: Lifecycle, run_id: str) -> str | None:
    """Who has the claim. A workspace that cannot say is taken to be this run's."""
    return workspace.holder() if supports(workspace, SupportsHolder) else run_id


def taken_over(context: Context) -> Unmet | None:
    """Why the work that was judged may be another run's, if it may."""
    run_id = context.run.run_id
    try:
        if isinstance(context.workspace, SharedWorkspace):
            return context.workspace.outdated()
        if (other := holder(context.workspace, run_id)) in (None, run_id):
            return None
    except WorkspaceError as error:
        return workspace_gone(str(error))
    return workspace_gone(f"Run {other} has taken over the workspace.")


def require_unbroken_claim(context: Context) -> None:
    """A free claim is not enough: a new checkout at the old path holds nothing of the worker's."""
    if holder(context.workspace, context.run.run_id) is None:
        raise WorkspaceError("The run has lost its claim, so the files may not be the worker's.")
    require_claim(context)


def announce_start(store: Store, run_id: str) -> None:
    store.put(run_id, _STARTING, this_process().encode())


def starter(store: Store, run_id: str) -> str | None:
    """The process that set out to start this run, if its journal has not begun."""
    process = store.get(run_id, _STARTING)
    return process.decode() if process and not store.read(run_id, 0, 1) else None


def never_began(store: Store, run_id: str) -> bool:
    """Whether this run's start was cut short, so that its claim binds nobody."""
    process = starter(store, run_id)
    # Asked again, since a process that has gone may have begun the journal as its last act.
    return process is not None and not is_alive(process) and bool(starter(store, run_id))
