"""A range of commits as a workspace."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager

from rolebound.errors import WorkspaceError
from rolebound.ports import Checkout, Executor, Origin, Saved, Snapshot
from rolebound.workspaces._disk import failing_to

from ._entries import is_gitlink
from ._plumbing import line
from ._repository import Head
from ._rules import read_rules
from ._scanner import Scan
from ._system import token
from ._unclaimed import UnclaimedWorkspace


class CommitRange(UnclaimedWorkspace):
    """Begins where `head` left `base`, stands at `head`, and changes nothing."""

    def __init__(
        self, repo: str | os.PathLike[str], base: str, head: str, executor: Executor | None
    ) -> None:
        super().__init__(repo, executor)
        self._token, self._last = token(), self._find(head)
        ends = (str(self._find(base).commit), str(self._last.commit))
        if not (fork := line(self._repository.git("merge-base", *ends, allow=1))):
            raise WorkspaceError(
                f"{base!r} and {head!r} share no history. In a shallow clone, fetch more of it."
            )
        self._first = self._find(fork)

    @failing_to("begin the run")
    def begin(self, run_id: str, exclude: Sequence[str] = ()) -> Origin:
        self._attach_new(run_id, read_rules(self._repository, self._first.tree), exclude)
        return self._make_origin(run_id, self._at(self._first), (), None)

    def forget(self, run_id: str) -> None:
        self.release(run_id)

    @failing_to("look at the work tree")
    def snapshot(self) -> Snapshot:
        return self._at(self._last)

    def save(self, tree: str, label: str) -> Saved:
        raise WorkspaceError("A range of commits has nothing to save.")

    def checkout(
        self, tree: str, *, in_place: bool = False, link: bool = True, share: Sequence[str] = ()
    ) -> AbstractContextManager[Checkout]:
        if in_place:
            raise WorkspaceError("A range of commits cannot be checked in place.")
        return super().checkout(tree, link=link, share=share)

    def _at(self, head: Head) -> Snapshot:
        scanner, uncovered = self._attached.scanner, {}
        for path in scanner.rules.submodules:
            entry, inner = (self._objects.entries(head.tree).get(path), scanner.nested(path))
            if entry and is_gitlink(entry) and not (inner and inner.repository.resolve(entry.id)):
                uncovered[path] = "is a submodule whose commit has not been fetched."
        return self._snapshot(Scan(self._less_excluded(head.tree), head, {}, uncovered))

    def _find(self, name: str) -> Head:
        if found := self._repository.resolve(name):
            return found
        raise WorkspaceError(f"{name!r} is not a commit in {self._repository.top}.")

    def _head(self) -> Head:
        return self._last

    def _private(self, run_id: str) -> str:
        return f"{self._repository.home}/ranges/{self._token}"

    def _writable(self, paths: Iterable[str]) -> set[str]:
        raise WorkspaceError("A range of commits cannot be changed.")
