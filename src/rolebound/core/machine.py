"""A role's moves, compiled once into a `transitions` machine that all its runs share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import transitions
from attrs import define

from rolebound.core.actions import Signal
from rolebound.core.guards import UNJUDGED, Guard, Unmet
from rolebound.core.moves import BACK, Move, State, tabulate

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
    signal: type[Signal] | None = None
    """What the first unmet guard that `raises` anything raises."""
    slow_skipped: bool = False
    allowed: bool = False


class _GuardedMove(transitions.Transition):
    """Stock conditions stop at the first that fails, and give no reason. This asks them all."""

    def __init__(self, source: str, move: Move) -> None:
        super().__init__(source, None if move.to == BACK else move.to)  # type: ignore[arg-type]
        self._move = move
        self._cheap = [guard for guard in move.guards if not guard.slow]
        self._slow = [guard for guard in move.guards if guard.slow]

    def execute(self, event_data: Any) -> bool:
        """True once this branch has settled the trial, either way: the machine tries no other."""
        trial, move = event_data.model, self._move
        if move.when and (reasons := trial.assess(move.when)):
            trial.unmet = tuple(reasons)
            return bool(reasons[0].code == UNJUDGED)
        trial.move, trial.unmet = move, ()
        refusing = set()
        for guards in (self._cheap, self._slow):
            if trial.unmet and trial.enforce:
                trial.slow_skipped = bool(guards)
                break
            for guard in guards:
                for reason in trial.assess(guard):
                    if reason.code != UNJUDGED:
                        refusing.add(guard)
                    if reason not in trial.unmet:
                        trial.unmet += (reason,)
        if trial.unmet and trial.enforce:
            trial.signal = next((g.raises for g in move.guards if g.raises and g in refusing), None)
        else:
            trial.allowed = True
            trial.state = (trial.asked_in if move.to == BACK else move.to) or trial.state
        return True


class Machine:
    """Chooses among the guarded moves. It keeps nothing of any run, so threads can share it."""

    def __init__(self, states: Sequence[State], moves: Sequence[Move]) -> None:
        self.states = {state.name: state for state in states}
        self.table = tabulate(states, moves)
        self._machine = transitions.Machine(
            model=None, states=list(self.states), initial=states[0].name, auto_transitions=False
        )
        events = self._machine.events
        for (source, name), branches in self.table.items():
            event = events.setdefault(name, transitions.Event(name, self._machine))
            for move in branches:
                event.add_transition(_GuardedMove(source, move))

    def open_in(self, state: str) -> list[str]:
        return self._machine.get_triggers(state)

    def choose(self, trial: Trial, name: str) -> Trial:
        """Try a trigger that is open in the trial's state, which moves on if it is allowed."""
        self._machine.events[name].trigger(trial)
        return trial
