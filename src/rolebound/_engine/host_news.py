"""What the host reports: how a call has ended, and what the user has said.

A call whose process has died, whose time is up, or that raised is *unanswered*. If it may have had
consequences it becomes a request, and other such calls are refused until the coordinator has
settled it.
"""

from __future__ import annotations

from typing import Literal

from attrs import evolve

from rolebound._core.calls import (
    Continued,
    Failure,
    Result,
    ToolEvent,
    Unanswered,
    UserMessage,
)
from rolebound._core.ledger import APPROVE, OpenCall
from rolebound._core.observers import Activity
from rolebound._core.replies import Reply
from rolebound._engine.engine import Engine
from rolebound._engine.guards import explain
from rolebound._engine.host_step import TAKEN, HostStep, hold, must_wait, record
from rolebound._engine.journal import OvertakenError
from rolebound._engine.payloads import (
    says_it_is_an_error,
    text_of,
)
from rolebound._engine.processes import is_alive, this_process
from rolebound._secrets import redact
from rolebound._text import clip

Outcome = Literal["returned", "error", "raised", "not_run", "paused"]


def end(engine: Engine, ticket: str, outcome: Outcome, result: object) -> None:
    def take() -> Reply:
        turn = _catch_up(engine)
        if call := _find(engine, ticket):
            with engine.during(Activity("result", call.event.tool, result, call.event.id)):
                _close(engine, call, _read_outcome(engine, call.event, outcome, result), turn)
        return TAKEN

    if ticket:
        engine.advance("The result", take, at_once=True)


def give_up_on(engine: Engine, ticket: str, cause: str) -> None:
    """Leave a call unanswered, since its host will not learn what came of it."""

    def take() -> Reply:
        turn = _catch_up(engine)
        if call := _find(engine, ticket):
            _close(engine, call, call.event._followed_by(Unanswered, cause=cause), turn)
        return TAKEN

    engine.advance("The result", take, at_once=True)


def approve_under_way(engine: Engine, ticket: str, request: str, by: str) -> None:
    """Journal the yes that a person gave to the host's own question, which that call has used."""
    engine.journal.catch_up()
    if ticket in engine.view.calls.open and request in engine.view.open:
        engine.send("coordinator", APPROVE, {"by": by, "id": request})


def _close(engine: Engine, call: OpenCall, news: Result | Failure | Unanswered, turn: int) -> None:
    if isinstance(news, Unanswered):
        if call.request is None:
            _leave_unanswered(engine, news, turn)
    # If another process has upgraded the run meanwhile, the move is for the new role to choose.
    elif engine.obstacle() or must_wait(engine.view, news, is_late=bool(call.request)):
        hold(engine.journal, engine.context(), news, turn, call.request)
    else:
        record(engine.journal, engine.context(), news, turn, call.request)


def hear(engine: Engine, content: object, given_id: object) -> None:
    id = "" if given_id is None else str(given_id)

    def take() -> Reply:
        turn = bring_up_to_date(engine)  # So that this turn's briefing shows a silent call.
        if not engine.view.ended and not (id and id in engine.view.calls.heard):
            message = UserMessage(id=id, content=text_of(content))
            record(engine.journal, engine.context(), message, turn)
        return TAKEN

    role = engine.view.role
    if role._tool_rules.hears_the_user or role.workspace is None or engine.budget.refused_calls:
        engine.advance("The message", take)


def as_id(given: object) -> str:
    return "" if given is None else clip(str(given), 200)


def _find(engine: Engine, ticket: str) -> OpenCall | None:
    """By its ticket, or else by the host's id. One whose result is known is closed."""
    view, calls = engine.view, engine.view.calls.open
    call = calls.get(ticket) or next(
        (call for call in reversed(calls.values()) if call.event.id == as_id(ticket)), None
    )
    if call is None or call.held or view.ended:
        return None
    # A role that the run is not under, and that lacks the tool, cannot tell a failure of it.
    return (
        None if engine.obstacle() and call.event.tool not in view.role._tool_rules.named else call
    )


def _read_outcome(
    engine: Engine, call: ToolEvent, outcome: Outcome, returned: object
) -> Result | Failure | Unanswered:
    # What ran before a pause has run, though the rest never started.
    if outcome == "paused" or (outcome == "not_run" and isinstance(call, Continued)):
        return call._followed_by(Unanswered, cause="It was paused.", paused=True)
    if outcome == "raised":
        how = explain(returned) if isinstance(returned, BaseException) else _quote(str(returned))
        return call._followed_by(Unanswered, cause=f"It raised {how}.")
    try:
        is_error = outcome != "returned" or says_it_is_an_error(returned)
        fields = {"content": text_of(returned), "is_error": is_error}
        result, failed = call._followed_by(Result, **fields), engine.view.role.failed
        if outcome == "not_run" or (failed and failed(evolve(result))):
            return call._followed_by(Failure, **fields)
    except Exception as error:
        engine.context()._failed_at("result_unread", tool=call.tool)
        return call._followed_by(Unanswered, cause=f"Its result was not read: {explain(error)}.")
    if result.is_error:
        cause = f"It gave an error that the role does not recognise: {_quote(result.text)}"
        return call._followed_by(Unanswered, cause=cause)
    return result


def _quote(text: str) -> str:
    return clip(redact(text), 300)


def _leave_unanswered(engine: Engine, call: Unanswered, turn: int) -> None:
    rule = engine.view.role._tool_rules.named.get(call.tool)
    step = HostStep(engine.journal, engine.context(), call, turn)
    step.stay(opens=not rule or rule.must_be_settled)


def bring_up_to_date(engine: Engine) -> int:
    """Take in what other processes and time have done. Returns the turn to judge at."""
    engine.journal.catch_up()
    if engine.view.calls.open and not engine.obstacle():
        _give_up_on_silent_calls(engine)
    engine.follow_up()
    turn = engine.view.turn
    if engine.obstacle():  # One of them has upgraded the run, and this role may not judge it.
        raise OvertakenError
    return turn


def _give_up_on_silent_calls(engine: Engine) -> None:
    for ticket, call in engine.view.calls.open.items():
        if call.is_under_way and (cause := _why_silent(engine, call)):
            turn = _catch_up(engine)  # Whatever a dead process wrote, it has written by now.
            if engine.view.calls.open.get(ticket) is call and not engine.view.ended:
                _leave_unanswered(engine, call.event._followed_by(Unanswered, cause=cause), turn)


def _catch_up(engine: Engine) -> int:
    engine.journal.catch_up()
    return engine.view.turn


def _why_silent(engine: Engine, call: OpenCall) -> str:
    process, limit = call.event.ticket.partition("#")[0], engine.budget.call_seconds
    if process and process != this_process() and is_alive(process) is False:
        return "Its process died."
    if limit is not None and engine.ports.clock() - call.since > limit:
        return f"It gave no result in {limit:g} seconds."
    return ""
