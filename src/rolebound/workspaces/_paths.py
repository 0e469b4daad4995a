"""Paths as text, with `/` between their parts. Nothing here looks at a disk."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from rolebound.errors import WorkspaceError


def parents(path: str) -> Iterable[str]:
    """The folders that lead to a path, innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


def is_within(path: str, places: Collection[str]) -> bool:
    """Whether a relative path is one of the places, or lies in one. Fast for a large set."""
    return bool(places) and any(name in places for name in (path, *parents(path)))


def outermost(paths: Iterable[str]) -> set[str]:
    """Those of the paths that lie in none of the others."""
    every = set(paths)
    return {path for path in every if every.isdisjoint(parents(path))}


def under(path: str, folders: Iterable[str]) -> bool:
    """Whether a path is one of these or lies within one."""
    return any(path == folder or path.startswith(f"{folder}/") for folder in folders)


def inside(path: str) -> str:
    """The same path, if it is a plain one that stays in the workspace."""
    if "\0" in path or not {"", ".", ".."}.isdisjoint(path.split("/")):
        raise WorkspaceError(f"{path!r} is not the path of a file inside the workspace.")
    return path


def matches(path: Sequence[str], glob: Sequence[str]) -> bool:
    """Whether the parts of a path fit those of a glob, in which "**" is any number of them."""
    if not path or not glob:
        return not path and not glob
    if glob[0] == "**":
        return any(matches(path[skip:], glob[1:]) for skip in range(len(path) + 1))
    return fnmatchcase(path[0], glob[0]) and matches(path[1:], glob[1:])
