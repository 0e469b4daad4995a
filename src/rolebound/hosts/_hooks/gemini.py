"""Gemini CLI's hooks. A veto comes back as a prompt, and a call has no id."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from rolebound.hosts._hooks.client_tools import ClientTools
from rolebound.hosts._hooks.dialect import Dialect, Payload
from rolebound.hosts._hooks.events import Answer, HookEvent, Kind, ToolCall
from rolebound.hosts._hooks.fields import kind_of, optional, required

EVENTS: Mapping[str, Kind] = {
    "SessionStart": "session_start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before_tool",
    "AfterTool": "after_tool",
    "AfterAgent": "stop",
    "SessionEnd": "session_end",
}
_NEED_NO_ANSWER = (
    "AfterModel",
    "BeforeModel",
    "BeforeToolSelection",
    "Notification",
    "PreCompress",
)
_TOOLS = ClientTools(
    readers={
        "read_file": "file_path",
        "read_many_files": "include",
        **dict.fromkeys(["glob", "grep_search", "list_directory"], "dir_path"),
    },
    writers={"replace": "file_path", "write_file": "file_path"},
    shells=["run_shell_command"],
    harmless=(
        "activate_skill", "ask_user", "complete_task", "enter_plan_mode", "exit_plan_mode",
        "get_internal_docs", "google_web_search", "invoke_agent", "list_background_processes",
        "list_mcp_resources", "read_background_output", "read_mcp_resource",
        "tracker_add_dependency", "tracker_create_task", "tracker_get_task", "tracker_list_tasks",
        "tracker_update_task", "tracker_visualize", "update_topic", "web_fetch", "write_todos",
    ),
)  # fmt: skip
# With -p, what hooks gave at the session's start is put before the person's words.
_HOOKS_CONTEXT = r"(?s)\A<hook_context>.*</hook_context>\s*"


def read(payload: Payload) -> HookEvent | None:
    if (kind := kind_of(payload, EVENTS, _NEED_NO_ANSWER)) is None:
        return None
    folder = optional(payload, "cwd", "")
    prompt = optional(payload, "prompt", "") if kind == "prompt" else ""
    return HookEvent(
        kind,
        session=optional(payload, "session_id", ""),
        folder=folder,
        prompt=prompt and re.sub(_HOOKS_CONTEXT, "", prompt),
        call=_read_call(payload, folder) if kind in ("before_tool", "after_tool") else None,
        was_vetoed=bool(payload.get("stop_hook_active")),  # Only until it next calls a tool.
        continues=payload.get("reason") == "clear",
    )


def _read_call(payload: Payload, folder: str) -> ToolCall:
    response: Payload = optional(payload, "tool_response", {})
    mcp: Payload = optional(payload, "mcp_context", {})
    has_failed = bool(response.get("error"))
    call = ToolCall(
        required(payload, "tool_name", str),
        required(payload, "tool_input", dict),
        # What the model is given of an MCP tool's result is wrapped in tags.
        result=response.get("returnDisplay" if mcp and not has_failed else "llmContent"),
        has_failed=has_failed,
        mcp_server=optional(mcp, "server_name", ""),
        mcp_tool=optional(mcp, "tool_name", ""),
    )
    notes, name = os.path.split(os.path.dirname(optional(payload, "transcript_path", "")))
    return _TOOLS.describe(call, folder, notes=notes if name == "chats" else "")


def write(event: HookEvent, answer: Answer) -> dict[str, Any]:
    written: dict[str, Any] = {"systemMessage": answer.notice} if answer.notice else {}
    if answer.refusal:
        written |= {"decision": "deny", "reason": answer.refusal}
    if answer.context:
        written["hookSpecificOutput"] = {"additionalContext": answer.context}
    return written


dialect = Dialect(
    name="gemini",
    title="Gemini CLI",
    read=read,
    write=write,
    files=(".gemini/settings.json",),
    judges_batch_first=True,
)
