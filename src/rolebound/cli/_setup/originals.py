"""Files as they were before we edited them, for when removing our entries would not give that back.

A file that held only `{}` is one: with our entries gone, nothing would tell it from one that we
made. The notes are in the worktree's git directory. Outside a repository there are none.
"""

from __future__ import annotations

import os
from pathlib import Path

from rolebound._disk import file_name, write_atomically
from rolebound.cli._worktrees import Worktree

Note = tuple[bytes | None, str]
"""The original, or None if there was no file; and a digest of what removing our entries gives."""


class Originals:
    def __init__(self, root: Path) -> None:
        root = root.resolve()
        top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
        self._folder = top and Worktree.at(top).git_dir / "rolebound" / "originals"
        self._prefix = root.relative_to(top or root)

    def get(self, path: str) -> Note | None:
        file = self._file(path)
        if file is None or not file.is_file():
            return None
        digest, existed, original = file.read_bytes().partition(b"\n")
        return original if existed else None, os.fsdecode(digest)

    def note(self, path: str, note: Note | None) -> None:
        file = self._file(path)
        if file and note:
            original, digest = note
            # An agent's settings can hold keys.
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(
                file, digest.encode() + (b"" if original is None else b"\n" + original)
            )
        elif file:
            file.unlink(missing_ok=True)

    def wrote_role(self, path: str) -> bool:
        """Whether the role in a settings file is `init`'s. Nothing in the file itself says."""
        return self.get(f"{path} role") is not None

    def note_role(self, path: str, *, is_ours: bool) -> None:
        self.note(f"{path} role", (None, "") if is_ours else None)

    def _file(self, path: str) -> Path | None:
        return self._folder and self._folder / file_name(str(self._prefix / path))
