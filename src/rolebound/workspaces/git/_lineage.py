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

from ._commits import Logged, log
from ._merging import Merged, merge
from ._repository import Repository, line
from ._upstream import Upstream, other_peoples

Graph = Mapping[str, Logged]


def lineage(
    repository: Repository,
    upstream: Upstream | None,
    start: Snapshot,
    dirty: Collection[str],
    head: str | None,
) -> Lineage:
    graph = {commit.id: commit for commit in log(repository, start.head, head)} if head else {}
    descends = start.head in (None, head) or any(start.head in c.parents for c in graph.values())
    authors = {commit.id: commit.author for commit in graph.values()}
    theirs = other_peoples(repository, upstream, start, authors) if upstream else set()
    if not head or not theirs:
        commits = _plain(graph.values()) if descends else ()
        return Lineage(start=start, commits=commits, rewritten=not descends)

    copies = set() if descends else _rebased_copies(repository, graph, theirs, start.head, head)
    own = [c for c in graph.values() if c.id not in theirs and c.id not in (copies or ())]
    beneath = _ancestors(graph, theirs)
    tips = [name for name in graph if name in theirs and name not in beneath]
    # Other people may have built on the worker's commits, which does not make those theirs.
    built_on = [commit for commit in own if commit.id in beneath]
    baseline = _baseline(repository, start, tips, {p for c in built_on for p in c.paths})

    merges = {c.id for c in own if not (theirs | beneath).isdisjoint(c.parents[1:])}
    changed = repository.diff(baseline.tree, graph[head].tree) if merges else {}
    own = [
        # Git lists a file that both sides changed, even if it merged them by itself.
        c._replace(paths=[p for p in c.paths if p in changed]) if c.id in merges else c
        for c in own
    ]
    not_own = [c for c in graph.values() if copies is not None and c.id in theirs | copies]
    return Lineage(
        start=evolve(
            start,
            head_tree=baseline.tree,
            tree=_with_uncommitted(repository, start, dirty, baseline.tree),
        ),
        commits=() if copies is None else _plain(own),
        rewritten=copies is None,
        upstream=_plain(commit for commit in graph.values() if commit.id in theirs),
        merges=tuple(sorted(merges)),
        conflicts=tuple(sorted(baseline.conflicts)),
        undo="" if built_on else _undo(start.head, tips, baseline.tree, not_own),
    )


def _plain(commits: Iterable[Logged]) -> tuple[Commit, ...]:
    return tuple(commit.plain() for commit in commits)


def _ancestors(graph: Graph, commits: Collection[str]) -> set[str]:
    found: set[str] = set()
    for commit in reversed(list(graph.values())):  # Children come before their parents.
        if commit.id in commits or commit.id in found:
            found.update(commit.parents)
    return found


def _rebased_copies(
    repository: Repository, graph: Graph, theirs: set[str], start: str | None, head: str
) -> set[str] | None:
    """The new forms of the starting history's commits. None if any of it has no new form."""
    if not start or not repository.resolve(start):
        return None
    on_top = set(theirs)
    for commit in graph.values():
        if not on_top.isdisjoint(commit.parents):
            on_top.add(commit.id)
    candidates = {c.identity: c for c in reversed(list(graph.values())) if c.id in on_top}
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
    changes = repository.diff(start.head_tree, tree)
    tree = repository.amend(tree, {p: changes[p].old for p in held_back if p in changes})
    return Merged(tree, frozenset(conflicts.difference(held_back)))


def _with_uncommitted(
    repository: Repository, start: Snapshot, dirty: Collection[str], baseline: str
) -> str:
    """The baseline, with what was uncommitted at the start carried over as a stash would be."""
    changes = repository.diff(start.head_tree, start.tree)
    ours = repository.amend(start.head_tree, {p: changes[p].new for p in dirty if p in changes})
    return merge(repository, base=start.head_tree, ours=ours, theirs=baseline, favour="ours").tree


def _tree_of(repository: Repository, commit: str) -> str:
    found = repository.resolve(commit) if commit else None
    return found.tree if found else repository.empty_tree


def _undo(start: str | None, tips: list[str], baseline: str, not_own: list[Logged]) -> str:
    """Going back to the start would leave upstream's changes staged, as if the worker's."""
    if not_own and not_own[-1].tree == baseline and len(tips) == 1:
        holds_the_start = any(start in commit.parents for commit in not_own)
        if holds_the_start or not_own[-1].id not in tips:
            return f"git reset --soft {not_own[-1].id[:12]}"
    parents = " ".join(f"-p {commit[:12]}" for commit in (start, *tips) if commit)
    return f"git reset --soft $(git commit-tree {baseline[:12]} {parents} -m 'Merge upstream')"
