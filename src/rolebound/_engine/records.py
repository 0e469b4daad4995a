"""Reading and listing runs from a store alone: no role, no workspace, and nothing written.

It asks a store only for `read` and `runs`, which every store has had since the first release.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from rolebound import roles
from rolebound._codec import known_fields, structure
from rolebound._core.events import Closed, Event, Moved, Started
from rolebound._core.status import LIVE, Status
from rolebound._engine import handoffs
from rolebound._engine.connect import open_given_store
from rolebound._engine.journal import read_events, read_start
from rolebound._engine.no_workspace import NO_ROOT
from rolebound._work.conversation import ConversationHandoff
from rolebound._work.handoff import Handoff
from rolebound.errors import RunError
from rolebound.ports import RunInfo, Store


class OpenRequest(NamedTuple):
    id: str
    action: str
    arguments: Mapping[str, Any]


class RunRecord:
    """A run as its store had it at one moment. `read_run` and `list_runs` make them.

    The journal is read when it is first needed, which raises `StoreError` if it is damaged.

    Attributes:
        id: The run's id.
        role: Its role's name.
        status: Whether it was running, waiting, complete, blocked or failed.
        started: Its first event, with the time (`at`), the `brief` and the folder (`root`).
    """

    def __init__(self, store: Store, info: RunInfo, started: Started) -> None:
        self.id, self.role, self.status = info.run_id, started.role, Status(info.status)
        self.started = started
        self._store, self._length = store, info.length

    @cached_property
    def events(self) -> Sequence[Event]:
        """The journal, oldest first."""
        return tuple(islice(read_events(self._store, self.id), self._length))

    @property
    def requests(self) -> Sequence[OpenRequest]:
        """The open questions and requests, each with its `id`, `action` name and `arguments`."""
        if self.status not in LIVE:
            return ()
        moves = [event for event in self.events if isinstance(event, Moved)]
        settled = {move.settles for move in moves}
        return tuple(
            OpenRequest(move.opens, move.action, move.arguments)
            for move in moves
            if move.opens and move.opens not in settled
        )

    @property
    def handoff(self) -> Handoff | None:
        """The final handoff, or None until the run is closed.

        Fields that your own role's handoff adds are only in the `Closed` event's `handoff`.
        """
        closed = next((event for event in self.events if isinstance(event, Closed)), None)
        if closed is None:
            return None
        if self.role in roles.__all__:
            return handoffs.stored(closed.handoff, getattr(roles, self.role))
        kind = ConversationHandoff if self.started.root == NO_ROOT else Handoff
        return structure(known_fields(closed.handoff, kind), kind)

    def __repr__(self) -> str:
        return f"<RunRecord {self.id}: {self.role}, {self.status}>"


def read_run(run_id: str, *, store: Store | str) -> RunRecord:
    """Read a run without its role or its workspace. Nothing is changed.

    Args:
        run_id: The run's id.
        store: Where its journal is, or that store's URL.

    Raises:
        RunError: There is no such run.
        StoreError: The store fails, or the journal is damaged.
    """
    store = open_given_store(store)
    events = tuple(read_events(store, run_id))
    started, moves = events[0], (e for e in reversed(events) if isinstance(e, Moved))
    assert isinstance(started, Started)
    # Until its first move, only the store's entry says what status its first state has.
    status = next((move.status for move in moves), None) or store.read(run_id, 0, 1)[0].status
    record = RunRecord(store, RunInfo(run_id, status, len(events)), started)
    record.events = events
    return record


def list_runs(
    *,
    store: Store | str,
    role: str | None = None,
    status: Status | str | None = None,
    after: str = "",
    limit: int = 100,
) -> list[RunRecord]:
    """List a page of a store's runs, in the order of their ids. Nothing is changed.

    Each call gets the ids of all the store's runs of that status, and reads first events until the
    page is full. An SQLite file that does not exist is made, so a mistyped URL lists no runs.

    Args:
        store: The store, or its URL.
        role: If given, list only the runs of the role with this name.
        status: If given, list only the runs that have it.
        after: The last id of the page before.
        limit: The most runs to list. A shorter page is the last.

    Raises:
        RunError: The role is no name, the status is unknown, or the limit is not positive.
        StoreError: The store fails, or a run's first event is damaged.
    """
    if role is not None and not isinstance(role, str):
        raise RunError(f"role= takes a role's name, not {role!r}.")
    if status is not None and status not in tuple(Status):
        raise RunError(f"{status!r} is no status. Use one of: {', '.join(Status)}.")
    if limit < 1:
        raise RunError(f"The limit must be at least 1, not {limit}.")
    store = open_given_store(store)
    listed = store.runs(None if status is None else Status(status).value)
    later = sorted(info for info in listed if info.run_id > after)
    wanted = (record for record in _records(store, later) if role in (None, record.role))
    return list(islice(wanted, limit))


def _records(store: Store, listed: Sequence[RunInfo]) -> Iterator[RunRecord]:
    for info in listed:
        try:
            started = read_start(store, info.run_id)[1]
        except RunError:  # It has been pruned since it was listed.
            continue
        yield RunRecord(store, info, started)
