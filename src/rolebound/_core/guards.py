"""Guards, facts and effects.

A guard judges, and is pure. A fact observes for it, and may also save or note what it sees. An
effect acts, once the guards are met.
"""

from __future__ import annotations

import inspect
import reprlib
from collections import deque
from collections.abc import (
    Awaitable,
    Callable,
    Generator,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
    Sized,
    ValuesView,
)
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar, cast, overload

from attrs import evolve, field, frozen

from rolebound._awaiting import awaited
from rolebound._core.actions import Signal
from rolebound._core.functions import finished, not_async, underlying
from rolebound._core.names import is_built_in, valid_name
from rolebound._text import first_paragraph
from rolebound.errors import RoleError

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")

UNJUDGED = "not_judged"
"""The code of a guard that crashed, or whose facts could not be gathered."""
NO_ANSWER = (UNJUDGED, "bad_arguments")
"""The codes which show that a guard neither held nor failed."""
MAKE_IT_SO = "Meet the rule, or ask."
"""The next step of a guard that only returns False."""


@frozen
class Unmet:
    """One reason for a refusal.

    Attributes:
        message: What is wrong, in words for the model.
        next_step: What to do about it. It must be safe to follow.
        facts: The same as JSON data, for programs.
        code: The name of the guard that gave it, which the library fills in.
    """

    message: str
    next_step: str = ""
    facts: Mapping[str, Any] = field(factory=dict)
    code: str = ""


GuardFunction = Callable[..., bool | Unmet | Iterable[Unmet]]
EffectFunction = Callable[[Any], str | Awaitable[str | None] | None]
Probe = Callable[[Any], bool | Awaitable[bool]]


@frozen(eq=False)
class Fact(Generic[T_co]):
    """Something observed through the ports, at most once a step. Make one with `@fact`."""

    name: str
    function: Callable[..., Any] = field(repr=False)
    slow: bool = False
    declared: bool = False
    """Whether its name was given with `name=`."""
    looks_back_to: str | None = None
    """An action at whose moves the engine must record the version of the work."""

    @property
    def built_in(self) -> bool:
        return is_built_in(underlying(self.function))

    def gather(self, context: Any) -> T_co:
        value = not_async(awaited(self.function(context)), f"The fact {self.name}")
        # The first guard would use an iterator up, and the next would find nothing to object to.
        return cast(T_co, tuple(value) if isinstance(value, Iterator) else value)


@frozen(eq=False)
class Guard:
    """A pure, named condition on a move. Make one with `@guard`; this class is for annotations.

    Attributes:
        name: The code of its refusals.
        rule: What the briefing says of it.
    """

    name: str
    rule: str
    check: GuardFunction = field(repr=False)
    needs: tuple[Fact[Any], ...] = ()
    raises: type[Signal] | None = None
    declared: bool = False
    """Whether its name was given with `name=`."""
    follows: tuple[str, ...] = ()
    """Tools of which one must have been called before it can be met, if that is known."""
    ready_made: bool = False
    """Whether a user made it with one of the library's factories, and so it counts as theirs."""

    @property
    def built_in(self) -> bool:
        """Whether it is the library's own, as opposed to a user's."""
        return not self.ready_made and is_built_in(underlying(self.check))

    @property
    def slow(self) -> bool:
        return any(need.slow for need in self.needs)

    def judge(self, run: object, action: object, *facts: object) -> tuple[Unmet, ...]:
        """Every reason to refuse. Raises `TypeError` if the check gives no answer."""
        answer = self.check(run, action, *facts)
        if isinstance(answer, bool):
            return () if answer else self._does_not_hold
        return tuple([evolve(reason, code=self.name) for reason in self._reasons(answer)])

    def _reasons(self, answer: Any) -> Sequence[Unmet]:
        if isinstance(answer, bool):
            return () if answer else self._does_not_hold
        if isinstance(answer, Unmet):
            return [answer]
        if isinstance(answer, Generator):
            return self._from_generator(answer)
        if _lists_reasons(answer):
            return [*map(self._reason, answer)]
        raise self._no_answer(answer)

    def _from_generator(self, answer: Generator[object, None, object]) -> list[Unmet]:
        """What it yields and then what it returns, which a `for` loop would throw away."""
        reasons = []
        try:
            while True:
                reasons.append(self._reason(next(answer)))
        except StopIteration as end:
            return reasons if end.value is None else [*reasons, *self._reasons(end.value)]

    def _reason(self, reason: object) -> Unmet:
        if not isinstance(reason, Unmet):
            raise self._no_answer(reason, " as a reason")
        return reason

    def _no_answer(self, value: object, place: str = "") -> TypeError:
        not_async(value, f"The guard {self.name}")
        return TypeError(
            f"a guard returns a bool or yields Unmet, but it gave {reprlib.repr(value)} "
            f"({type(value).__name__}){place}. If you mean its truth, return bool(value)."
        )

    @cached_property
    def _does_not_hold(self) -> tuple[Unmet]:
        message = f"Rule not met: {self.rule or self.name}"
        return (Unmet(message, MAKE_IT_SO, code=self.name),)


