"""What workspaces on this machine's disk have in common."""

from __future__ import annotations

import glob
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from attrs import evolve, field, frozen

from rolebound._disk import write_atomically
from rolebound.errors import WorkspaceError
from rolebound.ports import Command

from ._paths import under
from ._rewritten import rewritten
from ._trees import Listing, too_large

_MANY_FOLDERS = 100


@contextmanager
def failing_to(do: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise WorkspaceError(f"Cannot {do}: {error}") from error


def is_private(mode: int) -> bool:
    """Whether a folder with this mode keeps anyone from listing or entering it."""
    return mode & 0o055 != 0o055


def remove_folder(folder: Path) -> None:
    """Remove a folder if it is there, even one that a command left read-only."""
    remove = partial(shutil.rmtree, ignore_errors=True)
    within = [] if folder.is_symlink() else [path for path, _, _ in os.walk(folder, topdown=False)]
    if len(within) > _MANY_FOLDERS:
        from concurrent.futures import ThreadPoolExecutor

        # Freeing each file can wait on the disk, and those waits can overlap.
        with suppress(RuntimeError), ThreadPoolExecutor(16) as pool:  # Threads may be refused.
            pool.map(remove, within)
    remove(folder)
    if folder.exists():
        folder.chmod(0o700)
        for parent, names, _ in os.walk(folder):
            for inner in (Path(parent, name) for name in names):
                if not inner.is_symlink():
                    inner.chmod(0o700)
        shutil.rmtree(folder)


@frozen
class DiskCheckout:
    folder: str
    exchange: str
    original: Listing
    scan: Callable[[], Listing]
    """Lists `folder` as it is now."""
    _own: dict[str, bytes | None] = field(factory=dict, init=False)
    """What `put` and `take` left at each path from `folder`."""

    def prepare(self, command: Command, inherited: Mapping[str, str]) -> Command:
        return evolve(command, writable=(*command.writable, self.folder, self.exchange))

    @failing_to("write to the checkout")
    def put(self, path: str, data: bytes) -> None:
        target = Path(self.folder, path)
        self._top(os.path.realpath(target))
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, data)
        self._note(os.path.normpath(target), data)

    @failing_to("read from the checkout")
    def take(self, pattern: str, limit: int) -> Mapping[str, bytes]:
        full = os.path.normpath(os.path.join(self.folder, pattern))
        top = self._top(full)
        found = glob.glob(glob.escape(top) + full[len(top) :], recursive=True)
        # A pipe would never end, and a link could lead to a file that is not ours to delete.
        files = [Path(p) for p in sorted(found) if os.path.isfile(p) and os.path.realpath(p) == p]
        if (size := sum(file.stat().st_size for file in files)) > limit:
            raise too_large(pattern, size, limit)
        taken = {str(file): file.read_bytes() for file in files}
        for file in taken:
            os.unlink(file)
            self._note(file, None)
        return taken

    @failing_to("compare the checkout")
    def rewritten(self) -> Mapping[str, bytes | None]:
        # A content id begins with the kind of file, and a change of mode alone is no rewriting.
        now = {path: content.partition(":")[2] for path, content in self.scan().items()}
        changed = [p for p, was in self.original.items() if was.partition(":")[2] != now.get(p)]

        def sizes(paths: Collection[str]) -> dict[str, int]:
            return {path: Path(self.folder, path).lstat().st_size for path in paths if path in now}

        return rewritten(changed, now.keys() - self.original, self._own, sizes, self._read)

    def _note(self, path: str, data: bytes | None) -> None:
        if not under(path, [self.exchange]):
            self._own[os.path.relpath(path, self.folder)] = data

    def _read(self, path: str) -> bytes:
        file = Path(self.folder, path)
        return os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()

    def _top(self, path: str) -> str:
        for top in (self.exchange, self.folder):
            if under(path, [top]):
                return top
        raise WorkspaceError(f"{path!r} is outside the checkout.")
