"""Whether the worker may stop, and what follows when it does."""

from __future__ import annotations

from threading import Event as Flag

from rolebound._core.actions import Halt, Stopped
from rolebound._core.briefing import open_tools_text, state_and_requests_text
from rolebound._core.guards import Unmet
from rolebound._core.names import name_of
from rolebound._core.replies import Reply, refusal
from rolebound._core.status import Status
from rolebound._engine.engine import Engine
from rolebound._engine.step import version_seen
from rolebound._engine.tool_access import record_refusal
from rolebound._work.view import RunView


def may_stop(engine: Engine) -> Reply:
    view = engine.view
    engine.journal.catch_up()
    if view.status is not Status.RUNNING or view.may_reply:
        return Reply(True, state_and_requests_text(view))
    if obstacle := engine.obstacle():
        return Reply(True, obstacle.message)
    if _judges_a_stop(view):
        return engine.dry_run("library", Stopped(), None, None, slow=True)
    message = "Only a tool call ends this run; saying that you are done does not. "
    message += state_and_requests_text(view)
    return refusal("Stopping", [Unmet(message, open_tools_text(view), code="still_running")])


def try_stop(engine: Engine, cancel: Flag | None = None) -> Reply:
    view, limit = engine.view, engine.budget.stops
    with engine.lock:
        engine.journal.catch_up()
        is_judged = _judges_a_stop(view) and not engine.obstacle()
        veto = engine.send("library", Stopped(), None, cancel) if is_judged else may_stop(engine)
        if veto.ok:
            if view.ended:
                engine.leave_handoff()
            return veto
        tree, stall = version_seen(engine.context()), view.stalls.get("stop")
        vetoes = stall.count if stall and stall.version == tree else 0
        if limit is None or vetoes < limit:
            reply = record_refusal(engine, "stop", "Stopping", veto.unmet, tree=tree)
            if not reply.ok:
                return reply
        how = "with its work unproven" if is_judged else "without finishing or giving up"
        reason = f"The worker stopped {how}, after {vetoes} reminders."
        engine.send("library", Halt("failed", reason))
        return Reply(True, f"{reason} {state_and_requests_text(view)}")


def _judges_a_stop(view: RunView) -> bool:
    has_move = (view.state, name_of(Stopped)) in view.role.machine.table
    return has_move and view.status is Status.RUNNING
