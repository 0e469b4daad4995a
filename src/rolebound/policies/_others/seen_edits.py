"""Saving edits that may be a person's as soon as they are seen, before anyone can undo them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from attrs import frozen

from rolebound._core.names import stored_as
from rolebound._work.changes import snapshot, starting_point, without_content
from rolebound._work.context import Context
from rolebound._work.notes import SetAside
from rolebound.errors import WorkspaceError
from rolebound.policies._scope import outside_scope
from rolebound.ports import Saved


@stored_as("seen_edits")
@frozen
class SeenEdits:
    """Files as the library found them during the run."""

    saved: Saved
    paths: tuple[str, ...]
    committed: bool = False


def save_files(context: Context, paths: Iterable[str], label: str) -> Saved:
    """Save these files alone, so that getting them back overwrites no others."""
    now, workspace = context.get(snapshot), context.workspace
    return workspace.save(workspace.overlay(now.head_tree, now.tree, paths), label)


def not_yet_saved(
    context: Context, paths: Collection[str], notes: Sequence[SeenEdits | SetAside]
) -> tuple[str, ...]:
    """The paths that can be saved, and are not as the latest note that has them saved them."""
    tree, unsaved, unmatched = context.get(snapshot).tree, set(paths), set(paths)
    for note in reversed(notes):
        if held := unmatched.intersection(note.paths):
            unmatched -= held
            unsaved -= held - context.changed_paths(note.saved.tree, tree)
    return tuple(sorted(unsaved - without_content(context, tree, unsaved)))


def maybe_others(context: Context) -> set[str]:
    """The paths that the worker has no business changing."""
    run = context.run
    outside = context.get(outside_scope)
    return {*outside, *run.protected, *run.disowned}


def save_edits(context: Context, paths: Collection[str]) -> None:
    """Save those of these files that have content which is new since the start."""
    if not paths:
        return
    run, now = context.run, context.get(snapshot)
    since_the_start = context.workspace.diff(context.get(starting_point).tree, now.tree)
    edited = {change.path for change in since_the_start if change.kind != "deleted"} & {*paths}
    notes = run.notes(SeenEdits)
    if not (new := not_yet_saved(context, edited, notes)):
        return

    def save(paths: tuple[str, ...], *, committed: bool) -> None:
        note = paths and SeenEdits(save_files(context, paths, "seen"), paths, committed)
        if note and note not in notes:
            context.note(note)

    uncommitted = context.changed_paths(now.head_tree, now.tree)
    save(tuple(path for path in new if path in uncommitted), committed=False)
    # A person's edit may have been swept into a commit that the worker is about to undo.
    swept = set(new).difference(uncommitted) & _committed(context)
    with suppress(WorkspaceError):  # A read-only workspace saves nothing, and loses nothing.
        save(tuple(sorted(swept)), committed=True)


def _committed(context: Context) -> set[str]:
    return context.changed_paths(
        context.get(starting_point).head_tree, context.get(snapshot).head_tree
    )
