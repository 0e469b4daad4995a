"""Closing a run that has ended: winding up its work, writing its handoff, and letting go.

Every part can be repeated, so a crash here loses nothing. It may be repeated much later, when a
person has gone on working, so only what was there when the run ended is ever wound up.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, cast

from attrs import evolve

from rolebound._codec import unstructure
from rolebound._core.events import Closed
from rolebound._engine import handoffs
from rolebound._engine.claims import require_unbroken_claim
from rolebound._engine.endings import context_at_snapshot, ending_of, needs_winding_up
from rolebound._engine.guards import explain
from rolebound._engine.handoff_folder import HandoffFolder
from rolebound._engine.journal import Journal, OvertakenError
from rolebound._text import listing
from rolebound._work.changes import snapshot, starting_point
from rolebound._work.context import Context, Unresolved
from rolebound._work.handoff import Handoff
from rolebound.errors import WorkspaceError
from rolebound.ports import Snapshot, Workspace

_UNSEEN = (
    "The files and the commit were not seen when the run ended. Anything listed of them was seen "
    "later, may include other people's changes, and was left as it is."
)
_NOT_CLOSED = "The run has ended, but its work has not been wound up. Aborting it does that."


def close(journal: Journal, context: Context, folder: HandoffFolder) -> None:
    run, ending = context.run, ending_of(context)
    seen, doubts = ending.snapshot, [] if ending.snapshot else [_UNSEEN]
    if ending.handoff is None and has_work_to_wind_up(context):
        seen = _wind_up(context, seen)
    journal.catch_up()  # Another process may be closing it too, and have saved the work.
    while run.handoff is None:
        turn = run.turn
        if ending.handoff is None:
            handoff = handoffs.draft(context_at_snapshot(context, seen), *doubts)
        else:
            handoff = handoffs.stored(ending.handoff, run.role)
        handoff = folder.write(context, handoff)
        try:
            journal.append(Closed(at=context.now(), handoff=unstructure(handoff)), turn)
            journal.observers.reached(run, "ended")
        except OvertakenError:
            write_final(context, folder)
    if background := context._background:  # It would go on writing in a scratch checkout.
        background.drop()
    try:
        context.workspace.release(run.run_id)
    except WorkspaceError:
        # The next start sees that this run has ended, and takes the claim.
        context._failed_at("release_failed")


def has_work_to_wind_up(context: Context) -> bool:
    move = context.run.ending
    return move is not None and needs_winding_up(context.run, move)


def preview(context: Context) -> Handoff:
    """The handoff of a run that has ended and is not closed yet. Nothing is changed."""
    ending = ending_of(context)
    if ending.handoff is not None:
        return handoffs.stored(ending.handoff, context.run.role)
    at_the_end = context_at_snapshot(context, ending.snapshot)
    if not has_work_to_wind_up(context):
        return handoffs.draft(at_the_end)
    return evolve(handoffs.draft(at_the_end, _NOT_CLOSED), provisional=True)


def write_final(context: Context, folder: HandoffFolder) -> None:
    """Put back the handoff that another process closed the run with, if it did."""
    if context.run.handoff is not None:
        folder.write(context, handoffs.stored(context.run.handoff, context.run.role))


def _wind_up(context: Context, end: Snapshot | None) -> Snapshot | None:
    """Returns the files as they were at the `end`, with what winding up did to them, if known."""
    try:
        now = context.afresh().get(snapshot)
        later = _changed_since(context, end, now) if end else set()
    except Exception as error:
        _note_failure(context, "wind_up", error)
        return end
    if later:
        changed = listing(sorted(later), 50)
        context.note(Unresolved(f"Changed after the run ended, and left alone: {changed}."))
    # With no snapshot nothing is known to be the worker's; and a merge begun since is a person's.
    spare_all = end is None or now.unfinished not in ("", end.unfinished)
    workspace = _SparingWorkspace(context.workspace, lambda path: spare_all or path in later)
    _perform_wind_ups(context._with_workspace(cast("Workspace", workspace)), end)
    try:
        return end and _as_wound_up(context, end, now, later)
    except Exception as error:
        _note_failure(context, "wind_up", error)
        return None


def _as_wound_up(context: Context, end: Snapshot, before: Snapshot, later: set[str]) -> Snapshot:
    """The files as they are now, less what was changed between the end and the winding up."""
    after = context.afresh().get(snapshot)
    if not later and before.head == end.head:
        return after
    tree = context.workspace.overlay(after.tree, end.tree, later)
    staged = tuple(path for path in end.staged if path in later or path in after.staged)
    return evolve(end, tree=tree, staged=staged)


def _perform_wind_ups(context: Context, end: Snapshot | None) -> None:
    """The role's own and then each policy's. One that fails does not stop the next."""
    for effect in context.run.role._wind_ups:
        try:
            require_unbroken_claim(context)
            effect.perform(context_at_snapshot(context, end))
        except Exception as error:
            _note_failure(context, effect.name, error)


def _changed_since(context: Context, end: Snapshot, now: Snapshot) -> set[str]:
    """What has changed since the run ended, other than by an earlier attempt to wind it up."""
    edited = context.changed_paths(end.tree, now.tree)
    start = context_at_snapshot(context, end).get(starting_point)
    for put_back in (end.head_tree, start.tree):
        edited &= context.changed_paths(put_back, now.tree)
    return edited | context.changed_paths(end.head_tree, now.head_tree)


def _note_failure(context: Context, effect: str, error: Exception) -> None:
    context._failed_at("effect_failed", effect=effect)
    context.note(Unresolved(f"The work may not be wound up: {explain(error)}"))


class _SparingWorkspace:
    """A workspace that leaves certain paths alone, whatever a role's wind-up asks of it."""

    def __init__(self, workspace: Workspace, is_spared: Callable[[str], bool]) -> None:
        self._workspace, self._is_spared = workspace, is_spared

    def restore(self, tree: str, paths: Iterable[str], *, unstage: bool = False) -> None:
        if chosen := [path for path in paths if not self._is_spared(path)]:
            self._workspace.restore(tree, chosen, unstage=unstage)

    def write(self, path: str, data: bytes) -> None:
        if not self._is_spared(path):
            self._workspace.write(path, data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._workspace, name)
