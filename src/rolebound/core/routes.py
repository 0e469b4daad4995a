"""The routes by which a run can reach a state, and the role's own guards along each."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from attrs import frozen

from rolebound.core.guards import Guard
from rolebound.core.moves import BACK, Move

if TYPE_CHECKING:
    from rolebound.core.role import Role


@frozen
class Route:
    """Moves from the first state. Safeguards are left out, since every route has them."""

    source: str
    """The state that the last move leaves."""
    move: Move
    """The last move."""
    met: frozenset[Guard]
    """Every guard and condition on the way."""
    final: tuple[Guard, ...]
    """The guards of the last move that has any: those that judge the finished work."""

    def skips(self, other: Route) -> list[Guard]:
        return [guard for guard in other.final if guard not in self.met]


def routes_into(role: Role, targets: Collection[str]) -> list[Route]:
    """The least guarded routes that end on first entering one of these states."""
    start = role.states[0].name
    routes = []
    queue: list[tuple[str, frozenset[Guard], tuple[Guard, ...]]] = [(start, frozenset(), ())]
    for state, met, final in queue:
        for move in _moves_from(role, state):
            own = own_guards(role, move)
            condition = [move.when] if move.when else []
            route = Route(state, move, met.union(own, condition), own or final)
            if move.to in targets:
                routes.append(route)
            elif not any(seen == move.to and fewer <= route.met for seen, fewer, _ in queue):
                queue.append((move.to or state, route.met, route.final))
    return routes


def own_guards(role: Role, move: Move) -> tuple[Guard, ...]:
    shared = (*role.safeguards.first, *role.safeguards.after_slow, *role.seals)
    return tuple(guard for guard in move.guards if guard not in shared)


def _moves_from(role: Role, state: str) -> list[Move]:
    """Staying or going back reaches no state by a less guarded route than before."""
    return [
        move
        for (source, _), branches in role.machine.table.items()
        for move in branches
        if source == state and move.to not in (None, BACK, state)
    ]
