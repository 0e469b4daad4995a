"""Applying a role's policies to its parts. Applying them again changes nothing.

A move *hands the work over* when it enters a complete state, or one of the *reviews* that
`with_state` put before one. The work is judged there, so that is where policies put their guards.
Moves onward from a review get the role's seals instead, which hold the work to what was judged.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

from attrs import evolve, frozen

from rolebound._core.actions import Ruling
from rolebound._core.calls import Confirmation, Unanswered
from rolebound._core.guards import Guard
from rolebound._core.moves import Move, State
from rolebound._core.names import name_of
from rolebound._core.policy import Parts, Policy
from rolebound._core.status import Status
from rolebound._core.tool_rules import has_consequences, implied_calls

T = TypeVar("T")


@frozen(kw_only=True)
class Derivation:
    """What was done on purpose in deriving a role, which its policies must not undo."""

    reviews: frozenset[str] = frozenset()
    removed_guards: frozenset[Guard] = frozenset()
    omitted_actions: frozenset[str] = frozenset()

    def handover_states(self, states: Iterable[State]) -> frozenset[str]:
        return self.reviews | complete_states(states)

    def kept(self, guards: Iterable[Guard]) -> list[Guard]:
        return [guard for guard in guards if guard not in self.removed_guards]


def complete_states(states: Iterable[State]) -> frozenset[str]:
    return frozenset(state.name for state in states if state.status is Status.COMPLETE)


def resting_states(states: Sequence[State]) -> frozenset[str]:
    """Those in which the worker may rightly fall silent."""
    return complete_states(states) | {state.name for state in states if state.may_reply}


def actions_of(moves: Iterable[Move]) -> set[str]:
    return {name_of(move.on) for move in moves if isinstance(move.on, type)}


def with_policies(own: Parts, policies: Sequence[Policy], derivation: Derivation) -> dict[str, Any]:
    """The role's parts with those of its policies, by field."""
    moves = _moves(own.moves, policies, derivation)
    states = _states(own.states, moves, policies)
    seals = derivation.kept(_joined(own.seals, *(policy.seals for policy in policies)))
    tool_guards = _joined(own.tool_guards, *(derivation.kept(p.tool_guards) for p in policies))
    handovers = derivation.handover_states(states)
    return {
        "states": states,
        "moves": [
            _guarded(move, policies, seals, derivation) if move.to in handovers else move
            for move in moves
        ],
        "seals": seals,
        "tool_guards": tool_guards,
        "reports": _joined(own.reports, *(policy.reports for policy in policies)),
        "defaults": {k: v for part in (*reversed(policies), own) for k, v in part.defaults.items()},
        "facts": {k: v for part in (*reversed(policies), own) for k, v in part.facts.items()},
    }


def without_policy(whole: Parts, policy: Policy) -> dict[str, Any]:
    """The role's parts less those of a policy that it no longer lists, by field."""
    guards = (*policy.guards_first, *policy.guards_last, *policy.after_slow_guards, *policy.seals)
    return {
        "states": _less(whole.states, policy.states),
        "moves": [
            evolve(move, guards=_less(move.guards, guards))
            for move in _less(whole.moves, policy.moves)
        ],
        "seals": _less(whole.seals, policy.seals),
        "tool_guards": _less(whole.tool_guards, policy.tool_guards),
        "reports": _less(whole.reports, policy.reports),
        "defaults": dict(_less(whole.defaults.items(), policy.defaults.items())),
        "facts": dict(_less(whole.facts.items(), policy.facts.items())),
    }


def _moves(own: Sequence[Move], policies: Sequence[Policy], derivation: Derivation) -> list[Move]:
    moves = list(own)
    for policy in policies:
        taken = actions_of(moves) | derivation.omitted_actions
        moves += [move for move in policy.moves if name_of(move.on) not in taken]
    moves += implied_calls(moves)
    requests: list[type] = [move.on for move in moves if move.opens and isinstance(move.on, type)]
    requests += [Confirmation] * any(move.confirm for move in moves)
    requests += [Unanswered] * any(map(has_consequences, moves))

    def has_nothing_to_settle(move: Move) -> bool:
        kind = move.on
        return issubclass(kind, Ruling) and not any(issubclass(r, kind.settles) for r in requests)

    return [*own, *(move for move in moves[len(own) :] if not has_nothing_to_settle(move))]


def _states(own: Sequence[State], moves: Sequence[Move], policies: Sequence[Policy]) -> list[State]:
    offered = {state.name: state for policy in policies for state in policy.states}
    needed = {move.to for move in moves}
    if not complete_states(own) and not any(state.may_reply for state in own):
        needed |= complete_states(offered.values())
    missing = needed - {state.name for state in own}
    return [*own, *(state for name, state in offered.items() if name in missing)]


def _guarded(
    move: Move, policies: Sequence[Policy], seals: Sequence[Guard], derivation: Derivation
) -> Move:
    if move.source == (move.to,):
        return move
    if seals and derivation.reviews.issuperset(move.source):
        first, last = list(seals), []
    else:
        first = derivation.kept(_joined(*(policy.guards_first for policy in policies)))
        last = derivation.kept(_joined(*(policy.guards_last for policy in policies)))
    guards = [*_less(first, move.guards), *move.guards, *_less(last, move.guards)]
    # Validation comes later, so some of these may be no guards at all.
    is_slow = any(getattr(guard, "slow", False) for guard in guards)
    return evolve(move, guards=_after_slow(guards, policies, derivation) if is_slow else guards)


def _after_slow(
    guards: list[Guard], policies: Sequence[Policy], derivation: Derivation
) -> list[Guard]:
    closing = _joined(*(policy.after_slow_guards for policy in policies))
    wanted = [g for g in closing if g in guards or g not in derivation.removed_guards]
    return [*_less(guards, closing), *wanted]


def _joined(*groups: Iterable[T]) -> list[T]:
    """In order, each once."""
    joined: list[T] = []
    for group in groups:
        joined += _less(group, joined)
    return joined


def _less(items: Iterable[T], others: Collection[T]) -> list[T]:
    return [item for item in items if item not in others]
