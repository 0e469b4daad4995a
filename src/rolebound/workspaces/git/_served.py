"""The run that a workspace serves."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property

from rolebound.errors import WorkspaceError

from ._linked import Linked
from ._pins import Pins
from ._repository import Repository
from ._scanner import Scanner
from ._shadow import Shadow
from ._upstream import Upstream


class Served:
    """What was pinned for a run. It is read on first use, since most hooks need none of it."""

    def __init__(
        self, repository: Repository, run_id: str, private: str, pinned: Mapping[str, str]
    ) -> None:
        self.id, self.pinned = run_id, pinned
        self._repository, self._private = repository, private

    @cached_property
    def scanner(self) -> Scanner:
        if "rules" not in self.pinned:
            raise WorkspaceError(f"Run {self.id} did not begin in a git workspace.")
        shadow = Shadow(self._repository, Pins.loads(self.pinned["rules"]), self._private)
        return Scanner(shadow, self.excluded, json.loads(self.pinned.get("watched", "[]")))

    @cached_property
    def linked(self) -> Linked:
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
