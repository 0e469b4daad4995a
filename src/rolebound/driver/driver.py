"""A run's steps, one at a time, and what each sets off: signals, a spent budget, the handoff."""

from __future__ import annotations

from threading import Event as Flag
from threading import RLock

from attrs import evolve

from rolebound._codec import structure
from rolebound._log import log_error
from rolebound.core.actions import Halt, Party, Trigger
from rolebound.core.briefing import whereabouts
from rolebound.core.names import name_of
from rolebound.core.replies import Reply
from rolebound.core.role import Budget
from rolebound.core.status import Status
from rolebound.driver import effects, handoffs
from rolebound.driver.journal import Journal, OvertakenError
from rolebound.driver.judging import name_in
from rolebound.driver.step import EXITS, Step
from rolebound.errors import HandoffError
from rolebound.evidence.context import Context, Ports

MAX_EVENTS = 1_000_000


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
        """Take one step. Every move of every run comes through here."""
        name, given = _spelt_out(action, arguments)
        with self.lock:
            self.cancel, turn = cancel, self.view.turn
            before = [] if name in EXITS else self._follow_up()
            reply = self._step(party, name, given)
            after = self._follow_up()
            if before or after:
                reply = evolve(reply, text="\n".join(filter(None, [*before, reply.text, *after])))
            if self.view.turn != turn or self.view.ended:
                self.leave_handoff()
            return reply

    def dry_run(
        self, party: Party, action: object, arguments: object, cancel: Flag | None, *, slow: bool
    ) -> Reply:
        name, given = _spelt_out(action, arguments)
        with self.lock:
            self.cancel = cancel
            self.journal.catch_up()
            return Step(self.journal, self.context(), party, name).rehearse(given, slow=slow)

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
            self.journal.catch_up()
        if view.ended and view.handoff is None:
            self.cancel = None
            handoffs.close(self.journal, self.context())
        elif not view.ended and view.started.handoff_dir:
            try:
                handoffs.write(handoffs.draft(self.context()), view.started.handoff_dir)
            except HandoffError:
                # The move stands, and the handoff already there does not say complete.
                log_error("run.handoff_unwritten", run_id=view.run_id)
            turn = view.turn
            self.journal.catch_up()
            if view.turn != turn:  # Another process's newer handoff may have been written over.
                handoffs.write_final(view)
                self.leave_handoff()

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

    def _follow_up(self) -> list[str]:
        view, texts = self.view, []
        while True:
            if view.intent:
                self.recover()
            if view.due and not view.intent and not view.ended:
                texts.append(self._step("library", view.due, None).text)
            elif not (reason := self.spent()):
                return texts
            elif not self.journal.catch_up():  # Another process may have paused the run in time.
                self._step("library", name_of(Halt), Halt("blocked", reason))
                texts.append(f"{reason} {whereabouts(view)}")

    def _step(self, party: Party, name: str, arguments: object) -> Reply:
        while True:
            if self.view.intent:
                self.recover()
            try:
                return Step(self.journal, self.context(), party, name).take(arguments)
            except OvertakenError:
                continue


def _spelt_out(action: object, arguments: object) -> tuple[str, object]:
    """A typed caller's value is both the name and the arguments."""
    return name_in(action), action if isinstance(action, Trigger) else arguments
