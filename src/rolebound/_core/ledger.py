"""The part of a run's view that concerns the host's tools: what has been called, and is still open.

A call is *under way* from its journalling until its result or failure. If neither comes it is
*unanswered*, and if it may have had consequences it stays open, as a request to the coordinator.
"""

from __future__ import annotations

from collections import Counter
from copy import copy
from typing import Any, TypeVar

from attrs import Factory, define, evolve, frozen

from rolebound._codec import structure
from rolebound._core.calls import (
    Call,
    Confirmation,
    Continued,
    Returned,
    ToolEvent,
    Unanswered,
    UserMessage,
    family_of,
)
from rolebound._core.events import Moved, Refused
from rolebound._core.memory import Fold, Memory

T = TypeVar("T")

REJECT = "reject_call"


@frozen
class OpenCall:
    """A call that has no result yet.

    Attributes:
        event: Its latest event.
        since: The time of that.
        request: The id of the request to settle it, once it is unanswered.
        settlement: The fields of the coordinator's ruling, until they are journalled as its result.
    """

    event: ToolEvent
    since: float
    request: str | None = None
    settlement: Any = None


@frozen
class Approval:
    """A request to confirm a call, until its approval is used or its rejection lapses."""

    request: str
    call_id: str
    ruling: Moved | None = None


@define
class Ledger:
    """It depends on the journal alone, so a run can be read without its role.

    `open` and `approvals` are replaced and never altered, since one thread may be reading them
    while another catches up with the journal.

    Attributes:
        open: By ticket.
        lost: The unanswered calls that need no settling.
        approvals: By the signature of their call.
        made: How many calls of each tool were allowed.
        refusals: How many calls were refused for each code.
        refused_lately: How many were refused since the user last spoke.
        heard: The ids of the user's messages.
    """

    open: dict[str, OpenCall] = Factory(dict)
    lost: list[ToolEvent] = Factory(list)
    approvals: dict[str, Approval] = Factory(dict)
    made: Counter[str] = Factory(Counter)
    refusals: Counter[str] = Factory(Counter)
    refused_lately: int = 0
    heard: set[str] = Factory(set)
    _events: list[Moved] = Factory(list)
    _folds: dict[Memory[Any], Fold[Any]] = Factory(dict)

    @property
    def has_settlement(self) -> bool:
        return bool(self.open) and any(call.settlement for call in self.open.values())

    @property
    def awaits_a_person(self) -> bool:
        unruled = any(approval.ruling is None for approval in self.approvals.values())
        return unruled or any(call.request for call in self.open.values())

    def recall(self, memory: Memory[T]) -> T:
        if memory not in self._folds:
            self._folds.setdefault(memory, Fold(memory, memory.start()))
        fold: Fold[T] = self._folds[memory]
        return fold.up_to_date(self._events)

    def fork(self) -> Ledger:
        """A copy to which events can be applied. It folds its memories afresh."""
        return evolve(
            self,
            lost=[*self.lost],
            made=copy(self.made),
            refusals=copy(self.refusals),
            heard={*self.heard},
            events=[*self._events],
            folds={},
        )

    def moved(self, event: Moved) -> None:
        kind = family_of(event.action)
        if kind is None:
            if event.settles:
                self._ruled(event)
            return
        self._events.append(event)
        if kind is UserMessage:
            self._heard(event)
        elif issubclass(kind, Returned):
            self.open = _without(self.open, event.arguments["ticket"])
        elif issubclass(kind, ToolEvent):
            self._track(structure(event.arguments, kind), event)

    def refused(self, event: Refused) -> None:
        if event.party in ("call", "tool") and not event.waived:
            self.refused_lately += 1
        if event.party == "call":
            self.refusals.update({reason.code: 1 for reason in event.unmet})

    def _track(self, call: ToolEvent, event: Moved) -> None:
        match call:
            case Call():
                self.open = {**self.open, call.ticket: OpenCall(call, event.at)}
                self.made[call.tool] += 1
                if self.approvals and (used := self.approvals.get(call.signature)) and used.ruling:
                    self.approvals = _without(self.approvals, call.signature)
            case Confirmation() if event.opens:
                self.approvals = {**self.approvals, call.signature: Approval(event.opens, call.id)}
            case Unanswered() if event.opens:
                self.open = {**self.open, call.ticket: OpenCall(call, event.at, event.opens)}
            case Unanswered(paused=paused):
                self.open = _without(self.open, call.ticket)
                self.lost += [] if paused else [call]
            case Continued():
                others = {t: c for t, c in self.open.items() if c.request != event.settles}
                self.open = {**others, call.ticket: OpenCall(call, event.at)}

    def _ruled(self, ruling: Moved) -> None:
        self.approvals = {
            signature: evolve(each, ruling=ruling) if each.request == ruling.settles else each
            for signature, each in self.approvals.items()
        }
        self.open = {
            ticket: evolve(c, settlement=ruling.arguments) if c.request == ruling.settles else c
            for ticket, c in self.open.items()
        }

    def _heard(self, message: Moved) -> None:
        self.heard.add(message.arguments["id"])
        self.refused_lately = 0
        # The user may have changed their mind, so what was rejected can be put to a person again.
        self.approvals = {
            signature: approval
            for signature, approval in self.approvals.items()
            if approval.ruling is None or approval.ruling.action != REJECT
        }


def _without(items: dict[str, T], key: str) -> dict[str, T]:
    return {other: item for other, item in items.items() if other != key}
