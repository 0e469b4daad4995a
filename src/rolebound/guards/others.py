"""Other people's work: files that were uncommitted at the start stay as they were."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from attrs import frozen

from rolebound._text import listing
from rolebound.core.actions import Decision, Signal
from rolebound.core.guards import Unmet, effect, fact, guard
from rolebound.core.handoff import Section
from rolebound.core.moves import ANY_LIVE, Move
from rolebound.core.names import stored_as
from rolebound.core.patterns import is_under
from rolebound.core.tools import ToolUse
from rolebound.core.view import RunView
from rolebound.errors import WorkspaceError
from rolebound.evidence.changes import (
    Disowned,
    SetAside,
    changes,
    differing,
    disowned,
    history,
    protected,
    snapshot,
)
from rolebound.evidence.context import Context
from rolebound.guards.scope import as_named, extensions, outside_scope
from rolebound.ports import Saved


@stored_as("disown")
@frozen(kw_only=True)
class Disown(Decision):
    """Say that the changes to these files or folders are someone else's, not the worker's."""

    paths: tuple[str, ...]


@stored_as("wiped")
@frozen
class Wiped(Signal):
    """Someone else's uncommitted file was deleted, or put back to its committed form."""


@stored_as("restored")
@frozen
class Restored:
    paths: tuple[str, ...]


@frozen
class Harm:
    """What has befallen the protected files."""

    wiped: tuple[str, ...] = ()
    altered: tuple[str, ...] = ()
    committed: tuple[str, ...] = ()


@fact(name="harm")
def harm(context: Context) -> Harm:
    theirs, swept = protected(context.run), _swept_up(context)
    if not theirs:
        return Harm(committed=tuple(sorted(swept)))
    start, now = context.run.origin.snapshot, context.get(snapshot)
    touched = [c for c in context.workspace.diff(start.tree, now.tree) if c.path in theirs]
    unlike_commit = differing(context, start.head_tree, now.tree)
    wiped = [c.path for c in touched if c.kind == "deleted" or c.path not in unlike_commit]
    committed = differing(context, start.head_tree, now.head_tree).union(
        *(commit.paths for commit in context.get(history).commits)
    )
    altered = {change.path for change in touched}.difference(wiped)
    return Harm(tuple(wiped), tuple(sorted(altered)), tuple(sorted(committed & theirs | swept)))


def _swept_up(context: Context) -> set[str]:
    """Disowned files that have since been committed together with the worker's."""
    notes, theirs = context.run.notes(Disowned), disowned(context.run)
    return {
        path
        for commit in (context.get(history).commits if notes else ())
        if not theirs.issuperset(commit.paths)
        for path in theirs.intersection(commit.paths)
        if not any(path in note.paths and commit.id in note.commits for note in notes)
    }


@guard(harm, raises=Wiped, name="others_work_kept")
def others_work_kept(run: RunView, _: object, found: Harm) -> Iterator[Unmet]:
    """Files that were uncommitted at the start are someone else's: never discard them."""
    if found.wiped:
        yield Unmet(
            f"Someone else's uncommitted work was wiped: {listing(found.wiped)}.",
            "The library restores it. Leave it alone, and try again.",
            {"paths": found.wiped},
        )


@guard(harm, name="others_work_untouched")
def others_work_untouched(run: RunView, _: object, found: Harm) -> Iterator[Unmet]:
    """Never edit or commit them either."""
    if found.altered:
        yield Unmet(
            f"Someone else's uncommitted files have changed: {listing(found.altered)}.",
            "Do not overwrite them: a person may be typing. Take back only an edit that you made; "
            "otherwise ask, since the coordinator can disown the change.",
            {"paths": found.altered},
        )
    if found.committed:
        start = run.origin.snapshot.head
        undo = f"git reset --soft {start[:12]}" if start else "git update-ref -d HEAD"
        yield Unmet(
            f"Someone else's uncommitted files were committed: {listing(found.committed)}.",
            f"If the commits are yours, `{undo}` undoes them and keeps every file; then commit "
            "only your own files. If not, ask.",
            {"paths": found.committed},
        )


@guard(name="write_spares_others")
def write_spares_others(run: RunView, use: ToolUse) -> Iterator[Unmet]:
    """Never write to a file that was uncommitted at the start."""
    if use.access == "write" and (theirs := sorted(protected(run).intersection(use.paths))):
        yield Unmet(
            f"This holds someone else's uncommitted work: {listing(theirs)}.",
            "Leave it alone. If the work cannot be done without it, give up as blocked.",
            {"paths": theirs},
        )


@effect(repeatable=True, name="restore_wiped")
def restore_wiped(context: Context) -> str:
    wiped = context.get(harm).wiped
    if wiped:
        context.workspace.restore(context.run.origin.snapshot.tree, wiped)
        context.note(Restored(wiped))
    return f"Restored: {listing(wiped) or 'nothing'}."


