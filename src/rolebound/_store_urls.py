"""Telling from its URL where on this machine's disk a store is, if it is there at all.

`SCHEME:///PATH` names a file or folder whatever the scheme, so a new store is listed nowhere.
"""

from __future__ import annotations

import os

POSTGRES_PREFIXES = ("postgresql://", "postgres://")
"""The exception: in `postgresql:///NAME`, the name is a database's."""


def path_in(url: str) -> str | None:
    """The path as it is written, which may be relative."""
    if url.startswith(POSTGRES_PREFIXES):
        return None
    return url.partition(":///")[2] or None


def with_path(url: str, path: str | os.PathLike[str]) -> str:
    return f"{url.partition(':///')[0]}:///{os.fspath(path)}"


def store_path(store: object) -> str | None:
    """The file or folder of an open store."""
    path = path_in(getattr(store, "url", None) or "")
    # Anything else may be a name on some server, and must not hide a folder of the same name.
    return os.path.normpath(path) if path and os.path.isabs(path) else None
