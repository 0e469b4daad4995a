"""What can move a run: the worker's actions, the coordinator's decisions, the library's signals."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, TypeVar

import attrs
from attrs import frozen

from rolebound._codec import MalformedError, leaving_out_when_empty, structure, unstructure
from rolebound._core.names import ADDED, name_of, per_class, stored_as

Party = Literal["worker", "coordinator", "library", "call", "host"]
"""A "call" is the worker's, of one of the host's tools. The "host" reports what has happened."""
T = TypeVar("T", bound="Trigger")

MAX_ARGUMENT_SIZE = 1 << 20


@frozen
class Trigger:
    party: ClassVar[Party]

    def describe(self) -> str:
        """A sentence for the other party, and for the handoff."""
        return _described(name_of(type(self)), unstructure(self))


@frozen
class Obsolete(Trigger):
    """Something that a run did under an earlier definition, for which the role has no class now."""

    name: str
    arguments: Mapping[str, Any]

    def describe(self) -> str:
        return _described(self.name, self.arguments)


def _described(name: str, arguments: Mapping[str, Any]) -> str:
    fields = "; ".join(f"{field}: {value}" for field, value in arguments.items() if value)
    return f"{name} ({fields})"


@frozen
class Action(Trigger):
    """One of the worker's tools. Subclass it with `attrs.frozen`.

    The tool's name is the one given by `stored_as`, or else the class's in snake case. Its
    docstring is the tool's description, and `Annotated[str, "…"]` describes a field. A field with
    no default may not be empty.

    A field may be text, a number, a bool, a decimal, a date or an enum, or a list, a dict or an
    attrs class of those.
    """

    party = "worker"
    idle: ClassVar[bool] = False
    """True if taking it is no progress, so that it does not reset the refusal budget."""


@frozen(kw_only=True)
class Decision(Trigger):
    """Something that only a named coordinator may do. It is never offered to a model."""

    party = "coordinator"
    by: Annotated[str, "Who decided."]


@frozen(kw_only=True)
class Ruling(Decision):
    """A decision that settles one of the worker's open requests.

    A subclass sets `settles` to the class of the request, and `grants` if it gives permission.
    `policies.ruling_moves` makes its moves.
    """

    settles: ClassVar[type[Trigger]]
    grants: ClassVar[bool] = False
    id: Annotated[str | None, "The request; may be left out when only one is open."] = None


@frozen
class Signal(Trigger):
    """Something that the library itself observed or did."""

    party = "library"


@stored_as("give_up")
@leaving_out_when_empty("left_undone", "risks")
@frozen
class GiveUp(Action):
    """Stop for good, unfinished. Always allowed, and better than claiming what is not true."""

    status: Annotated[Literal["blocked", "failed"], "blocked: others must act first."]
    reason: Annotated[str, "What stopped you, for whoever takes over."]
    left_undone: tuple[str, ...] = attrs.field(default=(), kw_only=True, metadata={ADDED: True})
    risks: tuple[str, ...] = attrs.field(default=(), kw_only=True, metadata={ADDED: True})


@stored_as("halt")
@frozen
class Halt(Signal):
    """The run cannot go on: a budget is spent, the host failed, or the worker stopped."""

    status: Literal["blocked", "failed"]
    reason: str


@stored_as("briefed")
@frozen
class Briefed(Signal):
    """The briefing was handed to the worker."""


@stored_as("stopped")
@frozen
class Stopped(Signal):
    """The worker has stopped talking. If a move on this is refused, the stop is vetoed."""


def read_arguments(kind: type[T], arguments: object) -> tuple[T, dict[str, Any]]:
    """The trigger and its plain form, from a mapping, JSON text or an unchecked instance."""
    if isinstance(arguments, str):
        arguments = parse_arguments(arguments)
    trigger = structure({} if arguments is None else arguments, kind)
    data = unstructure(trigger)
    empty = [name for name in _required(kind) if _is_empty(data[name])]
    if empty:
        raise MalformedError(*(f"{name} may not be empty." for name in empty))
    if len(repr(data)) > MAX_ARGUMENT_SIZE:
        raise too_large()
    return trigger, data


def parse_arguments(text: str) -> object:
    if len(text) > MAX_ARGUMENT_SIZE:
        raise too_large()
    try:
        return json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"The arguments are not JSON: {error}.") from error


def too_large() -> MalformedError:
    return MalformedError(f"The arguments are over the limit of {MAX_ARGUMENT_SIZE:,} characters.")


@per_class
def _required(kind: type[Trigger]) -> tuple[str, ...]:
    return tuple(field.name for field in attrs.fields(kind) if field.default is attrs.NOTHING)


def _is_empty(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return isinstance(value, (list, tuple)) and all(map(_is_empty, value))
