"""What changed since the run began, and whose it is."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from rolebound.core.guards import fact
from rolebound.core.names import stored_as
from rolebound.core.patterns import matcher
from rolebound.core.view import RunView
from rolebound.evidence.context import Context
from rolebound.ports import Commit, Saved, Snapshot, Workspace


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
    commits: tuple[Commit, ...]
    rewritten: bool
    """The head no longer descends from the commit that the run began on."""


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


@fact(name="snapshot")
def snapshot(context: Context) -> Snapshot:
    return context.workspace.snapshot()


@fact(name="version")
def version(context: Context) -> str:
    """The same as long as the files and the commit are."""
    now = context.get(snapshot)
    return f"{now.tree} {now.head}"


@fact(name="history")
def history(context: Context) -> History:
    start, head = context.run.origin.snapshot.head, context.get(snapshot).head
    commits = () if head == start else _commits_between(context.workspace, start, head)
    return History(tuple(commits or ()), rewritten=commits is None)


def _commits_between(
    workspace: Workspace, start: str | None, head: str | None
) -> Sequence[Commit] | None:
    """The history of a snapshot, whose head the workspace may have left behind."""
    if between := getattr(workspace, "history_between", None):
        return between(start, head)  # type: ignore[no-any-return]
    commits = workspace.history(start)
    ids = [commit.id for commit in commits or ()]
    return commits[: ids.index(head) + 1] if commits and head in ids else commits


@fact(name="changes")
def changes(context: Context) -> Changes:
    start, now = context.run.origin.snapshot, context.get(snapshot)
    others = protected(context.run) | disowned(context.run)
    uncommitted = (differing(context, now.head_tree, now.tree) | set(now.staged)) - others
    committed = differing(context, start.head_tree, now.head_tree) - others
    return Changes(tuple(sorted(committed | uncommitted)), tuple(sorted(uncommitted)))


@fact(name="judged_trees")
def judged_trees(context: Context) -> Trees:
    """The trees that checks compare. A role that judges other trees replaces this fact.

    Here they are the starting commit, and the commit that the worker's changes make or would make.
    """
    now = context.get(snapshot)
    after = context.workspace.overlay(now.head_tree, now.tree, context.get(changes).uncommitted)
    return Trees(context.run.origin.snapshot.head_tree, after)
