"""Cursor's hooks. A veto comes back as a prompt, and an MCP tool's server goes unnamed."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from rolebound.hosts._hooks.client_tools import ClientTools
from rolebound.hosts._hooks.dialect import Dialect, Payload
from rolebound.hosts._hooks.events import Answer, HookEvent, Kind, ToolCall
from rolebound.hosts._hooks.fields import kind_of, optional, required

EVENTS: Mapping[str, Kind] = {
    "sessionStart": "session_start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before_tool",
    "postToolUse": "after_tool",
    "postToolUseFailure": "after_tool",
    "stop": "stop",
    "sessionEnd": "session_end",
}
# Those that concern a call come as well as preToolUse and postToolUse.
_NEED_NO_ANSWER = (
    "afterAgentResponse", "afterAgentThought", "afterFileEdit", "afterMCPExecution",
    "afterShellExecution", "afterTabFileEdit", "beforeMCPExecution", "beforeReadFile",
    "beforeShellExecution", "beforeTabFileRead", "preCompact", "subagentStart", "subagentStop",
    "workspaceOpen",
)  # fmt: skip
_TOOLS = ClientTools(
    readers=dict.fromkeys(["Grep", "List", "Read", "ReadLints"], "file_path"),
    writers=dict.fromkeys(["Delete", "Write"], "file_path"),
    shells=["Shell"],
    harmless=(
        "AskQuestion", "CreatePlan", "Fetch", "ListMcpResources", "Task", "TodoWrite", "WebFetch",
        "WebSearch",
    ),
)  # fmt: skip


def read(payload: Payload) -> HookEvent | None:
    if (kind := kind_of(payload, EVENTS, _NEED_NO_ANSWER)) is None:
        return None
    # A project's hooks run in its root, which may be any one of the workspace's roots.
    folder = os.getcwd()
    return HookEvent(
        kind,
        session=optional(payload, "conversation_id", ""),
        folder=folder,
        prompt=optional(payload, "prompt", ""),
        call=_read_call(payload, folder) if kind in ("before_tool", "after_tool") else None,
        was_interrupted=payload.get("status") in ("aborted", "error"),
        was_vetoed=bool(payload.get("loop_count")),
    )


def _read_call(payload: Payload, folder: str) -> ToolCall:
    name, output = required(payload, "tool_name", str), optional(payload, "tool_output", "")
    call = ToolCall(
        name,
        required(payload, "tool_input", dict),
        id=optional(payload, "tool_use_id", ""),
        result=json.loads(output) if output else payload.get("error_message"),
        goes_on=payload.get("failure_type") == "timeout" or bool(payload.get("is_interrupt")),
        has_failed=payload["hook_event_name"] == "postToolUseFailure",
        never_started=payload.get("failure_type") == "permission_denied",
        mcp_tool=name.removeprefix("MCP:") if name.startswith("MCP:") else "",
    )
    return _TOOLS.describe(call, folder, notes=os.path.expanduser("~/.cursor/plans"))


def write(event: HookEvent, answer: Answer) -> dict[str, Any]:
    if event.kind == "stop":  # It has no field for the person: a message would send the agent back.
        return {"followup_message": answer.refusal} if answer.refusal else {}
    written = {"additional_context": answer.context, "user_message": answer.notice}
    if answer.refusal:  # The agent is given the user's message in some clients, its own in others.
        written |= dict.fromkeys(["user_message", "agent_message"], answer.refusal)
        written["permission"] = "deny"
    return {key: text for key, text in written.items() if text}


dialect = Dialect(
    name="cursor",
    title="Cursor",
    read=read,
    write=write,
    files=(".cursor/hooks.json", ".cursor/mcp.json"),
    max_context=10_000,
)
