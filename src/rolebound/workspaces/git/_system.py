"""The files and programs of the computer that holds the repository, and the local kind."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from rolebound._disk import write_atomically
from rolebound._paths import real_path
from rolebound.ports import Executor, Outcome
from rolebound.workspaces._disk import remove_folder

DEEP = 1000
SECOND = 10**9
REMOVE_EACH = 'for p; do rm -rf "$p" || { chmod -R u+rwX "$p"; rm -rf "$p"; }; done'
"""A shell script. A command may have left a folder read-only."""
# Freeing each file can wait on the disk, and those waits can overlap.
_EMPTY_IN_PARALLEL = 'find "$1" -depth -type d -print0 | xargs -0 -n 20 -P 16 rm -rf || :'
_FICLONE = 0x40049409  # `fcntl` names it only from Python 3.12.


class Stat(NamedTuple):
    mode: int
    size: int
    mtime: int
    ctime: int
    """Both in nanoseconds."""
    target: str
    """Where a symbolic link points; empty for anything else."""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


class Census(NamedTuple):
    """What lies within a folder, by relative path. Whatever is no folder counts as a file."""

    folders: list[str]
    untouched: set[str]
    """The files whose ctime is before a given time."""
    touched: set[str]


class System(Protocol):
    """Paths are absolute. Whatever makes a file also makes its folders. Failure is `OSError`."""

    @property
    def executor(self) -> Executor:
        """For commands that run the project's own code."""

    def environment(self) -> Mapping[str, str]: ...

    def run(self, argv: Sequence[str], cwd: str, env: Mapping[str, str], stdin: bytes) -> Outcome:
        """Run a trusted program with exactly this environment, keeping all of its output."""

    def resolve(self, path: str) -> str:
        """An absolute path with no symbolic links."""

    def stat(self, folder: str, names: Iterable[str]) -> dict[str, Stat]:
        """Those of the names that exist, not following a last symbolic link."""

    def walk(self, folder: str, depth: int = DEEP, skip: Collection[str] = ()) -> dict[str, Stat]:
        """What lies within a folder, by relative path, less everything named in `skip`."""

    def census(self, folder: str, since: int) -> Census:
        """Less than `walk` tells, in a third of the time."""

    def inodes(self, folder: str, names: Iterable[str]) -> dict[str, int]:
        """The names must exist."""

    def read(self, path: str) -> bytes | None: ...

    def touch(self, path: str) -> None:
        """Set the time of a file that exists to now."""

    def write(self, files: Mapping[str, bytes], *, durable: bool = False) -> None:
        """Replace each file atomically, in order. A durable write also keeps the file's mode."""

    def copy(self, sources: Mapping[str, str]) -> None:
        """Make each key a copy of its source, if that exists, with its mode and time."""

    def clone(self, source: str, target: str, names: Iterable[str]) -> None:
        """Copy those of a folder's files that can be read into another, with modes and times.

        Where the file system allows, the two share their blocks until one is written.
        """

    def link(self, targets: Mapping[str, str]) -> None:
        """Make each key a symbolic link. Fails if it exists."""

    def rename(self, source: str, target: str) -> bool:
        """False if the source is gone, or the target is a folder with something in it."""

    def make_folder(self, path: str) -> None:
        """A folder that only this user can enter."""

    def remove(self, paths: Iterable[str]) -> None:
        """Whatever is at these paths, and all within it."""

    def remove_in_background(self, paths: Sequence[str], lock: str) -> None:
        """In order, stopping at one that fails. Where no process can outlive us, it waits.

        Whatever process goes on with it holds the lock.
        """

    def remove_empty(self, folders: Iterable[str]) -> None: ...

    def lock(self, path: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        """Exclude the other processes of this host. The lock dies with its holder."""


class LocalSystem:
    @property
    def executor(self) -> Executor:
        from rolebound.executors import SubprocessExecutor

        return SubprocessExecutor()

    def environment(self) -> Mapping[str, str]:
        return os.environ.copy()

    def run(self, argv: Sequence[str], cwd: str, env: Mapping[str, str], stdin: bytes) -> Outcome:
        import subprocess  # A hook opens the workspace and runs nothing.

        # If we are killed, git finishes its work, and holds our locks until it has.
        done = subprocess.run(
            argv,
            cwd=cwd,
            env=env,
            input=stdin,
            capture_output=True,
            start_new_session=True,
            close_fds=False,
        )
        return Outcome(exit_code=done.returncode, stdout=done.stdout, stderr=done.stderr)

    def resolve(self, path: str) -> str:
        return real_path(path)

    def stat(self, folder: str, names: Iterable[str]) -> dict[str, Stat]:
        return {name: found for name in names if (found := _stat(f"{folder}/{name}"))}

    def walk(self, folder: str, depth: int = DEEP, skip: Collection[str] = ()) -> dict[str, Stat]:
        found = {}
        pending = [("", depth)]
        while pending:
            within, levels = pending.pop()
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                for name in os.listdir(f"{folder}/{within}"):
                    if name not in skip and (entry := _stat(f"{folder}/{within}{name}")):
                        found[within + name] = entry
                        if entry.is_folder and levels > 1:
                            pending.append((f"{within}{name}/", levels - 1))
        return found

    def census(self, folder: str, since: int) -> Census:
        found, pending = Census([], set(), set()), [""]
        while pending:
            within = pending.pop()
            with suppress(PermissionError), _opened(f"{folder}/{within}") as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        found.folders.append(within + entry.name)
                        pending.append(f"{within}{entry.name}/")
                    elif entry.stat(follow_symlinks=False).st_ctime_ns < since:
                        found.untouched.add(within + entry.name)
                    else:
                        found.touched.add(within + entry.name)
        return found

    def inodes(self, folder: str, names: Iterable[str]) -> dict[str, int]:
        return {name: os.lstat(f"{folder}/{name}").st_ino for name in names}

    def touch(self, path: str) -> None:
        os.utime(path)

    def read(self, path: str) -> bytes | None:
        try:
            return Path(path).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

    def write(self, files: Mapping[str, bytes], *, durable: bool = False) -> None:
        for path, data in files.items():
            _make_parent(path)
            if durable:
                write_atomically(Path(path), data)
            else:
                temporary = Path(path).with_name(f".rolebound-{token()}.tmp")
                temporary.write_bytes(data)
                temporary.replace(path)

    def copy(self, sources: Mapping[str, str]) -> None:
        for path, source in sources.items():
            _make_parent(path)
            with suppress(FileNotFoundError), open(source, "rb") as old, open(path, "wb") as new:
                # Through one descriptor, since the source may be replaced at any moment.
                shutil.copyfileobj(old, new)
                new.flush()
                was = os.fstat(old.fileno())
                os.chmod(path, stat.S_IMODE(was.st_mode))
                os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))

    def clone(self, source: str, target: str, names: Iterable[str]) -> None:
        for name in names:
            old, new = f"{source}/{name}", f"{target}/{name}"
            if os.access(old, os.R_OK):
                _make_parent(new)
                with suppress(FileNotFoundError):
                    was = os.stat(old)
                    if not _reflink(old, new):
                        shutil.copyfile(old, new)
                    os.chmod(new, stat.S_IMODE(was.st_mode))
                    os.utime(new, ns=(was.st_atime_ns, was.st_mtime_ns))

    def link(self, targets: Mapping[str, str]) -> None:
        for path, target in targets.items():
            _make_parent(path)
            os.symlink(target, path)

    def rename(self, source: str, target: str) -> bool:
        try:
            os.rename(source, target)
        except FileNotFoundError:
            return False
        except OSError:
            if not os.path.isdir(target):
                raise
            return False
        return True

    def make_folder(self, path: str) -> None:
        os.makedirs(path, mode=0o700, exist_ok=True)
        if os.lstat(path).st_uid != os.geteuid():
            raise PermissionError(f"{path} belongs to another user")

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            if (found := _stat(path)) and found.is_folder:
                remove_folder(Path(path))
            elif found:
                Path(path).unlink(missing_ok=True)

    def remove_in_background(self, paths: Sequence[str], lock: str) -> None:
        import fcntl
        import subprocess

        with open(lock, "ab") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            # The shell ends at once, so nobody has to wait for its child. That inherits the lock
            # as its output, and no pipe of ours on which our own caller might wait.
            subprocess.run(
                ["/bin/sh", "-ec", f"({_EMPTY_IN_PARALLEL}; {REMOVE_EACH}) &", "sh", *paths],
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=held,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def remove_empty(self, folders: Iterable[str]) -> None:
        for folder in folders:
            with suppress(OSError):
                os.rmdir(folder)

    @contextmanager
    def lock(self, path: str, *, wait: bool = True) -> Iterator[bool]:
        import fcntl

        while True:
            _make_parent(path)
            with open(path, "ab") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                except BlockingIOError:
                    break
                if os.fstat(file.fileno()).st_nlink:  # Else its last holder removed it.
                    os.set_inheritable(file.fileno(), True)
                    try:
                        yield True
                    finally:
                        Path(path).unlink(missing_ok=True)
                    return
        yield False


def token() -> str:
    """A name that nothing else has."""
    return os.urandom(8).hex()


@contextmanager
def _opened(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """Its entries. Through a descriptor, looking at each need not follow the whole path again."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        with os.scandir(descriptor) as entries:
            yield entries
    finally:
        os.close(descriptor)


def _stat(path: str) -> Stat | None:
    try:
        found = os.lstat(path)
        target = os.readlink(path) if stat.S_ISLNK(found.st_mode) else ""
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Stat(found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns, target)


def _reflink(source: str, target: str) -> bool:
    import fcntl

    if sys.platform == "linux":
        with suppress(OSError), open(source, "rb") as old, open(target, "xb") as new:
            fcntl.ioctl(new, _FICLONE, old.fileno())
            return True
    return False


def _make_parent(path: str) -> None:
    if not os.path.isdir(parent := os.path.dirname(path)):
        os.makedirs(parent, exist_ok=True)
