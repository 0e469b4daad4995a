"""A work tree that a person and an agent share, followed from one moment to the next.

An ordinary run begins at the files as they are. Here the starting point is a `Baseline` that the
caller keeps between runs, and moves when it knows that a change is not the agent's.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import takewhile

from attrs import evolve, frozen

from rolebound.ports import Origin, Snapshot
from rolebound.workspaces._disk import failing_to

from . import _saved_work, _scratch
from ._attached_run import AttachedRun
from ._lineage import lineage
from ._merge import merge
from ._plumbing import line, split
from ._rules import SnapshotRules, read_rules
from ._unclaimed import UnclaimedWorkspace
from ._upstream import Upstream, find_upstream, made_here
from ._workspace import GitWorkspace

_LOCAL = "refs/heads/"
_CONFLICT = re.compile(rb"(?ms)^<{7} [^\n]*\n(.*?)^(?:\|{7} |={7}\r?$).*?^>{7} [^\n]*\n?")
"""Its group is our side."""
_FURTHEST = 500
"""Every path that differs from the rules' own commit is looked at in every snapshot."""


@frozen
class Baseline:
    """A tree, with what is needed to tell later which commits are other people's."""

    files: Snapshot
    tips: Mapping[str, str]
    """Where each local and remote branch stood."""
    upstream: str


@frozen
class Recheck:
    """How another process can see, with no snapshot, that a work tree is still at its baseline."""

    git_dir: str
    branches: Mapping[str, str]
    """Where HEAD and each local branch stand."""
    env: Mapping[str, str]
    config: Sequence[str]
    ignore: str
    """With these three, git compares the files with the baseline, by the snapshots' rules."""
    missing: Sequence[str]
    """The files that would count even though git ignores them, and which are not there."""


