"""The scanner, which turns the work tree into a git tree.

Git's stat cache makes this fast, but it sees time in whole seconds: a file that changes twice in
one second can look unchanged. So the index that we keep takes only files that were last touched in
an earlier second, and the rest are hashed into a copy of it that is thrown away.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from contextlib import suppress
from typing import NamedTuple

from rolebound.errors import WorkspaceError
from rolebound.workspaces._litter import is_litter, is_local_settings
from rolebound.workspaces._paths import is_within, outermost, parents

from ._entries import GITLINK, Difference, Entries, Entry, is_file, is_gitlink
from ._first_index import adopt
from ._memo import Memo
from ._plumbing import ADD_FILES, SET_ENTRIES, joined, line, split
from ._private_git import PrivateGit
from ._repository import BIG_INDEX, Head, Repository
from ._rules import SnapshotRules, read_rules
from ._system import SECOND, Stat
from ._tool_folders import is_marker, marked_folders

LARGEST_UNTRACKED = 32 << 20
_MOST_REMEMBERED = 1000  # More paths than this are better settled into the kept index.


class Scan(NamedTuple):
    tree: str
    head: Head
    staged: Mapping[str, Difference]
    uncovered: Mapping[str, str]
    """For a path, the rest of a sentence about it."""
    local_settings: Collection[str] = ()
    """Coding agents' untracked settings, which the tree leaves out."""


class _Work(NamedTuple):
    """What turns the kept index into the work tree."""

    paths: set[str]
    files: Set[str]
    """Those of the paths that git is to hash."""
    entries: Entries


