"""Finding a repository, running git in it, and reading and making its objects."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from rolebound.errors import WorkspaceError

from ._blobs import Blobs
from ._entries import Difference, Entries, Entry, Listing, is_file
from ._system import System, token

T = TypeVar("T")

OLDEST_GIT = (2, 32)
"""The first to obey GIT_CONFIG_GLOBAL, which keeps the user's filters out of snapshots."""
BIG_INDEX = 1 << 18
"""Bytes. From about 3,000 files, it pays to take a longer way that touches fewer of them."""
IDENTITY = {"name": "rolebound", "email": "rolebound@localhost"}

# The other GIT_ variables say where a repository is, or change what a command means.
_HARMLESS = re.compile(
    r"GIT_(EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|(KEY|VALUE)_\d+)|(AUTHOR|COMMITTER)_.*)"
)
_INERT = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "core.splitIndex=false")
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_ON_A_BRANCH = re.compile(r"ref: (refs/heads/[^\0- ]+)")
_MOST_LISTINGS = 3


class Head(NamedTuple):
    commit: str | None
    tree: str


class Repository:
    """One work tree and its git folders. Paths are relative to `top`."""

    def __init__(self, system: System, top: str, git_dir: str) -> None:
        self.system, self.top, self.git_dir = system, top, git_dir
        common = system.read(f"{git_dir}/commondir")
        self.common_dir = _follow(system, git_dir, common) if common else git_dir
        self.home = f"{git_dir}/rolebound"
        self.diff = lru_cache(maxsize=32)(self._diff)
        self._remembered = lru_cache(maxsize=8)(lambda shallow, *args: self.git(*args))
        self._blobs = Blobs(self.git)
        self._listings: dict[str, Listing] = {}
        self._head = Head(None, "")

    @classmethod
    def at(cls, system: System, top: str) -> Repository | None:
        """The repository whose work tree is exactly this folder."""
        git_dir = posixpath.join(top, ".git")
        if pointer := system.read(git_dir):
            git_dir = _follow(system, top, pointer.removeprefix(b"gitdir: "))
        elif system.stat(git_dir, ["HEAD"]):
            return cls(system, top, system.resolve(git_dir))
        return cls(system, top, git_dir) if pointer and system.stat(git_dir, ["HEAD"]) else None

    @classmethod
    def around(cls, system: System, folder: str) -> Repository:
        if not system.stat(folder, ["."]):
            raise WorkspaceError(f"There is no folder {folder}.")
        top = folder
        while not (found := cls.at(system, top)):
            if top == "/" or posixpath.basename(top) == ".git" or system.stat(top, [".git"]):
                raise WorkspaceError(
                    f"{folder} is not a git repository, nor inside the work tree of one."
                )
            top = posixpath.dirname(top)
        return found

    def other_work_trees(self) -> list[str]:
        """The tops of the main work tree and the linked ones, less this one."""
        system, linked = self.system, f"{self.common_dir}/worktrees"
        dot_gits = [self.common_dir]
        for name in system.walk(linked, 1):
            if pointer := system.read(f"{linked}/{name}/gitdir"):
                dot_gits.append(_follow(system, f"{linked}/{name}", pointer))
        tops = {path.removesuffix("/.git") for path in dot_gits if path.endswith("/.git")}
        return sorted(tops - {self.top, ""})

    @cached_property
    def environment(self) -> Mapping[str, str]:
        return without_git_variables(self.system.environment()) | {
            "GIT_CEILING_DIRECTORIES": posixpath.dirname(self.top),
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_GRAFT_FILE": "/dev/null/none",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_ALLOW_PROTOCOL": "",  # The same, for a git that is too old to know that one.
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        config: Iterable[str] = (),
        allow: int = 0,
        cwd: str | None = None,
    ) -> bytes:
        """Run git with hooks off. `allow` is one more exit code that is no failure."""
        argv = ["git", *(word for item in (*_INERT, *config) for word in ("-c", item)), *args]
        env = {**self.environment, **(env or {})}
        try:
            done = self.system.run(argv, cwd or self.top, env, stdin)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot run git in {self.top}: {error}. Is git installed and on the PATH?"
            ) from error
        if done.exit_code not in (0, allow):
            said = done.stderr.decode(errors="replace").strip()[-2000:]
            raise WorkspaceError(f"git {args[0]} failed in {self.top}: {said}")
        return done.stdout

    def ask_once(self, *args: str) -> bytes:
        """Run a command whose answer follows from the ids that it names."""
        # Deepening a shallow clone is the one way to change a commit's history.
        return self._remembered(self.system.read(f"{self.common_dir}/shallow"), *args)

    def refuse_old_git(self) -> None:
        found = re.search(r"(\d+)\.(\d+)\S*", line(self.git("version")))
        if found and (int(found[1]), int(found[2])) < OLDEST_GIT:
            raise WorkspaceError(
                f"rolebound needs git {'.'.join(map(str, OLDEST_GIT))} or later, and this is git "
                f"{found[0]}. Put a newer one on the PATH."
            )

    @cached_property
    def algorithm(self) -> str:
        config = self.system.read(f"{self.common_dir}/config") or b""
        return "sha256" if re.search(rb"(?im)^\s*objectformat\s*=\s*sha256", config) else "sha1"

    def digest(self, data: bytes) -> str:
        return hashlib.new(self.algorithm, data).hexdigest()

    @property
    def empty_tree(self) -> str:
        return self.digest(b"tree 0\0")

    def head(self) -> Head:
        head, (_, commit) = self._head, self._plain_head()
        if not commit or commit != head.commit:
            self._head = head = self.resolve("HEAD") or Head(None, self.empty_tree)
        return head

    def branch(self) -> str:
        """Empty if HEAD is detached."""
        ref = self._plain_head()[0] or line(self.git("symbolic-ref", "--quiet", "HEAD", allow=1))
        return ref.removeprefix("refs/heads/")

    def _plain_head(self) -> tuple[str, str]:
        """HEAD's ref and commit, where each is in a file of its own. Else git has to be asked."""
        text = line(self.system.read(f"{self.git_dir}/HEAD") or b"")
        ref = found[1] if (found := _ON_A_BRANCH.fullmatch(text)) else ""
        commit = line(self.system.read(f"{self.common_dir}/{ref}") or b"") if ref else text
        return (ref, commit) if _OBJECT_ID.fullmatch(commit) else ("", "")

    def resolve(self, name: str) -> Head | None:
        """The commit that a name stands for, if any."""
        if "\n" in name or "\0" in name:
            return None
        reply = self.git("cat-file", "--batch", stdin=os.fsencode(f"{name}^{{commit}}\n"))
        found = re.match(rb"([0-9a-f]+) commit \d+\ntree (\w+)", reply)
        return found and Head(found[1].decode(), found[2].decode())

    def entries(self, tree: str) -> Listing:
        listing = self._listings.get(tree)
        return self._remember(tree, self._list(tree) if listing is None else listing)

    def entries_with_sizes(self, tree: str) -> Listing:
        rows = split(self.git("ls-tree", "-rz", "--long", checked(tree)))
        return self._remember(tree, Listing.parse(rows))

    def _list(self, tree: str) -> Listing:
        """The trees of a run are much alike, so only the first is listed in full."""
        for other, listing in [*self._listings.items()][-1:]:
            with suppress(WorkspaceError):  # The other may have been pruned.
                return listing.with_changes(self.diff(other, tree))
        return Listing.parse(split(self.git("ls-tree", "-rz", checked(tree))))

    def _remember(self, tree: str, listing: Listing) -> Listing:
        others = [item for item in self._listings.items() if item[0] != tree]
        self._listings = dict([*others, (tree, listing)][-_MOST_LISTINGS:])
        return listing

    def _diff(self, before: str, after: str) -> Mapping[str, Difference]:
        if checked(before) == checked(after):
            return {}
        return differences(self.git("diff-tree", "-r", *RAW, before, after, "--"))

    def staged(self, tree: str, index: str | None = None) -> Mapping[str, Difference]:
        """The user's index, or a copy of it, against a tree."""
        env = {"GIT_INDEX_FILE": index} if index else {}
        return differences(self.git("diff-index", "--cached", *RAW, tree, "--", env=env))

    def read(self, tree: str, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = list(paths)
        found = self._ask_about(tree, wanted, self._blobs.read)
        listing = self._listings.get(tree)
        expected = wanted if listing is None else listing.keys() & wanted
        # A missing file is left out, but a tree that was pruned must not pass for an empty one.
        if found.keys() != set(expected) and not self._blobs.sizes([tree], ()):
            raise WorkspaceError(f"The repository at {self.top} has no tree {tree}.")
        return found

    def sizes(self, tree: str, paths: Iterable[str]) -> dict[str, int]:
        entries = self.entries(tree)
        files = [path for path in paths if is_file(entries.get(path))]
        return self._ask_about(tree, files, self._blobs.sizes)

    def _ask_about(
        self,
        tree: str,
        paths: Sequence[str],
        ask: Callable[[Collection[str], Collection[str]], dict[str, T]],
    ) -> dict[str, T]:
        """Ask about files. Whoever does will usually compare them with another tree's next."""
        names = self._object_names(tree, paths)
        others = [listing for other, listing in self._listings.items() if other != tree]
        likely = [o[path].id for o in others for path in paths if is_file(o.get(path))]
        try:
            found = ask(names.values(), likely)
        except WorkspaceError:  # In a partial clone, git dies at a blob that it may not fetch.
            lacking = self.unfetched(tree)
            found = ask([name for path, name in names.items() if path not in lacking], ())
        return {path: found[name] for path, name in names.items() if name in found}

    def _object_names(self, tree: str, paths: Sequence[str]) -> dict[str, str]:
        """A few files are not worth listing a tree for, but a request cannot hold a line break."""
        if tree not in self._listings and not any("\n" in p or "\r" in p for p in paths):
            return {path: f"{checked(tree)}:{path}" for path in paths}
        entries = self.entries(tree)
        return {path: entry.id for path in paths if (entry := entries.get(path))}

    def unfetched(self, tree: str) -> set[str]:
        """The paths whose content a partial clone does not have."""
        rows = line(self.git("rev-list", "--objects", "--quiet", "--missing=print", checked(tree)))
        missing = {row.removeprefix("?") for row in rows.split()}
        return missing and {p for p, entry in self.entries(tree).items() if entry.id in missing}

    def hash_raw(self, paths: Collection[str], *, store: bool = False) -> dict[str, str]:
        """The blob of each file's bytes as they are on disk."""
        if not paths:
            return {}
        quoted = ("".join(f"\\{byte:03o}" for byte in os.fsencode(path)) for path in paths)
        args = ["hash-object", "--no-filters", "--stdin-paths", *(["-w"] if store else [])]
        names = self.git(*args, stdin="".join(f'"{path}"\n' for path in quoted).encode())
        return dict(zip(paths, line(names).split(), strict=True))

    def amend(self, tree: str, entries: Entries) -> str:
        """The tree with these entries laid over it."""
        if not entries:
            return tree
        with self.temporary_index() as index:
            env, config = {"GIT_INDEX_FILE": index}, ["core.sparseCheckout=false"]
            self.git("read-tree", checked(tree), env=env, config=config)
            self.git(*SET_ENTRIES, stdin=self.index_info(entries), env=env, config=config)
            return line(self.git("write-tree", "--missing-ok", env=env, config=config))

    def index_info(self, entries: Entries) -> bytes:
        nothing = Entry("0", "0" * len(self.empty_tree))
        removals_first = sorted(entries.items(), key=lambda item: item[1] is not None)
        return joined(f"{' '.join(entry or nothing)}\t{path}" for path, entry in removals_first)

    def commit_tree(self, tree: str, parent: str | None, message: str, date: str = "") -> str:
        """A commit on no branch, in the library's own name."""
        env = {
            f"GIT_{who}_{what.upper()}": value
            for who in ("AUTHOR", "COMMITTER")
            for what, value in {**IDENTITY, "date": date}.items()
        }
        parents = ["-p", parent] if parent else []
        args = ["commit-tree", "--no-gpg-sign", *parents, checked(tree)]
        return line(self.git(*args, stdin=f"{message}\n".encode(), env=env))

    def stand_in(self, tree: str, head: Head) -> str:
        """A commit that holds the tree: the head, or else always the same child of it."""
        if head.commit and head.tree == tree:
            return head.commit
        return self.commit_tree(tree, head.commit, "Uncommitted work", "@946684800 +0000")

    @contextmanager
    def temporary_index(self, source: str | None = None) -> Iterator[str]:
        """An index of the caller's own. It needs no lock, so a crash leaves nothing stuck."""
        index = f"{self.home}/tmp/{token()}"
        try:
            self.system.copy({index: source or f"{index}.none"})
            yield index
        finally:
            self.system.remove([index])

    def sweep(self) -> None:
        """Remove the temporary indexes that were left by processes killed long ago."""
        old = time.time_ns() - 24 * 3600 * 10**9
        found = self.system.walk(f"{self.home}/tmp", 1)
        self.system.remove(f"{self.home}/tmp/{name}" for name in found if found[name].ctime < old)


RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
SET_ENTRIES = ("update-index", "--add", "--replace", "-z", "--index-info")
ADD_FILES = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")


def without_git_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {k: v for k, v in env.items() if not k.startswith("GIT_") or _HARMLESS.fullmatch(k)}


def checked(name: str) -> str:
    """An object's id, which git cannot take for an option."""
    if not _OBJECT_ID.fullmatch(name):
        raise WorkspaceError(f"{name!r} is not the id of a tree or a commit.")
    return name


def differences(raw: bytes) -> dict[str, Difference]:
    words = iter(split(raw))
    found = {}
    for fields, path in zip(words, words, strict=True):
        old_mode, new_mode, old, new, _ = fields[1:].split()
        found[path] = Difference(
            Entry(old_mode, old) if int(old_mode) else None,
            Entry(new_mode, new) if int(new_mode) else None,
        )
    return found


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def joined(words: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{word}\0" for word in words))


def line(output: bytes) -> str:
    return os.fsdecode(output).rstrip("\n")


def _follow(system: System, folder: str, pointer: bytes) -> str:
    return system.resolve(posixpath.join(folder, os.fsdecode(pointer).rstrip("\r\n")))


def unfinished(repository: Repository) -> str:
    """The operation that git is in the middle of, if any."""
    operations = {
        "MERGE_HEAD": "merge",
        "rebase-merge": "rebase",
        "rebase-apply": "rebase or `git am`",
        "CHERRY_PICK_HEAD": "cherry-pick",
        "REVERT_HEAD": "revert",
        "sequencer": "cherry-pick or revert",
    }
    found = repository.system.stat(repository.git_dir, operations)
    return next((operations[name] for name in found), "")


def refuse_unfinished(repository: Repository, unmerged: Sequence[str] = ()) -> None:
    """Raise if git is in the middle of something that a person has to finish."""
    if operation := unfinished(repository):
        raise WorkspaceError(
            f"A {operation} is in progress in {repository.top}. Finish or abort it first."
        )
    if unmerged:
        raise WorkspaceError(
            f"{repository.top} has unmerged paths, such as {unmerged[0]}. Resolve them first."
        )
