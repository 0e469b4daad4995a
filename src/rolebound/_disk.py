"""Files on disk: reads that are bounded, and writes that a crash cannot leave half done."""

from __future__ import annotations

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, BinaryIO

# A hook's quick path writes through this module, so `pathlib` and `hashlib` wait until needed.
if TYPE_CHECKING:
    from pathlib import Path

_BLOCK_SIZE = 1 << 18


def read_limited(path: Path, limit: int, *, allow_pipe: bool = False) -> bytes:
    """Read a whole file, if it is not too large.

    Args:
        path: The file.
        limit: The most bytes to read.
        allow_pipe: Whether a pipe will do, as when a shell gives `<(…)`.

    Raises:
        OSError: It cannot be read, is over the limit, or is no regular file.
    """
    with _reading(path, allow_pipe=allow_pipe) as file:
        data = bytearray()
        while block := file.read(_BLOCK_SIZE):
            data += block
            if len(data) > limit:
                cause = f"{path.name} is over the limit of {limit >> 20} MiB"
                raise OSError(errno.EFBIG, cause, str(path))
    return bytes(data)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, in constant memory. One that has not changed is not read again.

    Args:
        path: The file.

    Raises:
        OSError: It cannot be read, or is no regular file.
    """
    status = path.stat()
    # A write always moves ctime, unless it falls in the same clock tick as the one before.
    settled = time.time() - status.st_ctime > 2
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return (_digest if settled else _digest.__wrapped__)(path, stamp)


@lru_cache(maxsize=1 << 14)
def _digest(path: Path, _stamp: tuple[int, ...]) -> str:
    from hashlib import sha256

    digest = sha256()
    with _reading(path) as file:
        while block := file.read(_BLOCK_SIZE):
            digest.update(block)
    return digest.hexdigest()


@contextmanager
def _reading(path: Path, *, allow_pipe: bool = False) -> Iterator[BinaryIO]:
    # Without O_NONBLOCK, opening a named pipe waits for a writer that may never come.
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        mode = os.fstat(file.fileno()).st_mode
        if not (stat.S_ISREG(mode) or (allow_pipe and stat.S_ISFIFO(mode))):
            raise OSError(errno.EINVAL, f"{path.name} is not a regular file", str(path))
        os.set_blocking(file.fileno(), True)
        yield file


def write_atomically(path: Path | str, data: bytes | BinaryIO) -> None:
    """Replace a file, keeping its mode. A crash leaves the old content or the new.

    Args:
        path: The file, in a folder that exists.
        data: Its new content, or an open file to copy that from in constant memory.

    Raises:
        OSError: It cannot be written.
    """
    with replacing(path) as file:
        if isinstance(data, bytes | bytearray):
            file.write(data)
        else:
            file.writelines(iter(lambda: data.read(_BLOCK_SIZE), b""))


@contextmanager
def replacing(path: Path | str) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` if the block ends without an error."""
    folder = os.path.dirname(path) or "."
    temporary = os.path.join(folder, f".rolebound-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with suppress(FileNotFoundError):
                if stat.S_ISREG(mode := os.lstat(path).st_mode):
                    os.chmod(temporary, stat.S_IMODE(mode))
            yield file
            file.flush()
            sync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    sync_folder(folder)


def sync(descriptor: int) -> None:
    """Make what was written survive a power cut."""
    if sys.platform == "darwin":  # Its fsync leaves the data in the drive's own cache.
        import fcntl

        with suppress(OSError):  # Not every file system can do more.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(folder: Path | str) -> None:
    """Make a folder's list of names durable, on file systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def lock(file: BinaryIO, *, shared: bool = False) -> None:
    """Wait for other threads and processes to let go of a file, and hold it until it is closed."""
    try:
        import fcntl
    except ImportError as error:
        raise OSError("locking a file needs a POSIX system; on Windows, use WSL") from error
    fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)


def file_name(name: str) -> str:
    """Any text as one harmless file name, which `urllib.parse.unquote` turns back."""
    return re.sub(r"^\.|[^\w.@+=-]", lambda m: "%" + m[0].encode().hex("%").upper(), name)
