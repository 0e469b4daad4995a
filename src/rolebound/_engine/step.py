"""One step: from a call to the event that records it.

Theory of operation. `Engine.send` holds the run's lock and makes a `Step` for each attempt.

1. **Read.** `read_call` turns a name and arguments into a frozen action. An unknown, malformed or
   out-of-turn call is refused here, and reaches no guard.
2. **Judge.** The role's `transitions` machine picks the move and asks its guards, through a
   `GuardAsker`. That gathers the facts which each guard declares, once a step, from the `Context`.
3. **Act.** If the move has an effect, `effects.perform` carries it out, and journals the move only
   once it has happened. A move that ends the run first takes its snapshot and handoff along: see
   `endings`.
4. **Record.** Unless the run had already ended, one `Moved` or `Refused` is appended, with the
   facts that the guards saw. The journal folds it into the run's view, and the observers are told.

The step remembers the view's `turn` from before it judged. If another process has moved the run by
the time of the append, the journal raises `OvertakenError`, and the engine judges the call afresh.
Afterwards the engine sends any signal that the step set off, and writes the handoff.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from rolebound._core.actions import GiveUp, Halt, Party, Ruling, Signal
from rolebound._core.briefing import state_text
from rolebound._core.events import Moved, Refused
from rolebound._core.guards import Guard, Unmet
from rolebound._core.machine import AskGuard, Trial
from rolebound._core.moves import Move
from rolebound._core.names import name_of
from rolebound._core.replies import Reply, refusal
from rolebound._core.status import LIVE, Status
from rolebound._engine import claims, effects, endings
from rolebound._engine.guards import CallRefusedError, GuardAsker, read_call, redacted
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
        self.ask = GuardAsker(context)
        self.arguments: Any = None

    def take(self, arguments: object) -> Reply:
        enforce = self.party != "worker" or not self.view.started.observe_only
        try:
            trial = self._try(arguments, self.ask, enforce)
        except CallRefusedError as mistake:
            return self.refuse([mistake.unmet])
        if trial.allowed and trial.move:
            return self.move(trial.move, trial)
        return self.refuse(trial.unmet, trial.signal, _SLOW_SKIPPED if trial.slow_skipped else "")

    def dry_run(self, arguments: object, *, slow: bool) -> Reply:
        """The reply that `take` would give, with no move and no refusal journalled."""
        skipped = []

        def ask(guard: Guard) -> Sequence[Unmet]:
            if slow or not guard.slow:
                return self.ask(guard)
            skipped.append(guard)
            return ()

        try:
            trial = self._try(arguments, ask, enforce=True)
        except CallRefusedError as mistake:
            return refusal(self.name, redacted([mistake.unmet]), verb="would be")
        closing = _SLOW_SKIPPED if skipped or trial.slow_skipped else ""
        if trial.allowed:
            return Reply(True, f"{self.name} would be allowed. {closing}".rstrip())
        return refusal(self.name, redacted(trial.unmet), closing, verb="would be")

    def _try(self, arguments: object, ask: AskGuard, enforce: bool) -> Trial:
        view = self.view
        self.context.action, self.arguments = read_call(view, self.party, self.name, arguments)
        if view.intent and self.name not in EXITS:
            busy = f"{view.intent.move.action} is still under way."
            raise CallRefusedError("busy", busy, "Wait for it, then try again.")
        trial = Trial(view.state, view.asked_in, ask, enforce)
        return view.role.machine.choose(trial, self.name)

    def move(self, move: Move, trial: Trial) -> Reply:
        try:
            return self._take(move, trial)
        except CallRefusedError as failure:
            return self.refuse([failure.unmet])

    def _take(self, move: Move, trial: Trial) -> Reply:
        moved = self._event_for(move, trial)
        if moved.status not in LIVE:
            moved = self._ending(moved)
        text = self._carry_out(move, moved)
        self.journal.observers.moved(self.view, move, moved)
        return self._reply(moved, text)

    def _request_settled(self) -> str | None:
        action = self.context.action
        request = self.view.request_for(action) if isinstance(action, Ruling) else None
        return request.id if request else None

    def _event_for(self, move: Move, trial: Trial) -> Moved:
        view = self.view
        return Moved(
            at=self.context.now(),
            action=self.name,
            arguments=self.arguments,
            source=view.state,
            to=trial.state,
            status=view.role.machine.states[trial.state].status.value,
            opens=view.next_request_id if move.opens else None,
            settles=self._request_settled(),
            then=name_of(move.then) if move.then else None,
            facts=self.ask.record(),
            tree=self._version(),
            waived=trial.unmet and redacted(trial.unmet),
        )

    def _ending(self, moved: Moved) -> Moved:
        if moved.status == Status.COMPLETE and (lost := claims.taken_over(self.context)):
            raise CallRefusedError(lost.code, lost.message, lost.next_step)
        return endings.with_snapshot(self.context, moved)

    def _carry_out(self, move: Move, moved: Moved) -> str:
        """Journal the move, after its effect if it has one. Returns what there is to say of it."""
        if move.effect is None:
            final = endings.with_handoff(self.context, moved) if moved.ending else moved
            self.journal.append(final, self.turn)
            return str(self.context.action.describe()) if self.party == "coordinator" else ""
        try:
            return effects.perform(self.journal, self.context, move.effect, moved, self.turn)
        except CallRefusedError:
            self.turn = self.view.turn  # Its own intent moved the turn on.
            raise

    def _reply(self, moved: Moved, text: str) -> Reply:
        if moved.opens:
            text = f"{text}\nIt is request {moved.opens}. {state_text(self.view)}"
        elif moved.to != moved.source and not moved.then:
            text = f"{text}\n{state_text(self.view)}"
        elif not text and self.party != "library":
            text = f"{self.name} was accepted."
        return Reply(True, text.lstrip())

    def _version(self) -> str | None:
        """Looking at the files costs time, so it is recorded only if it is known or wanted."""
        if self.context.has(snapshot) or self.name in self.view.role._looked_back_to:
            return version_seen(self.context) or None
        return None

    def refuse(
        self, unmet: Sequence[Unmet], signal: type[Signal] | None = None, closing: str = ""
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
                facts=self.ask.record(),
                then=name_of(signal) if signal else None,
            )
            if self.party == "worker" and view.status is Status.RUNNING and not view.intent:
                refused = evolve(refused, tree=version_seen(self.context))
            self.journal.append(refused, self.turn)
        self.journal.observers.refused(view, self.name, unmet)
        return refusal(self.name.removeprefix("call:"), unmet, closing)


def version_seen(context: Context) -> str:
    """What must change for a refusal not to count as a repeat."""
    try:
        return context.get(version)
    except WorkspaceError:
        return ""
