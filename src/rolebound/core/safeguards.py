"""Guards that a role puts on its ways to complete, each time that it is built or derived."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve, field, frozen

from rolebound.core.guards import Guard
from rolebound.core.moves import Move, State
from rolebound.core.status import Status


@frozen(kw_only=True)
class Safeguards:
    """What a derived role cannot lose by accident. Only `without_guard` takes one away.

    A move *hands the work over* when it enters a complete state, or one of the `reviews` that
    stand before one. The work is judged there. Moves onward from a review get the role's seals,
    which hold the work to what was judged.
    """

    first: tuple[Guard, ...] = ()
    """Lead the guards of each move that hands the work over."""
    after_slow: tuple[Guard, ...] = ()
    """Come last on each of those moves, and each sealed one, that has a slow guard."""
    reviews: frozenset[str] = frozenset()
    """The states that `with_state` put between the role's own guards and its end."""
    removed: frozenset[Guard] = frozenset()
    """What `without_guard` took away, which is never put back."""
    echoes: Mapping[Guard, Guard] = field(factory=dict)
    """Tool guards, each with the guard whose rule it only enforces early."""

    def ends(self, states: Iterable[State]) -> frozenset[str]:
        """The states that work is handed over to."""
        return self.reviews | complete_states(states)

    def apply(
        self, states: Sequence[State], moves: Iterable[Move], seals: Sequence[Guard]
    ) -> tuple[Move, ...]:
        """The moves with every safeguard in place. Applying them again changes nothing."""
        ends, seals = self.ends(states), self._kept(seals)
        return tuple(self._held(move, seals) if move.to in ends else move for move in moves)

    def _held(self, move: Move, seals: Sequence[Guard]) -> Move:
        if move.source == (move.to,):
            return move
        sealed = seals and self.reviews.issuperset(move.source)
        wanted = seals if sealed else self._kept(self.first)
        guards = [*(guard for guard in wanted if guard not in move.guards), *move.guards]
        # Validation comes later, so some of these may be no guards at all.
        if any(getattr(guard, "slow", False) for guard in guards):
            others = [guard for guard in guards if guard not in self.after_slow]
            last = [g for g in self.after_slow if g in guards or g not in self.removed]
            guards = [*others, *last]
        return evolve(move, guards=guards)

    def _kept(self, guards: Iterable[Guard]) -> list[Guard]:
        return [guard for guard in guards if guard not in self.removed]


def complete_states(states: Iterable[State]) -> frozenset[str]:
    return frozenset(state.name for state in states if state.status is Status.COMPLETE)
