"""One step on something that the host reports: a call, its result, or a message of the user's.

A call is judged as an action is, and can be refused. A result or a message has happened already,
so it is journalled whatever the guards say, and they decide only whether it moves the machine.
"""

from __future__ import annotations

from attrs import evolve

from rolebound._codec import unstructure
from rolebound._core.briefing import open_tools_text, state_and_requests_text
from rolebound._core.calls import (
    MAX_RESULT_SIZE,
    Failure,
    HostEvent,
    Result,
    Returned,
    UserMessage,
)
from rolebound._core.events import Moved
from rolebound._core.guards import Unmet
from rolebound._core.machine import Trial
from rolebound._core.replies import Reply
from rolebound._engine.guards import CallRefusedError, redacted
from rolebound._engine.journal import Journal
from rolebound._engine.step import Step
from rolebound._work.context import Context


class HostStep(Step):
    """`turn` is the view's from before anything was read that the event follows from."""

    def __init__(self, journal: Journal, context: Context, event: HostEvent, turn: int) -> None:
        super().__init__(journal, context, event.party, event.stored_name)
        context.action, self.turn = event, turn
        self.arguments = unstructure(event)

    def instead(self, event: HostEvent) -> HostStep:
        return HostStep(self.journal, self.context, event, self.turn)

    def judge(self, *, enforce: bool = True) -> Trial:
        view = self.view
        trial = Trial(view.state, view.asked_in, self.ask, enforce)
        if (view.state, self.name) in view.role.machine.table:
            return view.role.machine.choose(trial, self.name)
        message, next_step = state_and_requests_text(view), open_tools_text(view)
        trial.unmet = (Unmet(f"It is not open now. {message}", next_step, code="out_of_turn"),)
        return trial

    def stay(
        self, *, opens: bool = False, settles: str | None = None, waived: tuple[Unmet, ...] = ()
    ) -> Moved:
        """Journal the event, with no move."""
        view = self.view
        moved = Moved(
            at=self.context.now(),
            action=self.name,
            arguments=self.arguments,
            source=view.state,
            to=view.state,
            status=view.status.value,
            opens=view.next_request_id if opens else None,
            settles=settles,
            then=view.due,
            facts=self.ask.record(),
            waived=waived and redacted(waived),
        )
        self.journal.append(moved, self.turn)
        return moved


def record(
    journal: Journal,
    context: Context,
    news: Returned | UserMessage,
    turn: int,
    settles: str | None = None,
) -> None:
    """Journal a result, a failure or a message, with its move if it has one."""
    is_read = journal.view.role._tool_rules.content_is_read(news.stored_name)
    if not is_read or len(news.content or "") > MAX_RESULT_SIZE:
        news = evolve(news, content=None)
    _NewsStep(journal, context, news, turn, settles).take(None)


def record_settlement(journal: Journal, context: Context) -> None:
    """Journal as a call's result what the coordinator has said of it."""
    turn = journal.view.turn
    for call in journal.view.calls.open.values():
        if call.settlement:
            kind = Result if call.settlement["outcome"] == "done" else Failure
            news = call.event.followed_by(kind, content=call.settlement["result"])
            record(journal, context, news, turn)
            break


class _NewsStep(HostStep):
    def __init__(
        self, journal: Journal, context: Context, event: HostEvent, turn: int, settles: str | None
    ) -> None:
        super().__init__(journal, context, event, turn)
        self._settles = settles

    def take(self, arguments: object) -> Reply:
        has_move = (self.view.state, self.name) in self.view.role.machine.table
        trial = self.judge() if has_move else None
        if trial and trial.allowed and trial.move and not (trial.move.effect and self.view.intent):
            try:
                return self._take(trial.move, trial)
            except CallRefusedError:  # Its effect failed, which changes nothing of what happened.
                pass
        self.stay(settles=self._settles)
        return Reply(True, "")

    def _request_settled(self) -> str | None:
        return self._settles
