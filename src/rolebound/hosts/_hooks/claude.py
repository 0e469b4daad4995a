"""Claude Code's hooks. claude-agent-sdk sends the same events."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rolebound._paths import is_within
from rolebound.hosts._hooks.client_tools import ClientTools, as_mcp
from rolebound.hosts._hooks.dialect import Dialect, Payload
from rolebound.hosts._hooks.events import Answer, HookEvent, Kind, ToolCall
from rolebound.hosts._hooks.fields import kind_of, optional, required

EVENTS: Mapping[str, Kind] = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "PostToolBatch": "after_batch",
    "Stop": "stop",
    "SessionEnd": "session_end",
}
_NEED_NO_ANSWER = (
    "ConfigChange", "CwdChanged", "Elicitation", "ElicitationResult", "FileChanged",
    "InstructionsLoaded", "Interrupt", "MessageDisplay", "Notification", "PermissionDenied",
    "PermissionRequest", "PostCompact", "PreCompact", "Setup", "StopFailure", "SubagentStart",
    "SubagentStop", "TaskCompleted", "TaskCreated", "TeammateIdle", "UserPromptExpansion",
)  # fmt: skip
_TOOLS = ClientTools(
    readers={"Read": "file_path", "Glob": "path", "Grep": "path", "LS": "path"},
    writers={
        **dict.fromkeys(["Edit", "MultiEdit", "Write"], "file_path"),
        "NotebookEdit": "notebook_path",
    },
    shells=["Bash", "Monitor", "PowerShell"],
    harmless=(
        "Agent", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "ListMcpResourcesTool",
        "ReadMcpResourceTool", "Skill", "StructuredOutput", "Task", "TaskCreate", "TaskGet",
        "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite", "WebFetch", "WebSearch",
    ),
    gateways=["ToolSearch"],
)  # fmt: skip
_IN_THE_BACKGROUND = r'MCP tool "[^"]*" is still running\b.* moved to the background'
_MAY_NEVER_END = ("shell", "monitor")
_MODES_THAT_ASK = ("default", "acceptEdits", "plan")


def read(payload: Payload) -> HookEvent | None:
    if (kind := kind_of(payload, EVENTS, _NEED_NO_ANSWER)) is None:
        return None
    event = HookEvent(
        kind,
        transcript=optional(payload, "transcript_path", ""),
        session=optional(payload, "session_id", ""),
        folder=optional(payload, "cwd", ""),
        is_subagent=bool(payload.get("agent_id")),
    )
    return event._replace(**_details(event, payload))


def _details(event: HookEvent, payload: Payload) -> dict[str, Any]:
    match event.kind:
        case "session_start":
            return {"continues": payload.get("source") == "compact"}
        case "prompt":
            prompt = optional(payload, "prompt", "")
            return {
                "prompt": prompt,
                "prompt_id": optional(payload, "prompt_id", ""),
                "is_automatic": prompt.startswith("<task-notification>"),
            }
        case "before_tool" | "after_tool":
            can_ask = payload.get("permission_mode") in _MODES_THAT_ASK
            return {"call": _read_call(payload, event.folder), "can_ask": can_ask}
        case "after_batch":
            return {"batch": tuple(map(_read_batched_call, _objects(payload, "tool_calls")))}
        case "stop":
            tasks = [task.get("type") for task in _objects(payload, "background_tasks")]
            return {
                "was_vetoed": bool(payload.get("stop_hook_active")),
                "is_waiting": any(task not in _MAY_NEVER_END for task in tasks),
                "has_background_commands": any(task in _MAY_NEVER_END for task in tasks),
            }
        case "session_end":
            return {"continues": payload.get("reason") in ("clear", "resume")}


def _read_call(payload: Payload, folder: str) -> ToolCall:
    name, given = required(payload, "tool_name", str), required(payload, "tool_input", dict)
    error = optional(payload, "error", "")
    call = ToolCall(
        name,
        given,
        id=optional(payload, "tool_use_id", ""),
        result=error or payload.get("tool_response"),
        has_failed=payload["hook_event_name"] == "PostToolUseFailure",
        never_started=error.startswith("Input validation"),
    )
    if (call := as_mcp(call)).mcp_tool:
        return call._replace(result=_unwrapped(call.result), goes_on=_goes_on(call.result))
    call = _TOOLS.describe(call, folder)
    is_a_note = bool(call.paths) and all(_is_a_note(path, payload) for path in call.paths)
    return call._replace(
        is_housekeeping=call.is_housekeeping or is_a_note,
        opens_worktree=name == "EnterWorktree" or given.get("isolation") == "worktree",
    )


def _unwrapped(result: object) -> object:
    """Python's MCP servers send text both as itself and as {"result": TEXT}. We get the latter."""
    if isinstance(result, str) and result.startswith('{"result":"'):
        with suppress(ValueError):
            if len(wrapper := json.loads(result)) == 1:
                return wrapper["result"]
    return result


