"""The coordinator's word that a change is not the worker's."""

from __future__ import annotations

from attrs import frozen

from rolebound._core.actions import Decision
from rolebound._core.guards import effect, fact
from rolebound._core.names import stored_as
from rolebound._text import listing
from rolebound._work.changes import changes, history, snapshot, without_content
from rolebound._work.context import Context
from rolebound._work.notes import Disowned
from rolebound._work.patterns import is_under
from rolebound.errors import WorkspaceError
from rolebound.policies._others.seen_edits import save_files
from rolebound.policies._scope import as_named


@stored_as("disown")
@frozen(kw_only=True)
class Disown(Decision):
    """Say that the changes to these files or folders are someone else's, not the worker's."""

    paths: tuple[str, ...]


@fact(name="disownable")
def disownable(context: Context) -> tuple[str, ...]:
    """What the coordinator can say is not the worker's. A role that watches more replaces this."""
    run = context.run
    return tuple(sorted({*context.get(changes).paths, *run.protected, *run.disowned}))


@effect(repeatable=True, name="note_disowned")
def note_disowned(context: Context) -> str:
    places = [as_named(context, path) for path in context.action.paths]
    changed = context.get(disownable)
    paths = tuple(path for path in changed if any(is_under(path, place) for place in places))
    if not paths:
        raise WorkspaceError(
            f"Nothing there has changed. What has: {listing(changed) or 'nothing'}."
        )
    now, commits = context.get(snapshot), context.get(history).commits
    uncommitted = context.changed_paths(now.head_tree, now.tree).intersection(paths)
    uncommitted -= without_content(context, now.tree, uncommitted)
    saved = save_files(context, uncommitted, "disowned") if uncommitted else None
    context.note(Disowned(paths, context.action.by, tuple(c.id for c in commits), saved))
    return f"{context.action.by} said that these are not the worker's: {listing(paths)}."
