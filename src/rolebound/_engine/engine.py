"""A run's steps, one at a time, and what each sets off: signals, a spent budget, the handoff."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from threading import Event as Flag
from threading import RLock

from attrs import evolve

from rolebound._codec import structure
from rolebound._core.actions import Halt, Party, Trigger
from rolebound._core.briefing import state_text
from rolebound._core.budget import Budget
from rolebound._core.guards import Unmet
from rolebound._core.names import name_of
from rolebound._core.observers import Activity
from rolebound._core.replies import Reply, refusal
from rolebound._engine import effects, handoffs
from rolebound._engine.budgets import spent_budget
from rolebound._engine.close import close, preview, write_final
from rolebound._engine.definitions import Definition
from rolebound._engine.guards import name_in
from rolebound._engine.handoff_folder import HandoffFolder
from rolebound._engine.host_step import next_to_release, record
from rolebound._engine.journal import Journal, OvertakenError
from rolebound._engine.relocation import MissingWorkspace
from rolebound._engine.step import EXITS, Step
from rolebound._work.context import Context, Ports
from rolebound._work.handoff import Handoff
from rolebound.errors import HandoffError

MAX_EVENTS = 1_000_000


class Engine:
    """Drives one run. `Run` is a thin public face on it."""

    def __init__(self, journal: Journal, ports: Ports, folder: HandoffFolder) -> None:
        self.journal, self.ports, self.view, self.folder = journal, ports, journal.view, folder
        self.budget = structure(self.view.started.budget, Budget)
        self.definition = Definition(journal)
        self.lock = RLock()
        self.cancel: Flag | None = None
        """Set it to stop the command that the current step is running."""

    def context(self, action: object = None) -> Context:
        journal = self.journal
        return Context(
            self.view, self.ports, journal.append, journal.observers, action, self.cancel
        )

    def during(self, activity: Activity) -> AbstractContextManager[object]:
        return self.journal.observers.during(self.view, activity)

    def send(
        self, party: Party, action: object, arguments: object = None, cancel: Flag | None = None
    ) -> Reply:
        """Take one step on an action, a decision or a signal."""
        name, given = _name_and_arguments(action, arguments)
        step = partial(self._take, party, name, given)
        with self.during(activity := Activity("step", name, given)):
            activity.reply = self.advance(name, step, cancel, at_once=name in EXITS)
        return activity.reply

    def advance(
        self,
        name: str,
        step: Callable[[], Reply],
        cancel: Flag | None = None,
        *,
        at_once: bool = False,
    ) -> Reply:
        """Take a step until no other process overtakes it, with all that comes before and after.

        With `at_once` nothing comes before it, and no obstacle stops it.
        """
        with self.lock:
            self.cancel, turn = cancel, self.view.turn
            before = [] if at_once else self.follow_up()
            reply = self._persist(name, step, at_once=at_once)
            after = self.follow_up()
            if before or after:
                reply = evolve(reply, text="\n".join(filter(None, [*before, reply.text, *after])))
            if self.view.ended or (self.folder.path and self.view.turn != turn):
                self.leave_handoff()
            return reply

    def dry_run(
        self, party: Party, action: object, arguments: object, cancel: Flag | None, *, slow: bool
    ) -> Reply:
        name, given = _name_and_arguments(action, arguments)
        with self.lock, self.during(activity := Activity("dry_run", name, given)):
            self.cancel = cancel
            self.journal.catch_up()
            if name not in EXITS and (obstacle := self.obstacle()):
                activity.reply = refusal(name, [obstacle], verb="would be")
            else:
                step = Step(self.journal, self.context(), party, name)
                activity.reply = step.dry_run(given, slow=slow)
            return activity.reply

    def recover(self, *, force: bool = False) -> None:
        """Settle an effect whose process died, or with `force`, is said to have."""
        view = self.view
        intent = view.intent
        stopped = intent and (force or not effects.is_under_way(view.run_id, intent))
        # Only now: whatever a stopped process wrote, it has written by this time.
        self.journal.catch_up()
        if stopped and view.intent is intent:
            effects.reconcile(self.journal, self.context(), "Its host was interrupted.")

    def finish_interrupted_step(self) -> None:
        """Finish the step that a dead host was in: its effect, its signals and its handoff."""
        with self.lock:
            self.recover(force=True)
            self.follow_up()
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
            return preview(self.context())
        return handoffs.draft(self.context())

    def leave_handoff(self) -> None:
        """Close the run if it has ended, and otherwise rewrite its provisional handoff."""
        view = self.view
        if view.ended and view.handoff is None:
            self.journal.catch_up()
        if view.ended and view.handoff is None:
            self.cancel = None
            close(self.journal, self.context(), self.folder)
        elif not view.ended and self.folder.path and not self.obstacle():
            try:
                self.folder.write(self.context(), handoffs.draft(self.context()))
            except HandoffError:
                # The move stands, and the handoff already there does not say complete.
                self.journal.observers.failed(view, "handoff_unwritten")
            turn = view.turn
            self.journal.catch_up()
            if view.turn != turn:  # Another process's newer handoff may have been written over.
                write_final(self.context(), self.folder)
                self.leave_handoff()

    def spent(self) -> str | None:
        """Which budget has run out, if any."""
        if len(self.journal) >= MAX_EVENTS and not self.view.ended:
            return f"The journal has reached its limit of {MAX_EVENTS:,} events."
        return spent_budget(self.view, self.budget, self.ports.clock)

    def follow_up(self) -> list[str]:
        """Do what earlier steps have set off. Returns what there is to say of it."""
        view, texts = self.view, []
        while (view.intent or view.due or view.calls.open or self.spent()) and not self.obstacle():
            if view.intent:
                self.recover()
            turn = view.turn
            if view.due and not view.intent and not view.ended:
                texts.append(self._step("library", view.due, None).text)
            elif (result := next_to_release(view)) and not self.obstacle():
                with suppress(OvertakenError):
                    record(self.journal, self.context(), result, turn)
            elif not (reason := self.spent()):
                break
            elif not self.journal.catch_up():  # Another process may have paused the run in time.
                self._step("library", name_of(Halt), Halt("blocked", reason))
                texts.append(f"{reason} {state_text(view)}")
        return texts

    def _step(self, party: Party, name: str, arguments: object) -> Reply:
        return self._persist(
            name, partial(self._take, party, name, arguments), at_once=name in EXITS
        )

    def _take(self, party: Party, name: str, arguments: object) -> Reply:
        return Step(self.journal, self.context(), party, name).take(arguments)

    def _persist(self, name: str, step: Callable[[], Reply], *, at_once: bool) -> Reply:
        while True:
            if not at_once and (obstacle := self.obstacle()):
                # It is not the worker's doing, so it is not journalled and spends no budget.
                return refusal(name, [obstacle])
            try:
                self.definition.upgrade_if_automatic(self.ports.clock)
                if self.view.intent:
                    self.recover()
                return step()
            except OvertakenError:
                continue


def _name_and_arguments(action: object, arguments: object) -> tuple[str, object]:
    """A typed caller's value is both the name and the arguments."""
    return name_in(action), action if isinstance(action, Trigger) else arguments
