"""What the host tells a run of: its own tools' calls and results, and the user's messages.

Each is journalled as `FAMILY:TOOL`, such as `call:get_order`. No action can have such a name.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from typing import Any, ClassVar, TypeVar, cast

from attrs import field, frozen

from rolebound._codec import MalformedError, read_as, to_json
from rolebound._core.actions import Party, Trigger
from rolebound._core.names import DECLARED, name_of
from rolebound._secrets import redact
from rolebound._text import clip
from rolebound.errors import RoleError

T = TypeVar("T")
E = TypeVar("E", bound="ToolEvent")

MAX_RESULT_SIZE = 1 << 20
"""In characters. It holds for a user's message too."""


class BadArgumentsError(KeyError):
    """A guard found that the call's arguments are not as the tool takes them."""


class Arguments(dict[str, Any]):
    """A missing one is the model's mistake, and no crash of the guard that looks for it."""

    def __missing__(self, name: str) -> Any:
        raise BadArgumentsError(f"{name} is missing.")


@frozen(kw_only=True)
class HostEvent(Trigger):
    """Something that the host reports."""

    party: ClassVar[Party] = "host"
    idle: ClassVar[bool] = True
    _family: ClassVar[str]
    _tools: ClassVar[tuple[str, ...]] = ()
    """On a class from `call_of` or its like, the tools that it stands for."""
    id: str = ""

    @property
    def _stored_name(self) -> str:
        return name_of(type(self))


@frozen(kw_only=True)
class ToolEvent(HostEvent):
    tool: str
    arguments: Mapping[str, Any] = field(factory=dict, converter=Arguments)
    ticket: str = ""
    """Tells one call from every other, which a host's id does not, and names its process."""
    key: str = ""
    """The same whenever the host makes this one call again, if the host can tell."""

    @property
    def _stored_name(self) -> str:
        return f"{self._family}:{self.tool}"

    @property
    def _signature(self) -> str:
        """The same for two calls if, and only if, they would do the same."""
        return json.dumps([self.tool, self.arguments], sort_keys=True)

    def describe(self) -> str:
        return f"{self._family} of {self._written}"

    @property
    def _written(self) -> str:
        given = ", ".join(f"{name}={to_json(value)}" for name, value in self.arguments.items())
        return redact(f"{self.tool}({given})")

    def _followed_by(self, kind: type[E], **fields: Any) -> E:
        """Another event of the same call."""
        same = {"id": self.id, "tool": self.tool, "arguments": self.arguments}
        return kind(**{**same, "ticket": self.ticket, "key": self.key, **fields})


@frozen(kw_only=True)
class Call(ToolEvent):
    """A call of one of the host's tools, before it runs.

    Attributes:
        id: The host's own id for it, which may not be unique.
        tool: The tool's name.
        arguments: Those that it will run with, as JSON data. Looking for one that is missing
            refuses the call as `bad_arguments`.
    """

    party = "call"
    _family = "call"

    def read(self, kind: type[T]) -> T:
        """The arguments as a typed value. If they do not fit, the call is refused.

        Args:
            kind: An attrs class, a dataclass or a Pydantic model. It may leave arguments out.
        """
        try:
            return read_as(self.arguments, kind)
        except MalformedError as error:
            raise BadArgumentsError(str(error)) from error


