"""A role's moves, compiled once into a `transitions` machine that all its runs share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import transitions
from attrs import define

from rolebound.core.guards import UNJUDGED, Guard, Unmet
from rolebound.core.moves import BACK, Move, State, tabulate, targets

Assess = Callable[[Guard], Sequence[Unmet]]


@define
class Trial:
    """One attempt to move. It is the machine's throwaway model, and afterwards the verdict."""

    state: str
    asked_in: str | None
    assess: Assess
    enforce: bool = True
    """When off, the move is taken even though guards are unmet."""
    move: Move | None = None
    unmet: tuple[Unmet, ...] = ()
    slow_skipped: bool = False
    allowed: bool = False
    _decided: bool = False

    def admits(self, move: Move, target: str) -> bool:
        if self._decided or (move.to == BACK and target != self.asked_in):
            return False
        if move.when and (reasons := tuple(self.assess(move.when))):
            self.unmet = reasons
            # A condition that could not be judged must not let a later branch through.
            self._decided = reasons[0].code == UNJUDGED
            return False
        self._decided, self.move, self.unmet = True, move, ()
        for slow in (False, True):
            guards = [guard for guard in move.guards if guard.slow is slow]
            if self.unmet and self.enforce:
                self.slow_skipped = bool(guards)
                break
            for guard in guards:
                self.unmet += tuple(r for r in self.assess(guard) if r not in self.unmet)
        return not (self.unmet and self.enforce)


class Machine:
    """Chooses among the guarded moves. It keeps nothing of any run, so threads can share it."""

    def __init__(self, states: Sequence[State], moves: Sequence[Move]) -> None:
        self.states = {state.name: state for state in states}
        self.table = tabulate(states, moves)
        self._machine = transitions.Machine(
            model=None, states=list(self.states), initial=states[0].name, auto_transitions=False
        )
        for (source, name), branches in self.table.items():
            for move in branches:
                for target in targets(self.table, source, move):
                    admits = partial(Trial.admits, move=move, target=target)
                    self._machine.add_transition(name, source, target, conditions=[admits])

    def open_in(self, state: str) -> list[str]:
        return self._machine.get_triggers(state)

    def choose(self, trial: Trial, name: str) -> Trial:
        """Try a trigger that is open in the trial's state, which moves on if it is allowed."""
        trial.allowed = self._machine.events[name].trigger(trial, trial)
        return trial
