"""Putting other people's files back, and taking the worker's unfinished work out.

A workspace may leave a file as it is, so what was done is noted only from a look afterwards. Each
effect can be run again after a crash.
"""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from rolebound._core.guards import effect
from rolebound._core.names import stored_as
from rolebound._text import listing
from rolebound._work.changes import changes, snapshot, starting_point
from rolebound._work.context import Context
from rolebound._work.notes import MixedWork, SetAside
from rolebound._work.patterns import is_under
from rolebound._work.view import RunView
from rolebound.errors import WorkspaceError
from rolebound.policies._others.protection import harm
from rolebound.policies._others.seen_edits import not_yet_saved, save_files
from rolebound.policies._scope import outside_scope


@stored_as("restored")
@frozen
class Restored:
    """Wiped files that were seen to be back."""

    paths: tuple[str, ...]


@stored_as("work_reverted")
@frozen
class Reverted:
    """Files that were set aside, and then seen to be as they are committed."""

    paths: tuple[str, ...]


def noted(run: RunView, kind: type[Restored | Reverted]) -> list[str]:
    """Each path in the notes of this kind, once."""
    notes: Sequence[Restored | Reverted] = run.notes(kind)
    return list(dict.fromkeys(path for note in notes for path in note.paths))


@effect(repeatable=True, name="restore_wiped")
def restore_wiped(context: Context) -> str:
    found, tree = context.get(harm), context.get(starting_point).tree

    def still_missing(paths: set[str]) -> set[str]:
        return paths and paths & context.changed_paths(tree, context.workspace.snapshot().tree)

    wiped = still_missing(set(found.wiped).difference(found.no_copy))
    if not wiped or found.unfinished:
        return "Restored: nothing."
    try:
        context.workspace.restore(tree, sorted(wiped))
    finally:
        if back := tuple(sorted(wiped - still_missing(wiped))):
            context.note(Restored(back))
    return f"Restored: {listing(back) or 'nothing'}."


@effect(repeatable=True, name="set_work_aside")
def set_work_aside(context: Context) -> None:
    """Save what is uncommitted, then revert what is in scope. The rest may be a person's.

    So may a file that someone edited between two attempts, which is left in place too.

    Give it to a role as its `wind_up`. `Run.retry` starts again from what it saved.
    """
    run, now, uncommitted = context.run, context.get(snapshot), context.get(changes).uncommitted
    if operation := run.intent.move.action if run.intent else now.unfinished:
        # It would be concluded with half of its changes gone.
        raise WorkspaceError(f"A {operation} is in progress, so nothing was reverted.")
    outside = set(context.get(outside_scope))
    if ignored := set(once_ignored(context)).intersection(uncommitted) - outside:
        context.workspace.restore(now.tree, ignored, unstage=True)
    mixed = {path for note in run.notes(MixedWork) for path in note.paths}
    paths = set(uncommitted) - outside - ignored - mixed
    if unsaved := not_yet_saved(context, paths, run.notes(SetAside)):
        context.note(SetAside(save_files(context, unsaved, "unfinished"), unsaved))
    try:
        if paths:
            context.workspace.restore(now.head_tree, sorted(paths), unstage=True)
    finally:
        _note_reverted(context)


def _note_reverted(context: Context) -> None:
    set_aside = {path for work in context.run.notes(SetAside) for path in work.paths}
    if unconfirmed := set_aside.difference(noted(context.run, Reverted)):
        after = context.workspace.snapshot()
        left = context.changed_paths(context.get(snapshot).head_tree, after.tree).union(
            after.staged
        )
        if gone := tuple(sorted(unconfirmed - left)):
            context.note(Reverted(gone))


def once_ignored(context: Context) -> list[str]:
    """New files where something was ignored at the start. They may be a person's, like `.env`."""
    start, now, places = (
        context.get(starting_point),
        context.get(snapshot),
        context.run.origin.linked,
    )
    return [
        change.path
        for change in context.workspace.diff(start.tree, now.tree)
        if change.kind == "added" and any(is_under(change.path, place) for place in places)
    ]
