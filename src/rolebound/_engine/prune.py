"""Dropping a run that is no longer wanted."""

from __future__ import annotations

import os
from contextlib import nullcontext, suppress

from rolebound._codec import structure
from rolebound._core.events import Closed
from rolebound._engine.handoff_folder import HandoffFolder
from rolebound._engine.journal import read_events, read_start
from rolebound._engine.no_workspace import NO_ROOT, NO_WORKSPACE
from rolebound._log import log
from rolebound._text import listing
from rolebound.errors import RunError, WorkspaceError
from rolebound.ports import Origin, Store, SupportsOnlyCopies, Workspace, supports


def prune(
    run_id: str, *, store: Store, workspace: Workspace | None = None, discard_work: bool = False
) -> None:
    """Drop an ended run's journal, saved work and scratch checkouts. Its handoff files stay.

    In git, a saved file has another copy if it is at its path in the work tree, or in a commit that
    a branch, a tag or a stash reaches. Other runs' refs do not count. In a plain folder, it has one
    if it is anywhere in the folder, and the files that the run began with count as saved. A
    workspace of your own is asked for `only_copies`, and without that method pruning needs
    `discard_work`.

    Args:
        run_id: The run's id.
        store: Where its journal is.
        workspace: Where it worked; or if that worktree is gone, another of the same repository.
            A conversation needs none.
        discard_work: Drop it even if it holds the only copy of a file.

    Raises:
        RunError: It is not closed, or holds the only copy of a file. Nothing was dropped.
    """
    if not any(isinstance(event, Closed) for event in read_events(store, run_id)):
        raise RunError(f"Run {run_id} has no final handoff yet. Abort it first.")
    started = read_start(store, run_id)[1]
    if started.root == NO_ROOT:
        workspace = NO_WORKSPACE
    elif workspace is None:
        raise RunError(f"Run {run_id} worked in {started.root}. Give that workspace too.")
    if not discard_work:
        # A worktree that was moved or removed has left its saved work in the repository.
        with suppress(WorkspaceError) if not os.path.isdir(started.root) else nullcontext():
            workspace.attach(run_id, structure(started.origin, Origin))
        _require_other_copies(run_id, workspace)
    # The journal goes last, so that pruning can be repeated after a crash.
    workspace.forget(run_id)
    HandoffFolder(started.handoff_dir).forget(run_id, store)
    store.delete(run_id)
    log("run.pruned", run_id=run_id)


def _require_other_copies(run_id: str, workspace: Workspace) -> None:
    if not supports(workspace, SupportsOnlyCopies):
        raise RunError(
            f"{type(workspace).__name__} cannot tell whether run {run_id} holds the only copy of "
            "any work. Prune it with discard_work if it may go."
        )
    if paths := workspace.only_copies(run_id):
        raise RunError(
            f"Run {run_id} holds the only copy of a version of {listing(paths)}. "
            "Recover what you want, or prune it with discard_work (--discard-work)."
        )
