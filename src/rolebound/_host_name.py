"""Naming this machine, so that what it leaves behind is known as its own after it is renamed.

A laptop's host name can change with the network that it is on. So the name has a second part, which
does not, and either part is enough to know the machine by.
"""

import platform
import sys
from functools import cache
from hashlib import sha256
from pathlib import Path

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def this_host() -> str:
    """`NAME@ID`, or `NAME` alone where there is no id."""
    return f"{platform.node()}@{_host_id()}".removesuffix("@")


def is_this_host(host: str) -> bool:
    """Whether `this_host` said that here. Version 0.1.0 wrote the name alone."""
    name, _, host_id = host.partition("@")
    return name == platform.node() or (host_id != "" and host_id == _host_id())


@cache
def _host_id() -> str:
    # Not /etc/machine-id, which every container made from one image may share.
    try:
        unique = _hardware_uuid() if sys.platform == "darwin" else _BOOT_ID.read_bytes()
    except OSError:
        return ""
    return sha256(unique).hexdigest()[:16]


def _hardware_uuid() -> bytes:
    import ctypes

    uuid, timeout = ctypes.create_string_buffer(16), (ctypes.c_long * 2)(1, 0)
    if ctypes.CDLL(None).gethostuuid(uuid, timeout) != 0:
        raise OSError("gethostuuid failed")
    return uuid.raw
