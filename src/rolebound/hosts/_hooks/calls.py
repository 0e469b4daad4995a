"""Reporting a coding agent's tool calls to a role that names some of its tools.

Theory of operation. A call begins at the event before the tool, and ends at the event after it. In
between, its ticket is in the session's state, under the client's id for the call. Where there is
no id, the tool and its arguments tell which call has ended.

The event after the tool may never come, as when the client's own permissions deny the call.

- If the client has a record of denying it, or says that its batch is over, the call never ran.
- Otherwise nobody knows. It is left *unanswered* when the turn ends, or sooner if it is overdue and
  holds up another call. A result that comes after that still settles it.

An ended call leaves the state before the run is even opened. So if the store then fails, its batch
does not go on to say that it never ran.
"""

from __future__ import annotations

import getpass
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from rolebound._engine import host_news, tool_calls
from rolebound._engine.run import Run
from rolebound._engine.tool_calls import Permit
from rolebound._work.host_tools import HostTool
from rolebound.hosts._hooks.events import ToolCall
from rolebound.hosts._hooks.state import State, digest

WAIT = 20.0
"""Seconds that a call waits for another. A hook that outlasts its limit lets the call through."""
_PREFIX = "call-"


class Begun(NamedTuple):
    ticket: str
    name: str
    """The role's name for the tool."""
    tool: str
    """The client's."""
    id: str
    arguments: str
    """Their digest."""
    at: float
    request: str | None
    """The confirmation that the client is putting to the person."""

    @property
    def key(self) -> str:
        return f"{_PREFIX}{digest(self.ticket)}"

    def has_arguments(self, arguments: Mapping[str, Any]) -> bool:
        return self.arguments == _digest_of(arguments)


def begin(
    run: Run,
    state: State,
    name: str,
    call: ToolCall,
    paths: Mapping[str, Any],
    tool: HostTool,
    *,
    detached: bool,
    can_ask: bool = False,
    can_wait: bool = True,
) -> Permit:
    """If the permit is true and has a `request`, the client must ask the person first."""
    if detached:
        _give_up_on_overdue(run, state, name)
    asked = tool_calls.Asked(
        name, paths, call.id, tool, lambda _: call.arguments, detached, host_will_ask=can_ask
    )
    permit = tool_calls.begin_in_turn(run._engine, asked, WAIT if can_wait else 0)
    if permit.ok and permit.ticket:
        arguments, now = _digest_of(call.arguments), time.time()
        begun = Begun(permit.ticket, name, call.name, call.id, arguments, now, permit.request)
        state[begun.key] = json.dumps(begun)
    return permit


def find(state: State, call: ToolCall) -> Begun | None:
    """The latest that fits, since an earlier one with the same id or arguments was denied."""
    known = sorted(_all(state), key=lambda begun: begun.at, reverse=True)
    if call.id:
        return next((begun for begun in known if begun.id == call.id), None)
    same_tool = [begun for begun in known if begun.tool == call.name]
    exact = (begun for begun in same_tool if begun.has_arguments(call.arguments))
    return next(exact, same_tool[0] if same_tool else None)


def any_under_way(state: State) -> bool:
    return any(_all(state))


def take(state: State, call: ToolCall) -> Begun | None:
    """Find a call that has ended, and forget it."""
    if begun := find(state, call):
        state.pop(begun.key, None)
    return begun


def end(run: Run, begun: Begun, call: ToolCall, client: str) -> None:
    if begun.request and not call.never_started:  # It has run, so the person said yes.
        host_news.approve_under_way(run._engine, begun.ticket, begun.request, _person(client))
    if call.never_started:
        run.end_call(begun.ticket, call.result, "not_run")
    elif call.goes_on:
        host_news.give_up_on(run._engine, begun.ticket, "The client moved it to the background.")
    # The client itself fills in the arguments of its own tools.
    elif call.mcp_tool and not begun.has_arguments(call.arguments):
        host_news.give_up_on(run._engine, begun.ticket, "Another hook changed its arguments.")
    else:
        run.end_call(begun.ticket, call.result, "error" if call.has_failed else "returned")


def end_denied(run: Run, state: State, was_denied: Callable[[str], bool]) -> None:
    """`was_denied` is given the client's id for each call that has not ended."""
    for begun in _all(state):
        if begun.id and was_denied(begun.id):
            state.pop(begun.key, None)
            run.end_call(begun.ticket, "The client did not permit it.", "not_run")


def give_up_on_all(run: Run, state: State) -> None:
    """The turn is over, and the client has not said how these ended."""
    for begun in _all(state):
        _give_up(run, state, begun)


def _give_up_on_overdue(run: Run, state: State, name: str) -> None:
    rules = run.role._tool_rules.named
    for begun in _all(state):
        is_in_the_way = begun.name in rules and rules[name].waits_for(rules[begun.name])
        if is_in_the_way and time.time() - begun.at >= WAIT:
            _give_up(run, state, begun)


def _give_up(run: Run, state: State, begun: Begun) -> None:
    host_news.give_up_on(run._engine, begun.ticket, "The client did not say how it ended.")
    if begun.ticket not in run._engine.view.calls.open:
        state.pop(begun.key, None)


def _all(state: State) -> Iterator[Begun]:
    for key in list(state):
        if key.startswith(_PREFIX) and (stored := state.get(key)):
            yield Begun(*json.loads(stored))


def _digest_of(arguments: Mapping[str, Any]) -> str:
    return digest(json.dumps(arguments, sort_keys=True, default=repr))


def _person(client: str) -> str:
    try:
        return f"{getpass.getuser()}, in {client}"
    except (KeyError, OSError):
        return f"User {os.getuid()}, in {client}"
