"""GitHub Copilot CLI's hooks, installed in PascalCase: only then does an event say which it is.

Its tools then go by Claude Code's names, but keep their own arguments. A veto comes back as a
prompt, and a call has no id.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from rolebound.hosts._hooks.client_tools import ClientTools
from rolebound.hosts._hooks.dialect import Dialect, Payload
from rolebound.hosts._hooks.events import Answer, HookEvent, Kind, ToolCall
from rolebound.hosts._hooks.fields import kind_of, optional, required

EVENTS: Mapping[str, Kind] = {
    "SessionStart": "session_start",  # It runs at the same time as the first prompt's hook.
    "PreCompact": "session_start",  # So that the agent is briefed again.
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "stop",
    "SessionEnd": "session_end",
}
_NEED_NO_ANSWER = (
    "ErrorOccurred", "Notification", "PermissionRequest", "SubagentStart", "SubagentStop",
)  # fmt: skip
_TOOLS = ClientTools(
    readers={"Read": "path", "Glob": "paths", "Grep": "paths"},
    writers={"Edit": "path", "Write": "path"},
    patchers={"apply_patch": "input"},
    shells=["Bash"],
    harmless=(
        "Agent", "AskUserQuestion", "TodoWrite", "WebFetch", "WebSearch", "exit_plan_mode",
        "fetch_copilot_cli_documentation", "list_agents", "list_bash", "read_agent", "read_bash",
        "report_intent", "session_store_sql", "skill", "stop_bash", "task_complete", "write_agent",
        "sql",  # The session's own database, in which it keeps its to-do list.
    ),
    gateways=["tool_search_tool"],
)  # fmt: skip


def read(payload: Payload) -> HookEvent | None:
    kind = kind_of(payload, EVENTS, _NEED_NO_ANSWER)
    is_call = kind in ("before_tool", "after_tool")
    # A subagent has prompts, stops and a session id of its own.
    parent = optional(payload, "parent_agent_id", "")
    if kind is None or (parent and not is_call):
        return None
    session, folder = parent or optional(payload, "session_id", ""), optional(payload, "cwd", "")
    prompt = optional(payload, "prompt", "")
    return HookEvent(
        kind,
        session=session,
        folder=folder,
        prompt=prompt,
        is_automatic=prompt.startswith("<system_notification>"),
        call=_read_call(payload, folder) if is_call else None,
        is_subagent=bool(parent),
        was_vetoed=bool(payload.get("stop_hook_active")),
        continues=payload["hook_event_name"] == "PreCompact",
    )


def _read_call(payload: Payload, folder: str) -> ToolCall:
    name, given = required(payload, "tool_name", str), payload.get("tool_input")
    if name == "Edit" and isinstance(given, str):
        name, given = "apply_patch", {"input": given}
    else:
        given = required(payload, "tool_input", dict)
    result: Payload = optional(payload, "tool_result", {})
    server, _, tool = name.rpartition("-")  # None of its own tools has a hyphen.
    call = ToolCall(
        name,
        given,
        result=payload.get("error") or result.get("text_result_for_llm"),
        has_failed=payload["hook_event_name"] == "PostToolUseFailure",
        mcp_server=server,
        mcp_tool=tool if server else "",
    )
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return _TOOLS.describe(call, folder, notes=os.path.join(home, "session-state"))


def write(event: HookEvent, answer: Answer) -> dict[str, Any]:
    if answer.refusal and event.kind == "before_tool":
        return {"permissionDecision": "deny", "permissionDecisionReason": answer.refusal}
    if answer.refusal:
        return {"decision": "block", "reason": answer.refusal}
    is_passed_on = answer.context and not event.continues  # Before compaction, it would be lost.
    return {"additionalContext": answer.context} if is_passed_on else {}


dialect = Dialect(
    name="copilot",
    title="GitHub Copilot CLI",
    read=read,
    write=write,
    files=(
        ".github/hooks/rolebound.json",
        ".github/mcp.json",
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
        ".claude/settings.json",  # It obeys their `disableAllHooks` too.
        ".claude/settings.local.json",
    ),
    max_vetoes=8,
    announce=lambda notice: {"type": "progress", "message": notice},
    judges_batch_first=True,
)
