"""One step: read the action, gather facts, judge, journal, act. Everything goes through here."""

from __future__ import annotations

from collections.abc import Sequence
from threading import Event as Flag
from threading import RLock
from typing import Any

from attrs import evolve

from rolebound._log import log, log_error
from rolebound.core.actions import GiveUp, Halt, Party, Ruling, Trigger, name_of
from rolebound.core.briefing import standing
from rolebound.core.codec import structure
from rolebound.core.events import Moved, Refused
from rolebound.core.guards import Unmet
from rolebound.core.machine import Trial
from rolebound.core.moves import Move
from rolebound.core.replies import Reply, refusal
from rolebound.core.role import Budget
from rolebound.core.status import Status
from rolebound.driver import effects, handoffs
from rolebound.driver.journal import Journal, OvertakenError
from rolebound.driver.judging import Assessor, NotAMoveError, name_in, read_call
from rolebound.errors import HandoffError, WorkspaceError
from rolebound.evidence.changes import snapshot
from rolebound.evidence.context import Context, Ports

MAX_EVENTS = 1_000_000

_EXITS = frozenset({name_of(GiveUp), name_of(Halt)})
_SLOW_SKIPPED = "The slow checks were not run; they run once the above is mended."


class Driver:
    def __init__(self, journal: Journal, ports: Ports) -> None:
        self.journal, self.ports, self.view = journal, ports, journal.view
        self.budget = structure(self.view.started.budget, Budget)
        self.lock = RLock()
        self.cancel: Flag | None = None
        """Set it to stop the command that the current step is running."""

    def context(self, action: object = None) -> Context:
        journal = self.journal
        return Context(self.view, self.ports, journal.append, journal.announce, action, self.cancel)

    def send(
        self, party: Party, action: object, arguments: object = None, cancel: Flag | None = None
    ) -> Reply:
        """Take one step, then whatever it sets off: signals, a spent budget, the handoff."""
        name = name_in(action)
        if isinstance(action, Trigger):
            arguments = action
        with self.lock:
            self.cancel, turn = cancel, self.view.turn
            if name not in _EXITS:
                self._follow_up()
            reply = self._step(party, name, arguments)
            if sequel := self._follow_up():
                reply = evolve(reply, text="\n".join([reply.text, *sequel]))
            if self.view.ended or self.view.turn != turn:
                self.leave_handoff()
            return reply

    def dry_run(
        self, party: Party, action: object, arguments: object, cancel: Flag | None, *, slow: bool
    ) -> Reply:
        name = name_in(action)
        with self.lock:
            self.cancel = cancel
            self.journal.catch_up()
            try:
                given = action if isinstance(action, Trigger) else arguments
                trigger, _ = read_call(self.view, party, name, given)
            except NotAMoveError as mistake:
                return refusal(name, [mistake.unmet], verb="would be")
            assess = Assessor(self.context(trigger))
            trial = self._choose(
                name, lambda guard: assess(guard) if slow or not guard.slow else ()
            )
        has_slow = trial.move and any(guard.slow for guard in trial.move.guards)
        closing = (
            "The slow checks were not run." if trial.slow_skipped or (has_slow and not slow) else ""
        )
        if trial.allowed:
            return Reply(True, f"{name} would be allowed. {closing}".rstrip())
        return refusal(name, trial.unmet, closing, verb="would be")

    def recover(self, *, force: bool = False) -> None:
        """Settle an effect whose process died, or with `force`, is said to have."""
        view = self.view
        intent = view.intent
        stopped = intent and (force or not effects.is_under_way(view.run_id, intent))
        # Only now: whatever a stopped process wrote, it has written by this time.
        self.journal.catch_up()
        if stopped and view.intent is intent:
            effects.reconcile(self.journal, self.context(), "Its host was interrupted.")

    def carry_on(self) -> None:
        """Finish the step that a dead host was in: its effect, its signals and its handoff."""
        with self.lock:
            self.recover(force=True)
            self._follow_up()
            self.leave_handoff()

    def leave_handoff(self) -> None:
        view = self.view
        if view.ended and view.handoff is None:
            self.cancel = None
            handoffs.close(self.journal, self.context())
        elif not view.ended and view.started.handoff_dir:
            try:
                handoffs.write(handoffs.draft(self.context()), view.started.handoff_dir)
            except HandoffError:
                # The move stands, and the handoff already there does not say complete.
                log_error("run.handoff_unwritten", run_id=view.run_id)

    def spent(self) -> str | None:
        """Which budget has run out, if any."""
        view, budget = self.view, self.budget
        if len(self.journal) >= MAX_EVENTS and not view.ended:
            return f"The journal has reached its limit of {MAX_EVENTS:,} events."
        if view.status is not Status.RUNNING or view.started.observe_only:
            return None
        stall = view.stalls.get("worker")
        if stall and budget.refusals is not None and stall.count >= budget.refusals:
            return f"The worker was refused {stall.count} times on an unchanged tree."
        if budget.steps is not None and view.steps >= budget.steps:
            return f"The budget of {budget.steps} steps is spent."
        if budget.seconds is not None and view.seconds_running(self.ports.clock()) > budget.seconds:
            return f"The time budget of {budget.seconds:g} seconds is spent."
        return None

    def tree(self, context: Context) -> str:
        """What must change for a refusal not to count as a repeat."""
        try:
            now = context.get(snapshot)
        except WorkspaceError:
            return ""
        return f"{now.tree} {now.head}"

    def _follow_up(self) -> list[str]:
        view, texts = self.view, []
        while True:
            if view.intent:
                self.recover()
            if view.due and not view.intent and not view.ended:
                texts.append(self._step("library", view.due, None).text)
            elif reason := self.spent():
                self._step("library", name_of(Halt), Halt("blocked", reason))
                texts.append(f"{reason} {standing(view)}")
            else:
                return texts

    def _step(self, party: Party, name: str, arguments: object) -> Reply:
        while True:
            try:
                return self._judge(party, name, arguments)
            except OvertakenError:
                continue

    def _judge(self, party: Party, name: str, arguments: object) -> Reply:
        view = self.view
        if view.intent:
            self.recover()
        turn, context, data = view.turn, self.context(), None
        assess = Assessor(context)
        try:
            context.action, data = read_call(view, party, name, arguments)
            if view.intent and name not in _EXITS:
                busy = f"{view.intent.move.action} is still under way."
                raise NotAMoveError("busy", busy, "Wait for it, then try again.")
            trial = self._choose(name, assess, view.started.observe_only and party == "worker")
            if trial.allowed and trial.move:
                return self._move(context, trial, trial.move, data, assess.record(), turn)
        except NotAMoveError as mistake:
            if mistake.unmet.code == "effect_failed":
                turn = view.turn
            return self._refuse(context, party, name, [mistake.unmet], turn, data)
        codes = {reason.code for reason in trial.unmet}
        guards = trial.move.guards if trial.move else ()
        signal = next((name_of(g.raises) for g in guards if g.raises and g.name in codes), None)
        closing = _SLOW_SKIPPED if trial.slow_skipped else ""
        return self._refuse(
            context, party, name, trial.unmet, turn, data, assess.record(), signal, closing
        )

    def _choose(self, name: str, assess: Any, waive: bool = False) -> Trial:
        view = self.view
        return view.role.machine.choose(Trial(view.state, view.asked_in, assess, not waive), name)

    def _move(
        self, context: Context, trial: Trial, move: Move, data: Any, facts: Any, turn: int
    ) -> Reply:
        view, action = self.view, context.action
        request = view.request_for(action) if isinstance(action, Ruling) else None
        moved = Moved(
            at=context.now(),
            action=name_of(move.on),
            arguments=data,
            source=view.state,
            to=trial.state,
            status=view.role.machine.states[trial.state].status.value,
            opens=f"q{len(view.requests) + 1}" if move.opens else None,
            settles=request.id if request else None,
            then=name_of(move.then) if move.then else None,
            facts=facts,
            waived=trial.unmet,
        )
        if move.effect:
            text = effects.perform(self.journal, context, move.effect, moved, turn)
        else:
            self.journal.append(moved, turn)
            text = action.describe() if move.on.party == "coordinator" else ""
        log("run.moved", run_id=view.run_id, action=moved.action, source=moved.source, to=moved.to)
        if moved.opens or (moved.to != moved.source and not moved.then):
            text = f"{text}\n{standing(view)}".lstrip()
        return Reply(True, text or f"{moved.action} was accepted.")

    def _refuse(
        self,
        context: Context,
        party: Party,
        name: str,
        unmet: Sequence[Unmet],
        turn: int,
        arguments: Any = None,
        facts: Any = None,
        signal: str | None = None,
        closing: str = "",
    ) -> Reply:
        view = self.view
        if not view.ended:
            counts = party == "worker" and view.status is Status.RUNNING and not view.intent
            refused = Refused(
                at=context.now(),
                action=name,
                party=party,
                state=view.state,
                unmet=tuple(unmet),
                arguments=arguments,
                facts=facts,
                tree=self.tree(context) if counts else None,
                then=signal,
            )
            self.journal.append(refused, turn)
        log("run.refused", run_id=view.run_id, action=name, codes=[r.code for r in unmet])
        return refusal(name, unmet, closing)
