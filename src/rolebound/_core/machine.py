"""A role's moves, compiled once into a `transitions` machine that all its runs share.

Each move is one transition with two conditions: that it is the branch which applies, and that its
guards are met. `transitions` tries a state's branches in order, evaluates those conditions, and
sets the state. Its model is a throwaway `Trial`, so the machine keeps nothing of any run.

Two things differ from a stock machine. Its conditions stop at the first that fails and give no
reason, so all of a move's guards are one condition, which collects every reason. And a branch
that applies but is refused must not fall through to the next, so the trial remembers its choice.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import transitions
from attrs import define
from transitions import EventData

from rolebound._core.actions import Signal
from rolebound._core.guards import NO_ANSWER, Guard, Unmet
from rolebound._core.moves import BACK, Move, State, tabulate
from rolebound._core.status import LIVE

AskGuard = Callable[[Guard], Sequence[Unmet]]
"""Gives a guard's reasons to refuse. An empty sequence means that it is met."""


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

    @property
    def has_chosen(self) -> bool:
        """Whether a branch applies, or a `when` crashed, so that none may be assumed to."""
        return self.move is not None or any(reason.code in NO_ANSWER for reason in self.unmet)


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
        cheap = [guard for guard in move.guards if not guard.slow]
        slow = [guard for guard in move.guards if guard.slow]
        conditions: Any = [partial(_applies, move), partial(_guards_are_met, move, cheap, slow)]
        targets: list[str | None] = [move.to]  # None stays where it is.
        if move.to == BACK:  # One transition for each place that the request could be from.
            targets = [None, *(name for name, s in self.states.items() if s.status in LIVE)]
        for target in targets:
            is_the_way = [partial(_asked_in, target)] if move.to == BACK else []
            yield transitions.Transition(source, target, is_the_way + conditions)  # type: ignore[arg-type]


class _QuietState(transitions.State):
    """A stock state logs each entry and exit at the info level, into the host's own log."""

    def enter(self, event_data: EventData) -> None:
        pass

    def exit(self, event_data: EventData) -> None:
        pass


def _asked_in(state: str | None, event: EventData) -> bool:
    return _trial(event).asked_in == state


def _applies(move: Move, event: EventData) -> bool:
    trial = _trial(event)
    if trial.has_chosen:
        return False
    trial.unmet = tuple(trial.ask(move.when)) if move.when else ()
    if not trial.unmet:
        trial.move = move
    return not trial.unmet


def _guards_are_met(move: Move, cheap: list[Guard], slow: list[Guard], event: EventData) -> bool:
    """Asks every cheap guard, and then, unless one of those refuses, every slow one."""
    trial = _trial(event)
    answers = {guard: trial.ask(guard) for guard in cheap}
    if trial.enforce and any(answers.values()):
        trial.slow_skipped = bool(slow)
    else:
        answers |= {guard: trial.ask(guard) for guard in slow}
    for reasons in answers.values():
        trial.unmet += tuple(reason for reason in reasons if reason not in trial.unmet)
    if trial.unmet and trial.enforce:
        trial.signal = _first_signal(move, answers)
        return False
    return True


def _first_signal(move: Move, answers: dict[Guard, Sequence[Unmet]]) -> type[Signal] | None:
    for guard in move.guards:
        has_refused = any(reason.code not in NO_ANSWER for reason in answers.get(guard, ()))
        if guard.raises and has_refused:
            return guard.raises
    return None


def _trial(event: EventData) -> Trial:
    assert isinstance(event.model, Trial)
    return event.model
