"""What the full path leaves for the quick one, and where that is kept."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from rolebound._disk import write_atomically
from rolebound._paths import is_within
from rolebound.cli._quick import probes
from rolebound.cli._quick.probes import Condition
from rolebound.cli._state_folder import state_folder
from rolebound.hosts._hooks.dialect import Dialect
from rolebound.hosts._hooks.events import HookEvent
from rolebound.hosts._hooks.state import FolderState, digest

if TYPE_CHECKING:
    from typing import TypedDict

    class RunClearance(TypedDict):
        """What a started run would let through."""

        root: str
        top: str
        state: str
        """The folder of the session's state."""
        conditions: Sequence[Condition]
        deadline: float | None
        """These two matter only before a tool, since after one the run is not asked."""
        special_tools: Sequence[str]
        """The names of those that are not judged by the client's own table."""
        any_paths: Sequence[str]
        """The kinds of access that are allowed whatever a call names."""
        calls: Sequence[Sequence[str]]
        """Other calls that are allowed: each an access, and then its located paths."""

    class Clearance(TypedDict):
        """Who holds a session: a started run, the assistant in some projects, or nobody."""

        conditions: Sequence[Condition]
        run: RunClearance | None
        projects: Sequence[Sequence[str]]
        """Each as its `Folders`."""


_KEPT_FOR = 7 * 24 * 3600
"""Seconds, for a session whose end was never seen."""


def origin_of(words: Sequence[str], dialect: Dialect, event: HookEvent) -> list[object]:
    """All that a hook's process is told of where to look."""
    return [[*words], dialect.name, dialect.project_folder(), os.getcwd(), event.folder]


class Clearances:
    """Those of one session, from this installation: installing anew rewrites this file."""

    def __init__(self, session: str) -> None:
        self._home = os.path.join(state_folder(), "clearances")
        self._kept = FolderState(os.path.join(self._home, digest(session)))

    def get(self, origin: Sequence[object]) -> Clearance | None:
        """Its conditions have yet to be checked."""
        found: Clearance | None = self._read(origin)
        return found

    def put(self, origin: Sequence[object], clearance: Clearance) -> None:
        self._write(origin, clearance)

    def get_stop(self, home: str) -> Sequence[Condition] | None:
        """The conditions on which a watched project has nothing to say at the stop."""
        found: Sequence[Condition] | None = self._read(home)
        return found

    def put_stop(self, home: str, conditions: Sequence[Condition]) -> None:
        self._write(home, conditions)

    def lie_outside(self, work_trees: Iterable[str]) -> bool:
        """Within one, they would pass for someone's work."""
        home = self._home
        return os.path.isabs(home) and not any(is_within(home, top) for top in work_trees)

    def forget(self) -> None:
        """Drop these, and those of sessions that have long been silent."""
        self._kept.clear()
        for name in probes.names(self._home):
            folder = os.path.join(self._home, name)
            if os.stat(folder).st_mtime < time.time() - _KEPT_FOR:
                FolderState(folder).clear()

    def _read(self, subject: object) -> Any:
        with suppress(KeyError, ValueError):
            return json.loads(self._kept[_key(subject)])
        return None

    def _write(self, subject: object, value: object) -> None:
        os.makedirs(self._kept.folder, exist_ok=True)
        write_atomically(f"{self._kept.folder}/{_key(subject)}", json.dumps(value).encode())


def _key(subject: object) -> str:
    return digest(json.dumps([__file__, probes.stamp(__file__), subject]))
