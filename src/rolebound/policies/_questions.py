"""Questions and requests: the worker asks, the run waits, and a named coordinator rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Annotated, TypeVar

from attrs import evolve, frozen

from rolebound._core.actions import Action, Ruling
from rolebound._core.calls import family_of
from rolebound._core.guards import Effect, Guard, Unmet, guard
from rolebound._core.handoff import Section
from rolebound._core.moves import ANY_LIVE, BACK, Move, State
from rolebound._core.names import stored_as
from rolebound._core.policy import Policy
from rolebound._core.status import Status
from rolebound._core.view import Taken
from rolebound._text import listing
from rolebound._work.brief import PermissionMode
from rolebound._work.context import Context
from rolebound._work.view import RunView

T = TypeVar("T")

WAITING = "waiting"
_RECENT = 20
_WHICH_RULING = "A question takes answer; any other request, grant or deny."
_ON_CALLS = " One about a call takes approve_call or reject_call, or if unanswered, settle_call."


@frozen
class Question(Action):
    """The base of what is answered."""


@stored_as("ask")
@frozen
class AskInWords(Question):
    """Put a question to your supervisor, and wait. To ask the user, just reply to them."""

    question: str

    def describe(self) -> str:
        return f"Question: {self.question}"


@stored_as("ask")
@frozen
class Ask(Question):
    """Ask the coordinator about a choice that is not yours. The run waits for the answer."""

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
    """A request for permission, not the consent itself: the base of what is granted or denied."""


@stored_as("answer")
@frozen(kw_only=True)
class Answer(Ruling):
    """Answer the worker's question."""

    settles = Question
    text: str

    def describe(self) -> str:
        return f"{self.by} answered: {self.text}"


@stored_as("grant")
@frozen(kw_only=True)
class Grant(Ruling):
    """Allow what the worker asked for."""

    settles = Permission
    grants = True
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
            f"Give the request's id. {_WHICH_RULING}" + _ON_CALLS * run.calls.awaits_a_person,
            {"open": list(run.open)},
        )


@guard(name="more_are_open")
def more_are_open(run: RunView, ruling: Ruling) -> bool:
    # A request about a call does not make the run wait.
    return sum(not family_of(request.event.action) for request in run.open.values()) > 1


@cache
def mode_is(name: str, mode: PermissionMode) -> Guard:
    """A condition on one of the brief's permission modes, for a move's `when`."""
    return guard(name=f"{name}_is_{mode}")(lambda run, _: getattr(run.brief, name) == mode)


def ruling_moves(
    ruling: type[Ruling],
    to: str = BACK,
    *,
    guards: Sequence[Guard] = (),
    effect: Effect | None = None,
) -> list[Move]:
    """The moves by which a ruling settles a request. The run waits until none is left open.

    Args:
        ruling: The class of the ruling.
        to: Where the run then goes. By default it goes back to where it asked.
        guards: What else must hold of the ruling.
        effect: What is done when the last open request is settled.
    """
    asked = [names_an_open_request, *guards]
    return [
        Move(WAITING, ruling, when=more_are_open, guards=asked),
        Move(WAITING, ruling, to, guards=asked, effect=effect),
    ]


def permitted(run: RunView, kind: type[T]) -> list[Taken[T]]:
    """Actions of this class that needed no permission, or were granted it."""
    return [t for t in run.taken(kind) if t.is_permitted]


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


questions = Policy(
    name="questions",
    states=[
        State(WAITING, "Change nothing, and stop until it is answered.", status=Status.WAITING)
    ],
    moves=[
        Move(ANY_LIVE, Ask, WAITING, opens=True),
        *ruling_moves(Answer),
        *ruling_moves(Grant),
        *ruling_moves(Deny),
    ],
    reports=[report_requests],
)
"""The worker may `ask`, and the run waits for a named coordinator to answer, grant or deny."""

questions_in_words = evolve(
    questions,
    states=[State(WAITING, "Tell the user that you are waiting, and stop.", status=Status.WAITING)],
    moves=[Move(ANY_LIVE, AskInWords, WAITING, opens=True), *questions.moves[1:]],
)
"""The same for a role with no workspace, whose questions are not about a file."""
