"""The baseline, and the only ways in which it moves."""

from __future__ import annotations

from attrs import evolve, frozen

from rolebound.ports import Snapshot
from rolebound.workspaces.git._watch import Baseline, WatchedWorkTree

_MOST_WITHDRAWN = 10


@frozen
class Work:
    """Files that an agent left, and the baseline that they differ from."""

    baseline: str
    tree: str


@frozen(kw_only=True)
class Record:
    """What is known of a project between events. It is stored as JSON under these names."""

    format: int = 1
    rules: str
    """The ignore rules, which are the baseline's: a new one must not hide unproven work."""
    baseline: Baseline
    seen: str
    """The files when they were last known to be at rest."""
    withdrawn: tuple[Work, ...] = ()
    """Unproven work that was taken away, as by `git stash`. If it comes back, it is unproven."""
    allowed: tuple[str, ...] = ()
    """What the person has let the agent change, until work is next proven or accepted."""
    refused: Work | None = None
    """What was last judged and not proven."""
    reasons: tuple[str, ...] = ()
    needs_permission: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    """The ids of the latest runs, oldest first."""

    @property
    def tree(self) -> str:
        return self.baseline.files.tree

    def trees(self) -> set[str]:
        """Those that git must keep."""
        withdrawn = (tree for work in self.withdrawn for tree in (work.baseline, work.tree))
        return {self.tree, self.seen, *withdrawn}


def first(files: WatchedWorkTree) -> Record:
    """The files as they are now."""
    files.look_by(rules := files.current_rules())
    now = files.snapshot()
    return Record(rules=rules, baseline=files.baseline(now.tree, now), seen=now.tree)


def at_a_prompt(
    record: Record, files: WatchedWorkTree, *, at_rest: bool
) -> tuple[Record, Snapshot]:
    """Look at the files. If no turn was open, all that has changed is the person's."""
    if at_rest and record.seen == record.tree:
        record = evolve(record, rules=files.current_rules(record.rules))
        files.look_by(record.rules)
    now = files.snapshot()
    if not at_rest:
        return with_what_git_brought(record, files, now), now
    return evolve(_moved(record, files, carried(record, files, now), now), seen=now.tree), now


def carried(record: Record, files: WatchedWorkTree, now: Snapshot) -> str:
    """An edit that touches unproven lines, or moves their file, does not vouch for them."""
    tree, entangled = files.carry(record.tree, record.seen, now.tree)
    if entangled:
        return files.overlay(tree, files.follow_history(record.baseline, now), entangled)
    return tree


def with_work_left_on_branches(
    record: Record, files: WatchedWorkTree, now: Snapshot
) -> tuple[Record, list[str]]:
    """Remember what an agent committed to branches that it then left, and name those."""
    found = files.commits_elsewhere(record.baseline, now)
    new = {name: Work(*trees) for name, trees in found.items()}
    new = {name: work for name, work in new.items() if work not in record.withdrawn}
    withdrawn = (*record.withdrawn, *new.values())[-_MOST_WITHDRAWN:]
    return evolve(record, withdrawn=withdrawn), sorted(new)


def to_judge_from(record: Record, files: WatchedWorkTree, now: Snapshot) -> Baseline:
    """A conflict that the work resolves is no test to pass as written. Our side of it is."""
    start = record.baseline.files
    tree = files.without_conflict_markers(start, changed(files, start.tree, now.tree))
    return evolve(record.baseline, files=evolve(start, tree=tree))


def with_what_git_brought(record: Record, files: WatchedWorkTree, now: Snapshot) -> Record:
    """An agent that pulls, or changes branch, has not written what that brings."""
    if now.head == record.baseline.files.head:
        return record
    return _moved(record, files, files.follow_history(record.baseline, now), now)


def settled(record: Record, files: WatchedWorkTree, now: Snapshot) -> Record:
    """These files were proven, or accepted by the person."""
    return Record(
        rules=record.rules,
        baseline=files.baseline(now.tree, now),
        seen=now.tree,
        withdrawn=tuple(work for work in record.withdrawn if not _within(files, work, now.tree)),
        runs=record.runs,
    )


def _moved(record: Record, files: WatchedWorkTree, tree: str, now: Snapshot) -> Record:
    """Move to a tree, except where that would take in work which was unproven before."""
    for work in record.withdrawn:
        has_come_back = _within(files, work, tree) & changed(files, record.tree, tree)
        tree = files.overlay(tree, work.baseline, has_come_back)
    withdrawn = record.withdrawn
    if changed(files, record.tree, record.seen) - changed(files, tree, now.tree):
        withdrawn = (*withdrawn, Work(record.tree, record.seen))[-_MOST_WITHDRAWN:]
    return evolve(record, baseline=files.baseline(tree, now), withdrawn=withdrawn)


def _within(files: WatchedWorkTree, work: Work, tree: str) -> set[str]:
    """The paths that a tree has just as this work left them."""
    return changed(files, work.baseline, work.tree) - changed(files, work.tree, tree)


def changed(files: WatchedWorkTree, before: str, after: str) -> set[str]:
    return {change.path for change in files.diff(before, after)}
