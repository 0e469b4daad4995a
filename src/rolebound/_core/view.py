"""The fold: a run's state, kept up one event at a time at a cost that does not grow."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import Any, Generic, TypeVar

from attrs import define

from rolebound._codec import MalformedError, known_fields, structure
from rolebound._core.actions import Obsolete, Ruling, Stopped, Trigger
from rolebound._core.calls import UserMessage, family_of, is_host_event, stands_for
from rolebound._core.events import (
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
    Upgraded,
)
from rolebound._core.ledger import Ledger
from rolebound._core.names import is_built_in, name_of
from rolebound._core.role import BaseRole
from rolebound._core.status import LIVE, Status

T = TypeVar("T")
V = TypeVar("V", bound="BaseRunView")
_STATUSES = {status.value: status for status in Status}


@define
class Taken(Generic[T]):
    """An accepted action and, if it was a request, how the coordinator ruled."""

    _role: BaseRole
    event: Moved
    number: int
    """Greater for each later move of the run."""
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

    @property
    def is_permitted(self) -> bool:
        """Whether it needed no permission, or was granted it."""
        return self.id is None or bool(getattr(self.ruling, "grants", False))

    def _is_a(self, kind: type[Trigger]) -> bool:
        """Its name tells, so its arguments need not be read."""
        return issubclass(self._kind_of(self.event) or Obsolete, kind)

    def _kind_of(self, event: Moved) -> type[Trigger] | None:
        return family_of(event.action) or self._role.triggers.get(event.action)

    def _read(self, event: Moved) -> Any:
        if kind := self._kind_of(event):
            with suppress(MalformedError):
                return structure(known_fields(event.arguments, kind), kind)
        return Obsolete(event.action, event.arguments)


class Records(list[T]):
    """Part of a run's history. A guard that returns an empty one has not said "no reasons"."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Records(found) if isinstance(index, slice) else found

    def __eq__(self, other: object) -> bool:
        return super().__eq__(list(other) if isinstance(other, tuple) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other


@define
class Stall:
    """Refusals in a row, with the work unchanged."""

    version: str
    count: int = 0


class BaseRunView:
    """A run's state, with nothing to say of files. `RunView` adds those."""

    def __init__(
        self, role: BaseRole, run_id: str, started: Started, brief: Data | None = None
    ) -> None:
        self.role = role
        self.run_id = run_id
        self.started = started
        self.brief: Any = structure(started.brief if brief is None else brief, role.brief)
        self.state = role.states[0].name
        self.status = role.states[0].status
        self.ended = False
        self.asked_in: str | None = None
        self.requests: list[Taken[Trigger]] = Records()
        self.open: dict[str, Taken[Trigger]] = {}
        self.last_move: Taken[Trigger] | None = None
        self.last_refusal: Refused | None = None
        """The worker's latest refusal, unless that action has been accepted since."""
        self.waived: list[Moved | Refused] = Records()
        self.intent: Intended | None = None
        self.due: str | None = None
        """A signal that the library has yet to send."""
        self.owner: str | None = started.owner
        self.suspended_by = ""
        self.handoff: Data | None = None
        self.ending: Moved | None = None
        """The move that ended the run."""
        self.upgrades: list[Upgraded] = Records()
        self.definition: Started | Upgraded = started
        """The event that says which definition of the role the run is under."""
        self.stalls: dict[str, Stall] = {}
        self.calls = Ledger()
        self.steps = 0
        self.turn = 0
        """Counts the events that outdate an answer that guards gave before them."""
        self._seconds = 0.0
        self._latest = started.at
        self._taken: dict[str, list[Taken[Any]]] = {}
        self._notes: dict[str, list[Noted]] = {}
        for note in started.notes:
            self.apply(note)

    @property
    def may_reply(self) -> bool:
        """Whether the worker may fall silent while the run goes on."""
        state = self.role.machine.states.get(self.state)
        return not self.ended and (
            (state is not None and state.may_reply) or self.calls.awaits_a_person
        )

    @property
    def next_request_id(self) -> str:
        return f"q{len(self.requests) + 1}"

    def taken(self, kind: type[T]) -> Sequence[Taken[T]]:
        """The accepted actions, decisions or signals of a class, oldest first.

        Args:
            kind: The class, or what `call_of` or its like gives.

        Returns:
            Each with its `action`, and if that was a request, its `id` and `ruling`.
        """
        if is_host_event(kind):
            return self.history(kind)
        return self._taken.get(name_of(kind)) or Records()

    def history(self, *kinds: type[T]) -> Sequence[Taken[T]]:
        """What was accepted, in order across classes, such as to see what came after what.

        Args:
            *kinds: Classes of action, decision or signal. With none, every one counts.

        Returns:
            As `taken` does.
        """
        names = {name_of(kind) for kind in kinds} or {*self._taken}
        names |= {name for kind in kinds for name in [*self._taken] if stands_for(kind, name)}
        found = (taken for name in names for taken in self._taken.get(name, ()))
        return Records(sorted(found, key=lambda taken: taken.number))

    def notes(self, kind: type[T], last: int | None = None) -> list[T]:
        """What facts and effects have recorded with `context.note`, oldest first.

        Args:
            kind: The class of the records.
            last: How many of the latest to give, if not all.
        """
        found, built_in = Records[T](), is_built_in(kind)
        for note in reversed(self._notes.get(name_of(kind), [])):
            if note.built_in is built_in:
                found.append(structure(note.data, kind))
            elif note.built_in is None:
                with suppress(MalformedError):  # Only its shape can tell whose it is.
                    found.append(structure(note.data, kind))
            if last and len(found) == last:
                break
        found.reverse()
        return found

    def request_for(self, ruling: Ruling) -> Taken[Trigger] | None:
        """The open request that a ruling means, if there is just one."""
        meant = [
            request
            for key, request in self.open.items()
            if ruling.id in (None, key) and request._is_a(ruling.settles)
        ]
        return meant[0] if len(meant) == 1 else None

    def seconds_running(self, now: float) -> float:
        running = self.status == "running" and not self.suspended_by and now > self._latest
        return self._seconds + (now - self._latest if running else 0)

    def _after(self: V, event: Event) -> V:
        """The run as it would be with one more event. This one is left as it is."""
        later = copy(self)
        later.requests, later.waived = Records(self.requests), Records(self.waived)
        later.open, later.stalls = {**self.open}, {**self.stalls}
        later._taken = {name: Records(taken) for name, taken in self._taken.items()}
        later.calls = self.calls.fork()
        later._notes = {name: [*notes] for name, notes in self._notes.items()}
        if isinstance(event, Moved) and event.settles:
            request = self.open[event.settles]
            later.open[event.settles] = settled = copy(request)
            for records in (later.requests, later._taken[request.event.action]):
                records[records.index(request)] = settled
        later.apply(event)
        return later

    def apply(self, event: Event) -> None:
        self._seconds, self._latest = self.seconds_running(event.at), event.at
        match event:
            case Moved():
                self._move(event)
            case Refused():
                self._refuse(event)
            case Noted():
                self._notes.setdefault(event.subject, []).append(event)
            case Intended():
                self.intent, self.turn = event, self.turn + 1
            case Abandoned():
                self.intent, self.due, self.turn = None, None, self.turn + 1
            case Owned():
                self.owner, self.suspended_by = event.owner, event.suspended_by
            case Upgraded():
                self.upgrades.append(event)
                self.definition, self.turn = event, self.turn + 1
            case Closed():
                self.handoff, self.turn = event.handoff, self.turn + 1

    def _move(self, event: Moved) -> None:
        taken: Taken[Any] = Taken(self.role, event, self.turn)
        self._taken.setdefault(event.action, Records()).append(taken)
        self.state, self.status = event.to, _STATUSES[event.status]
        self.ended = self.status not in LIVE
        self.ending = event if self.ended else None
        self.last_move, self.due = taken, event.then
        if self.intent and self.intent.move.action == event.action:
            self.intent = None
        if event.opens or event.settles:
            self._track_requests(taken)
        self.calls.moved(event)
        if event.waived:
            self.waived.append(event)
        if self.last_refusal and self.last_refusal.action == event.action:
            self.last_refusal = None
        if kind := self.role.triggers.get(event.action) or family_of(event.action):
            self._count_progress(kind, event)
        self.turn += 1  # Last, so that a thread which has read it sees all that it counts.

    def _track_requests(self, taken: Taken[Any]) -> None:
        event = taken.event
        if event.opens:
            self.requests.append(taken)
            self.open[event.opens] = taken
            if event.to != event.source:
                self.asked_in = event.source
        if event.settles:
            self.open.pop(event.settles)._settled = event

    def _count_progress(self, kind: type[Trigger], event: Moved) -> None:
        if kind.party != "library":
            self.suspended_by = ""
            self.steps += kind.party == "worker"
            if self.stalls and _is_progress(kind, event):
                self.stalls.clear()

    def _refuse(self, event: Refused) -> None:
        self.calls.refused(event, while_running=self.status is Status.RUNNING)
        if event.waived:
            self.waived.append(event)
        if event.party == "worker":
            self.suspended_by = ""
            self.steps += 1
        if event.party == "worker" or event.action == name_of(Stopped):
            self.last_refusal = event
        if event.then or event.party == "library":
            self.due = event.then
        if event.tree is not None:
            stall = self.stalls.get(event.party)
            if stall is None or stall.version != event.tree:
                stall = self.stalls[event.party] = Stall(event.tree)
            stall.count += 1


def _is_progress(kind: type[Trigger], event: Moved) -> bool:
    is_news = is_host_event(kind) and (kind is UserMessage or event.to != event.source)
    return is_news or not getattr(kind, "idle", False)
