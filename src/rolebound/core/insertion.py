"""Adding a state to a role, without opening a way round the guards that complete it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from rolebound._text import listing, suggest
from rolebound.core.moves import Move, State
from rolebound.core.routes import own_guards, routes_into
from rolebound.core.safeguards import complete_states
from rolebound.core.status import LIVE
from rolebound.errors import RoleError

if TYPE_CHECKING:
    from rolebound.core.role import Role


def insert_state(role: Role, state: State, moves: Sequence[Move], before: str | None) -> Role:
    if before and before not in (names := role.machine.states):
        raise RoleError(f'{role.name} has no state "{before}".{suggest(before, names)}')
    ends = role.safeguards.ends(role.states)
    old = [evolve(m, to=state.name) if before and m.to == before else m for m in role.moves]
    new = [_guarded_like_its_kind(role, move, old) if move.to in ends else move for move in moves]

    safeguards = role.safeguards
    if state.status in LIVE and (before in ends or _completes_on_trust(role, state, new)):
        safeguards = evolve(safeguards, reviews=safeguards.reviews | {state.name})
    derived = role.derive(states=(*role.states, state), moves=(*old, *new), safeguards=safeguards)
    _refuse_shortcuts(role, derived, derived.moves[len(old) :])
    return derived


def _guarded_like_its_kind(role: Role, move: Move, old: Sequence[Move]) -> Move:
    """With the guards that the role always asks of this action on its way to that state."""
    alike = [other for other in old if (other.on, other.to) == (move.on, move.to)]
    always = [
        guard
        for guard in (own_guards(role, alike[0]) if alike else ())
        if guard not in move.guards and all(guard in other.guards for other in alike)
    ]
    return evolve(move, guards=(*always, *move.guards))


def _completes_on_trust(role: Role, state: State, moves: Sequence[Move]) -> bool:
    """Whether a move out of the new state relies on the work having been judged earlier."""
    ends = role.safeguards.ends(role.states)
    asked = [set(own_guards(role, route.move)) for route in routes_into(role, ends)]
    return any(
        not any(guards.issubset(move.guards) for guards in asked)
        for move in moves
        if state.name in move.source and move.to in ends
    )


def _refuse_shortcuts(role: Role, derived: Role, added: Sequence[Move]) -> None:
    """Each new route to the end must meet the final guards of some route that was there."""
    new_endings = complete_states(derived.states) - complete_states(role.states)
    for old_targets, new_targets in (
        (complete_states(role.states), complete_states(derived.states)),
        (role.safeguards.ends(role.states), derived.safeguards.ends(derived.states)),
    ):
        known = routes_into(role, old_targets)
        for route in routes_into(derived, new_targets):
            move = route.move
            # Another outcome, such as "nothing to change", rightly has guards of its own.
            if move not in added or (move.to in new_endings and own_guards(derived, move)):
                continue
            if skipped := min((route.skips(other) for other in known), key=len, default=None):
                raise RoleError(
                    f"{move.label(route.source)} would let a run of {role.name} complete without "
                    f"{listing(guard.name for guard in skipped)}. Pass before= to put the new "
                    "state after those guards, or give them to the new move. If it is meant to "
                    "skip them, add it with derive(states=…, moves=…)."
                )
