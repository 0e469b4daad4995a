"""A repository's worktrees, and the paths that each of them has had.

A journal names the folder where its run began. Once that folder is gone, the journal cannot tell
a worktree that moved from one that was removed. So `start` also notes the path in the worktree's
own git directory, which follows it through a move and is deleted with it.

Git's files are read directly, because the hook must start no process.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple


class Worktree(NamedTuple):
    top: Path
    git_dir: Path

    @classmethod
    def at(cls, top: Path) -> Worktree:
        dot_git = top / ".git"
        return cls(top, dot_git if dot_git.is_dir() else _path_in(dot_git))

    def note_root(self, root: str) -> None:
        """Record that a run begins in `root`, which is now a folder of this worktree."""
        note = self._note(root)
        with suppress(OSError):  # Without the note, a run is still found by its id.
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()

    def had_root(self, root: str) -> bool:
        return self._note(root).exists()

    def may_have_had_run_on(self, branch: str | None) -> bool:
        """A guess, for runs that left no note: those of Python hosts, and of version 0.1.0."""
        has_had_a_run = (self.git_dir / "rolebound" / "claim").is_dir()
        head = os.fsdecode((self.git_dir / "HEAD").read_bytes()).strip()
        has_notes = (self.git_dir / "rolebound" / "roots").is_dir()
        return has_had_a_run and not has_notes and head == f"ref: refs/heads/{branch}"

    def _note(self, root: str) -> Path:
        return self.git_dir / "rolebound" / "roots" / sha256(os.fsencode(root)).hexdigest()


def worktrees(common_dir: Path) -> Iterator[Worktree]:
    """Where git last saw each worktree of a repository. Some may no longer be there."""
    if common_dir.name == ".git":
        yield Worktree(common_dir.parent, common_dir)
    for pointer in sorted(common_dir.glob("worktrees/*/gitdir")):
        with suppress(OSError):
            yield Worktree(_path_in(pointer).parent, pointer.parent)


def _path_in(pointer: Path) -> Path:
    text = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
    return (pointer.parent / text).resolve()
