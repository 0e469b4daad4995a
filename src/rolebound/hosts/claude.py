"""Claude Code's hook events, answered for a run. It imports nothing of Claude's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rolebound._engine.run import Run
from rolebound._log import log_error
from rolebound._work.host_tools import HostTool
from rolebound.hosts._hooks.claude import EVENTS, dialect
from rolebound.hosts._hooks.events import HookEvent
from rolebound.hosts._hooks.session import Session, failure
from rolebound.hosts._hooks.tool_rules import needs_no_judging

__all__ = ["respond"]


def respond(
    run: Run, event: Mapping[str, Any], describe: Mapping[str, HostTool] | None = None
) -> dict[str, Any]:
    """Answer one hook event. It never raises: what cannot be judged is blocked.

    Nothing is remembered between events, so a tool that the role's moves name is refused.

    Args:
        run: The run that the session works on.
        event: The event's JSON object, as Claude Code sends it.
        describe: What tools beyond Claude Code's own do. Any other is taken to run commands.

    Returns:
        The JSON object to send back. It is empty if there is nothing to say.
    """
    session = Session(lambda: run, dialect, {}, "event", describe or {})
    return _respond(run, event, lambda read: dialect.write(read, session.answer(read)))


def _respond(
    run: Run, payload: Mapping[str, Any], answer: Callable[[HookEvent], dict[str, Any]]
) -> dict[str, Any]:
    # Until it has been read, its name alone says in what form to fail.
    kind = EVENTS.get(str(payload.get("hook_event_name")), "prompt")
    event = HookEvent(kind, was_vetoed=bool(payload.get("stop_hook_active")))
    try:
        if (read := dialect.read(payload)) is None or needs_no_judging(event := read):
            return {}
        return answer(event)
    except Exception as error:
        log_error("hook.failed", run_id=run.id)
        return dialect.write(event, failure(event, error))
