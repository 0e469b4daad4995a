"""The routes by which a run can reach a state, and the role's own guards along each."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from attrs import frozen

from rolebound._core.guards import Guard
from rolebound._core.machine import Machine
from rolebound._core.moves import BACK, Move
from rolebound._core.policy import Policy


@frozen
class Route:
    """Moves from the first state. Policies' guards are left out, since every route has them."""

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


class Routes:
    """The ways through one role's machine."""

    def __init__(
        self, machine: Machine, policies: Iterable[Policy], seals: Iterable[Guard]
    ) -> None:
        self.machine = machine
        self._shared = {*seals}
        for policy in policies:
            self._shared |= {*policy.guards_first, *policy.guards_last, *policy.after_slow_guards}

    def into(self, targets: Collection[str]) -> list[Route]:
        """The least guarded routes that end on first entering one of these states."""
        start = next(iter(self.machine.states))
        routes = []
        queue: list[tuple[str, frozenset[Guard], tuple[Guard, ...]]] = [(start, frozenset(), ())]
        for state, met, final in queue:
            for move in self._moves_from(state):
                own = self.own_guards(move)
                condition = [move.when] if move.when else []
                route = Route(state, move, met.union(own, condition), own or final)
                if move.to in targets:
                    routes.append(route)
                elif not any(seen == move.to and fewer <= route.met for seen, fewer, _ in queue):
                    queue.append((move.to or state, route.met, route.final))
        return routes

    def own_guards(self, move: Move) -> tuple[Guard, ...]:
        return tuple(guard for guard in move.guards if guard not in self._shared)

    def _moves_from(self, state: str) -> list[Move]:
        """Staying or going back reaches no state by a less guarded route than before."""
        return [
            move
            for (source, _), branches in self.machine.table.items()
            for move in branches
            if source == state and move.to not in (None, BACK, state)
        ]
