"""What our own plugins send and take, for clients that load code and have no command hooks.

An event is a `HookEvent` as JSON, and an answer is an `Answer`. The plugin tells a call's name,
id, arguments and result, and leaves it to its client's dialect to say what the call does.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast, get_args

from rolebound.hosts._hooks.dialect import Payload
from rolebound.hosts._hooks.events import Answer, HookEvent, Kind, ToolCall
from rolebound.hosts._hooks.fields import optional, required


def read(payload: Payload, describe: Callable[[ToolCall, str], ToolCall]) -> HookEvent:
    """`describe` is given a call and the session's folder."""
    kind, folder = required(payload, "kind", str), required(payload, "folder", str)
    if kind not in get_args(Kind):
        raise ValueError(f"{kind} is no event that is known of this agent")
    is_call = kind in ("before_tool", "after_tool")
    return HookEvent(
        cast(Kind, kind),
        session=required(payload, "session", str),
        folder=folder,
        prompt=optional(payload, "prompt", ""),
        call=describe(_read_call(required(payload, "call", dict)), folder) if is_call else None,
        is_subagent=optional(payload, "is_subagent", False),
        is_automatic=optional(payload, "is_automatic", False),
        was_interrupted=optional(payload, "was_interrupted", False),
        was_vetoed=optional(payload, "was_vetoed", False),
        continues=optional(payload, "continues", False),
        run_directory=optional(payload, "run_directory", ""),
    )


def _read_call(call: Payload) -> ToolCall:
    return ToolCall(
        required(call, "name", str),
        required(call, "arguments", dict),
        id=optional(call, "id", ""),
        result=call.get("result"),
        has_failed=optional(call, "has_failed", False),
        never_started=optional(call, "never_started", False),
        mcp_server=optional(call, "mcp_server", ""),
        mcp_tool=optional(call, "mcp_tool", ""),
    )


def write(event: HookEvent, answer: Answer) -> dict[str, Any]:
    return {name: text for name, text in answer._asdict().items() if text}
