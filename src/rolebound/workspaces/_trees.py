"""Trees for workspaces that have no git to keep them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from hashlib import sha256

from rolebound.errors import WorkspaceError
from rolebound.ports import Change

Listing = Mapping[str, str]
"""Each path of a tree, with an id for what it holds."""


class Trees(ABC):
    """The part of the Workspace port that needs only listings."""

    @abstractmethod
    def _listing(self, tree: str) -> Listing:
        """Raises `WorkspaceError` for an unknown tree."""

    @abstractmethod
    def _keep(self, listing: Listing) -> str:
        """Remember a listing, and return its `tree_id`."""

    def files(self, tree: str) -> Sequence[str]:
        return sorted(self._listing(tree))

    def diff(self, before: str, after: str) -> Sequence[Change]:
        old, new = self._listing(before), self._listing(after)
        return [
            Change(path, "added" if path not in old else "modified" if path in new else "deleted")
            for path in sorted({path for path, _ in old.items() ^ new.items()})
        ]

    def overlay(self, base: str, source: str, paths: Iterable[str]) -> str:
        chosen, new = set(paths), self._listing(source)
        laid = {path: new[path] for path in chosen if path in new}
        # One name cannot be both a file and a folder, so whatever is in the way goes.
        gone = chosen.union(*map(parents, laid))
        kept = {
            path: content
            for path, content in self._listing(base).items()
            if path not in gone and laid.keys().isdisjoint(parents(path))
        }
        return self._keep(kept | laid)


def tree_id(listing: Listing) -> str:
    text = "".join(f"{path}\0{listing[path]}\0" for path in sorted(listing))
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:40]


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


def too_large(pattern: str, size: int, limit: int) -> WorkspaceError:
    return WorkspaceError(f"The files at {pattern} hold {size} bytes; the limit is {limit}.")
