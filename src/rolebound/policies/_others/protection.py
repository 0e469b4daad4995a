"""Files that were uncommitted at the start stay as they were."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import frozen

from rolebound._core.actions import Signal
from rolebound._core.guards import Unmet, fact, guard
from rolebound._core.names import stored_as
from rolebound._text import listing
from rolebound._work.changes import changes, history, snapshot, starting_point, without_content
from rolebound._work.context import Context
from rolebound._work.host_tools import ToolUse
from rolebound._work.notes import Disowned
from rolebound._work.view import RunView
from rolebound.policies._others.seen_edits import maybe_others, save_edits

CANNOT_UNDO = "Other people's commits are built on these, so do not undo them. Ask."


@stored_as("wiped")
@frozen
class Wiped(Signal):
    """Someone else's uncommitted file was deleted, or put back to its committed form."""


@frozen
class Harm:
    """What has befallen the protected files."""

    wiped: tuple[str, ...] = ()
    altered: tuple[str, ...] = ()
    committed: tuple[str, ...] = ()
    no_copy: tuple[str, ...] = ()
    """Those of the wiped and altered files that could not be saved at the start."""
    unfinished: str = ""
    """The operation that must end before a file can be restored, if any."""
    undo: str = ""
    """A command that undoes the worker's commits, if one is safe."""


@fact(name="harm")
def harm(context: Context) -> Harm:
    """Every attempt to complete gathers this, so it first saves what a refusal may get undone."""
    uncommitted = context.get(changes).uncommitted if context.action else ()
    save_edits(context, maybe_others(context).union(uncommitted))

    theirs, swept = context.run.protected, _swept_up(context)
    if not theirs and not swept:
        return Harm()
    first, start = context.run.origin.snapshot, context.get(starting_point)
    now, past = context.get(snapshot), context.get(history)
    wiped, altered = _wiped_and_altered(context)
    committed = context.changed_paths(start.head_tree, now.head_tree).union(
        *(commit.paths for commit in past.commits)
    )
    return Harm(
        wiped=tuple(wiped),
        altered=tuple(altered),
        committed=tuple(sorted(committed & theirs | swept)),
        no_copy=tuple(sorted(without_content(context, first.tree, [*wiped, *altered]))),
        unfinished=now.unfinished,
        undo=past.undo,
    )


def _wiped_and_altered(context: Context) -> tuple[list[str], list[str]]:
    """The protected files that are deleted or as committed again, and those with other content."""
    first, start = context.run.origin.snapshot, context.get(starting_point)
    now = context.get(snapshot)
    # A file is intact either as it was, or with upstream's changes merged into it.
    changed = context.run.protected & context.changed_paths(first.tree, now.tree)
    touched = [c for c in context.workspace.diff(start.tree, now.tree) if c.path in changed]
    unlike_commit = context.changed_paths(start.head_tree, now.tree)
    wiped = [c.path for c in touched if c.kind == "deleted" or c.path not in unlike_commit]
    return wiped, sorted({change.path for change in touched}.difference(wiped))


def _swept_up(context: Context) -> set[str]:
    """Disowned files that have since been committed together with the worker's."""
    notes, theirs = context.run.notes(Disowned), context.run.disowned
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
    if saved := [path for path in found.wiped if path not in found.no_copy]:
        yield Unmet(
            f"Someone else's uncommitted work was wiped: {listing(saved)}.",
            f"Nothing is restored during a {found.unfinished}. If you began it, bring it to its "
            "end with git and try again. If not, ask."
            if found.unfinished
            else "It is restored for you. Leave it alone, and try again.",
            {"paths": saved},
        )
    if lost := [path for path in found.wiped if path in found.no_copy]:
        yield Unmet(
            f"Someone else's uncommitted work is gone, and no copy was kept: {listing(lost)}.",
            "Call ask, and say what became of it. The coordinator can exclude the change.",
            {"paths": lost},
        )


@guard(harm, name="others_work_untouched")
def others_work_untouched(run: RunView, _: object, found: Harm) -> Iterator[Unmet]:
    """Never edit or commit them either."""
    if found.altered:
        yield Unmet(
            f"Someone else's uncommitted files have changed: {listing(found.altered)}.",
            "Do not overwrite them: a person may be typing. Undo only your own edits; otherwise "
            "call ask: the coordinator can exclude the change.",
            {"paths": found.altered},
        )
    if found.committed:
        yield Unmet(
            f"Someone else's uncommitted files were committed: {listing(found.committed)}.",
            f"If the commits are yours, `{found.undo}` undoes them and keeps every file; then "
            "commit only your own files. If not, ask."
            if found.undo
            else CANNOT_UNDO,
            {"paths": found.committed},
        )


@guard(name="write_spares_others")
def write_spares_others(run: RunView, use: ToolUse) -> Iterator[Unmet]:
    """Never write to a file that was uncommitted at the start."""
    if use.access == "write" and (theirs := sorted(run.protected.intersection(use.paths))):
        yield Unmet(
            f"This holds someone else's uncommitted work: {listing(theirs)}.",
            "Leave it alone. If the work cannot be done without it, give up as blocked.",
            {"paths": theirs},
        )