def _goes_on(result: object) -> bool:
    match result:
        case [{"text": str(text)}]:
            return re.match(_IN_THE_BACKGROUND, text) is not None
    return False


def _read_batched_call(call: Payload) -> ToolCall:
    """The client may have refused its very arguments, so they are not looked at."""
    name, id = optional(call, "tool_name", ""), required(call, "tool_use_id", str)
    return ToolCall(name, {}, id, result=call.get("tool_response"))


def _is_a_note(path: str, payload: Payload) -> bool:
    """Whether a file is among the client's plans or memories, or in the session's scratchpad."""
    projects = os.path.dirname(os.path.dirname(optional(payload, "transcript_path", "")))
    home, name = os.path.split(projects)
    if name != "projects":
        return False
    folders = [os.path.join(home, "plans"), os.path.join(home, "agent-memory")]
    if scratchpad := optional(payload, "scratchpad_dir", ""):
        folders.append(scratchpad)
    # A worktree's memory is kept under the main checkout's name, not beside its transcript.
    if is_within(path, projects):
        inner = os.path.relpath(os.path.realpath(path), os.path.realpath(projects))
        return inner.split(os.sep)[1:2] == ["memory"]
    return any(is_within(path, folder) for folder in folders)


def _objects(payload: Payload, name: str) -> list[Payload]:
    items: list[Any] = optional(payload, name, [])
    if not all(isinstance(item, dict) for item in items):
        raise ValueError(f"it has no usable {name}")
    return items


def write(event: HookEvent, answer: Answer) -> dict[str, Any]:
    written: dict[str, Any] = {"systemMessage": answer.notice} if answer.notice else {}
    specific = {"additionalContext": answer.context} if answer.context else {}
    if event.kind != "before_tool" and answer.refusal:
        written |= {"decision": "block", "reason": answer.refusal}
    elif answer.refusal or answer.question:  # "allow" would skip the person's own permissions.
        specific["permissionDecision"] = "deny" if answer.refusal else "ask"
        specific["permissionDecisionReason"] = answer.refusal or answer.question
    if specific and event.kind not in ("stop", "session_end"):
        written["hookSpecificOutput"] = {"hookEventName": _name_of(event), **specific}
    return written


def _name_of(event: HookEvent) -> str:
    if event.call and event.call.has_failed:
        return "PostToolUseFailure"
    return next(name for name, kind in EVENTS.items() if kind == event.kind)


def was_denied(event: HookEvent, call_id: str) -> bool:
    """No event follows a call that the person turns down, but the transcript has a record."""
    with suppress(OSError, ValueError), open(event.transcript, "rb") as transcript:
        for line in transcript:
            if call_id.encode() in line and _records_denial(json.loads(line), call_id):
                return True
    return False


def _records_denial(entry: object, call_id: str) -> bool:
    # A call that is interrupted as it runs is "rejected" too, but has neither of these.
    match entry:
        case {
            "message": {"content": [{"tool_use_id": id}]},
            "permissionDecision": {"decision": "reject"},
        } | {"message": {"content": [{"tool_use_id": id}]}, "toolDenialBeforeRun": True}:
            return bool(id == call_id)
    return False


def sender(payload: Payload) -> str | None:
    """Cursor and Copilot load Claude Code's settings too, and send fields that it does not."""
    if "conversation_id" in payload or "cursor_version" in payload:
        return "cursor"
    if "sessionId" in payload or ("timestamp" in payload and "prompt_id" not in payload):
        return "copilot"
    return None


dialect = Dialect(
    name="claude",
    title="Claude Code",
    read=read,
    write=write,
    files=(".claude/settings.json", ".claude/settings.local.json", ".mcp.json"),
    max_vetoes=8,
    max_context=10_000,
    sender=sender,
    farewell_code=2,
    was_denied=was_denied,
)