def _lists_reasons(answer: object) -> bool:
    """Whether an empty one means "no reason to refuse", and not "nothing was found"."""
    if is_built_in(type(answer)):  # Such as what `run.taken` returns.
        return False
    if isinstance(answer, Sized):
        return isinstance(answer, list | tuple | deque | ValuesView)
    return isinstance(answer, Iterable)


@frozen(eq=False)
class Effect:
    """What the library does when a move is allowed. Make one with `@effect`."""

    name: str
    function: EffectFunction = field(repr=False)
    repeatable: bool = False
    probe: Probe | None = field(default=None, repr=False)
    """What was given as `happened=`."""
    declared: bool = False
    """Whether its name was given with `name=`."""

    @property
    def built_in(self) -> bool:
        return is_built_in(underlying(self.function))

    def perform(self, context: Any) -> object:
        return finished(awaited(self.function(context)), f"The effect {self.name}")

    @property
    def happened(self) -> Callable[[Any], bool] | None:
        """Says whether the effect took place, if there is a way to tell."""
        if (probe := self.probe) is None:
            return None
        source = f"The `happened` of {self.name}"
        return lambda context: finished(awaited(probe(context)), source)


class _MakesFact(Protocol):
    @overload
    def __call__(self, gather: Callable[[Any], Awaitable[T]], /) -> Fact[T]: ...
    @overload
    def __call__(self, gather: Callable[[Any], T], /) -> Fact[T]: ...


@overload
def fact(gather: Callable[[Any], Awaitable[T]], /) -> Fact[T]: ...
@overload
def fact(gather: Callable[[Any], T], /) -> Fact[T]: ...
@overload
def fact(*, slow: bool = False, name: str | None = None) -> _MakesFact: ...
def fact(
    gather: Callable[[Any], Any] | None = None, /, *, slow: bool = False, name: str | None = None
) -> Any:
    """Make a fact: something observed at most once a step, for guards to be given.

    Args:
        gather: Takes a `Context`, and returns JSON data or frozen attrs values. It may be async.
        slow: Gather it only once every cheap guard of the move is met.
        name: What it is journalled as. The default is the function's name.

    Returns:
        The fact; or without `gather`, a decorator that makes it.
    """

    def make(gather: Callable[[Any], T]) -> Fact[T]:
        return Fact(name_for(name, gather), gather, slow, declared=name is not None)

    return make(gather) if gather else make


@overload
def guard(check: GuardFunction, /) -> Guard: ...
@overload
def guard(
    *needs: Fact[Any], raises: type[Signal] | None = None, name: str | None = None
) -> Callable[[GuardFunction], Guard]: ...
def guard(*needs: Any, raises: type[Signal] | None = None, name: str | None = None) -> Any:
    """Make a guard of a function `check(run, action, *facts)`, used bare or with arguments.

    The function returns a bool, or yields an `Unmet` for each reason to refuse. Anything else
    refuses too. The first paragraph of its docstring is the rule that the briefing states.

    "Anything else" includes None, 1, a set and a match, so wrap such a value in `bool`. It is
    refused as `not_judged`, as is a guard that raises. A guard cannot be `async`.

    Args:
        *needs: The facts that it is given, in order.
        raises: A signal for the library to send when it refuses.
        name: The code of its refusals. The default is the function's name.

    Returns:
        The guard, or a decorator that makes it.

    Raises:
        RoleError: The function does not take those arguments, or a need is no fact.
    """
    if len(needs) == 1 and callable(needs[0]):
        return guard(raises=raises, name=name)(needs[0])

    def make(check: GuardFunction) -> Guard:
        code = name_for(name, check)
        if not all(isinstance(need, Fact) for need in needs):
            raise RoleError(f"Guard {code} needs something that is no fact. Mark it with @fact.")
        try:
            inspect.signature(check).bind("run", "action", *needs)
        except TypeError:
            wanted = ", ".join(["run", "action", *(need.name for need in needs)])
            raise RoleError(f"Guard {code} must take the arguments ({wanted}).") from None
        rule = first_paragraph(_described(check).__doc__)
        return Guard(code, rule, check, needs, raises, declared=name is not None)

    return make


def effect(
    *,
    repeatable: bool = False,
    happened: Probe | None = None,
    name: str | None = None,
) -> Callable[[EffectFunction], Effect]:
    """Make an effect of a function `perform(context)`: what is done before its move is taken.

    The function may be async, and may return text for the reply. If it raises, the move is refused.

    Args:
        repeatable: Whether it is safe to do twice. If not, it is journalled as intended before it
            begins, and is never run again unasked.
        happened: Takes a `Context`, and says after a crash whether the effect took place. Without
            it, that is listed in the handoff as unresolved.
        name: What it is journalled as. The default is the function's name.

    Returns:
        A decorator that makes the effect.
    """
    return lambda perform: Effect(
        name_for(name, perform), perform, repeatable, happened, declared=name is not None
    )


def qualified(name: str) -> str:
    """What a built-in guard or fact is called where one of the user's has its name."""
    return f"rolebound.{name}"


def name_for(declared: str | None, function: Callable[..., object]) -> str:
    if declared is not None:
        return valid_name(declared)
    described = _described(function)
    return getattr(described, "__name__", type(described).__name__)


def _described(function: Callable[..., object]) -> Callable[..., object]:
    """What holds the name and the docstring, which a bare `partial` lacks."""
    return function if hasattr(function, "__name__") else underlying(function)
