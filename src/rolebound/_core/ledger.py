"""The part of a run's view that concerns the host's tools: what has been called, and is still open.

A call is *under way* from its journalling until its result or failure. If neither comes it is
*unanswered*, and if it may have had consequences it stays open, as a request to the coordinator.
A result that has come, or that the coordinator has given, is *held* until the run can take it in.
"""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from copy import copy
from typing import Any, TypeVar

from attrs import Factory, define, evolve, frozen

from rolebound._codec import structure
from rolebound._core.calls import (
    Call,
    Confirmation,
    Continued,
    Held,
    HostEvent,
    Result,
    Returned,
    ToolEvent,
    Unanswered,
    UserMessage,
    family_of,
)
from rolebound._core.events import Moved, Refused
from rolebound._core.memory import Fold, Memory, UnreadableError

T = TypeVar("T")

APPROVE = "approve_call"


@frozen
class OpenCall:
    """A call whose result has not been taken in yet.

    Attributes:
        event: Its latest event.
        since: The time of that.
        request: The id of the request to settle it, while it is unanswered.
        held: Its result, once that is known.
    """

    event: ToolEvent
    since: float
    request: str | None = None
    held: Held | None = None

    @property
    def is_under_way(self) -> bool:
        return self.request is None and self.held is None

    def is_settled_by(self, event: Moved) -> bool:
        return self.request is not None and self.request == event.settles


@frozen
class Approval:
    """A request to confirm a call, until its approval is used or its rejection lapses."""

    request: str
    call_id: str
    ruling: Moved | None = None

    @property
    def is_granted(self) -> bool:
        return self.ruling is not None and self.ruling.action == APPROVE


@define
class Ledger:
    """It depends on the journal alone, so a run can be read without its role.

    `open`, `paused` and `approvals` are replaced and never altered, since one thread may be reading
    them while another catches up with the journal.

    Attributes:
        open: By ticket.
        lost: The unanswered calls that need no settling.
        paused: The id and signature of each paused call that needs no settling.
        approvals: By the signature of their call.
        results: Of the calls that have a key, by that and their signature.
        made: How many calls of each tool were allowed.
        refusals: How many calls were refused for each code.
        refused_lately: How many were refused since the user last spoke.
        heard: The ids of the user's messages.
    """

    open: dict[str, OpenCall] = Factory(dict)
    lost: list[ToolEvent] = Factory(list)
    paused: frozenset[tuple[str, str]] = frozenset()
    approvals: dict[str, Approval] = Factory(dict)
    results: dict[tuple[str, str], Result] = Factory(dict)
    made: Counter[str] = Factory(Counter)
    refusals: Counter[str] = Factory(Counter)
    refused_lately: int = 0
    heard: set[str] = Factory(set)
    _events: list[Moved] = Factory(list)
    _folds: dict[Memory[Any], Fold[Any]] = Factory(dict)

    @property
    def awaits_a_person(self) -> bool:
        unruled = any(approval.ruling is None for approval in self.approvals.values())
        return unruled or any(call.request for call in self.open.values())

    def recall(self, memory: Memory[T]) -> T:
        if memory not in self._folds:
            self._folds.setdefault(memory, Fold(memory, memory.start()))
        fold: Fold[T] = self._folds[memory]
        return fold.up_to_date(self._events)

    def why_unreadable(self, memory: Memory[Any], event: HostEvent) -> str | None:
        """What the memory would make of one more event. It is folded afresh, to be spoilt."""
        fold = Fold(memory, memory.start())
        with suppress(UnreadableError):
            fold.up_to_date(self._events)
        return fold.take_in(event)

    def fork(self) -> Ledger:
        """A copy to which events can be applied. It folds its memories afresh."""
        return evolve(
            self,
            lost=[*self.lost],
            results={**self.results},
            made=copy(self.made),
            refusals=copy(self.refusals),
            heard={*self.heard},
            events=[*self._events],
            folds={},
        )

    def moved(self, event: Moved) -> None:
        kind = family_of(event.action)
        if kind is None:
            if event.settles and (self.approvals or self.open):
                self._ruled(event)
            return
        self._events.append(event)
        if kind is UserMessage:
            self._heard(event)
        elif issubclass(kind, Returned) and kind is not Held:
            self.open = _without(self.open, event.arguments["ticket"])
            if kind is Result and event.arguments.get("key"):
                result = structure(event.arguments, Result)
                self.results[result.key, result._signature] = result
        elif issubclass(kind, ToolEvent):
            self._track(structure(event.arguments, kind), event)

    def refused(self, event: Refused, *, while_running: bool) -> None:
        # Or the answer that a run was waiting for would end it.
        if event.party in ("call", "tool") and while_running and not event.waived:
            self.refused_lately += 1
        if event.party == "call":
            self.refusals.update({reason.code: 1 for reason in event.unmet})

    def _track(self, call: ToolEvent, event: Moved) -> None:
        match call:
            case Call():
                self.open = {**self.open, call.ticket: OpenCall(call, event.at)}
                self.made[call.tool] += 1
                if self.approvals and (used := self.approvals.get(call._signature)) and used.ruling:
                    self.approvals = _without(self.approvals, call._signature)
            case Confirmation() if event.opens:
                self.approvals = {**self.approvals, call._signature: Approval(event.opens, call.id)}
            case Unanswered() if event.opens:
                self.open = {**self.open, call.ticket: OpenCall(call, event.at, event.opens)}
            case Unanswered(paused=True):
                self.open = _without(self.open, call.ticket)
                self.paused |= {(call.id, call._signature)}
            case Unanswered():
                self.open = _without(self.open, call.ticket)
                self.lost.append(call)
            case Continued():
                others = {t: c for t, c in self.open.items() if not c.is_settled_by(event)}
                self.open = {**others, call.ticket: OpenCall(call, event.at)}
                self.paused -= {(call.id, call._signature)}
            case Held():
                self.open = {**self.open, call.ticket: OpenCall(call, event.at, held=call)}

    def _ruled(self, ruling: Moved) -> None:
        self.approvals = {
            signature: evolve(each, ruling=ruling) if each.request == ruling.settles else each
            for signature, each in self.approvals.items()
        }
        for ticket, call in self.open.items():
            # Its host asked the person itself, with the call under way. So the approval is used.
            approval = None if call.held else self.approvals.get(call.event._signature)
            if approval and approval.ruling is ruling and approval.is_granted:
                self.approvals = _without(self.approvals, call.event._signature)
            if call.is_settled_by(ruling):
                text, failed = ruling.arguments["result"], ruling.arguments["outcome"] != "done"
                held = call.event._followed_by(Held, content=text, failed=failed)
                self.open = {**self.open, ticket: OpenCall(held, ruling.at, held=held)}

    def _heard(self, message: Moved) -> None:
        self.heard.add(message.arguments["id"])
        self.refused_lately = 0
        # The user may have changed their mind, so what was rejected can be put to a person again.
        self.approvals = {
            signature: approval
            for signature, approval in self.approvals.items()
            if approval.ruling is None or approval.is_granted
        }


def _without(items: dict[str, T], key: str) -> dict[str, T]:
    return {other: item for other, item in items.items() if other != key}
