"""The parts of a role's graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

from attrs import evolve, field, frozen

from rolebound._core.actions import Signal, Trigger
from rolebound._core.calls import one_by_one
from rolebound._core.guards import Effect, Guard
from rolebound._core.names import name_of
from rolebound._core.status import LIVE, Status
from rolebound.errors import RoleError

Access = Literal["read", "write", "execute"]
"""What one of the host's own tools does."""

ANY_LIVE = "<any live state>"
ANY_RUNNING = "<any running state>"
"""As a move's source: each such state that has no move of its own on that trigger."""
BACK = "<back>"
"""As a move's target: the state from which the open request was made."""

_WILDCARDS = {ANY_LIVE: LIVE, ANY_RUNNING: frozenset({Status.RUNNING})}

Table = dict[tuple[str, str], list["Move"]]


def _status(value: Status | str) -> Status:
    if value not in tuple(Status):
        raise RoleError(f"{value!r} is no status of a state. Use one of: {', '.join(Status)}.")
    return Status(value)


def _names(value: str | Iterable[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _accesses(value: Iterable[Access]) -> frozenset[Access]:
    return frozenset(value)


def _guards(value: Iterable[Guard]) -> tuple[Guard, ...]:
    return tuple(value)


@frozen
class State:
    """A place where a run can be.

    Attributes:
        name: What moves call it.
        about: What the worker should do here. It is told so on arriving, and in the briefing.
        status: Running, waiting, complete, blocked or failed. The last three end the run.
        permits: What the host's own tools may do here, of "read", "write" and "execute". The
            default is all three while running, and otherwise only to read.
        may_reply: Whether the worker may answer the user here. That is then no attempt to stop.

    Raises:
        RoleError: The status is none of those.
    """

    name: str
    about: str = ""
    status: Status = field(default=Status.RUNNING, converter=_status, kw_only=True)
    permits: frozenset[Access] = field(converter=_accesses, kw_only=True)
    may_reply: bool = field(default=False, kw_only=True)

    @permits.default
    def _permits(self) -> frozenset[Access]:
        return frozenset(("read", "write", "execute") if self.status == "running" else ("read",))

    @cached_property
    def summary(self) -> str:
        state = self.name if self.name == self.status else f"{self.status} ({self.name})"
        return f"The run is {state}. {self.about}".rstrip()


@frozen
class Move:
    """What an action, a decision, a signal or something that the host reports does in some states.

    Attributes:
        source: The state that it leaves, or several.
        on: The class of the action, decision or signal; what `call_of`, `result_of` or
            `failure_of` gives; or `UserMessage`.
        to: The state that it leads to. None stays in the same one.
        guards: All must be met, or the move is refused with the reasons of each.
        when: Picks among moves on one trigger: the first whose condition holds, or that has none.
        effect: Done before the move is taken.
        opens: Whether the action becomes a request, open until a ruling settles it.
        then: A signal that the library sends next.
        confirm: For a call: a named person must approve exactly its arguments first.
        repeatable: For a call that is guarded or changes the state: it is safe to make twice, as
            a look-up is. One that gives no result then holds nothing up.
    """

    source: tuple[str, ...] = field(converter=_names)
    on: type[Trigger]
    to: str | None = None
    guards: tuple[Guard, ...] = field(default=(), converter=_guards, kw_only=True)
    when: Guard | None = field(default=None, kw_only=True)
    effect: Effect | None = field(default=None, kw_only=True)
    opens: bool = field(default=False, kw_only=True)
    then: type[Signal] | None = field(default=None, kw_only=True)
    confirm: bool = field(default=False, kw_only=True)
    repeatable: bool = field(default=False, kw_only=True)

    def label(self, source: str | None = None) -> str:
        condition = f" when {self.when.name}" if self.when else ""
        start = source or "|".join(self.source)
        sequel = f", then {name_of(self.then)}" if self.then else ""
        return f"{start} --{name_of(self.on)}{condition}--> {self.to or start}{sequel}"


def one_trigger_each(moves: Iterable[Move]) -> tuple[Move, ...]:
    """A move on several of the host's tools is short for one move on each."""
    return tuple(
        move if kind is move.on else evolve(move, on=kind)
        for move in moves
        for kind in one_by_one(move.on)
    )


def tabulate(states: Sequence[State], moves: Sequence[Move]) -> Table:
    """The moves from each state on each trigger, in the order that they are tried."""
    named: Table = {}
    general: Table = {}
    for move in moves:
        for source in move.source:
            if source in _WILDCARDS:
                for state in states:
                    if state.status in _WILDCARDS[source]:
                        general.setdefault((state.name, name_of(move.on)), []).append(move)
            else:
                named.setdefault((source, name_of(move.on)), []).append(move)
    return named | {key: branches for key, branches in general.items() if key not in named}


def targets(table: Table, source: str, move: Move) -> list[str]:
    """Where a move can lead: one state, unless it goes back."""
    if move.to != BACK:
        return [move.to or source]
    return list(
        dict.fromkeys(
            asker
            for (asker, _), branches in table.items()
            if asker != source and any(other.opens and other.to == source for other in branches)
        )
    )
