"""Writing files so that a crash leaves the old content or the new, never a part."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file in an existing folder, keeping its mode. Raises `OSError`."""
    with replacing(path) as file:
        file.write(data)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` if the block ends without an error."""
    temporary = path.with_name(f".rolebound-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                if stat.S_ISREG(mode := path.lstat().st_mode):
                    temporary.chmod(stat.S_IMODE(mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make a folder's list of names durable, on file systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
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
