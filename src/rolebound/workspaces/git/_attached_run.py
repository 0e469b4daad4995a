"""The run that a workspace is attached to."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property

from rolebound.errors import WorkspaceError

from ._ignored import IgnoredPaths
from ._private_git import PrivateGit
from ._repository import Repository
from ._rules import SnapshotRules
from ._scanner import Scanner
from ._upstream import Upstream


class AttachedRun:
    """A run's `Origin.pinned`, parsed on first use, since most hooks need none of it."""

    def __init__(
        self, repository: Repository, run_id: str, private: str, pinned: Mapping[str, str]
    ) -> None:
        self.id, self.pinned = run_id, pinned
        self._repository, self._private = repository, private

    @cached_property
    def scanner(self) -> Scanner:
        if "rules" not in self.pinned:
            raise WorkspaceError(f"Run {self.id} did not begin in a git workspace.")
        private_git = PrivateGit(
            self._repository, SnapshotRules.loads(self.pinned["rules"]), self._private
        )
        return Scanner(private_git, self.excluded, json.loads(self.pinned.get("watched", "[]")))

    @cached_property
    def ignored(self) -> IgnoredPaths:
        return dict(json.loads(self.pinned.get("linked", "{}")))

    @cached_property
    def upstream(self) -> Upstream | None:
        return Upstream.loads(self.pinned["upstream"]) if "upstream" in self.pinned else None

    @cached_property
    def stashes(self) -> list[str]:
        return self.pinned.get("stashes", "").split()

    @cached_property
    def _excluded(self) -> tuple[str, ...]:
        ends = ("/", "-wal/", "-shm/", "-journal/")  # SQLite keeps these beside a store's file.
        return tuple(p + end for p in json.loads(self.pinned.get("exclude", "[]")) for end in ends)

    def excluded(self, path: str) -> bool:
        return f"{path}/".startswith(self._excluded)
