"""Memories: facts that are folded from a run's calls, results and messages."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from threading import Lock
from typing import Any, Generic, TypeVar, cast, overload

from attrs import Factory, define, field, frozen

from rolebound._codec import structure
from rolebound._core.calls import HostEvent, ToolEvent, family_of, is_host_event, stands_for
from rolebound._core.events import Moved
from rolebound._core.functions import finished
from rolebound._core.guards import Fact, name_for
from rolebound._text import clip
from rolebound.errors import RoleError

T = TypeVar("T")
Update = Callable[[Any, Any], object]


@frozen(eq=False)
class Memory(Fact[T]):
    """A fact that comes from the journal, and so is never journalled. Make one with `@memory`."""

    # One by one, since before attrs 25.4 the class's `kw_only` holds for inherited fields too.
    events: tuple[type[HostEvent], ...] = field(kw_only=True)
    start: Callable[[], T] = field(kw_only=True, repr=False)
    reads_content: bool = field(kw_only=True, default=True)
    """Whether it needs the text of results and messages, or only to know of them."""
    per_tool: bool = field(kw_only=True, default=False)
    """Whether what it holds of a tool matters only to that tool's own calls."""

    def gather(self, context: Any) -> T:
        return context.run.calls.recall(self)  # type: ignore[no-any-return]

    @cached_property
    def reads(self) -> Callable[[str], bool]:
        """Says whether it reads what is journalled under a name."""
        events = self.events
        return cache(lambda stored_name: any(stands_for(kind, stored_name) for kind in events))


class UnreadableError(RoleError):
    """A memory could not take in something that happened, so what it holds may be untrue."""


@define
class Fold(Generic[T]):
    """One memory of one run. It takes each event in once, when it is next asked."""

    memory: Memory[T]
    value: T
    _position: int = 0
    _gaps: dict[str, str] = Factory(dict)
    """Why each unread event was not read, by its call. Reading the same call later closes it."""
    _lock: Lock = Factory(Lock)

    def up_to_date(self, events: Sequence[Moved]) -> T:
        with self._lock:
            for event in events[self._position :]:
                if self.memory.reads(event.action):
                    why = self.take_in(_host_event(event))
                    if why or self._gaps:
                        self._track_gap(_host_event(event), why)
                self._position += 1
            for why in self._gaps.values():
                raise UnreadableError(why)
            return self.value

    def take_in(self, event: HostEvent) -> str | None:
        """Returns why it could not be read, if it could not."""
        name = self.memory.name
        try:
            if (replacement := self.memory.function(self.value, event)) is not None:
                self.value = cast(T, finished(replacement, name))
        except Exception as error:
            is_call = isinstance(event, ToolEvent)
            what = f"the {clip(event.describe(), 300)}" if is_call else "a message of the user's"
            return f"{name} could not read {what}: {type(error).__name__}: {error}"
        return None

    def _track_gap(self, event: HostEvent, why: str | None) -> None:
        call = event._signature if isinstance(event, ToolEvent) else self._position
        key = f"{event._stored_name} {call}"
        if why:
            self._gaps[key] = why
        else:
            self._gaps.pop(key, None)


def _host_event(event: Moved) -> HostEvent:
    """It is read afresh each time, so that a memory may keep or alter what it is given."""
    return structure(event.arguments, family_of(event.action) or HostEvent)


@overload
def memory(
    *events: type[HostEvent], name: str | None = None
) -> Callable[[Update], Fact[dict[Any, Any]]]: ...
@overload
def memory(
    *events: type[HostEvent], start: Callable[[], T], name: str | None = None
) -> Callable[[Update], Fact[T]]: ...
def memory(
    *events: type[HostEvent], start: Callable[[], Any] = dict, name: str | None = None
) -> Callable[[Update], Fact[Any]]:
    """Make a fact of a function `update(known, event)`, which is given each event once, in order.

    The function changes `known`, or returns what replaces it. It must depend on nothing else, since
    every process folds the journal for itself. If it raises, the guards that need the memory refuse
    until the same call has given a result that it can read.

    Args:
        *events: What it reads: from `call_of`, `result_of` or `failure_of`, or `UserMessage`.
        start: Makes what is known at first.
        name: What it is called in messages. The default is the function's name.

    Returns:
        A decorator that makes the memory.

    Raises:
        RoleError: It reads nothing, or the function does not take those arguments.
    """
    if not events or not all(map(is_host_event, events)):
        raise RoleError('Say what a memory reads, as in @memory(result_of("get_order")).')
    if not callable(start):
        raise RoleError(f"start= makes a value for each run. Give a function, not {start!r}.")

    def make(update: Update) -> Memory[Any]:
        called = name_for(name, update)
        try:
            inspect.signature(update).bind("known", "event")
        except TypeError:
            raise RoleError(f"Memory {called} must take the arguments (known, event).") from None
        return Memory(called, update, declared=name is not None, events=events, start=start)

    return make
