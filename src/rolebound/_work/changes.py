"""What changed since the run began, and whose it is."""

from __future__ import annotations

from collections.abc import Collection

from attrs import evolve, frozen

from rolebound._core.actions import Trigger
from rolebound._core.guards import Fact, fact
from rolebound._core.names import name_of, per_class
from rolebound._work.context import Context
from rolebound.errors import RoleError
from rolebound.ports import (
    Commit,
    Lineage,
    Snapshot,
    SupportsLineage,
    SupportsWithoutContent,
    supports,
)


@frozen
class Changes:
    """The worker's own changes.

    Attributes:
        paths: Every file that it has added, changed or deleted.
        uncommitted: Those that are not as the current commit has them.
    """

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
    """The two versions of the files that checks compare.

    Attributes:
        before: The tree that the work began from.
        after: The tree that is handed over.
    """

    before: str
    after: str


def without_content(context: Context, tree: str, paths: Collection[str]) -> set[str]:
    """The paths that a tree only watches, such as very large files, and so cannot give back."""
    if paths and supports(context.workspace, SupportsWithoutContent):
        return set(context.workspace.without_content(tree, paths))
    return set()


@fact(name="snapshot")
def snapshot(context: Context) -> Snapshot:
    """The workspace as it is now."""
    return context.workspace.snapshot()


@fact(name="version")
def version(context: Context) -> str:
    """The tree's id, a space and the commit's id, so it changes when either of them does."""
    now = context.get(snapshot)
    return f"{now.tree} {now.head}"


@fact(name="lineage")
def lineage(context: Context) -> Lineage:
    """Whose the commits are, up to the snapshot's head, which the workspace may have left."""
    workspace, origin, head = context.workspace, context.run.origin, context.get(snapshot).head
    if head == origin.snapshot.head:
        return Lineage(start=origin.snapshot)
    if supports(workspace, SupportsLineage):
        return workspace.lineage(origin, head)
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
    """The worker's commits since the start."""
    found, start = context.get(lineage), context.run.origin.snapshot.head
    to_the_start = f"git reset --soft {start[:12]}" if start else "git update-ref -d HEAD"
    undo = found.undo if found.upstream else to_the_start
    return History(found.commits, found.rewritten, found.merges, undo, context.get(snapshot).head)


@fact(name="changes")
def changes(context: Context) -> Changes:
    """The files that the worker has changed since the start, other people's left out."""
    start, now = context.get(starting_point), context.get(snapshot)
    others = context.run.protected | context.run.disowned
    uncommitted = (context.changed_paths(now.head_tree, now.tree) | set(now.staged)) - others
    committed = context.changed_paths(start.head_tree, now.head_tree) - others
    return Changes(tuple(sorted(committed | uncommitted)), tuple(sorted(uncommitted)))


@fact(name="judged_trees")
def judged_trees(context: Context) -> Trees:
    """The trees that checks compare. A role that judges other trees replaces this fact.

    Here they are the starting point, and the commit that the worker's changes make or would make.
    """
    now = context.get(snapshot)
    after = context.workspace.overlay(now.head_tree, now.tree, context.get(changes).uncommitted)
    return Trees(context.get(starting_point).head_tree, after)


@per_class
def changes_since(kind: type[Trigger]) -> Fact[tuple[str, ...]]:
    """Make the fact of which files have changed since a move was last taken.

    Args:
        kind: The action, decision or signal of that move.

    Returns:
        A fact that gives the paths, other people's left out. They are counted from just before
        the move's effect, or from the start if there has been no such move.
    """

    @fact(name=f"changes_since_{name_of(kind)}")
    def since(context: Context) -> tuple[str, ...]:
        run, then = context.run, context.get(starting_point).tree
        for last in run.taken(kind)[-1:]:
            if not last.event.tree:
                raise RoleError(
                    f"The files were not looked at when {name_of(kind)} was taken. Name this "
                    "fact in a @guard of the role, and they will be."
                )
            then = last.event.tree.partition(" ")[0]
        paths = context.changed_paths(then, context.get(snapshot).tree)
        return tuple(sorted(paths - run.protected - run.disowned))

    return evolve(since, looks_back_to=name_of(kind))
