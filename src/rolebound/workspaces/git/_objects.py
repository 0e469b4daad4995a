"""Reading a repository's trees and blobs, and making new objects. No ref is moved here."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from rolebound.errors import WorkspaceError

from ._blobs import Blobs
from ._entries import Difference, Entries, Entry, Listing, is_file
from ._plumbing import RAW, SET_ENTRIES, checked, differences, joined, line, split

if TYPE_CHECKING:
    from ._repository import Head, Repository

T = TypeVar("T")
IDENTITY = {"name": "rolebound", "email": "rolebound@localhost"}

_MOST_LISTINGS = 3


class Objects:
    """An object never changes, so the latest answers are remembered."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._git = repository, repository.git
        self.diff = lru_cache(maxsize=32)(self._diff)
        self._blobs = Blobs(self._git)
        self._listings: dict[str, Listing] = {}

    def entries(self, tree: str) -> Listing:
        listing = self._listings.get(tree)
        return self._remember(tree, self._list(tree) if listing is None else listing)

    def entries_with_sizes(self, tree: str) -> Listing:
        rows = split(self._git("ls-tree", "-rz", "--long", checked(tree)))
        return self._remember(tree, Listing.parse(rows))

    def _list(self, tree: str) -> Listing:
        """The trees of a run are much alike, so only the first is listed in full."""
        for other, listing in [*self._listings.items()][-1:]:
            with suppress(WorkspaceError):  # The other may have been pruned.
                return listing.with_changes(self.diff(other, tree))
        return Listing.parse(split(self._git("ls-tree", "-rz", checked(tree))))

    def _remember(self, tree: str, listing: Listing) -> Listing:
        others = [item for item in self._listings.items() if item[0] != tree]
        self._listings = dict([*others, (tree, listing)][-_MOST_LISTINGS:])
        return listing

    def _diff(self, before: str, after: str) -> Mapping[str, Difference]:
        if checked(before) == checked(after):
            return {}
        return differences(self._git("diff-tree", "-r", *RAW, before, after, "--"))

    def staged(self, tree: str, index: str | None = None) -> Mapping[str, Difference]:
        """The user's index, or a copy of it, against a tree."""
        env = {"GIT_INDEX_FILE": index} if index else {}
        return differences(self._git("diff-index", "--cached", *RAW, tree, "--", env=env))

    def read(self, tree: str, paths: Iterable[str]) -> dict[str, bytes]:
        wanted = list(paths)
        found = self._ask_about(tree, wanted, self._blobs.read)
        listing = self._listings.get(tree)
        expected = wanted if listing is None else listing.keys() & wanted
        # A missing file is left out, but a tree that was pruned must not pass for an empty one.
        if found.keys() != set(expected) and not self._blobs.sizes([tree], ()):
            raise WorkspaceError(f"The repository at {self._repository.top} has no tree {tree}.")
        return found

    def sizes(self, tree: str, paths: Iterable[str]) -> dict[str, int]:
        entries = self.entries(tree)
        files = [path for path in paths if is_file(entries.get(path))]
        return self._ask_about(tree, files, self._blobs.sizes)

    def _ask_about(
        self,
        tree: str,
        paths: Sequence[str],
        ask: Callable[[Collection[str], Collection[str]], dict[str, T]],
    ) -> dict[str, T]:
        """Ask about files. Whoever does will usually compare them with another tree's next."""
        names = self._object_names(tree, paths)
        others = [listing for other, listing in self._listings.items() if other != tree]
        likely = [o[path].id for o in others for path in paths if is_file(o.get(path))]
        try:
            found = ask(names.values(), likely)
        except WorkspaceError:  # In a partial clone, git dies at a blob that it may not fetch.
            lacking = self.unfetched(tree)
            found = ask([name for path, name in names.items() if path not in lacking], ())
        return {path: found[name] for path, name in names.items() if name in found}

    def _object_names(self, tree: str, paths: Sequence[str]) -> dict[str, str]:
        """A few files are not worth listing a tree for, but a request cannot hold a line break."""
        if tree not in self._listings and not any("\n" in p or "\r" in p for p in paths):
            return {path: f"{checked(tree)}:{path}" for path in paths}
        entries = self.entries(tree)
        return {path: entry.id for path in paths if (entry := entries.get(path))}

    def unfetched(self, tree: str) -> set[str]:
        """The paths whose content a partial clone does not have."""
        rows = line(self._git("rev-list", "--objects", "--quiet", "--missing=print", checked(tree)))
        missing = {row.removeprefix("?") for row in rows.split()}
        return missing and {p for p, entry in self.entries(tree).items() if entry.id in missing}

    def write_blob(self, data: bytes) -> str:
        return line(self._git("hash-object", "-w", "--stdin", stdin=data))

    def hash_raw(self, paths: Collection[str], *, store: bool = False) -> dict[str, str]:
        """The blob of each file's bytes as they are on disk."""
        if not paths:
            return {}
        quoted = ("".join(f"\\{byte:03o}" for byte in os.fsencode(path)) for path in paths)
        args = ["hash-object", "--no-filters", "--stdin-paths", *(["-w"] if store else [])]
        names = self._git(*args, stdin="".join(f'"{path}"\n' for path in quoted).encode())
        return dict(zip(paths, line(names).split(), strict=True))

    def amend(self, tree: str, entries: Entries) -> str:
        """The tree with these entries laid over it."""
        if not entries:
            return tree
        with self._repository.temporary_index() as index:
            env, config = {"GIT_INDEX_FILE": index}, ["core.sparseCheckout=false"]
            self._git("read-tree", checked(tree), env=env, config=config)
            self._git(*SET_ENTRIES, stdin=self.index_info(entries), env=env, config=config)
            return line(self._git("write-tree", "--missing-ok", env=env, config=config))

    def index_info(self, entries: Entries) -> bytes:
        nothing = Entry("0", "0" * len(self._repository.empty_tree))
        removals_first = sorted(entries.items(), key=lambda item: item[1] is not None)
        return joined(f"{' '.join(entry or nothing)}\t{path}" for path, entry in removals_first)

    def commit_tree(self, tree: str, parent: str | None, message: str, date: str = "") -> str:
        """A commit on no branch, in the library's own name."""
        env = {
            f"GIT_{who}_{what.upper()}": value
            for who in ("AUTHOR", "COMMITTER")
            for what, value in {**IDENTITY, "date": date}.items()
        }
        parents = ["-p", parent] if parent else []
        args = ["commit-tree", "--no-gpg-sign", *parents, checked(tree)]
        return line(self._git(*args, stdin=f"{message}\n".encode(), env=env))

    def stand_in(self, tree: str, head: Head) -> str:
        """A commit that holds the tree: the head, or else always the same child of it."""
        if head.commit and head.tree == tree:
            return head.commit
        return self.commit_tree(tree, head.commit, "Uncommitted work", "@946684800 +0000")
