"""Trees for workspaces that have no git to keep them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256

from rolebound.errors import WorkspaceError
from rolebound.ports import Change

from ._paths import parents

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


def too_large(pattern: str, size: int, limit: int) -> WorkspaceError:
    return WorkspaceError(f"The files at {pattern} hold {size} bytes; the limit is {limit}.")
