"""The fold: a run's state, kept up one event at a time at a cost that does not grow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from attrs import define

from rolebound._codec import structure
from rolebound.core.actions import Ruling, Trigger
from rolebound.core.events import (
    Abandoned,
    Closed,
    Data,
    Event,
    Intended,
    Moved,
    Noted,
    Owned,
    Refused,
    Started,
)
from rolebound.core.names import name_of
from rolebound.core.status import LIVE, Status
from rolebound.ports import Origin

if TYPE_CHECKING:
    from rolebound.core.role import Role

T = TypeVar("T")
_STATUSES = {status.value: status for status in Status}


@define
class Taken(Generic[T]):
    """An accepted action and, if it was a request, how the coordinator ruled."""

    _role: Role
    event: Moved
    _settled: Moved | None = None

    @property
    def id(self) -> str | None:
        return self.event.opens

    @property
    def action(self) -> T:
        return self._read(self.event)  # type: ignore[no-any-return]

    @property
    def ruling(self) -> Ruling | None:
        return self._read(self._settled) if self._settled else None

    def _read(self, event: Moved) -> Any:
        return structure(event.arguments, self._role.triggers[event.action])


@define
class Stall:
    """Refusals in a row on one tree."""

    tree: str
    count: int = 0


class RunView:
    """What a guard may know of a run. Read it; only the journal changes it."""

    def __init__(self, role: Role, run_id: str, started: Started) -> None:
        self.role = role
        self.run_id = run_id
        self.started = started
        self.brief: Any = structure(started.brief, role.brief)
        self.origin = structure(started.origin, Origin)
        self.state = role.states[0].name
        self.status = role.states[0].status
        self.ended = False
        self.asked_in: str | None = None
        self.judged_tree: str | None = None
        """The version of the files when a look at them last let the run change state."""
        self.requests: list[Taken[Trigger]] = []
        self.open: dict[str, Taken[Trigger]] = {}
        self.last_move: Taken[Trigger] | None = None
        self.last_refusal: Refused | None = None
        """The worker's latest refusal, unless that action has been accepted since."""
        self.waived: list[Moved | Refused] = []
        self.intent: Intended | None = None
        self.due: str | None = None
        """A signal that the library has yet to send."""
        self.owner: str | None = started.owner
        self.suspended_by = ""
        self.handoff: Data | None = None
        self.stalls: dict[str, Stall] = {}
        self.steps = 0
        self.turn = 0
        """Counts the events that outdate a verdict reached before them."""
        self._seconds = 0.0
        self._latest = started.at
        self._taken: dict[str, list[Taken[Any]]] = {}
        self._notes: dict[str, list[Any]] = {}

    def taken(self, kind: type[T]) -> Sequence[Taken[T]]:
        """Each accepted action, decision or signal of this class, oldest first."""
        return self._taken.get(name_of(kind), ())

    def notes(self, kind: type[T], last: int | None = None) -> list[T]:
        """Each record of this class that a fact or an effect noted, or only the `last` few."""
        notes = self._notes.get(name_of(kind), [])
        return [structure(data, kind) for data in (notes[-last:] if last else notes)]

    def request_for(self, ruling: Ruling) -> Taken[Trigger] | None:
        """The open request that a ruling means, if there is just one."""
        kinds = self.role.triggers
        meant = [
            request
            for key, request in self.open.items()
            if ruling.id in (None, key) and issubclass(kinds[request.event.action], ruling.settles)
        ]
        return meant[0] if len(meant) == 1 else None

    def seconds_running(self, now: float) -> float:
        running = self.status == "running" and not self.suspended_by and now > self._latest
        return self._seconds + (now - self._latest if running else 0)

    def apply(self, event: Event) -> None:
        self._seconds, self._latest = self.seconds_running(event.at), event.at
        match event:
            case Moved():
                self._move(event)
            case Refused():
                self._refuse(event)
            case Noted():
                self._notes.setdefault(event.subject, []).append(event.data)
            case Intended():
                self.intent, self.turn = event, self.turn + 1
            case Abandoned():
                self.intent, self.due, self.turn = None, None, self.turn + 1
            case Owned():
                self.owner, self.suspended_by = event.owner, event.suspended_by
            case Closed():
                self.handoff, self.turn = event.handoff, self.turn + 1

    def _move(self, event: Moved) -> None:
        taken: Taken[Any] = Taken(self.role, event)
        self._taken.setdefault(event.action, []).append(taken)
        self.state, self.status = event.to, _STATUSES[event.status]
        self.ended = self.status not in LIVE
        self.last_move, self.due = taken, event.then
        self.turn += 1
        if self.intent and self.intent.move.action == event.action:
            self.intent = None
        if event.tree and event.to != event.source and not event.opens:
            self.judged_tree = event.tree
        if event.opens:
            self.requests.append(taken)
            self.open[event.opens] = taken
            if event.to != event.source:
                self.asked_in = event.source
        if event.settles:
            self.open.pop(event.settles)._settled = event
        if event.waived:
            self.waived.append(event)
        if self.last_refusal and self.last_refusal.action == event.action:
            self.last_refusal = None
        kind = self.role.triggers.get(event.action)
        if kind and kind.party != "library":
            self.suspended_by = ""
            self.steps += kind.party == "worker"
            if self.stalls and not getattr(kind, "idle", False):
                self.stalls.clear()

    def _refuse(self, event: Refused) -> None:
        if event.waived:
            self.waived.append(event)
        if event.party == "worker":
            self.suspended_by = ""
            self.steps += 1
            self.last_refusal = event
        if event.then or event.party == "library":
            self.due = event.then
        if event.tree is not None:
            stall = self.stalls.get(event.party)
            if stall is None or stall.tree != event.tree:
                stall = self.stalls[event.party] = Stall(event.tree)
            stall.count += 1
