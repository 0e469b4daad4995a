"""Keeping a state that is added to a role from opening a way round the guards that complete it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from attrs import evolve

from rolebound._core.assembly import Derivation, complete_states
from rolebound._core.moves import Move
from rolebound._core.routes import Routes
from rolebound._text import listing


def with_guards_of_same_action(move: Move, old: Sequence[Move], routes: Routes) -> Move:
    """With the guards that the role always asks of this action on its way to that state."""
    alike = [other for other in old if (other.on, other.to) == (move.on, move.to)]
    always = [
        guard
        for guard in (routes.own_guards(alike[0]) if alike else ())
        if guard not in move.guards and all(guard in other.guards for other in alike)
    ]
    return evolve(move, guards=(*always, *move.guards))


def completes_on_trust(moves: Sequence[Move], handovers: Collection[str], routes: Routes) -> bool:
    """Whether one of these moves relies on the work having been judged earlier."""
    asked = [set(routes.own_guards(route.move)) for route in routes.into(handovers)]
    return any(
        not any(guards.issubset(move.guards) for guards in asked)
        for move in moves
        if move.to in handovers
    )


def shortcuts(
    old: Routes, new: Routes, derivations: tuple[Derivation, Derivation], added: Sequence[Move]
) -> Iterator[tuple[str, str]]:
    """Each added move that misses final guards of every old route, with those guards."""
    old_states, new_states = old.machine.states.values(), new.machine.states.values()
    new_endings = complete_states(new_states) - complete_states(old_states)
    for old_targets, new_targets in (
        (complete_states(old_states), complete_states(new_states)),
        (derivations[0].handover_states(old_states), derivations[1].handover_states(new_states)),
    ):
        known = old.into(old_targets)
        for route in new.into(new_targets):
            move = route.move
            # Another outcome, such as "nothing to change", rightly has guards of its own.
            if move not in added or (move.to in new_endings and new.own_guards(move)):
                continue
            if skipped := min((route.skips(other) for other in known), key=len, default=None):
                yield move.label(route.source), listing(guard.name for guard in skipped)