class Scanner:
    """`excluded` paths stay as they were at the start; `watched` ones count even if ignored."""

    def __init__(
        self,
        private_git: PrivateGit,
        excluded: Callable[[str], bool] = lambda path: False,
        watched: Collection[str] = (),
    ) -> None:
        self.private_git, self.excluded, self.watched = private_git, excluded, watched
        self.repository, self.rules = private_git.repository, private_git.rules
        self.system, self.objects = self.repository.system, self.repository.objects
        self._absent = frozenset(self.rules.absent)
        self._kept = f"{private_git.folder}/index"
        self._nested: dict[str, Scanner] = {}
        self._latest = self.rules.base
        self._staged = Memo[Mapping[str, Difference]]()
        self._clean_tree = Memo[str]()
        self.tool_folders: Mapping[str, str] = {}
        """The virtual environments and caches that the last scan passed over, each with which."""

    def scan(self, head: Head | None = None, force: Collection[str] = ()) -> Scan:
        """`force` names paths to take in this once, even if they are ignored."""
        head = head or self.repository.head()
        self.private_git.make()
        with suppress(WorkspaceError):
            return self._scan(head, force)
        self.system.remove([self._kept])  # It may be torn, or name objects that were pruned.
        return self._scan(head, force)

    def begin_from(self, other: Scanner) -> None:
        """Take what a scanner with the same rules has learnt, so as not to hash it all again."""
        self.private_git.make()
        self.system.copy({self._kept: other._kept})

    def begin_from_users_index(self) -> None:
        """Take what git has learnt of a large work tree. A small one is simply read."""
        filters = set(re.findall(r"\sfilter=(\S+)", self.rules.attributes))
        if filters - {"lfs"}:  # Each file that goes through one has to be found, and reported.
            return
        users = f"{self.repository.git_dir}/index"
        if not (found := self._stat(users)) or found.size <= BIG_INDEX:
            return
        self.private_git.make()
        with self.repository.temporary_index(users) as index, suppress(WorkspaceError, ValueError):
            adopt(self.private_git, index, self._stat(index) or found)
            self._keep(index)

    def nested(self, path: str) -> Scanner | None:
        """The scanner of the repository at this path, if there is one."""
        if not (inner := Repository.at(self.system, f"{self.repository.top}/{path}")):
            return None
        if path not in self._nested or self._nested[path].repository.git_dir != inner.git_dir:
            text = self.rules.nested.get(path)
            rules = SnapshotRules.loads(text) if text else read_rules(inner, inner.head().tree)
            name = inner.digest(joined([path, rules.dumps()]))[:16]
            private_git = PrivateGit(inner, rules, f"{self.private_git.folder}/nested/{name}")
            self._nested[path] = Scanner(private_git, lambda name: self.excluded(f"{path}/{name}"))
        return self._nested[path]

    def all_rules(self) -> SnapshotRules:
        """The rules, with what the last scan found here and in the repositories within."""
        nested = {path: inner.all_rules().dumps() for path, inner in self._nested.items()}
        changes = self.objects.diff(self.rules.base, self._latest)
        folders = {folder for p in changes if not changes[p].old for folder in parents(p)}
        return self.rules._replace(nested=nested, work_folders=sorted(folders))

    def unfetched(self, tree: str) -> set[str]:
        """The files that a sparse checkout left out, and that a partial clone has not fetched."""
        return set(filter(self._is_absent, self.objects.unfetched(tree) if self._absent else ()))

    def absent_around(self, paths: Iterable[str]) -> Set[str]:
        """What the sparse checkout left out that holds these paths."""
        return self._absent.intersection(name for path in paths for name in (path, *parents(path)))

    def present(self, paths: Collection[str]) -> dict[str, Stat]:
        """What is at each path, unless the way to it leads through a symbolic link."""
        top = self.repository.top
        above = self.system.stat(top, {folder for path in paths for folder in parents(path)})
        if links := {folder for folder, found in above.items() if found.target}:
            paths = [path for path in paths if links.isdisjoint(parents(path))]
        return self.system.stat(top, paths)

    def _scan(self, head: Head, force: Collection[str]) -> Scan:
        with self.repository.temporary_index(self._kept) as index:
            index_stat, is_first = self._open_index(index)
            # The index was just copied, so its time is now by the clock that stamps the files.
            now = index_stat.ctime
            changed, new, staged, moved = self._list(index, head, now, index_stat.size > BIG_INDEX)
            self.tool_folders = tool_folders = self._tool_folders(new, moved)
            passed_over = self._passed_over(index, new, moved, tool_folders)
            suspects = (changed | new) - passed_over

            # Ignore rules do not apply to what is tracked, and do apply to what no longer is.
            now_ignored = self._ignored(index, [path for path in moved if not moved[path].new])
            dropped = (now_ignored | (passed_over - new)).difference(force)
            paths = self._paths_to_look_at(suspects.union(dropped, force), moved)
            found = self.present(paths - dropped)
            entries, uncovered = self._without_hashing(paths, found, moved)
            files = {path: found[path] for path in found.keys() - entries}
            hints = self._hints(files.keys(), moved)
            entries |= hints

            work = _Work(paths, files.keys(), entries)
            if not (tree := self._clean_tree.recall((head, work, index_stat.mtime), found)):
                candidates = suspects - hints.keys() - _displacing(work.files, paths - work.files)
                settled = self._settled(candidates, files, new, now)
                tree, kept = self._write_tree(index, work, settled, is_first)
                # Any tree but HEAD's could be pruned, and have to be made again.
                if tree == head.tree and len(paths) <= _MOST_REMEMBERED:
                    # The kept index now answers for the settled files, so they will not come up.
                    rest = self._paths_to_look_at(paths - settled, moved)
                    work = _Work(rest, work.files & rest, entries)
                    found = {path: found[path] for path in found.keys() & rest}
                    question = head, work, (kept or index_stat).mtime
                    self._clean_tree.remember(question, found, now, tree)
        staged = {path: change for path, change in staged.items() if not self.excluded(path)}
        self._latest = tree = self._unless_identical(head.tree, tree)
        for folder, kind in tool_folders.items():
            uncovered[folder] = f"is an untracked {kind}, so what it holds is no part of the work."
        return Scan(tree, head, staged, uncovered, sorted(filter(is_local_settings, passed_over)))

    def _open_index(self, index: str) -> tuple[Stat, bool]:
        """The state of the index file, and whether it had to be made because none was kept."""
        if copied := self._stat(index):
            return copied, False
        self.private_git.run("read-tree", self.rules.base, index=index)
        made = self._stat(index)
        assert made
        return made, True

    def _stat(self, path: str) -> Stat | None:
        folder, name = posixpath.split(path)
        return self.system.stat(folder, [name]).get(name)

    def _paths_to_look_at(self, suspects: set[str], moved: Mapping[str, Difference]) -> set[str]:
        """The suspects, and the paths for which the kept index cannot be trusted."""
        tracked = (path for path in moved if moved[path].new or self._is_absent(path))
        paths = suspects.union(tracked, self.watched, self.rules.submodules)
        return {path for path in paths if not self.excluded(path)}

    def _settled(
        self, candidates: set[str], files: Mapping[str, Stat], new: Set[str], now: int
    ) -> set[str]:
        """Those of the candidates that the kept index may take in."""
        return {
            path
            for path in candidates & files.keys()
            if files[path].ctime // SECOND < now // SECOND
            and not self._is_absent(path)
            # These must stay new to us, or they would count even once unstaged.
            and not (path in new and (is_litter(path) or is_marker(path)))
        }

    def _write_tree(
        self, index: str, work: _Work, settled: set[str], is_first: bool
    ) -> tuple[str, Stat | None]:
        """Bring the index up to date, and keep it as it was with only the settled files added.

        Returns the tree, and the state of the kept index if that was replaced.
        """
        self._add(index, settled)
        keep, unsettled, kept = is_first or settled, work.paths - settled, None
        if keep and unsettled:
            kept = self._keep(index)
        self._set(index, work.entries)
        self._add(index, work.files - settled)
        lenient = ["--missing-ok"] if self._absent else []  # A partial clone lacks their blobs.
        tree = line(self.private_git.run("write-tree", *lenient, index=index))
        if keep and not unsettled:  # Kept this late, it also caches the trees.
            kept = self._keep(index)
        return tree, kept

    def _tool_folders(self, new: Set[str], moved: Mapping[str, Difference]) -> dict[str, str]:
        """The marked folders around new files. One that holds or held any work is not a tool's."""
        if self.rules.work_folders is None:
            return {}
        around = {folder for path in new if not self.excluded(path) for folder in parents(path)}
        if not (marked := marked_folders(self.repository, around - set(self.rules.work_folders))):
            return {}
        untracked = marked.keys() - self._tracked_folders(moved)
        return {folder: marked[folder] for folder in sorted(outermost(untracked))}

    def _tracked_folders(self, moved: Mapping[str, Difference]) -> set[str]:
        """The folders that hold a file which is tracked, or was at the start."""
        tracked = [*self.objects.entries(self.rules.base), *(p for p in moved if moved[p].new)]
        nearest = set(map(posixpath.dirname, tracked))
        return nearest.union(*map(parents, nearest))

    def _passed_over(
        self, index: str, new: Set[str], moved: Mapping[str, Difference], folders: Collection[str]
    ) -> set[str]:
        """The untracked files that are litter, or lie in one of the tools' folders."""
        if self.rules.work_folders is None:
            return set()
        inside = tuple(f"{folder}/" for folder in folders)
        paths = {path for path in new if path.startswith(inside) or is_litter(path)}
        paths |= {path for path in moved if not moved[path].new and is_litter(path)}
        if folders:  # Our index may have taken files in before their folder was marked.
            paths.update(split(self.private_git.run("ls-files", "-z", "--", *folders, index=index)))
        return paths

    def _list(
        self, index: str, head: Head, now: int, parallel: bool
    ) -> tuple[set[str], set[str], Mapping[str, Difference], Mapping[str, Difference]]:
        """What differs, in four parts.

        `changed` and `new` are the files against our index. `staged` is the user's index against
        HEAD, and `moved` is the user's index against the starting commit.
        """

        def changed() -> list[str]:
            args = ("diff-files", "-z", "--name-only", "--ignore-submodules=dirty")
            return split(self.private_git.run(*args, index=index))

        def new() -> list[str]:
            listed = self.private_git.run(
                "ls-files", "-zo", self.private_git.ignore_option, index=index
            )
            return [path.rstrip("/") for path in split(listed)]

        def staged() -> tuple[Mapping[str, Difference], Mapping[str, Difference]]:
            added = self._users_index_against(head.tree, now)
            moved = dict(self.objects.diff(self.rules.base, head.tree))
            for path, change in added.items():
                moved[path] = Difference(moved.get(path, change).old, change.new)
            return added, moved

        if not parallel:
            return set(changed()), set(new()), *staged()
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(2) as pool:
            others, user = pool.submit(new), pool.submit(staged)
            return set(changed()), set(others.result()), *user.result()

    def _users_index_against(self, tree: str, now: int) -> Mapping[str, Difference]:
        index = self.system.stat(self.repository.git_dir, ["index"])
        if (staged := self._staged.recall(tree, index)) is None:
            staged = self.objects.staged(tree)
            self._staged.remember(tree, index, now, staged)
        return staged

    def _not_files(
        self, paths: Iterable[str], found: Mapping[str, Stat], moved: Mapping[str, Difference]
    ) -> tuple[dict[str, Entry | None], dict[str, str]]:
        """The entries of those paths that are not ordinary files, and what they leave uncovered."""
        entries: dict[str, Entry | None] = {}
        uncovered: dict[str, str] = {}
        for path in paths:
            here, indexed = found.get(path), moved[path].new if path in moved else _AS_IT_IS
            if here is None:
                entries[path] = indexed if self._is_absent(path) else None
            elif here.is_folder:
                entries[path], within = self._folder_entry(path, indexed)
                uncovered |= within
            elif not here.is_file and not here.target:
                entries[path] = None
        return entries, uncovered

    def _folder_entry(
        self, path: str, indexed: Entry | None
    ) -> tuple[Entry | None, dict[str, str]]:
        """A folder has an entry only if it is a repository or a submodule."""
        if inner := self.nested(path):
            return _scan_nested(inner, path)
        if path in self.rules.submodules or is_gitlink(indexed):
            return indexed, {path: "is a submodule that is not checked out."}
        return None, {}

    def _without_hashing(
        self, paths: Iterable[str], found: Mapping[str, Stat], moved: Mapping[str, Difference]
    ) -> tuple[dict[str, Entry | None], dict[str, str]]:
        """The entries of the paths that git is not to hash, and what they leave uncovered."""
        entries, uncovered = self._not_files(paths, found, moved)
        for path in self._too_large(found):
            # A gitlink is the one kind of entry that may name an object which is not stored.
            entries[path] = Entry(GITLINK, self.repository.digest(repr(found[path]).encode()))
            uncovered[path] = (
                f"is untracked and over {LARGEST_UNTRACKED >> 20} MiB: only its size and times "
                "are watched, and it is neither saved nor reverted."
            )
        foreign = self.private_git.filtered(
            found.keys() - entries, self.rules.filters.keys() - {"lfs"}
        )
        for path in foreign:
            uncovered[path] = (
                "goes through a filter that snapshots do not run: it is taken from git's index "
                "until it is touched, and as raw bytes after that."
            )
        # Under attributes that we do not follow, committed files could never equal their commit.
        for path in [path for path in moved if posixpath.basename(path) == ".gitattributes"]:
            foreign |= (moved.keys() & found) - entries.keys()
            uncovered[path] = "has changed, so files staged since the start are taken as staged."
        return entries | self._as_git_last_saw({p: found[p] for p in foreign}), uncovered

    def _too_large(self, found: Mapping[str, Stat]) -> set[str]:
        """The untracked files that are not worth a place in the repository."""
        large = {path for path, entry in found.items() if entry.size > LARGEST_UNTRACKED}
        if large:
            large -= set(split(self.repository.git("ls-files", "-z", "--", *large)))
        return large and large - self.objects.entries(self.rules.base).keys()

    def _hints(self, files: Set[str], moved: Mapping[str, Difference]) -> Entries:
        """The user's index entries, where `git add` would take a mode or line endings from them."""
        if self.rules.converts or self.rules.settings["filemode"] != "true":
            return {path: moved[path].new for path in files & moved.keys() if moved[path].new}
        return {}

    def _unless_identical(self, committed: str, tree: str) -> str:
        """A file that is byte for byte its commit is unchanged, even if rules would convert it."""
        if not self.rules.converts:
            return tree
        modified = {
            path: old
            for path, (old, new) in self.objects.diff(committed, tree).items()
            if old and new and old.mode == new.mode and is_file(old) and not self.excluded(path)
        }
        raw = self.objects.hash_raw(self.present(modified))
        return self.objects.amend(tree, {p: modified[p] for p in raw if raw[p] == modified[p].id})

    def _as_git_last_saw(self, files: Mapping[str, Stat]) -> dict[str, Entry]:
        """The user's index entries for the files that are untouched since git saw them."""
        entries = {}
        listing = self.repository.git("ls-files", "-zs", "--debug") if files else b""
        for mode, name, path, *times in _INDEX_ROW.findall(line(listing)):
            ctime, mtime = (int(s) * SECOND + int(n) for s, n in (times[:2], times[2:]))
            if path in files and (files[path].ctime, files[path].mtime) == (ctime, mtime):
                entries[path] = Entry(mode, name)
        return entries

    def _ignored(self, index: str, paths: Collection[str]) -> set[str]:
        if not (there := self.present([path for path in paths if not self.excluded(path)])):
            return set()
        listed = self.private_git.run(
            "ls-files", "-zci", self.private_git.ignore_option, index=index
        )
        return there.keys() & split(listed)

    def _is_absent(self, path: str) -> bool:
        return is_within(path, self._absent)

    def _set(self, index: str, entries: Entries) -> None:
        if entries := {path: entry for path, entry in entries.items() if entry != _AS_IT_IS}:
            self.private_git.run(*SET_ENTRIES, stdin=self.objects.index_info(entries), index=index)

    def _add(self, index: str, paths: Collection[str]) -> None:
        if paths:
            self.private_git.run(*ADD_FILES, stdin=joined(sorted(paths)), index=index)

    def _keep(self, index: str) -> Stat | None:
        with self.repository.temporary_index(index) as copy:
            kept = self._stat(copy)  # Once it is in place, another process may replace it.
            self.system.rename(copy, self._kept)
        return kept


def _displacing(files: Set[str], gone: set[str]) -> set[str]:
    """The paths whose addition would cost the kept index an entry, by taking a gone one's place."""
    if not gone:
        return set()
    above_gone = {folder for path in gone for folder in parents(path)}
    return above_gone | {path for path in files if not gone.isdisjoint(parents(path))}


def _scan_nested(inner: Scanner, path: str) -> tuple[Entry, dict[str, str]]:
    """The entry that stands for the repository at `path`, and what it leaves uncovered."""
    scan = inner.scan()
    uncovered = {f"{path}/{name}": why for name, why in scan.uncovered.items()}
    if scan.tree != scan.head.tree:
        uncovered[path] = (
            "is a repository of its own with uncommitted work, which is seen but is "
            "neither saved nor reverted."
        )
    return Entry(GITLINK, inner.repository.objects.stand_in(scan.tree, scan.head)), uncovered


_AS_IT_IS = Entry("", "")
_INDEX_ROW = re.compile(r"(\d{6}) (\w+) 0\t([^\0]*)\0  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)")
