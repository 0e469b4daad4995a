"""A run's steps, one at a time, and what each sets off: signals, a spent budget, the handoff."""

from __future__ import annotations

from threading import Event as Flag
from threading import RLock

from attrs import evolve

from rolebound._codec import structure
from rolebound._log import log_error
from rolebound.core.actions import Halt, Party, Trigger
from rolebound.core.briefing import whereabouts
from rolebound.core.guards import Unmet
from rolebound.core.handoff import Handoff
from rolebound.core.names import name_of
from rolebound.core.replies import Reply, refusal
from rolebound.core.role import Budget
from rolebound.core.status import Status
from rolebound.driver import closing, effects, handoffs
from rolebound.driver.definitions import Definition
from rolebound.driver.handoff_folder import HandoffFolder
from rolebound.driver.journal import Journal, OvertakenError
from rolebound.driver.judging import name_in
from rolebound.driver.relocation import MissingWorkspace
from rolebound.driver.step import EXITS, Step
from rolebound.errors import HandoffError
from rolebound.evidence.context import Context, Ports

MAX_EVENTS = 1_000_000


class Driver:
    def __init__(self, journal: Journal, ports: Ports, folder: HandoffFolder) -> None:
        self.journal, self.ports, self.view, self.folder = journal, ports, journal.view, folder
        self.budget = structure(self.view.started.budget, Budget)
        self.definition = Definition(journal)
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
            if name not in EXITS and (obstacle := self.obstacle()):
                return refusal(name, [obstacle], verb="would be")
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

    def obstacle(self) -> Unmet | None:
        """Why the run can only be read, aborted or given up from here, if that is so."""
        if self.view.ended:
            return None
        if isinstance(self.ports.workspace, MissingWorkspace):
            return self.ports.workspace.obstacle
        return self.definition.obstacle()

    def handoff(self) -> Handoff:
        """The final handoff, or until there is one, a provisional one. Nothing is written."""
        if self.view.handoff is not None:
            return handoffs.stored(self.view.handoff, self.view.role)
        if self.view.ended:
            return closing.preview(self.context())
        return handoffs.draft(self.context())

    def leave_handoff(self) -> None:
        """Close the run if it has ended, and otherwise rewrite its provisional handoff."""
        view = self.view
        if view.ended and view.handoff is None:
            self.journal.catch_up()
        if view.ended and view.handoff is None:
            self.cancel = None
            closing.close(self.journal, self.context(), self.folder)
        elif not view.ended and self.folder.path and not self.obstacle():
            try:
                self.folder.write(self.context(), handoffs.draft(self.context()))
            except HandoffError:
                # The move stands, and the handoff already there does not say complete.
                log_error("run.handoff_unwritten", run_id=view.run_id)
            turn = view.turn
            self.journal.catch_up()
            if view.turn != turn:  # Another process's newer handoff may have been written over.
                closing.write_final(self.context(), self.folder)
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
        while not self.obstacle():
            if view.intent:
                self.recover()
            if view.due and not view.intent and not view.ended:
                texts.append(self._step("library", view.due, None).text)
            elif not (reason := self.spent()):
                break
            elif not self.journal.catch_up():  # Another process may have paused the run in time.
                self._step("library", name_of(Halt), Halt("blocked", reason))
                texts.append(f"{reason} {whereabouts(view)}")
        return texts

    def _step(self, party: Party, name: str, arguments: object) -> Reply:
        while True:
            if (obstacle := self.obstacle()) and name not in EXITS:
                # It is not the worker's doing, so it is not journalled and spends no budget.
                return refusal(name, [obstacle])
            try:
                self.definition.keep_up(self.ports.clock)
                if self.view.intent:
                    self.recover()
                return Step(self.journal, self.context(), party, name).take(arguments)
            except OvertakenError:
                continue


def _spelt_out(action: object, arguments: object) -> tuple[str, object]:
    """A typed caller's value is both the name and the arguments."""
    return name_in(action), action if isinstance(action, Trigger) else arguments
