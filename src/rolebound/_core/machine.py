"""A role's moves, compiled once into a `transitions` machine that all its runs share.

Each move is one transition with one condition: that it is the branch which applies, and that its
guards are met. `transitions` tries a state's branches in order, evaluates their conditions, and
sets the state. Its model is a throwaway `Trial`, so the machine keeps nothing of any run.

Two things differ from a stock machine. Its conditions stop at the first that fails and give no
reason, so all of a move's guards are one condition, which collects every reason. And a branch
that applies but is refused must not fall through to the next, so the trial remembers its choice.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import cast

import transitions
from attrs import define
from transitions import EventData

from rolebound._core.actions import Signal
from rolebound._core.guards import NO_ANSWER, Guard, Unmet
from rolebound._core.moves import BACK, Move, State, tabulate
from rolebound._core.status import LIVE

AskGuard = Callable[[Guard], Sequence[Unmet]]
"""Gives a guard's reasons to refuse. An empty sequence means that it is met."""
Condition = Callable[[EventData], bool]


@define
class Trial:
    """One attempt to move: the machine's model, and afterwards the outcome."""

    state: str
    asked_in: str | None
    """Where a move that goes back leads."""
    ask: AskGuard
    enforce: bool = True
    """When off, the move is taken even though guards are unmet."""
    move: Move | None = None
    """The branch that applies."""
    unmet: tuple[Unmet, ...] = ()
    signal: type[Signal] | None = None
    """What the first unmet guard that `raises` anything raises."""
    slow_skipped: bool = False
    allowed: bool = False
    has_chosen: bool = False
    """Whether the branches that are left must be passed over."""


class Machine:
    """Chooses among a role's guarded moves. Threads can share it."""

    def __init__(self, states: Sequence[State], moves: Sequence[Move]) -> None:
        self.states = {state.name: state for state in states}
        self.table = tabulate(states, moves)
        self._machine = transitions.Machine(
            model=None,
            states=[_QuietState(name) for name in self.states],
            initial=states[0].name,
            auto_transitions=False,  # Or each state gets a trigger that skips every guard.
            send_event=True,
        )
        for (source, name), branches in self.table.items():
            event = self._machine.events.setdefault(name, transitions.Event(name, self._machine))
            for move in branches:
                for transition in self._transitions(source, move):
                    event.add_transition(transition)

    def open_in(self, state: str) -> list[str]:
        """The names of the triggers that have a move from this state."""
        return self._machine.get_triggers(state)

    def choose(self, trial: Trial, name: str) -> Trial:
        """Try a trigger that is open in the trial's state, which moves on if it is allowed."""
        trial.allowed = self._machine.events[name].trigger(trial)
        return trial

    def _transitions(self, source: str, move: Move) -> Iterator[transitions.Transition]:
        is_taken = _Branch(move).is_taken
        ways: dict[str | None, Condition] = {move.to: is_taken}  # None stays where it is.
        if move.to == BACK:  # One transition for each place that the request could be from.
            live = [name for name, state in self.states.items() if state.status in LIVE]
            ways = {target: partial(_goes_back, target, is_taken) for target in [*live, None]}
        for target, condition in ways.items():
            yield transitions.Transition(source, target, condition)  # type: ignore[arg-type]


class _QuietState(transitions.State):
    """A stock state logs each entry and exit at the info level, into the host's own log."""

    def enter(self, event_data: EventData) -> None:
        pass

    def exit(self, event_data: EventData) -> None:
        pass


class _Branch:
    """One move, as the condition of its transition."""

    def __init__(self, move: Move) -> None:
        self._move = move
        self._cheap = [guard for guard in move.guards if not guard.slow]
        self._slow = [guard for guard in move.guards if guard.slow]

    def is_taken(self, event: EventData) -> bool:
        trial, move = cast(Trial, event.model), self._move
        if trial.has_chosen:
            return False
        trial.unmet = tuple(trial.ask(move.when)) if move.when else ()
        if trial.unmet:
            # After a `when` that crashed, no later branch may be assumed to apply.
            trial.has_chosen = any(reason.code in NO_ANSWER for reason in trial.unmet)
            return False
        trial.move, trial.has_chosen = move, True
        return not move.guards or self._guards_are_met(trial)

    def _guards_are_met(self, trial: Trial) -> bool:
        """Asks every cheap guard, and then, unless one of those refuses, every slow one."""
        refusals = _refusals(trial, self._cheap)
        if refusals and trial.enforce:
            trial.slow_skipped = bool(self._slow)
        elif self._slow:
            refusals |= _refusals(trial, self._slow)
        for reasons in refusals.values():
            trial.unmet += tuple(reason for reason in reasons if reason not in trial.unmet)
        if refusals and trial.enforce:
            trial.signal = self._first_signal(refusals)
            return False
        return True

    def _first_signal(self, refusals: dict[Guard, Sequence[Unmet]]) -> type[Signal] | None:
        for guard in self._move.guards:
            has_refused = any(reason.code not in NO_ANSWER for reason in refusals.get(guard, ()))
            if guard.raises and has_refused:
                return guard.raises
        return None


def _refusals(trial: Trial, guards: list[Guard]) -> dict[Guard, Sequence[Unmet]]:
    return {guard: reasons for guard in guards if (reasons := trial.ask(guard))}


def _goes_back(state: str | None, is_taken: Condition, event: EventData) -> bool:
    return cast(Trial, event.model).asked_in == state and is_taken(event)
