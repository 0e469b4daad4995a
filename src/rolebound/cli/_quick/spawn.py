"""Running a program without `subprocess`, whose import takes longer than git does."""

import os
import select
from collections.abc import Mapping

_PATIENCE = 4.0
"""Seconds of silence. The full path may yet need all of its own time."""
_SIGKILL = 9


def output_of(argv: list[str], env: Mapping[str, str]) -> bytes:
    """Raises `OSError` if the program cannot start, fails or hangs."""
    reader, writer = os.pipe()
    streams = [
        (os.POSIX_SPAWN_DUP2, writer, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    with open(reader, "rb", buffering=0) as pipe:
        try:
            child = os.posix_spawnp(argv[0], argv, env, file_actions=streams)
        finally:
            os.close(writer)
        blocks = []
        while is_ready := select.select([pipe], [], [], _PATIENCE)[0]:
            if not (block := pipe.read(1 << 16)):
                break
            blocks.append(block)
    if not is_ready:
        os.kill(child, _SIGKILL)  # It is not waited for, since it may be stuck on a disk.
        raise TimeoutError(f"{argv[0]} hangs")
    if os.waitpid(child, 0)[1]:
        raise OSError(f"{argv[0]} failed")
    return b"".join(blocks)
