"""Guards judge, facts observe, effects act. Only the last two touch the world."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from attrs import evolve, field, frozen

from rolebound._text import first_paragraph
from rolebound.core.names import valid_name
from rolebound.errors import RoleError

if TYPE_CHECKING:
    from rolebound.core.actions import Signal
    from rolebound.core.view import RunView

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")

UNJUDGED = "not_judged"
"""The code of a guard that crashed, or whose facts could not be gathered."""


@frozen
class Unmet:
    """One reason for a refusal. `code` is the name of the guard that gave it."""

    message: str
    next_step: str = ""
    facts: Mapping[str, Any] = field(factory=dict)
    code: str = ""


Check = Callable[..., bool | Unmet | Iterable[Unmet]]


@frozen(eq=False)
class Fact(Generic[T_co]):
    """Something observed through the ports, at most once a step. Make one with `@fact`."""

    name: str
    gather: Callable[[Any], T_co] = field(repr=False)
    slow: bool = False


@frozen(eq=False)
class Guard:
    """A pure, named condition on a move. Make one with `@guard`."""

    name: str
    rule: str
    check: Check = field(repr=False)
    needs: tuple[Fact[Any], ...] = ()
    raises: type[Signal] | None = None

    @property
    def slow(self) -> bool:
        return any(need.slow for need in self.needs)

    def judge(self, run: RunView, action: object, *facts: object) -> tuple[Unmet, ...]:
        result = self.check(run, action, *facts)
        if result is True:
            return ()
        if result is False:
            return self._does_not_hold
        if result is None or isinstance(result, str):
            raise TypeError(f"a guard returns a bool or yields Unmet, but it gave {result!r}")
        reasons = [result] if isinstance(result, Unmet) else result
        return tuple([evolve(reason, code=self.name) for reason in reasons])

    @cached_property
    def _does_not_hold(self) -> tuple[Unmet]:
        message = f"This does not hold: {self.rule or self.name}"
        return (Unmet(message, "Make it so, or ask.", code=self.name),)


@frozen(eq=False)
class Effect:
    """What the library does when a move is allowed. Make one with `@effect`."""

    name: str
    perform: Callable[[Any], str | None] = field(repr=False)
    repeatable: bool = False
    happened: Callable[[Any], bool] | None = field(default=None, repr=False)


@overload
def fact(gather: Callable[[Any], T], /) -> Fact[T]: ...
@overload
def fact(
    *, slow: bool = False, name: str | None = None
) -> Callable[[Callable[[Any], T]], Fact[T]]: ...
def fact(
    gather: Callable[[Any], Any] | None = None, /, *, slow: bool = False, name: str | None = None
) -> Any:
    """Make a fact of `gather(context)`, which returns JSON data or frozen attrs values.

    A `slow` fact is gathered only when every cheap guard of the move is met.
    """

    def make(gather: Callable[[Any], T]) -> Fact[T]:
        return Fact(_name(name, gather), gather, slow)

    return make(gather) if gather else make


@overload
def guard(check: Check, /) -> Guard: ...
@overload
def guard(
    *needs: Fact[Any], raises: type[Signal] | None = None, name: str | None = None
) -> Callable[[Check], Guard]: ...
def guard(*needs: Any, raises: type[Signal] | None = None, name: str | None = None) -> Any:
    """Make a guard of `check(run, action, *facts)`, which returns a bool or yields each `Unmet`.

    Its name is the refusal's code, and its docstring is the rule that the briefing states. When it
    refuses, the library sends the signal that it `raises`, if any.
    """
    if len(needs) == 1 and callable(needs[0]):
        return guard(raises=raises, name=name)(needs[0])

    def make(check: Check) -> Guard:
        code = _name(name, check)
        if not all(isinstance(need, Fact) for need in needs):
            raise RoleError(f"Guard {code} needs something that is no fact. Mark it with @fact.")
        try:
            inspect.signature(check).bind("run", "action", *needs)
        except TypeError:
            wanted = ", ".join(["run", "action", *(need.name for need in needs)])
            raise RoleError(f"Guard {code} must take the arguments ({wanted}).") from None
        return Guard(code, first_paragraph(check.__doc__), check, needs, raises)

    return make


def effect(
    *,
    repeatable: bool = False,
    happened: Callable[[Any], bool] | None = None,
    name: str | None = None,
) -> Callable[[Callable[[Any], str | None]], Effect]:
    """Make an effect of `perform(context)`, which may return text for the reply.

    Unless it is `repeatable`, it is journalled as intended before it begins. After a crash,
    `happened(context)` says whether it took place; without that, it is reported as unresolved.
    It is never run again unasked. If it raises, the move is refused.
    """
    return lambda perform: Effect(_name(name, perform), perform, repeatable, happened)


def _name(declared: str | None, function: Callable[..., object]) -> str:
    return function.__name__ if declared is None else valid_name(declared)
