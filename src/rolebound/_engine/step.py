"""One step: read the action, gather facts, judge, then journal the move or the refusal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from rolebound._core.actions import GiveUp, Halt, Party, Ruling
from rolebound._core.briefing import whereabouts
from rolebound._core.events import Moved, Refused
from rolebound._core.guards import Guard, Unmet
from rolebound._core.machine import AskGuard, Trial
from rolebound._core.moves import Move
from rolebound._core.names import name_of
from rolebound._core.replies import Reply, refusal
from rolebound._core.status import LIVE, Status
from rolebound._engine import effects, endings
from rolebound._engine.guards import Assessor, NotAMoveError, read_call, redacted
from rolebound._engine.journal import Journal
from rolebound._work.changes import snapshot, version
from rolebound._work.context import Context
from rolebound.errors import WorkspaceError

EXITS = frozenset({name_of(GiveUp), name_of(Halt)})
"""What is taken at once, whatever else is under way or due."""

_SLOW_SKIPPED = "The slow checks were not run."


class Step:
    """One attempt at an action. It raises `OvertakenError` if the run moves before it is taken."""

    def __init__(self, journal: Journal, context: Context, party: Party, name: str) -> None:
        self.journal, self.context, self.party, self.name = journal, context, party, name
        self.view = journal.view
        self.turn = self.view.turn
        self.assess = Assessor(context)
        self.arguments: Any = None

    def take(self, arguments: object) -> Reply:
        enforce = self.party != "worker" or not self.view.started.observe_only
        try:
            trial = self._try(arguments, self.assess, enforce)
        except NotAMoveError as mistake:
            return self._refuse([mistake.unmet])
        if trial.allowed and trial.move:
            return self._move(trial.move, trial)
        signal = name_of(trial.signal) if trial.signal else None
        return self._refuse(trial.unmet, signal, _SLOW_SKIPPED if trial.slow_skipped else "")

    def rehearse(self, arguments: object, *, slow: bool) -> Reply:
        """The verdict, with no move and no refusal journalled."""
        skipped = []

        def assess(guard: Guard) -> Sequence[Unmet]:
            if slow or not guard.slow:
                return self.assess(guard)
            skipped.append(guard)
            return ()

        try:
            trial = self._try(arguments, assess, enforce=True)
        except NotAMoveError as mistake:
            return refusal(self.name, redacted([mistake.unmet]), verb="would be")
        closing = _SLOW_SKIPPED if skipped or trial.slow_skipped else ""
        if trial.allowed:
            return Reply(True, f"{self.name} would be allowed. {closing}".rstrip())
        return refusal(self.name, redacted(trial.unmet), closing, verb="would be")

    def _try(self, arguments: object, assess: AskGuard, enforce: bool) -> Trial:
        view = self.view
        self.context.action, self.arguments = read_call(view, self.party, self.name, arguments)
        if view.intent and self.name not in EXITS:
            busy = f"{view.intent.move.action} is still under way."
            raise NotAMoveError("busy", busy, "Wait for it, then try again.")
        trial = Trial(view.state, view.asked_in, assess, enforce)
        return view.role.machine.choose(trial, self.name)

    def _move(self, move: Move, trial: Trial) -> Reply:
        view, context, action = self.view, self.context, self.context.action
        request = view.request_for(action) if isinstance(action, Ruling) else None
        moved = Moved(
            at=context.now(),
            action=self.name,
            arguments=self.arguments,
            source=view.state,
            to=trial.state,
            status=view.role.machine.states[trial.state].status.value,
            opens=f"q{len(view.requests) + 1}" if move.opens else None,
            settles=request.id if request else None,
            then=name_of(move.then) if move.then else None,
            facts=self.assess.record(),
            tree=self._version(),
            waived=trial.unmet and redacted(trial.unmet),
        )
        if moved.status not in LIVE:
            moved = endings.with_snapshot(context, moved)
        if move.effect:
            try:
                text = effects.perform(self.journal, context, move.effect, moved, self.turn)
            except NotAMoveError as failure:
                self.turn = view.turn  # Its own intent moved the turn on.
                return self._refuse([failure.unmet])
        else:
            if moved.ending:
                moved = endings.with_handoff(context, moved)
            self.journal.append(moved, self.turn)
            text = action.describe() if self.party == "coordinator" else ""
        self.journal.observers.moved(view, move, moved)
        if moved.opens:
            text = f"{text}\nIt is request {moved.opens}. {whereabouts(view)}"
        elif moved.to != moved.source and not moved.then:
            text = f"{text}\n{whereabouts(view)}"
        elif not text and self.party != "library":
            text = f"{self.name} was accepted."
        return Reply(True, text.lstrip())

    def _version(self) -> str | None:
        """Looking at the files costs time, so it is recorded only if it is known or wanted."""
        if self.context.has(snapshot) or self.name in self.view.role._looked_back_to:
            return version_seen(self.context) or None
        return None

    def _refuse(
        self, unmet: Sequence[Unmet], signal: str | None = None, closing: str = ""
    ) -> Reply:
        view, unmet = self.view, redacted(unmet)
        if not view.ended:
            refused = Refused(
                at=self.context.now(),
                action=self.name,
                party=self.party,
                state=view.state,
                unmet=unmet,
                arguments=self.arguments,
                facts=self.assess.record(),
                then=signal,
            )
            if self.party == "worker" and view.status is Status.RUNNING and not view.intent:
                refused = evolve(refused, tree=version_seen(self.context))
            self.journal.append(refused, self.turn)
        self.journal.observers.refused(view, self.name, unmet)
        return refusal(self.name, unmet, closing)


def version_seen(context: Context) -> str:
    """What must change for a refusal not to count as a repeat."""
    try:
        return context.get(version)
    except WorkspaceError:
        return ""