class WatchedWorkTree(GitWorkspace):
    """It takes no claim, and keeps an index in `home` so that a second look is quick."""

    def __init__(self, repo: str | os.PathLike[str]) -> None:
        super().__init__(repo)
        self._always = "[]"
        # Refs are shared between worktrees, and one worktree may hold several projects.
        git_dir = os.path.relpath(self._repository.git_dir, self._repository.common_dir)
        self._name = "watch-" + self._repository.digest(os.fsencode(f"{git_dir} {self._prefix}"))
        self.home = f"{self._repository.home}/{self._name}"

    # Looking

    def always_count(self, paths: Iterable[str]) -> None:
        """Have snapshots take in these files even if they are ignored."""
        self._always = json.dumps([self._to_git(path) for path in paths])

    def look_by(self, rules: str) -> None:
        """Take snapshots by these ignore rules and attributes, whatever the files now say."""
        pinned = {"rules": rules, "watched": self._always}
        self._run = AttachedRun(self._repository, self._name, f"{self.home}/git", pinned)

    @failing_to("read the ignore rules")
    def current_rules(self, known: str | None = None) -> str:
        """The rules that are in force now: the `known` ones, if those still serve."""
        repository, head = self._repository, self._repository.head()
        fresh = read_rules(repository, head.tree)
        if known:
            old = SnapshotRules.loads(known)
            same = fresh._replace(base=old.base, nested=old.nested, work_folders=old.work_folders)
            if same == old and len(repository.objects.diff(old.base, head.tree)) <= _FURTHEST:
                return known
        _scratch.discard(self._repository, f"{self.home}/git")
        self.look_by(fresh.dumps())
        if known is None:  # Later, the agent has had the index to itself.
            self._attached.scanner.begin_from_users_index()
        self._attached.scanner.scan(head)
        return self._attached.scanner.all_rules().dumps()

    @property
    def users_index(self) -> str:
        """What it tracks counts in a snapshot, whatever the ignore rules say."""
        return f"{self._repository.git_dir}/index"

    @failing_to("index the baseline")
    def recheck(self, baseline: Baseline, now: Snapshot) -> Recheck | None:
        """`now` is the last snapshot. None if it looked at more than one listing by git can."""
        repository, scanner = self._repository, self._attached.scanner
        if now.head is None or now.uncovered or scanner.rules.submodules or scanner._nested:
            return None
        index, private_git = f"{self.home}/baseline-index", scanner.private_git
        with repository.temporary_index(scanner._kept) as draft:
            # Merging keeps what is known of the files that have not changed.
            private_git.run("read-tree", "-m", "-i", baseline.files.tree, index=draft)
            os.replace(draft, index)
        known = split(private_git.run("ls-files", "-z", "--", *scanner.watched, index=index))
        missing = [f"{repository.top}/{path}" for path in scanner.watched if path not in known]
        branches = {ref: at for ref, at in baseline.tips.items() if ref.startswith(_LOCAL)}
        env, config = private_git.isolation(index)
        branches["HEAD"] = now.head
        return Recheck(
            repository.git_dir, branches, env, config, private_git.ignore_option, missing
        )

    # Moving a baseline

    @failing_to("read the branches")
    def baseline(self, tree: str, now: Snapshot) -> Baseline:
        """A baseline of these files, at the commit and on the branch where the work tree is."""
        files = evolve(now, tree=tree, staged=(), uncovered=())
        upstream = find_upstream(self._repository, now.branch or "", now.head)
        return Baseline(files, self._tips(), upstream.dumps())

    @failing_to("merge")
    def carry(self, tree: str, before: str, after: str) -> tuple[str, set[str]]:
        """The tree with the change from `before` to `after` made in it too, line by line.

        With it come the files in which that overwrote a difference between `tree` and `before`.
        """
        merged = merge(self._repository, base=before, ours=tree, theirs=after, favour="theirs")
        differing = (change.path for change in self.diff(before, tree)) if merged.conflicts else ()
        return merged.tree, {path for path in differing if self._to_git(path) in merged.conflicts}

    @failing_to("read the files")
    def without_conflict_markers(self, start: Snapshot, paths: Collection[str]) -> str:
        """Its tree, with our side of each conflict that a merge has left open in these files."""
        uncommitted = self._objects.diff(start.head_tree, start.tree)
        chosen = uncommitted.keys() & map(self._to_git, paths)
        entries = {}
        for path, data in self._objects.read(start.tree, chosen).items():
            if (entry := uncommitted[path].new) and (ours := _CONFLICT.sub(rb"\1", data)) != data:
                entries[path] = entry._replace(id=self._objects.write_blob(ours))
        return self._objects.amend(start.tree, entries)

    @failing_to("read the history")
    def commits_elsewhere(self, baseline: Baseline, now: Snapshot) -> dict[str, tuple[str, str]]:
        """Each branch that has been committed to here since, and then left.

        With it come the tree that those commits began from, and the tree that they end at.
        """
        known = {now.head, baseline.files.head, *baseline.tips.values()}
        local = {ref: at for ref, at in self._tips().items() if ref.startswith(_LOCAL)}
        moved = {ref.removeprefix(_LOCAL): at for ref, at in local.items() if at not in known}
        own = (made_here(self._repository) if moved else None) or set()
        found = {}
        for branch, tip in moved.items():
            args = ("rev-list", "--first-parent", "--ignore-missing", "--stdin")
            revisions = "\n".join([tip, *(f"^{commit}" for commit in known if commit)])
            new = line(self._repository.git(*args, stdin=revisions.encode())).split()
            commits = [*takewhile(own.__contains__, new)]
            if commits and (fork := self._repository.resolve(f"{commits[-1]}^")):
                end = self._repository.resolve(tip)
                assert end
                found[branch] = fork.tree, end.tree
        return found

    @failing_to("read the history")
    def follow_history(self, baseline: Baseline, now: Snapshot) -> str:
        """Its tree with what git has brought since: another branch, and upstream's commits."""
        start, upstream = baseline.files, Upstream.loads(baseline.upstream)
        if now.head == start.head:
            return start.tree
        if now.branch != start.branch and (tip := self._branched_from(baseline, now)):
            head = self._repository.resolve(tip)
            assert head
            tree, _ = self.carry(start.tree, start.head_tree, head.tree)
            start = Snapshot(tree=tree, head=tip, head_tree=head.tree, branch=now.branch)
            upstream = find_upstream(self._repository, now.branch or "", tip)
            then = {ref: baseline.tips[ref] for ref in upstream.tips if ref in baseline.tips}
            upstream = upstream._replace(tips=then)
        dirty = self._objects.diff(start.head_tree, start.tree)
        return lineage(self._repository, upstream, start, dirty, now.head).start.tree

    def _branched_from(self, baseline: Baseline, now: Snapshot) -> str | None:
        """The nearest commit under HEAD that was a branch's tip then, or has been fetched since."""
        fetched = {at for ref, at in self._tips().items() if ref.startswith("refs/remotes/")}
        own = made_here(self._repository)
        known = {baseline.files.head, *baseline.tips.values()}
        known |= set() if own is None else fetched - own
        args = ("rev-list", "--first-parent", "--max-count=1000", str(now.head), "--")
        commits = line(self._repository.git(*args)).split() if now.head else []
        return next((commit for commit in commits if commit in known), None)

    def _tips(self) -> dict[str, str]:
        args = ("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
        return dict(row.split(" ") for row in line(self._repository.git(*args)).split("\n") if row)

    @failing_to("keep the baseline")
    def keep(self, trees: Iterable[str]) -> None:
        """Save these trees from git's garbage collection, in place of those kept before."""
        rows = "".join(f"040000 tree {tree}\t{tree}\n" for tree in set(trees))
        holder = line(self._repository.git("mktree", stdin=rows.encode()))
        _saved_work.keep(self._repository, {f"{_saved_work.refs_of(self._name)}/kept": holder})

    def stop_watching(self) -> None:
        _saved_work.forget(self._repository, self._name)
        self._system.remove([self.home])

    def since(self, baseline: Baseline) -> GitWorkspace:
        """A workspace for one run, which begins at the baseline and stands at the files."""
        return _WorkSince(self, baseline)


class _WorkSince(UnclaimedWorkspace):
    def __init__(self, watched: WatchedWorkTree, baseline: Baseline) -> None:
        super().__init__(watched.root)
        self._watched, self._baseline = watched._attached, baseline

    @failing_to("begin the run")
    def begin(self, run_id: str, exclude: Sequence[str] = ()) -> Origin:
        watched, start = self._watched, self._baseline.files
        scanner = self._attach_new(run_id, watched.scanner.rules, exclude)
        scanner.begin_from(watched.scanner)
        scanner.scan()  # It finds the virtual environments, which checkouts are given.
        dirty = self._objects.diff(start.head_tree, start.tree)
        origin = self._make_origin(run_id, start, [*dirty], None, upstream=self._baseline.upstream)
        return evolve(origin, pinned={**origin.pinned, "watched": watched.pinned["watched"]})
