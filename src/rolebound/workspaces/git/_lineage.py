"""Telling the worker's commits from those that were merged or rebased in.

The commits after the start fall into three groups: other people's, copies that a rebase made of
the starting commit's own history, and the worker's, which is all the rest. The baseline is then
built from the start and the first group alone. It is never read from a merge or a copy, so whatever
the worker slips into one of those shows as its own change.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from attrs import evolve

from rolebound.ports import Commit, Lineage, Snapshot

from ._commits import LoggedCommit, log
from ._merge import Merged, merge
from ._plumbing import line
from ._repository import Repository
from ._upstream import Upstream, other_peoples

Graph = Mapping[str, LoggedCommit]


def lineage(
    repository: Repository,
    upstream: Upstream | None,
    start: Snapshot,
    dirty: Collection[str],
    head: str | None,
) -> Lineage:
    """Sort the commits from the start to `head`. `dirty` is what was uncommitted at the start."""
    graph = {commit.id: commit for commit in log(repository, start.head, head)} if head else {}
    authors = {commit.id: commit.author for commit in graph.values()}
    theirs = other_peoples(repository, upstream, start, authors) if upstream else set()
    if head and theirs:
        return _with_upstream(repository, graph, theirs, start, dirty, head)
    if _descends(graph, start.head, head):
        return Lineage(start=start, commits=_plain(graph.values()))
    return Lineage(start=start, rewritten=True)


def _descends(graph: Graph, start: str | None, head: str | None) -> bool:
    return start in (None, head) or any(start in commit.parents for commit in graph.values())


def _with_upstream(
    repository: Repository,
    graph: Graph,
    theirs: set[str],
    start: Snapshot,
    dirty: Collection[str],
    head: str,
) -> Lineage:
    """The lineage of a head that holds some of other people's commits."""
    copies = _rebased_copies(repository, graph, theirs, start.head, head)
    rewritten = copies is None
    not_own = theirs | (copies or set())
    own = _select(graph, graph.keys() - not_own)

    beneath_theirs = _ancestors(graph, theirs)
    tips = [commit.id for commit in _select(graph, theirs - beneath_theirs)]
    # Other people may have built on the worker's commits, which does not make those theirs.
    built_on = _select(graph, beneath_theirs - not_own)
    baseline = _baseline(repository, start, tips, held_back=_paths(built_on))

    merges = _merges_of(own, theirs | beneath_theirs)
    if merges:
        own = _trim_merges(own, merges, repository.objects.diff(baseline.tree, graph[head].tree))
    surviving = [] if rewritten else _select(graph, not_own)
    return Lineage(
        start=evolve(
            start,
            head_tree=baseline.tree,
            tree=_with_uncommitted(repository, start, dirty, baseline.tree),
        ),
        commits=() if rewritten else _plain(own),
        rewritten=rewritten,
        upstream=_plain(_select(graph, theirs)),
        merges=tuple(sorted(merges)),
        conflicts=tuple(sorted(baseline.conflicts)),
        undo="" if built_on else _undo(start.head, tips, baseline.tree, surviving),
    )


def _select(graph: Graph, ids: Collection[str]) -> list[LoggedCommit]:
    """These commits, parents first."""
    return [commit for commit in graph.values() if commit.id in ids]


def _paths(commits: Iterable[LoggedCommit]) -> set[str]:
    return {path for commit in commits for path in commit.paths}


def _merges_of(commits: Iterable[LoggedCommit], merged: set[str]) -> set[str]:
    """The ids of those commits that merge in any of `merged`."""
    return {commit.id for commit in commits if not merged.isdisjoint(commit.parents[1:])}


def _trim_merges(
    commits: list[LoggedCommit], merges: set[str], changed: Collection[str]
) -> list[LoggedCommit]:
    """Git lists a file that both sides changed, even if it merged them by itself. Drop those."""

    def trimmed(commit: LoggedCommit) -> LoggedCommit:
        return commit._replace(paths=[path for path in commit.paths if path in changed])

    return [trimmed(commit) if commit.id in merges else commit for commit in commits]


