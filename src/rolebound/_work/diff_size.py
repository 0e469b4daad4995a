"""How many lines the work adds and removes."""

from __future__ import annotations

from difflib import SequenceMatcher

from rolebound._work.changes import changes, judged_trees, without_content
from rolebound._work.context import Context
from rolebound.ports import SupportsSizes, supports

_MOST_FILES = 1000
_LARGEST_FILE = 1 << 20


def count_lines(context: Context) -> tuple[int, int] | None:
    """The lines added and removed. None if there is no work, or too much to compare."""
    workspace, paths = context.workspace, context.get(changes).paths
    if not 0 < len(paths) <= _MOST_FILES:
        return None
    trees = context.get(judged_trees)
    if any(_has_large_files(context, tree, paths) for tree in (trees.before, trees.after)):
        return None
    old, new = workspace.read(trees.before, paths), workspace.read(trees.after, paths)
    added = removed = 0
    for path in paths:
        before, after = _lines(old.get(path, b"")), _lines(new.get(path, b""))
        kept = sum(run.size for run in SequenceMatcher(None, before, after).get_matching_blocks())
        added += len(after) - kept
        removed += len(before) - kept
    return added, removed


def _has_large_files(context: Context, tree: str, paths: tuple[str, ...]) -> bool:
    workspace = context.workspace
    sizes = workspace.sizes(tree, paths).values() if supports(workspace, SupportsSizes) else ()
    return any(size > _LARGEST_FILE for size in sizes) or any(without_content(context, tree, paths))


def _lines(data: bytes) -> list[bytes]:
    """A binary file has none."""
    return [] if b"\0" in data else data.splitlines(keepends=True)
