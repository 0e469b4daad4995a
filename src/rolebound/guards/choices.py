"""Questions and requests: the worker asks, the run waits, and a named coordinator rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Annotated, TypeVar

from attrs import frozen

from rolebound._text import listing
from rolebound.core.actions import Action, Ruling
from rolebound.core.brief import Policy
from rolebound.core.guards import Guard, Unmet, guard
from rolebound.core.handoff import Section
from rolebound.core.moves import BACK, Move
from rolebound.core.names import stored_as
from rolebound.core.view import RunView, Taken
from rolebound.evidence.context import Context

T = TypeVar("T")

WAITING = "waiting"
_RECENT = 20


@stored_as("ask")
@frozen
class Ask(Action):
    """Put a choice that is not yours to make to the coordinator. The run waits for the answer."""

    where: Annotated[str, "The exact file, symbol or command."]
    choice: Annotated[str, "The question."]
    consequence: Annotated[str, "What depends on the answer."]
    options: tuple[str, ...]

    def describe(self) -> str:
        return (
            f"Question at {self.where}: {self.choice} Consequence: {self.consequence} "
            f"Options (recommendations only): {' | '.join(self.options)}."
        )


@frozen
class Permission(Action):
    """The base of actions that a policy may turn into a request to grant or deny."""


@stored_as("answer")
@frozen(kw_only=True)
class Answer(Ruling):
    """Answer the worker's question."""

    settles = Ask
    text: str

    def describe(self) -> str:
        return f"{self.by} answered: {self.text}"


@stored_as("grant")
@frozen(kw_only=True)
class Grant(Ruling):
    """Allow what the worker asked for."""

    settles = Permission
    text: str = ""

    def describe(self) -> str:
        return f"{self.by} granted it. {self.text}".rstrip()


@stored_as("deny")
@frozen(kw_only=True)
class Deny(Ruling):
    """Refuse what the worker asked for."""

    settles = Permission
    text: str = ""

    def describe(self) -> str:
        return f"{self.by} denied it. {self.text}".rstrip()


@guard(name="names_an_open_request")
def names_an_open_request(run: RunView, ruling: Ruling) -> Iterator[Unmet]:
    """A ruling settles one open request of its kind."""
    if run.request_for(ruling) is None:
        requests = [f"{key} ({request.event.action})" for key, request in run.open.items()]
        yield Unmet(
            f"It fits no single open request. Open: {listing(requests)}.",
            "Give the request's id. A question takes answer; any other request, grant or deny.",
            {"open": list(run.open)},
        )


@guard(name="more_are_open")
def more_are_open(run: RunView, ruling: Ruling) -> bool:
    return len(run.open) > 1


@cache
def policy_is(name: str, policy: Policy) -> Guard:
    """A condition on one of the brief's policies, for a move's `when`."""
    return guard(name=f"{name}_is_{policy}")(lambda run, _: getattr(run.brief, name) == policy)


def ruling_moves(ruling: type[Ruling]) -> list[Move]:
    """The run goes back to work once its last open request is settled."""
    return [
        Move(WAITING, ruling, when=more_are_open, guards=[names_an_open_request]),
        Move(WAITING, ruling, BACK, guards=[names_an_open_request]),
    ]


def permitted(run: RunView, kind: type[T]) -> list[Taken[T]]:
    """Actions of this class that needed no leave, or were granted it."""
    return [t for t in run.taken(kind) if t.id is None or isinstance(t.ruling, Grant)]


def recent(run: RunView, records: Sequence[T]) -> Sequence[T]:
    """All of them for a final handoff; the last few for one that is rewritten at every move."""
    return records if run.ended else records[-_RECENT:]


def report_requests(context: Context) -> Iterator[Section]:
    run = context.run
    unanswered = [f"{key}: {request.action.describe()}" for key, request in run.open.items()]
    settled = [
        f"{request.id}: {request.action.describe()} {ruling.describe()}"
        for request in recent(run, run.requests)
        if (ruling := request.ruling)
    ]
    yield Section("Open requests", tuple(unanswered), "undone")
    yield Section("Decisions", tuple(settled))
