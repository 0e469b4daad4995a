"""What changed since the run began, and whose it is."""

from __future__ import annotations

from collections.abc import Collection

from attrs import frozen

from rolebound.core.guards import fact
from rolebound.core.names import stored_as
from rolebound.core.patterns import matcher
from rolebound.core.view import RunView
from rolebound.evidence.context import Context
from rolebound.ports import Commit, Lineage, Saved, Snapshot


@stored_as("disowned")
@frozen
class Disowned:
    """Files whose changes, the coordinator says, are not the worker's."""

    paths: tuple[str, ...]
    by: str
    commits: tuple[str, ...] = ()
    """The run's commits at that time, which the decision covers."""
    saved: Saved | None = None
    """Where the files were put, if they were uncommitted."""


@stored_as("set_aside")
@frozen
class SetAside:
    """Uncommitted work that the library saved and then took out of the workspace."""

    saved: Saved
    paths: tuple[str, ...]


@frozen
class Changes:
    """The worker's own changes."""

    paths: tuple[str, ...]
    uncommitted: tuple[str, ...]


@frozen
class History:
    """The worker's commits. Those that were merged or rebased in from upstream are left out."""

    commits: tuple[Commit, ...]
    rewritten: bool
    """The head holds neither the starting history nor a rebase of it onto upstream."""
    merges: tuple[str, ...] = ()
    """The ids of those commits that merge upstream."""
    undo: str = ""
    """A command that undoes the commits and keeps every file; empty if none is safe."""
    head: str | None = None
    """The current commit, which may be someone else's."""


@frozen
class Trees:
    before: str
    after: str


def disowned(run: RunView) -> frozenset[str]:
    return frozenset(path for note in run.notes(Disowned) for path in note.paths)


def protected(run: RunView) -> frozenset[str]:
    """Files that were uncommitted at the start, and that the worker must leave as they are."""
    adopted = matcher(run.brief.adopt)
    return frozenset(path for path in run.origin.dirty if not adopted(path)) - disowned(run)


def differing(context: Context, before: str, after: str) -> set[str]:
    return {change.path for change in context.workspace.diff(before, after)}


def without_content(context: Context, tree: str, paths: Collection[str]) -> set[str]:
    """The paths that a tree only watches, such as very large files, and so cannot give back."""
    ask = getattr(context.workspace, "without_content", None)
    return set(ask(tree, paths)) if ask and paths else set()


@fact(name="snapshot")
def snapshot(context: Context) -> Snapshot:
    return context.workspace.snapshot()


@fact(name="version")
def version(context: Context) -> str:
    """The same as long as the files and the commit are."""
    now = context.get(snapshot)
    return f"{now.tree} {now.head}"


@fact(name="lineage")
def lineage(context: Context) -> Lineage:
    """Whose the commits are, up to the snapshot's head, which the workspace may have left."""
    workspace, origin, head = context.workspace, context.run.origin, context.get(snapshot).head
    if head == origin.snapshot.head:
        return Lineage(start=origin.snapshot)
    if hasattr(workspace, "lineage"):
        found: Lineage = workspace.lineage(origin, head)
        return found
    commits = workspace.history(origin.snapshot.head)
    if commits is None:
        return Lineage(start=origin.snapshot, rewritten=True)
    end = next((n for n, commit in enumerate(commits, 1) if commit.id == head), None)
    return Lineage(start=origin.snapshot, commits=tuple(commits[:end]))


@fact(name="starting_point")
def starting_point(context: Context) -> Snapshot:
    """What the work is compared with: the start, and whatever has come from upstream since."""
    return context.get(lineage).start


@fact(name="history")
def history(context: Context) -> History:
    found, start = context.get(lineage), context.run.origin.snapshot.head
    to_the_start = f"git reset --soft {start[:12]}" if start else "git update-ref -d HEAD"
    undo = found.undo if found.upstream else to_the_start
    return History(found.commits, found.rewritten, found.merges, undo, context.get(snapshot).head)


@fact(name="changes")
def changes(context: Context) -> Changes:
    start, now = context.get(starting_point), context.get(snapshot)
    others = protected(context.run) | disowned(context.run)
    uncommitted = (differing(context, now.head_tree, now.tree) | set(now.staged)) - others
    committed = differing(context, start.head_tree, now.head_tree) - others
    return Changes(tuple(sorted(committed | uncommitted)), tuple(sorted(uncommitted)))


@fact(name="judged_trees")
def judged_trees(context: Context) -> Trees:
    """The trees that checks compare. A role that judges other trees replaces this fact.

    Here they are the starting point, and the commit that the worker's changes make or would make.
    """
    now = context.get(snapshot)
    after = context.workspace.overlay(now.head_tree, now.tree, context.get(changes).uncommitted)
    return Trees(context.get(starting_point).head_tree, after)
