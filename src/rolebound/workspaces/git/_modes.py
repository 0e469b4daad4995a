"""File permissions, of which a git tree holds only the executable bit.

They are kept as a list of mode and path, in the form that `SET_MODES` reads. A folder's path ends
in a slash.
"""

from __future__ import annotations

import stat
from collections.abc import Iterable, Mapping

from rolebound.errors import WorkspaceError
from rolebound.workspaces._disk import is_private
from rolebound.workspaces._paths import parents

from ._entries import Entry
from ._plumbing import joined, split
from ._repository import Repository
from ._scanner import Scanner

SET_MODES = ("xargs", "-0", "-n2", "chmod")

Modes = Mapping[str, int]


def unusual_modes(scanner: Scanner, files: Mapping[str, Entry]) -> dict[str, int]:
    """The permissions on disk of those files whose entries do not imply them."""
    on_disk = {p: stat.S_IMODE(s.mode) for p, s in scanner.present(files).items() if s.is_file}
    return {path: mode for path, mode in on_disk.items() if mode != _implied(files[path])}


def private_folders(scanner: Scanner, files: Iterable[str]) -> dict[str, int]:
    """The permissions on disk of the private folders that hold these files."""
    found = scanner.present({folder for path in files for folder in parents(path)})
    return {
        f"{folder}/": stat.S_IMODE(entry.mode)
        for folder, entry in found.items()
        if entry.is_folder and is_private(entry.mode)
    }


def make_private(scanner: Scanner, saved: Modes, files: Iterable[str]) -> dict[str, int]:
    """Make the missing folders above these files that were saved as private.

    Returns the modes to set once the files are written. None opens a folder further than it is.
    """
    above = {folder for path in files for folder in parents(path)}
    private = sorted(folder for folder in above if f"{folder}/" in saved)
    found, modes = scanner.present(private), {}
    for folder in private:
        mode = saved[f"{folder}/"]
        if folder not in found:
            scanner.system.make_folder(f"{scanner.repository.top}/{folder}")
            modes[f"{folder}/"] = mode
        elif stat.S_IMODE(found[folder].mode) & ~mode:
            modes[f"{folder}/"] = mode & found[folder].mode
    return modes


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
        done = repository.system.run(
            SET_MODES, repository.top, repository.environment, encoded(modes)
        )
        if done.exit_code != 0:
            raise WorkspaceError(f"Cannot set modes: {done.stderr.decode(errors='replace')}")


def _implied(entry: Entry) -> int:
    return stat.S_IMODE(int(entry.mode, 8))
