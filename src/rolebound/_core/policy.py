"""A policy: one rule that roles share, with every part that it needs, as one value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any

from attrs import field, frozen

from rolebound._core.guards import Effect, Fact, Guard
from rolebound._core.handoff import Section
from rolebound._core.moves import Move, State, one_trigger_each

Report = Callable[[Any], Iterable[Section]]


def as_tuple(items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(items)


def _read_only(mapping: Mapping[Any, Any]) -> Mapping[Any, Any]:
    return MappingProxyType(dict(mapping))


@frozen(eq=False, repr=False, kw_only=True)
class Parts:
    """What a role is made of, and so what a policy can add to one."""

    name: str
    states: tuple[State, ...] = field(default=(), converter=as_tuple)
    moves: tuple[Move, ...] = field(default=(), converter=one_trigger_each)
    tool_guards: tuple[Guard, ...] = field(default=(), converter=as_tuple)
    seals: tuple[Guard, ...] = field(default=(), converter=as_tuple)
    defaults: Mapping[str, Any] = field(factory=dict, converter=_read_only)
    facts: Mapping[Fact[Any], Fact[Any]] = field(factory=dict, converter=_read_only)
    reports: tuple[Report, ...] = field(default=(), converter=as_tuple)
    wind_up: Effect | None = None


@frozen(eq=False, repr=False, kw_only=True)
class Policy(Parts):
    """One rule with all its parts, which a role lists in `policies`.

    Policies are applied each time that a role is built or derived, so a derived role cannot lose
    part of one by accident. Only `without_guard` takes a guard away. Where two give the same
    action, default or fact, the role's own stands, and then the one that is listed first.

    Attributes:
        name: What the policy is called.
        states: Added if a move needs them, and the role has no state of that name.
        moves: Added unless the role has moves of its own on that action.
        guards_first: Lead the guards of every move that hands the work over.
        guards_last: Follow the role's own guards on those moves.
        after_slow_guards: Come last on each of those moves that has a slow guard.
        seals: Guards for the moves that `with_state` puts after the work was judged.
        tool_guards: Guards on the host's own tool calls.
        echoes: Tool guards that only enforce another guard's rule early, each with that guard.
            The briefing states such a rule once.
        defaults: Values for the fields that a brief leaves as None. The role's own come first.
        facts: Shared facts, each with the one to gather in its place.
        reports: Each gives sections of the handoff from a context, and runs no command.
        wind_up: A repeatable effect for a run that ends blocked or failed. It follows the role's.
    """

    guards_first: tuple[Guard, ...] = field(default=(), converter=as_tuple)
    guards_last: tuple[Guard, ...] = field(default=(), converter=as_tuple)
    after_slow_guards: tuple[Guard, ...] = field(default=(), converter=as_tuple)
    echoes: Mapping[Guard, Guard] = field(factory=dict, converter=_read_only)

    def __repr__(self) -> str:
        return f"<Policy {self.name}>"
