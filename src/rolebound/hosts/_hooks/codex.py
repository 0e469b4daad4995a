"""Codex's hooks. It names its events, and takes its answers, as Claude Code does."""

from __future__ import annotations

import os
from collections.abc import Mapping

from rolebound.hosts._hooks import claude
from rolebound.hosts._hooks.client_tools import ClientTools, as_mcp
from rolebound.hosts._hooks.dialect import Dialect, Payload
from rolebound.hosts._hooks.events import HookEvent, Kind, ToolCall
from rolebound.hosts._hooks.fields import kind_of, optional, required

CONTEXT_LIMIT = 50_000
"""How much context the hooks are installed to pass on, in tokens. A token is at least a byte."""

EVENTS: Mapping[str, Kind] = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",  # It is not sent for a call that has failed.
    "Stop": "stop",  # Nor this for a turn that was cut short.
    "SessionEnd": "session_end",
}
_NEED_NO_ANSWER = (
    "Interrupt", "PermissionRequest", "PostCompact", "PostModelRequest", "PreCompact",
    "PreModelRequest", "SubagentStart", "SubagentStop",
)  # fmt: skip
_TOOLS = ClientTools(
    readers={"view_image": "path"},
    writers={},
    patchers={"apply_patch": "command"},
    shells=["Bash"],
    harmless=(
        "close_agent", "create_goal", "curr_time", "followup_task", "get_goal", "interrupt_agent",
        "list_agent_models", "list_agents", "list_mcp_resource_templates", "list_mcp_resources",
        "read_mcp_resource", "request_user_input", "request_user_input_async", "resume_agent",
        "send_input", "send_message", "sleep", "spawn_agent", "update_goal", "update_plan",
        "wait_agent",
    ),
    gateways=["exec", "tool_search", "wait"],
)  # fmt: skip
# For some models, its own tools are in namespaces, which it joins to their names.
_NAMESPACES = ("clock", "collaboration", "goals", "message_user", "multi_agent_v1")


def read(payload: Payload) -> HookEvent | None:
    kind = kind_of(payload, EVENTS, _NEED_NO_ANSWER)
    is_subagent = bool(payload.get("agent_id"))
    if kind is None or (is_subagent and kind == "prompt"):
        return None
    return HookEvent(
        kind,
        session=optional(payload, "session_id", ""),
        folder=os.getcwd(),  # The event's `cwd` is wherever the agent chose to run a command.
        prompt=optional(payload, "prompt", ""),
        call=_read_call(payload) if kind in ("before_tool", "after_tool") else None,
        is_subagent=is_subagent,
        was_vetoed=bool(payload.get("stop_hook_active")),
        continues=payload.get("source") == "compact",
    )


def _read_call(payload: Payload) -> ToolCall:
    call = ToolCall(
        _without_namespace(required(payload, "tool_name", str)),
        required(payload, "tool_input", dict),
        id=optional(payload, "tool_use_id", ""),
        result=payload.get("tool_response"),
    )
    return _TOOLS.describe(as_mcp(call), required(payload, "cwd", str))


def _without_namespace(name: str) -> str:
    short = (name.removeprefix(space).lstrip("_") for space in _NAMESPACES)
    return next((tool for tool in short if tool in _TOOLS.harmless), name)


dialect = Dialect(
    name="codex",
    title="Codex",
    read=read,
    write=claude.write,
    files=(".codex/hooks.json", ".codex/config.toml"),
    max_context=CONTEXT_LIMIT,
)