def _plain(commits: Iterable[LoggedCommit]) -> tuple[Commit, ...]:
    return tuple(commit.plain() for commit in commits)


def _ancestors(graph: Graph, commits: Collection[str]) -> set[str]:
    found: set[str] = set()
    for commit in reversed(list(graph.values())):  # Children come before their parents.
        if commit.id in commits or commit.id in found:
            found.update(commit.parents)
    return found


def _descendants(graph: Graph, commits: Collection[str]) -> set[str]:
    """These commits, and all that were made on top of them."""
    found = set(commits)
    for commit in graph.values():
        if not found.isdisjoint(commit.parents):
            found.add(commit.id)
    return found


def _rebased_copies(
    repository: Repository, graph: Graph, theirs: set[str], start: str | None, head: str
) -> set[str] | None:
    """The new forms of the starting history's commits. None if any of it was dropped."""
    if _descends(graph, start, head):
        return set()
    if not start or not repository.resolve(start):
        return None
    on_top = _select(graph, _descendants(graph, theirs))
    candidates = {commit.identity: commit for commit in reversed(on_top)}
    # A rebase drops merges, and commits whose patch upstream has already.
    args = ("--cherry-pick", "--left-only", "--no-merges", f"{start}...{head}", "--")
    needed = line(repository.git("rev-list", *args)).split()
    copies = set()
    for old in log(repository, head, start):
        copy = candidates.get(old.identity)
        if copy and set(copy.paths) <= set(old.paths):
            copies.add(copy.id)
        elif not copy and old.id in needed:
            return None
    return copies


def _baseline(
    repository: Repository, start: Snapshot, tips: list[str], held_back: Collection[str]
) -> Merged:
    """The starting commit's files with each tip merged in, except at the paths held back."""
    tree, merged, conflicts = start.head_tree, [start.head] if start.head else [], set[str]()
    for tip in tips:
        fork = line(repository.git("merge-base", tip, *merged, allow=1)) if merged else ""
        base, theirs = _tree_of(repository, fork), _tree_of(repository, tip)
        tree, more = merge(repository, base=base, ours=tree, theirs=theirs, favour="theirs")
        merged.append(tip)
        conflicts |= more
    changes = repository.objects.diff(start.head_tree, tree)
    tree = repository.objects.amend(tree, {p: changes[p].old for p in held_back if p in changes})
    return Merged(tree, frozenset(conflicts.difference(held_back)))


def _with_uncommitted(
    repository: Repository, start: Snapshot, dirty: Collection[str], baseline: str
) -> str:
    """The baseline, with what was uncommitted at the start carried over as a stash would be."""
    changes = repository.objects.diff(start.head_tree, start.tree)
    ours = repository.objects.amend(
        start.head_tree, {p: changes[p].new for p in dirty if p in changes}
    )
    return merge(repository, base=start.head_tree, ours=ours, theirs=baseline, favour="ours").tree


def _tree_of(repository: Repository, commit: str) -> str:
    found = repository.resolve(commit) if commit else None
    return found.tree if found else repository.empty_tree


def _undo(start: str | None, tips: list[str], baseline: str, not_own: list[LoggedCommit]) -> str:
    """Going back to the start would leave upstream's changes staged, as if the worker's."""
    if not_own and not_own[-1].tree == baseline and len(tips) == 1:
        holds_the_start = any(start in commit.parents for commit in not_own)
        if holds_the_start or not_own[-1].id not in tips:
            return f"git reset --soft {not_own[-1].id[:12]}"
    parents = " ".join(f"-p {commit[:12]}" for commit in (start, *tips) if commit)
    return f"git reset --soft $(git commit-tree {baseline[:12]} {parents} -m 'Merge upstream')"
