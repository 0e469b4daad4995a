"""Claude Code's hooks. claude-agent-sdk sends the same events."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from rolebound.hosts._hooks.dialect import Dialect, Payload
from rolebound.hosts._hooks.events import Answer, HookEvent, Kind, ToolCall

T = TypeVar("T")

EVENTS: Mapping[str, Kind] = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "PostToolBatch": "after_batch",  # The only word of a call that the client itself has denied.
    "Stop": "stop",
    "SessionEnd": "session_end",
}
"""The events to install the hook for."""

_NEED_NO_ANSWER = (
    "ConfigChange", "CwdChanged", "Elicitation", "ElicitationResult", "FileChanged",
    "InstructionsLoaded", "Interrupt", "MessageDisplay", "Notification", "PermissionDenied",
    "PermissionRequest", "PostCompact", "PreCompact", "Setup", "StopFailure", "SubagentStart",
    "SubagentStop", "TaskCompleted", "TaskCreated", "TeammateIdle", "UserPromptExpansion",
)  # fmt: skip
# A subagent's own calls come through the hook one by one, so starting one changes nothing.
_HARMLESS = (
    "Agent", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "ListMcpResourcesTool",
    "ReadMcpResourceTool", "Skill", "StructuredOutput", "Task", "TaskCreate", "TaskGet", "TaskList",
    "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite", "ToolSearch", "WebFetch", "WebSearch",
)  # fmt: skip
# Each with the argument that holds its path.
_READERS = {"Read": "file_path", "Glob": "path", "Grep": "path", "LS": "path"}
_WRITERS = {
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "Write": "file_path",
    "NotebookEdit": "notebook_path",
}
_SHELLS = ("Bash", "Monitor", "PowerShell")
_MAY_NEVER_END = ("shell", "monitor")
_MODES_THAT_ASK = ("default", "acceptEdits", "plan")


def read(payload: Payload) -> HookEvent | None:
    name = _required(payload, "hook_event_name", str)
    if name in _NEED_NO_ANSWER:
        return None
    if name not in EVENTS:
        raise ValueError(f"{name} is no event that is known of Claude Code")
    event = HookEvent(
        EVENTS[name],
        session=_optional(payload, "session_id", ""),
        folder=_optional(payload, "cwd", ""),
        is_subagent=bool(payload.get("agent_id")),
    )
    return event._replace(**_details(event, payload))


def _details(event: HookEvent, payload: Payload) -> dict[str, Any]:
    match event.kind:
        case "session_start":
            return {"continues": payload.get("source") == "compact"}
        case "prompt":
            prompt = _optional(payload, "prompt", "")
            return {
                "prompt": prompt,
                "prompt_id": _optional(payload, "prompt_id", ""),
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
    name, given = _required(payload, "tool_name", str), _required(payload, "tool_input", dict)
    error = _optional(payload, "error", "")
    call = ToolCall(
        name,
        given,
        id=_optional(payload, "tool_use_id", ""),
        result=error or payload.get("tool_response"),
        has_failed=payload["hook_event_name"] == "PostToolUseFailure",
        never_started=error.startswith("Input validation"),
    )
    if name.startswith("mcp__"):
        server, _, tool = name.removeprefix("mcp__").partition("__")
        return call._replace(mcp_server=server, mcp_tool=tool)
    if name in _READERS or name in _WRITERS:
        path = _path(given.get(_READERS.get(name) or _WRITERS[name]), folder)
        return call._replace(
            access="read" if name in _READERS else "write",
            paths=(path,) if path else (),
            is_housekeeping=bool(path) and _is_a_note(path, payload),
        )
    if name in _SHELLS:
        command = given.get("command")
        return call._replace(access="execute", command=command if isinstance(command, str) else "")
    return call._replace(
        access="read" if name in _HARMLESS else None,
        is_housekeeping=name == "ToolSearch",  # A tool is shown only once it has been searched for.
        opens_worktree=name == "EnterWorktree" or given.get("isolation") == "worktree",
    )


def _read_batched_call(call: Payload) -> ToolCall:
    """The client may have refused its very arguments, so they are not looked at."""
    name, id = _optional(call, "tool_name", ""), _required(call, "tool_use_id", str)
    return ToolCall(name, {}, id, result=call.get("tool_response"))


def _path(given: object, folder: str) -> str:
    """As the client reads it: from the session's current folder, which may not be the root."""
    if not isinstance(given, str) or not given.strip() or "\0" in given:
        return ""
    return os.path.join(folder, os.path.expanduser(given.strip()))


def _is_a_note(path: str, payload: Payload) -> bool:
    """Whether a file is among the client's plans or memories, or in the session's scratchpad."""
    transcript = Path(_optional(payload, "transcript_path", ""))
    projects = transcript.parent.parent
    if projects.name != "projects":
        return False
    folders = [projects.parent / "plans", projects.parent / "agent-memory"]
    if scratchpad := _optional(payload, "scratchpad_dir", ""):
        folders.append(Path(scratchpad))
    real, real_projects = Path(os.path.realpath(path)), os.path.realpath(projects)
    # A worktree's memory is kept under the main checkout's name, not beside its transcript.
    if real.is_relative_to(real_projects):
        return real.relative_to(real_projects).parts[1:2] == ("memory",)
    return any(real.is_relative_to(os.path.realpath(folder)) for folder in folders)


def _required(payload: Payload, name: str, kind: type[T]) -> T:
    if not isinstance(value := payload.get(name), kind):
        raise ValueError(f"it has no usable {name}")
    return value


def _optional(payload: Payload, name: str, default: T) -> T:
    return default if payload.get(name) is None else _required(payload, name, type(default))


def _objects(payload: Payload, name: str) -> list[Payload]:
    items: list[Any] = _optional(payload, name, [])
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
)
