"""What the handoff says of other people's work, and of where everything saved is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from rolebound._core.handoff import Kind, Section
from rolebound._text import listing
from rolebound._work.changes import snapshot, without_content
from rolebound._work.context import Context
from rolebound._work.notes import Disowned, SetAside
from rolebound._work.view import RunView
from rolebound.errors import WorkspaceError
from rolebound.policies._others.protection import harm
from rolebound.policies._others.restore import Restored, Reverted, noted, once_ignored
from rolebound.policies._others.seen_edits import SeenEdits, maybe_others
from rolebound.policies._others.upstream import report_upstream

_NO_COPY = "The library has no copy of it."
_MOST_LISTED = 10


def report_others(context: Context) -> Iterator[Section]:
    def section(title: str, lines: Iterable[str], kind: Kind = "record") -> Section:
        shown = tuple(lines)
        commands = (c for c in _recover_commands(context.run) if any(c in line for line in shown))
        return Section(title, shown, kind, commands=tuple(dict.fromkeys(commands)))

    # These two need no look at the files, so the way back is given even if that fails.
    yield section("Other people's work", _known_to_be_theirs(context))
    yield section("Saved work", _set_aside(context.run), "undone")
    yield section("Harm to other people's work", _harm_done(context), "risk")
    yield section("Edits seen during the run", _seen_edits(context))
    yield from report_upstream(context)


def _recover_commands(run: RunView) -> Iterator[str]:
    saved = [run.origin.saved, *run.origin.stashes.values(), *run.origin.unwatched.values()]
    saved += [note.saved for note in run.notes(Disowned)]
    saved += [note.saved for note in run.notes(SetAside)]
    saved += [note.saved for note in run.notes(SeenEdits, last=_MOST_LISTED)]
    return (each.recover for each in saved if each)


def _known_to_be_theirs(context: Context) -> Iterator[str]:
    run, origin = context.run, context.run.origin
    theirs, no_copy = run.protected, set[str]()
    with suppress(WorkspaceError):
        no_copy = without_content(context, origin.snapshot.tree, origin.dirty)
    for path in origin.dirty:
        line = (
            f"{path} was uncommitted at the start{', and is protected' if path in theirs else ''}."
        )
        yield f"{line} {_NO_COPY}" if path in no_copy else line
    if origin.saved and no_copy != set(origin.dirty):
        yield _as_at_the_start(run)
    for stash in origin.stashes.values():
        yield f"A stash entry that was there at the start is saved as {stash.ref}."
    for path, saved in origin.unwatched.items():
        yield f"{path} is not watched. As it was at the start: {saved.recover}"
    for note in run.notes(Disowned):
        then = f" As they were then: {note.saved.recover}" if note.saved else ""
        yield f"{note.by} said that these are not the worker's: {', '.join(note.paths)}.{then}"


def _as_at_the_start(run: RunView) -> str:
    return f"As they were at the start: {run.origin.saved.recover}" if run.origin.saved else ""


def _set_aside(run: RunView) -> Iterator[str]:
    reverted = set(noted(run, Reverted))
    for work in run.notes(SetAside):
        gone = [path for path in work.paths if path in reverted]
        rest = [path for path in work.paths if path not in reverted]
        for paths, fate in ((gone, "then reverted"), (rest, "but was not seen to be taken out")):
            if paths:
                yield (
                    f"Uncommitted work on {listing(paths, 50)} was saved as {work.saved.ref}, "
                    f"{fate}. Run.retry or `rolebound retry` starts again from it. "
                    f"To get it back by hand: {work.saved.recover}"
                )


def _harm_done(context: Context) -> Iterator[str]:
    yield from _harm_to_the_index(context)
    yield from _harm_to_files(context)
    yield from _lost_stashes(context)


def _harm_to_the_index(context: Context) -> Iterator[str]:
    run, found, now = context.run, context.get(harm), context.get(snapshot)
    if run.origin.linked and (ignored := once_ignored(context)):
        yield f"Ignored at the start, and now added to git: {listing(ignored, 50)}."
    staged = run.protected.intersection(run.origin.snapshot.staged)
    for path in sorted(staged.difference(now.staged, found.committed)):
        yield f"{path} was staged at the start, and no longer is."


def _harm_to_files(context: Context) -> Iterator[str]:
    run, found = context.run, context.get(harm)

    def way_back(path: str) -> str:
        return _NO_COPY if path in found.no_copy else _as_at_the_start(run)

    for path in noted(run, Restored):
        if path not in found.wiped:
            yield f"{path} was wiped during the run, and the library restored it."
    for path in found.wiped:
        if found.unfinished:
            yield (
                f"{path} is not in place while a {found.unfinished} is in progress. End that "
                f"first, since git may have stashed it. {way_back(path)}"
            )
        else:
            yield f"{path} is wiped. {way_back(path)}"
    for path in found.altered:
        yield f"{path} has new content, which was left in place. {way_back(path)}"
    for path in found.committed:
        yield f"{path} was someone else's, and has been committed."


def _lost_stashes(context: Context) -> Iterator[str]:
    for commit, stash in context.run.origin.stashes.items():
        if commit not in context.get(snapshot).stashes:
            yield (
                f"The stash entry {commit[:12]} was there at the start, and has been popped or "
                f"dropped. To get it back: {stash.recover}"
            )


def _seen_edits(context: Context) -> Iterator[str]:
    notes = context.run.notes(SeenEdits)
    if earlier := notes[:-_MOST_LISTED]:
        paths = sorted({path for note in earlier for path in note.paths})
        refs = ", ".join(note.saved.ref for note in earlier)
        yield f"Earlier versions of {listing(paths, 50)} are saved as {refs}."
    for note in notes[-_MOST_LISTED:]:
        if paths := _worth_listing(context, note):
            where = f"A version of {listing(paths, 50)} is saved as {note.saved.ref}"
            if note.committed:
                yield f"{where}, with the commit that held it."
            else:
                yield f"{where}. To get it back: {note.saved.recover}"


def _worth_listing(context: Context, note: SeenEdits) -> list[str]:
    """Versions that are no longer in place, and uncommitted ones that may not be the worker's."""
    shown = context.changed_paths(note.saved.tree, context.get(snapshot).tree)
    if not note.committed:
        shown |= maybe_others(context)
    for work in context.run.notes(SetAside):  # "Saved work" gives the way back to these.
        shown -= set(work.paths) - context.changed_paths(note.saved.tree, work.saved.tree)
    return [path for path in note.paths if path in shown]
