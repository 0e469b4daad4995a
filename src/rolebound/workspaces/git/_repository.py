"""Finding a repository and its HEAD, and running git in it."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import NamedTuple

from rolebound.errors import WorkspaceError

from ._objects import Objects
from ._plumbing import OBJECT_ID, line
from ._system import System, token

OLDEST_GIT = (2, 32)
"""The first to obey GIT_CONFIG_GLOBAL, which keeps the user's filters out of snapshots."""
BIG_INDEX = 1 << 18
"""Bytes. From about 3,000 files, it pays to take a longer way that touches fewer of them."""
# The other GIT_ variables say where a repository is, or change what a command means.
_HARMLESS = re.compile(
    r"GIT_(EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|(KEY|VALUE)_\d+)|(AUTHOR|COMMITTER)_.*)"
)
_INERT = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "core.splitIndex=false")
_ON_A_BRANCH = re.compile(r"ref: (refs/heads/[^\0- ]+)")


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
        self.objects = Objects(self)
        self._remembered = lru_cache(maxsize=8)(lambda shallow, *args: self.git(*args))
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
        return (ref, commit) if OBJECT_ID.fullmatch(commit) else ("", "")

    def resolve(self, name: str) -> Head | None:
        """The commit that a name stands for, if any."""
        if "\n" in name or "\0" in name:
            return None
        reply = self.git("cat-file", "--batch", stdin=os.fsencode(f"{name}^{{commit}}\n"))
        found = re.match(rb"([0-9a-f]+) commit \d+\ntree (\w+)", reply)
        return found and Head(found[1].decode(), found[2].decode())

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


def without_git_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {k: v for k, v in env.items() if not k.startswith("GIT_") or _HARMLESS.fullmatch(k)}


def _follow(system: System, folder: str, pointer: bytes) -> str:
    return system.resolve(posixpath.join(folder, os.fsdecode(pointer).rstrip("\r\n")))
