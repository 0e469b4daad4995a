"""Finding a repository, running git in it, and reading and making its objects."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, TypeVar

from rolebound.errors import WorkspaceError

from ._system import System, token

T = TypeVar("T")

GITLINK, SYMLINK = "160000", "120000"
OLDEST_GIT = (2, 32)
"""The first to obey GIT_CONFIG_GLOBAL, which keeps the user's filters out of snapshots."""
IDENTITY = {"name": "rolebound", "email": "rolebound@localhost"}

# The other GIT_ variables say where a repository is, or change what a command means.
_HARMLESS = re.compile(
    r"GIT_(EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|(KEY|VALUE)_\d+)|(AUTHOR|COMMITTER)_.*)"
)
_INERT = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "core.splitIndex=false")
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Entry(NamedTuple):
    mode: str
    id: str


Entries = Mapping[str, Entry | None]
"""What each path is to hold; None for nothing."""


class Difference(NamedTuple):
    old: Entry | None
    new: Entry | None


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
        self.entries = lru_cache(maxsize=2)(self._entries)
        self.paths = lru_cache(maxsize=2)(self._paths)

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
        return self.resolve("HEAD") or Head(None, self.empty_tree)

    def resolve(self, name: str) -> Head | None:
        """The commit that a name stands for, if any."""
        if "\n" in name or "\0" in name:
            return None
        reply = self.git("cat-file", "--batch", stdin=os.fsencode(f"{name}^{{commit}}\n"))
        found = re.match(rb"([0-9a-f]+) commit \d+\ntree (\w+)", reply)
        return found and Head(found[1].decode(), found[2].decode())

    def _entries(self, tree: str) -> Mapping[str, Entry]:
        rows = (row.split("\t", 1) for row in split(self.git("ls-tree", "-rz", checked(tree))))
        return {path: Entry(fields[:6], fields.rpartition(" ")[2]) for fields, path in rows}

    def _paths(self, tree: str) -> Sequence[str]:
        return split(self.git("ls-tree", "-rz", "--name-only", checked(tree)))

    def _diff(self, before: str, after: str) -> Mapping[str, Difference]:
        if checked(before) == checked(after):
            return {}
        return differences(self.git("diff-tree", "-r", *RAW, before, after, "--"))

    def staged(self, tree: str) -> Mapping[str, Difference]:
        """The user's index against a tree."""
        return differences(self.git("diff-index", "--cached", *RAW, tree, "--"))

    def read(self, tree: str, paths: Iterable[str]) -> dict[str, bytes]:
        names = {path: self._object_name(tree, path) for path in paths}
        return self._of_fetched(tree, names, partial(self._blobs, tree))

    def sizes(self, tree: str, paths: Iterable[str]) -> dict[str, int]:
        entries = self.entries(tree)
        names = {path: entries[path].id for path in paths if is_file(entries.get(path))}
        return self._of_fetched(tree, names, self._sizes)

    def _of_fetched(
        self, tree: str, names: Mapping[str, str], ask: Callable[[Mapping[str, str]], dict[str, T]]
    ) -> dict[str, T]:
        """Ask about objects. In a partial clone, git dies at a blob that it may not fetch."""
        try:
            return ask(names) if names else {}
        except WorkspaceError:
            if not (lacking := self.unfetched(tree)):
                raise
            return ask({path: name for path, name in names.items() if path not in lacking})

    def _sizes(self, names: Mapping[str, str]) -> dict[str, int]:
        request = "".join(f"{name}\n" for name in names.values()).encode()
        rows = self.git("cat-file", "--batch-check=%(objectsize)", stdin=request)
        pairs = zip(names, rows.splitlines(), strict=True)
        return {path: int(size) for path, size in pairs if size.isdigit()}

    def unfetched(self, tree: str) -> set[str]:
        """The paths whose content a partial clone does not have."""
        rows = line(self.git("rev-list", "--objects", "--quiet", "--missing=print", checked(tree)))
        missing = {row.removeprefix("?") for row in rows.split()}
        return missing and {p for p, entry in self.entries(tree).items() if entry.id in missing}

    def _object_name(self, tree: str, path: str) -> str:
        """How to ask for a file. Requests are lines, so a path with a line break goes by id."""
        if "\n" not in path and "\r" not in path:
            return f"{tree}:{path}"
        entry = self.entries(tree).get(path)
        return entry.id if entry else "0" * len(tree)

    def _blobs(self, tree: str, names: Mapping[str, str]) -> dict[str, bytes]:
        request = "".join(f"{name}\n" for name in (checked(tree), *names.values()))
        objects = _objects(self.git("cat-file", "--batch", stdin=os.fsencode(request)))
        if next(objects)[0] is None:
            raise WorkspaceError(f"The repository at {self.top} has no tree {tree}.")
        found = zip(names, objects, strict=True)
        return {path: data for path, (kind, data) in found if kind == b"blob"}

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


def is_file(entry: Entry | None) -> bool:
    return entry is not None and entry.mode.startswith("100")


def is_gitlink(entry: Entry | None) -> bool:
    return entry is not None and entry.mode == GITLINK


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def joined(words: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{word}\0" for word in words))


def line(output: bytes) -> str:
    return os.fsdecode(output).rstrip("\n")


def _follow(system: System, folder: str, pointer: bytes) -> str:
    return system.resolve(posixpath.join(folder, os.fsdecode(pointer).rstrip("\r\n")))


def _objects(batch: bytes) -> Iterator[tuple[bytes | None, bytes]]:
    """The kind and content in each reply of `cat-file --batch`."""
    position = 0
    while position < len(batch):
        start = batch.index(b"\n", position) + 1
        if found := re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", batch[position:start]):
            position = start + int(found[2]) + 1
            yield found[1], batch[start : position - 1]
        else:
            position = start
            yield None, b""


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
