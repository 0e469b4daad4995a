"""The forms in which git's plumbing commands take their input, and give their output."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from rolebound.errors import WorkspaceError

from ._entries import Difference, Entry

OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
SET_ENTRIES = ("update-index", "--add", "--replace", "-z", "--index-info")
ADD_FILES = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")


def checked(name: str) -> str:
    """An object's id, which git cannot take for an option."""
    if not OBJECT_ID.fullmatch(name):
        raise WorkspaceError(f"{name!r} is not the id of a tree or a commit.")
    return name


def differences(raw: bytes) -> dict[str, Difference]:
    words = iter(split(raw))
    found = {}
    for fields, path in zip(words, words, strict=True):
        old_mode, new_mode, old, new, _ = fields[1:].split()
        found[path] = Difference(
            Entry(old_mode, old) if int(old_mode) else None,
            Entry(new_mode, new) if int(new_mode) else None,
        )
    return found


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def joined(words: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{word}\0" for word in words))


def line(output: bytes) -> str:
    return os.fsdecode(output).rstrip("\n")
