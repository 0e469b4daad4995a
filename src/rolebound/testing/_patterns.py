"""Patterns, with which a promise names what happens in an attempt."""

from __future__ import annotations

from collections.abc import Callable

from rolebound._core.actions import Trigger
from rolebound._core.calls import one_by_one
from rolebound._core.guards import Effect, Guard
from rolebound._core.names import name_of
from rolebound._text import suggest
from rolebound._work.role import Role
from rolebound.errors import RoleError
from rolebound.testing._graph import Attempt

Matcher = Callable[[Attempt], bool]
Pattern = str | type[Trigger] | Guard | Effect | Matcher
"""A state or status entered, an action taken, a guard met, an effect done, or a predicate."""


def matcher(role: Role, pattern: Pattern | None) -> Matcher:
    """A name means the first of these that the role has: state, status, action, guard, effect."""
    if pattern is None:
        return lambda _: False
    if not isinstance(pattern, str | type | Guard | Effect):
        return pattern
    if found := _entering(role, pattern) or _doing(role, pattern):
        return found
    # A promise about a misspelt name would hold for ever.
    name = key_of(role, pattern)
    known = [*role.machine.states, *role.triggers, *guard_names(role), *effect_names(role)]
    hint = suggest(name, known)
    raise RoleError(f'{role.name} has no state, action, guard or effect "{name}".{hint}')


def _entering(role: Role, pattern: Pattern) -> Matcher | None:
    if isinstance(pattern, str) and pattern in role.machine.states:
        return lambda attempt: attempt.target == pattern != attempt.source
    if ends := {state.name for state in role.states if state.status == pattern}:
        return lambda attempt: attempt.target in ends and attempt.source not in ends
    return None


def _doing(role: Role, pattern: Pattern) -> Matcher | None:
    name = key_of(role, pattern)
    names = set(map(name_of, one_by_one(pattern))) if isinstance(pattern, type) else {name}
    if isinstance(pattern, str) and name not in role.triggers:
        names = {f"call:{name}"}
    if names <= role.triggers.keys() and isinstance(pattern, str | type):
        return lambda attempt: attempt.allowed and attempt.action in names
    if name in guard_names(role) and not isinstance(pattern, Effect):
        return lambda attempt: attempt.allowed and name in attempt.met
    if name in effect_names(role) and means_effect(role, pattern):
        return has_effect(name)
    return None


def label_of(pattern: Pattern) -> str:
    if isinstance(pattern, str):
        return pattern
    if isinstance(pattern, type):
        return name_of(pattern)
    if isinstance(pattern, Guard | Effect):
        return pattern.name
    return getattr(pattern, "__name__", "it")


def key_of(role: Role, pattern: Pattern) -> str:
    return role._key_of(pattern) if isinstance(pattern, Guard) else label_of(pattern)


def guard_names(role: Role) -> set[str]:
    return {role._key_of(g) for move in role.moves for g in (*move.guards, move.when) if g}


def effect_names(role: Role) -> set[str]:
    return {move.effect.name for move in role.moves if move.effect}


def means_effect(role: Role, pattern: Pattern) -> bool:
    if isinstance(pattern, str):
        return pattern in effect_names(role) - guard_names(role)
    return isinstance(pattern, Effect)


def has_effect(name: str) -> Matcher:
    def matches(attempt: Attempt) -> bool:
        effect = attempt.move.effect if attempt.allowed and attempt.move else None
        return effect is not None and effect.name == name

    return matches