@frozen(kw_only=True)
class Returned(ToolEvent):
    content: str | None = None
    """None if it was not stored."""
    is_error: bool = False

    @property
    def text(self) -> str:
        return _stored(self.content, f"the result of {self.tool}")

    @cached_property
    def value(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return self.text

    def read(self, kind: type[T]) -> T:
        """The value as a typed one.

        Args:
            kind: An attrs class, a dataclass or a Pydantic model. It may leave fields out.
        """
        return read_as(self.value, kind)


@frozen(kw_only=True)
class Result(Returned):
    """What a call returned.

    A tool may return JSON text, plain text, content blocks, a dataclass or a Pydantic model, whose
    fields go by their aliases.

    Attributes:
        id: The host's own id for the call.
        tool: The tool's name.
        arguments: The call's.
        text: The text itself, that of its content blocks, or else the value as JSON.
        value: `text` read as JSON, or if it is not JSON, `text` itself.
        is_error: Whether the host marked it as an error.
    """

    _family = "result"


@frozen(kw_only=True)
class Failure(Returned):
    """A result that the role's `failed` recognises: the call did nothing. See `Result`."""

    _family = "failure"


@frozen(kw_only=True)
class Held(Returned):
    """A result or a failure that has come, and that the run cannot take in yet."""

    _family = "held"
    failed: bool = False

    @property
    def released(self) -> Returned:
        kind = Failure if self.failed else Result
        return self._followed_by(kind, content=self.content, is_error=self.is_error)

    def describe(self) -> str:
        return f"It {'failed' if self.failed else 'took place'}."


@frozen(kw_only=True)
class UserMessage(HostEvent):
    """Something that the user said.

    Attributes:
        id: The host's own id for it, if it has one.
        text: Their words.
    """

    _family = "user"
    content: str | None = None

    @property
    def text(self) -> str:
        return _stored(self.content, "the user's message")

    def describe(self) -> str:
        return f"The user said: {clip(redact(self.content or '(not stored)'), 400)}"


setattr(UserMessage, DECLARED, "user:message")


@frozen(kw_only=True)
class Confirmation(ToolEvent):
    """A request that a person approve a call."""

    _family = "confirm"

    def describe(self) -> str:
        return f"Approve {self._written}?"


@frozen(kw_only=True)
class Unanswered(ToolEvent):
    """A call gave no result. If it may have had consequences, this is a request to settle it."""

    _family = "unanswered"
    cause: str
    paused: bool = False

    def describe(self) -> str:
        return f"{self._written} may or may not have taken place. {self.cause}"


@frozen(kw_only=True)
class Continued(ToolEvent):
    """A call that was paused goes on, under a new ticket."""

    _family = "continued"

    def describe(self) -> str:
        return "It went on."


_FAMILIES: Mapping[str, type[HostEvent]] = {
    kind._family: kind
    for kind in (Call, Result, Failure, Held, UserMessage, Confirmation, Unanswered, Continued)
}


def call_of(*tools: str) -> type[Call]:
    """The calls of some of the host's tools, for a move or a memory.

    Args:
        *tools: Their names.

    Raises:
        RoleError: There is none, or one is no name.
    """
    return cast(type[Call], _narrowed(Call, _valid(tools)))


def result_of(*tools: str) -> type[Result]:
    """What some of the host's tools return when they have not failed, for a move or a memory.

    Args:
        *tools: Their names.

    Raises:
        RoleError: There is none, or one is no name.
    """
    return cast(type[Result], _narrowed(Result, _valid(tools)))


def failure_of(*tools: str) -> type[Failure]:
    """The results of some of the host's tools that the role takes for failures.

    Args:
        *tools: Their names.

    Raises:
        RoleError: There is none, or one is no name.
    """
    return cast(type[Failure], _narrowed(Failure, _valid(tools)))


@lru_cache(1024)  # Every step asks several times.
def family_of(stored_name: str) -> type[HostEvent] | None:
    """The class of what is journalled under this name, if the host reported it."""
    family, colon, _ = stored_name.partition(":")
    return _FAMILIES.get(family) if colon else None


def is_host_event(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, HostEvent)


def tools_in(kind: object) -> tuple[str, ...]:
    return cast(type[HostEvent], kind)._tools if is_host_event(kind) else ()


def one_by_one(kind: type[T]) -> list[type[T]]:
    """A class that stands for several tools, as one class for each."""
    tools = tools_in(kind)
    return [_narrowed(kind.__mro__[1], (tool,)) for tool in tools] if len(tools) > 1 else [kind]


def stands_for(kind: type, stored_name: str) -> bool:
    """Whether a class of host events covers this one. `Call` itself covers every call."""
    family, tools = family_of(stored_name), tools_in(kind)
    is_named = not tools or stored_name.partition(":")[2] in tools
    return family is not None and issubclass(kind, family) and is_named


@cache
def _narrowed(kind: Any, tools: tuple[str, ...]) -> Any:
    """Such a class is only a pattern: the events themselves are of the family's class."""
    name = f"{kind._family}:{'|'.join(tools)}"
    return type(name, (kind,), {"_tools": tools, DECLARED: name, "__module__": __name__})


def _valid(tools: tuple[object, ...]) -> tuple[str, ...]:
    if not tools:
        raise RoleError('Name at least one tool, as in call_of("get_order").')
    for tool in tools:
        if not isinstance(tool, str) or not re.fullmatch(r"[\w./-]+", tool):
            raise RoleError(f"{tool!r} is no tool's name. Give each name as text of its own.")
    return tuple(dict.fromkeys(map(str, tools)))


def _stored(content: str | None, what: str) -> str:
    if content is None:
        raise ValueError(
            f"{what} was not stored. It was over {MAX_RESULT_SIZE:,} characters, or no guard of "
            "the role read it at the time"
        )
    return content
