"""Naming a process in the journal, so that another can tell later whether it has died."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

from rolebound._host_name import is_this_host, this_host


def this_process() -> str:
    return _name(os.getpid())


def is_alive(name: str) -> bool | None:
    """None when that cannot be seen from here, as for a process on another machine."""
    machine, pid, started = name.partition("#")[0].rsplit(":", 2)
    # Process ids mean the same only on one host and in one namespace.
    host, slash, namespace = machine.partition("/")
    if not is_this_host(host) or slash + namespace != _namespace() or os.name != "posix":
        return None
    if started:
        return _start_time(int(pid)) == started
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


@cache
def _name(pid: int) -> str:
    return f"{this_host()}{_namespace()}:{pid}:{_start_time(pid)}"


@cache
def _namespace() -> str:
    try:
        return f"/{os.stat('/proc/self/ns/pid').st_ino}"
    except OSError:
        return ""


def _start_time(pid: int) -> str:
    """What tells a process from a later one with its id; empty if it is gone or that is unknown."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (OSError, ValueError):
        return ""
    return "" if state == b"Z" else fields[18].decode()
