"""What commands did to a checkout, told apart from what the library did to it."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Mapping

from ._litter import is_litter
from ._paths import is_within

LARGEST = 1 << 20
_MOST_READ = 1000
_MOST_BYTES = 32 << 20
_TOOL_FOLDERS = frozenset(
    ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", "node_modules")
)
_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG")

Own = Mapping[str, bytes | None]
"""What `put` wrote at each path, or None where `take` deleted the file."""


def rewritten(
    changed: Collection[str],
    created: Collection[str],
    own: Own,
    sizes: Callable[[Collection[str]], Mapping[str, int]],
    read: Callable[[str], bytes],
) -> dict[str, bytes | None]:
    """The answer to `SupportsRewritten.rewritten`.

    Args:
        changed: The paths of the tree that are no longer as they were checked out.
        created: The paths that the tree lacks.
        own: What the library itself wrote and deleted.
        sizes: Gives the size of each of some paths that is still a file or a link.
        read: Gives the content of one.
    """
    # The tree's own files come first, in case there are too many to read.
    paths = [*sorted({*changed} - {*own}), *sorted(_worth_listing(created) - {*own})]
    found = sizes([*paths, *own])
    contents: dict[str, bytes | None] = {}
    for path, original in own.items():
        if path not in found:
            contents |= {} if original is None else {path: None}
        elif found[path] > max(LARGEST, len(original or b"")):
            contents[path] = b""
        elif (now := read(path)) != original:
            contents[path] = now
    budget = _MOST_BYTES
    for number, path in enumerate(paths):
        if path not in found:
            contents[path] = None
        elif number >= _MOST_READ or found[path] > min(LARGEST, budget):
            contents[path] = b""
        else:
            contents[path] = read(path)
            budget -= found[path]
    return contents


def _worth_listing(created: Collection[str]) -> set[str]:
    """The new files, less caches and environments, which a project need not have ignored."""
    marked = {posixpath.dirname(path) for path in created if posixpath.basename(path) in _MARKERS}
    return {
        path
        for path in created
        if _TOOL_FOLDERS.isdisjoint(path.split("/"))
        and not (is_within(path, marked) or is_litter(path))
    }
