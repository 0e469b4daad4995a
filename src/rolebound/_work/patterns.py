"""Path patterns, as a brief gives them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from attrs import Attribute

WILDCARDS = frozenset("*?[")


@lru_cache(maxsize=256)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    """Whether a workspace path matches these gitignore-style patterns.

    A name with no wildcard is taken from the root, so `README.md` is one file, while `*.md` matches
    at any depth. A path beyond the root never matches. A bad pattern raises `ValueError`.
    """
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(map(_anchored, patterns))
    return lambda path: not path.startswith(("../", "/")) and spec.match_file(path)


def valid_patterns(_: object, attribute: Attribute[Any], value: tuple[str, ...] | None) -> None:
    try:
        matcher(tuple(value or ()))
        for pattern in value or ():
            # Nobody escapes a letter, so this is a Windows path, and would match nothing.
            if re.search(r"\\(\w|\*\*)", pattern.replace("\\\\", "")):
                raise ValueError(f'separate the folders of "{pattern}" with "/"')
    except ValueError as error:
        raise ValueError(f"{attribute.name}: {error}") from error


def is_under(path: str, folder: str) -> bool:
    """Whether a path is a folder, or lies within it, going by their names alone."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _anchored(pattern: str) -> str:
    sign, body = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    if not body.strip() or ".." in body.split("/"):
        raise ValueError(f"the pattern {pattern!r} is empty or leaves the workspace")
    if body in (".", "./"):
        return f"{sign}**"
    if body.startswith("./") or WILDCARDS.isdisjoint(body):
        return f"{sign}/{body.removeprefix('./').lstrip('/')}"
    return pattern
