"""Fingerprints of a folder's files, and copies of those that are small enough to keep."""

from __future__ import annotations

import json
import os
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from rolebound._disk import replacing, write_atomically
from rolebound.errors import WorkspaceError

from ._disk import is_private
from ._paths import parents, under
from ._trees import Listing

_CHUNK = 1 << 20
_COARSEST_CLOCK = 2 * 10**9  # Nanoseconds between the time stamps of a FAT file system.


class Contents:
    """What the files under `root` hold, or held.

    A content id is "file:", "exec:" or "link:" and a SHA-256. A link holds the name of its target.
    """

    def __init__(self, root: Path, state: Path, copy_limit: int) -> None:
        self._root = root
        self._objects = state / "objects"
        self._cache = state / "fingerprints.json"
        self._copy_limit = copy_limit

    def scan(self, skip: Collection[str]) -> tuple[Listing, list[str]]:
        """The files as they are now, and a sentence for each thing that could not be covered."""
        self._objects.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.utime(self._objects)
        clock = self._objects.stat()  # The file system's own idea of now.
        known, copies = self._known(), set(os.listdir(self._objects))
        listing, settled = {}, {}
        uncovered: list[str] = []
        for path, status in self._walk(skip, uncovered):
            stamp = f"{status.st_ctime_ns} {status.st_mtime_ns} {status.st_size} {status.st_ino}"
            content = known.get(key := f"{stamp} {status.st_mode} {path}", "")
            wants_copy = status.st_size <= self._copy_limit and _digest(content) not in copies
            if not content or wants_copy:
                content = self._fingerprint(path, status, uncovered)
            if not content:
                continue
            listing[path] = content
            # A file written in this tick of the clock can be written again with the same stamp.
            margin = 0 if status.st_dev == clock.st_dev else _COARSEST_CLOCK
            if status.st_ctime_ns + margin < clock.st_mtime_ns:
                settled[key] = content
        if settled != known:
            write_atomically(self._cache, json.dumps(settled).encode())
        return listing, sorted(uncovered)

    def copy_of(self, content: str) -> Path | None:
        copy = self._objects / _digest(content)
        return copy if copy.exists() else None

    def chunks(self, path: str, content: str) -> Iterator[bytes]:
        """What a path held: from the copy or, for a large file, from the file if it is the same."""
        source = self.copy_of(content) or self._root / path
        found = sha256()
        if source.is_file():
            for chunk in _chunks(source):
                found.update(chunk)
                yield chunk
        if found.hexdigest() != _digest(content):
            raise WorkspaceError(
                f"The kept copy of {path} is damaged: {source}"
                if self.copy_of(content)
                else f"{path} has changed, and no copy of it was kept. "
                f"Files over {self._copy_limit} bytes are only fingerprinted."
            )

    def extract(self, path: str, content: str, folder: Path, mode: int | None = None) -> None:
        """Make the file at `path` under `folder`."""
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if content.startswith("link:"):
            target.symlink_to(os.fsdecode(b"".join(self.chunks(path, content))))
            return
        with replacing(target) as file:
            file.writelines(self.chunks(path, content))
        if mode is not None:
            target.chmod(mode)
        elif content.startswith("exec:"):
            target.chmod(target.stat().st_mode | stat.S_IXUSR)

    def modes(self, listing: Listing) -> dict[str, int]:
        """The permissions of those files that are in the folder now, and of the kind listed.

        The private folders that hold them are included, each with a slash after its path.
        """
        modes = {}
        for folder in {folder for path in listing for folder in parents(path)}:
            with suppress(OSError):
                mode = os.lstat(self._root / folder).st_mode
                if stat.S_ISDIR(mode) and is_private(mode):
                    modes[f"{folder}/"] = stat.S_IMODE(mode)
        for path, content in listing.items():
            with suppress(OSError):
                mode = os.lstat(self._root / path).st_mode
                if stat.S_ISREG(mode) and content.startswith(_kind(mode)):
                    modes[path] = stat.S_IMODE(mode)
        return modes

    def set_aside(self, path: str, content: str) -> None:
        """Take a file out of the folder. One that has no copy becomes its own copy."""
        if self.copy_of(content):
            (self._root / path).unlink()
        else:
            shutil.move(self._root / path, self._objects / _digest(content))

    def sweep(self, wanted: Collection[str]) -> None:
        """Drop every copy but these."""
        keep = set(map(_digest, wanted))
        for copy in self._objects.glob("*"):
            if copy.name not in keep:
                copy.unlink()

    def _known(self) -> dict[str, str]:
        with suppress(OSError, ValueError, AttributeError):  # A lost cache only costs time.
            return {key: str(id) for key, id in json.loads(self._cache.read_bytes()).items()}
        return {}

    def _walk(
        self, skip: Collection[str], uncovered: list[str]
    ) -> Iterator[tuple[str, os.stat_result]]:
        pending = [""]
        while pending:
            path = pending.pop()
            full = os.path.join(self._root, path)
            try:
                status = os.lstat(full)
                if path.rpartition("/")[2] == ".git":
                    uncovered.append(f"{path} is git's own data, which is not looked at.")
                elif stat.S_ISDIR(status.st_mode):
                    pending += self._children(path, skip)
                else:
                    uncovered += self._not_covered(path, status)
                    if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                        yield path, status
            except OSError as error:
                if not path:
                    raise
                uncovered.append(f"{path} cannot be read: {error.strerror}.")

    def _children(self, folder: str, skip: Collection[str]) -> list[str]:
        paths = (f"{folder}/{name}" if folder else name for name in os.listdir(self._root / folder))
        return [path for path in paths if path not in skip]

    def _not_covered(self, path: str, status: os.stat_result) -> Iterator[str]:
        if stat.S_ISLNK(status.st_mode):
            if not under(os.path.realpath(self._root / path), [str(self._root)]):
                yield f"{path} links out of the folder, and is not followed."
        elif not stat.S_ISREG(status.st_mode):
            yield f"{path} is not a file, a folder or a link."

    def _fingerprint(self, path: str, status: os.stat_result, uncovered: list[str]) -> str:
        is_link = stat.S_ISLNK(status.st_mode)
        full, digest, size, kept = self._root / path, sha256(), 0, []
        try:
            for chunk in [os.fsencode(os.readlink(full))] if is_link else _chunks(full):
                digest.update(chunk)
                size += len(chunk)
                if size <= self._copy_limit or is_link:
                    kept.append(chunk)
        except OSError as error:
            uncovered.append(f"{path} cannot be read: {error.strerror}.")
            return ""
        content = f"{_kind(status.st_mode)}:{digest.hexdigest()}"
        if (size <= self._copy_limit or is_link) and not self.copy_of(content):
            with replacing(self._objects / _digest(content)) as copy:
                copy.writelines(kept)
        return content


def _kind(mode: int) -> str:
    return "link" if stat.S_ISLNK(mode) else "exec" if mode & stat.S_IXUSR else "file"


def _digest(content: str) -> str:
    return content.partition(":")[2]


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            yield chunk
