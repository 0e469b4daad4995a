"""File permissions, of which a git tree holds only the executable bit.

They are kept as a list of mode and path, in the form that `SET_MODES` reads.
"""

from __future__ import annotations

import stat
from collections.abc import Mapping

from rolebound.errors import WorkspaceError

from ._repository import Entry, Repository, joined, split
from ._scanner import Scanner

SET_MODES = ("xargs", "-0", "-n2", "chmod")

Modes = Mapping[str, int]


def unusual_modes(scanner: Scanner, files: Mapping[str, Entry]) -> dict[str, int]:
    """The permissions on disk of those files whose entries do not imply them."""
    on_disk = {p: stat.S_IMODE(s.mode) for p, s in scanner.present(files).items() if s.is_file}
    return {path: mode for path, mode in on_disk.items() if mode != _implied(files[path])}


def fitting(modes: Modes, files: Mapping[str, Entry]) -> dict[str, int]:
    """The modes of these files, made to agree with their entries on which are executable."""

    def fitted(mode: int, entry: Entry) -> int:
        if not (mode ^ _implied(entry)) & stat.S_IXUSR:
            return mode
        return mode & ~0o111 if mode & stat.S_IXUSR else mode | (mode & 0o444) >> 2

    return {path: fitted(mode, files[path]) for path, mode in modes.items() if path in files}


def encoded(modes: Modes) -> bytes:
    return joined(
        word for path, mode in sorted(modes.items()) for word in (f"{mode:o}", f"./{path}")
    )


def read_modes(repository: Repository, blob: str) -> dict[str, int]:
    words = split(repository.git("cat-file", "blob", blob))
    pairs = zip(words[::2], words[1::2], strict=True)
    return {path.removeprefix("./"): int(mode, 8) for mode, path in pairs}


def set_modes(repository: Repository, modes: Modes) -> None:
    if modes:
        done = repository.machine.run(
            SET_MODES, repository.top, repository.environment, encoded(modes)
        )
        if done.exit_code != 0:
            raise WorkspaceError(f"Cannot set modes: {done.stderr.decode(errors='replace')}")


def _implied(entry: Entry) -> int:
    return stat.S_IMODE(int(entry.mode, 8))
