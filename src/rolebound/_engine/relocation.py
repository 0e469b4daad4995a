"""Finding a run's places again after its project was moved, copied or removed."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NoReturn, cast

from attrs import frozen

from rolebound._core.guards import Unmet
from rolebound._store_urls import store_path
from rolebound.errors import WorkspaceError
from rolebound.ports import Lifecycle, Locator, Store, Workspace


@frozen
class Relocation:
    """A run that began in one folder, and is now opened in another."""

    began: str
    workspace: Locator
    store: Store

    @classmethod
    def find(cls, began: str, workspace: Locator, store: Store) -> Relocation | None:
        here = workspace.root
        if here == began or not os.path.isdir(here) or _is_same(here, began):
            return None
        return cls(began, workspace, store)

    @property
    def shares_its_journal(self) -> bool:
        """Whether a step taken here would also move the run in the folder where it began."""
        path = store_path(self.store)
        is_elsewhere = os.path.isdir(self.began) and not self._is_here(self.began)
        return is_elsewhere and not (path and self._is_here(path))

    @property
    def is_copy(self) -> bool:
        """Whether the first folder still has a journal of its own."""
        if (path := store_path(self.store)) is None:
            return False
        original = os.path.join(self.began, os.path.relpath(path, self.workspace.root))
        return os.path.exists(original) and not _is_same(original, path)

    def place_of(self, path: str) -> str:
        """Where a path of the first folder is now. One outside it may have stayed, or come too."""
        relative = os.path.relpath(os.path.realpath(path), self.began)
        counterpart = os.path.normpath(os.path.join(self.workspace.root, relative))
        came_too = os.path.exists(counterpart) and (self.is_copy or not os.path.exists(path))
        return counterpart if came_too or self._is_here(counterpart) else path

    def handoff_dir(self, path: str) -> str | None:
        """None for a copy that would otherwise write over its original's handoff."""
        place = self.place_of(path)
        return None if self.is_copy and os.path.realpath(place) == os.path.realpath(path) else place

    def _is_here(self, path: str) -> bool:
        return not os.path.isabs(self.workspace.locate(path))


@frozen
class MissingWorkspace:
    """Stands for a folder that a run has lost, so that the run can still be read and ended."""

    root: str
    release: Callable[[str], None]
    fate: str

    @classmethod
    def of(cls, root: str, opened: Lifecycle, fate: str) -> Workspace:
        """`opened` is what the host gave in its place, which may hold the run's claim still."""
        return cast("Workspace", cls(root, opened.release, fate))

    @property
    def obstacle(self) -> Unmet:
        return workspace_gone(f"The run's folder, {self.root}, {self.fate}.")

    def locate(self, path: str) -> str:
        return os.path.join(self.root, path)

    def __getattr__(self, name: str) -> Any:
        def fail(*_: object, **__: object) -> NoReturn:
            raise WorkspaceError(self.obstacle.message)

        return fail


def workspace_gone(message: str) -> Unmet:
    return Unmet(message, "Put it back if you can, or give up as failed.", code="workspace_gone")


def _is_same(one: str, other: str) -> bool:
    return os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other)
