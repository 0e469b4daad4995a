"""One step on something that the host reports: a call, its result, or a message of the user's.

A call is judged as an action is, and can be refused. A result or a message has happened already,
so it is journalled whatever the guards say, and they decide only whether it moves the machine.

A result that comes at a bad time is *held*: journalled at once, but given to moves and memories
only later. Otherwise its move would be lost, and the call could be made again.
"""

from __future__ import annotations

from typing import TypeVar

from attrs import evolve

from rolebound._codec import unstructure
from rolebound._core.briefing import open_tools_text, state_and_requests_text
from rolebound._core.calls import (
    MAX_RESULT_SIZE,
    Failure,
    Held,
    HostEvent,
    Returned,
    UserMessage,
    family_of,
)
from rolebound._core.events import Moved
from rolebound._core.guards import Unmet
from rolebound._core.machine import Trial
from rolebound._core.replies import Reply
from rolebound._core.status import Status
from rolebound._engine.guards import CallRefusedError, redacted
from rolebound._engine.journal import Journal
from rolebound._engine.step import Step
from rolebound._work.context import Context
from rolebound._work.view import RunView

News = TypeVar("News", bound=Returned | UserMessage)

TAKEN = Reply(True, "")
"""The reply to what the host reports, which no model reads."""


class HostStep(Step):
    """`turn` is the view's from before anything was read that the event follows from."""

    def __init__(self, journal: Journal, context: Context, event: HostEvent, turn: int) -> None:
        super().__init__(journal, context, event.party, event._stored_name)
        context.action, self.turn = event, turn
        self.arguments = unstructure(event)

    def _reply(self, moved: Moved, text: str) -> Reply:
        return TAKEN

    def instead(self, event: HostEvent) -> HostStep:
        return HostStep(self.journal, self.context, event, self.turn)

    def judge(self, *, enforce: bool = True) -> Trial:
        view = self.view
        trial = Trial(view.state, view.asked_in, self.ask, enforce)
        if (view.state, self.name) in view.role.machine.table:
            return view.role.machine.choose(trial, self.name)
        message, next_step = state_and_requests_text(view), open_tools_text(view)
        trial.unmet = (
            Unmet(f"This tool is not open now. {message}", next_step, code="out_of_turn"),
        )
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
    _NewsStep(journal, context, _as_stored(journal.view, news), turn, settles).take(None)


def hold(
    journal: Journal, context: Context, result: Returned, turn: int, settles: str | None
) -> None:
    """Journal a result or a failure, to be recorded once it need not wait."""
    content, failed = _as_stored(journal.view, result).content, isinstance(result, Failure)
    held = result._followed_by(Held, content=content, is_error=result.is_error, failed=failed)
    HostStep(journal, context, held, turn).stay(settles=settles)


def next_to_release(view: RunView) -> Returned | None:
    """The oldest held result that need not wait any longer."""
    for call in view.calls.open.values():
        if call.held and not view.ended and not must_wait(view, call.held.released, is_late=True):
            return call.held.released
    return None


def must_wait(view: RunView, result: Returned, *, is_late: bool) -> bool:
    """`is_late` says that other calls may have begun since this one gave no result."""
    table, rules = view.role.machine.table, view.role._tool_rules.named
    if (view.state, result._stored_name) in table:
        if view.due or view.intent:
            return True
    elif _awaits_an_answer(view) and (view.asked_in, result._stored_name) in table:
        return True
    if not is_late or (rule := rules.get(result.tool)) is None:
        return False
    # A look-up that is under way may have seen things as they were before this call.
    others = (rules.get(call.event.tool) for call in view.calls.open.values() if call.is_under_way)
    return any(other and not rule.may_overlap(other) for other in others)


def _awaits_an_answer(view: RunView) -> bool:
    asked = (request.event.action for request in [*view.open.values()])
    return view.status is Status.WAITING and not all(map(family_of, asked))


def _as_stored(view: RunView, news: News) -> News:
    is_read = view.role._tool_rules.content_is_read(news._stored_name)
    is_kept = is_read and len(news.content or "") <= MAX_RESULT_SIZE
    return news if is_kept else evolve(news, content=None)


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
        return TAKEN

    def _request_settled(self) -> str | None:
        return self._settles
