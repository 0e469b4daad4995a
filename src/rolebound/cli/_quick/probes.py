"""Cheap looks at the world, each giving JSON data, and the conditions that are made of them."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any

from rolebound._hashing import short_sha256
from rolebound._paths import locate
from rolebound.hosts._hooks.activity import ENDS_ARE_SEEN, IDLE_SINCE
from rolebound.hosts._hooks.state import FolderState, digest

Condition = tuple[str, Sequence[Any], Any]
"""The name of a probe, its arguments, and what it must give."""


def observe(probe: Callable[..., object], *arguments: object) -> Condition:
    """That a probe goes on giving what it gives now. Observe a thing before relying on it."""
    return expect(probe(*arguments), probe, *arguments)


def expect(value: object, probe: Callable[..., object], *arguments: object) -> Condition:
    return probe.__name__, arguments, value


def all_hold(conditions: Iterable[Condition]) -> bool:
    return all(_PROBES[name](*arguments) == value for name, arguments, value in conditions)


# Files


def kind(path: str) -> int | None:
    """Whether it is a file, a folder or a link. None if nothing is there."""
    try:
        return stat.S_IFMT(os.lstat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return None


def content(path: str) -> str | int | None:
    """A small file's digest. Of anything else, its kind."""
    if not os.path.isfile(path):
        return kind(path)
    with open(path, "rb") as file:
        return short_sha256(file.read())


def stamp(path: str) -> list[int] | None:
    """For a file that is replaced and not edited, or is too large to read."""
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def names(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def real_path(path: str) -> str:
    return os.path.realpath(path)


def session_state(folder: str) -> dict[str, str]:
    """Less what every tool call may change."""
    state = FolderState(folder)
    return {key: digest(state[key]) for key in state if key not in (IDLE_SINCE, ENDS_ARE_SEEN)}


# A SQLite store, whose own class would bring in the ports


def last_entry(database: str, run_id: str) -> str | None:
    """Its digest, which stands for the whole journal, since each covers the one before."""
    sql = "SELECT digest FROM entries WHERE run_id = ? ORDER BY position DESC LIMIT 1"
    found: str | None = _select(database, sql, run_id)
    return found


def shelved(database: str, shelf: str, key: str) -> str | None:
    data = _select(database, "SELECT data FROM shelves WHERE shelf = ? AND key = ?", shelf, key)
    return None if data is None else short_sha256(data)


def _select(database: str, sql: str, *values: str) -> Any:
    import sqlite3

    if not os.path.isfile(database):  # Connecting would create it.
        return None
    with closing(sqlite3.connect(database, timeout=0.1)) as connection:
        row = connection.execute(sql, values).fetchone()
    return row and row[0]


# Git


def branches(git_dir: str) -> dict[str, str]:
    """Where HEAD and each local branch stand."""
    rows = _git(["show-ref", "--head", "--heads"], {"GIT_DIR": git_dir}).split("\n")[:-1]
    return {ref: commit for commit, ref in (row.split(" ") for row in rows)}


def changed_files(config: Sequence[str], env: Mapping[str, str], ignore: str) -> list[str]:
    """Those that differ from the index that `env` names. New litter is nobody's work."""
    options = [word for item in config for word in ("-c", item)]
    listing = ["-C", env["GIT_WORK_TREE"], "ls-files", "-z", "-t", "--modified", "--others", ignore]
    if not (rows := _git([*options, *listing], env).split("\0")[:-1]):
        return []
    from rolebound.workspaces._litter import is_litter

    return [row[2:] for row in rows if not (row[0] == "?" and is_litter(row[2:]))]


def _git(words: Sequence[str], env: Mapping[str, str]) -> str:
    from rolebound.cli._quick.spawn import output_of

    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_ALLOW_PROTOCOL": "", **env}
    return os.fsdecode(output_of(["git", *words], env))


_ALL: Sequence[Callable[..., object]] = (
    kind, content, stamp, names, real_path, locate, session_state, last_entry, shelved, branches,
    changed_files,
)  # fmt: skip
_PROBES = {probe.__name__: probe for probe in _ALL}