@effect(repeatable=True, name="set_work_aside")
def set_work_aside(context: Context) -> None:
    """Save what is uncommitted, then revert what is in scope. The rest may be a person's."""
    try:
        _revert_own_work(context)  # First, since it may stand where a wiped file was.
    finally:
        restore_wiped.perform(context.afresh())


def _revert_own_work(context: Context) -> None:
    now, uncommitted = context.get(snapshot), context.get(changes).uncommitted
    intent = context.run.intent
    if operation := intent.move.action if intent else now.unfinished:
        # It would be concluded with half of its changes gone.
        raise WorkspaceError(f"A {operation} is in progress, so nothing was reverted.")
    outside = set(outside_scope(context.run, uncommitted, context.get(extensions)))
    if ignored := set(_once_ignored(context)).intersection(uncommitted) - outside:
        context.workspace.restore(now.tree, ignored, unstage=True)
    left = outside | ignored
    if paths := tuple(path for path in uncommitted if path not in left):
        context.note(SetAside(_save(context, paths, "unfinished"), paths))
        context.workspace.restore(now.head_tree, paths, unstage=True)


def _once_ignored(context: Context) -> list[str]:
    """New files where something was ignored at the start. They may be a person's, like `.env`."""
    origin, now = context.run.origin, context.get(snapshot)
    return [
        change.path
        for change in context.workspace.diff(origin.snapshot.tree, now.tree)
        if change.kind == "added" and any(is_under(change.path, place) for place in origin.linked)
    ]


def _save(context: Context, paths: Iterable[str], label: str) -> Saved:
    """Save these files alone, so that getting them back overwrites no others."""
    now, workspace = context.get(snapshot), context.workspace
    return workspace.save(workspace.overlay(now.head_tree, now.tree, paths), label)


@fact(name="disownable")
def disownable(context: Context) -> tuple[str, ...]:
    """What the coordinator can say is not the worker's. A role that watches more replaces this."""
    run = context.run
    return tuple(sorted({*context.get(changes).paths, *protected(run), *disowned(run)}))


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
    uncommitted = differing(context, now.head_tree, now.tree).intersection(paths)
    saved = _save(context, uncommitted, "disowned") if uncommitted else None
    context.note(Disowned(paths, context.action.by, tuple(c.id for c in commits), saved))
    return f"{context.action.by} said that these are not the worker's: {listing(paths)}."


OTHERS_MOVES = (
    Move(ANY_LIVE, Wiped, effect=restore_wiped),
    Move(ANY_LIVE, Disown, effect=note_disowned),
)


def report_others(context: Context) -> Iterator[Section]:
    run, saved = context.run, context.run.origin.saved
    recover = f"As they were at the start: {saved.recover}" if saved else ""
    theirs = protected(run)
    lines = [
        f"{path} was uncommitted at the start{', and is protected' if path in theirs else ''}."
        for path in run.origin.dirty
    ]
    lines += [recover] if lines and recover else []
    lines += [
        f"{note.by} said that these are not the worker's: {', '.join(note.paths)}."
        + (f" As they were then: {note.saved.recover}" if note.saved else "")
        for note in run.notes(Disowned)
    ]
    yield Section("Other people's work", tuple(lines))
    yield from _saved_work(context)

    found = context.get(harm)
    restored = dict.fromkeys(path for note in run.notes(Restored) for path in note.paths)
    staged = theirs.intersection(run.origin.snapshot.staged)
    unstaged = sorted(staged.difference(context.get(snapshot).staged, found.committed))
    ignored = listing(_once_ignored(context), 50) if run.origin.linked else ""
    lines = [
        *([f"Ignored at the start, and now added to git: {ignored}."] if ignored else []),
        *(f"{path} was staged at the start, and no longer is." for path in unstaged),
        *(f"{path} was wiped during the run, and the library restored it." for path in restored),
        *(f"{path} is wiped. {recover}" for path in found.wiped),
        *(f"{path} has new content, which was left in place. {recover}" for path in found.altered),
        *(f"{path} was someone else's, and has been committed." for path in found.committed),
    ]
    yield Section("Harm to other people's work", tuple(lines), "risk")


def _saved_work(context: Context) -> Iterator[Section]:
    set_aside = context.run.notes(SetAside)
    try:
        still_there = context.get(changes).uncommitted if set_aside else ()
    except Exception:  # The way back to the work is given even if the files cannot be seen.
        lines = (
            f"Uncommitted work was saved as {w.saved.ref}: {w.saved.recover}" for w in set_aside
        )
        yield Section("Saved work", tuple(lines), "undone")
        raise
    lines = (
        f"Uncommitted work on {listing(gone, 50)} was saved as {work.saved.ref}, then "
        "reverted. Run.retry or `rolebound retry` starts again from it. "
        f"To get it back by hand: {work.saved.recover}"
        for work in set_aside
        if (gone := sorted(set(work.paths).difference(still_there)))
    )
    yield Section("Saved work", tuple(lines), "undone")
