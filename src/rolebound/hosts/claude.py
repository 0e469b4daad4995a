"""Claude Code's hook events, answered for a run. It imports nothing of Claude's.

`rolebound hook claude` and the claude-agent-sdk adapter both answer through `respond`.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from rolebound._core.events import Owned, Started
from rolebound._core.guards import Unmet
from rolebound._core.replies import Reply, refusal
from rolebound._core.status import Status
from rolebound._engine.guards import explain
from rolebound._engine.processes import is_alive
from rolebound._engine.run import Run
from rolebound._log import log_error
from rolebound._work.host_tools import HostTool, executes, reads, writes

__all__ = ["respond"]

HookEvent = Mapping[str, Any]
Answer = dict[str, Any]

SERVER = "rolebound"
"""The name that the MCP server must have for its tools to be known as ours."""
BRIEFING_EVENTS = ("SessionStart", "UserPromptSubmit")
EVENTS = (*BRIEFING_EVENTS, "PreToolUse", "Stop", "SessionEnd")
HOOK_TIME_LIMIT = 60
"""The seconds that `install` asks the client to allow. Past them, it lets the action through."""

# A subagent's own calls come through the hook one by one, so starting one changes nothing.
_HARMLESS = (
    "Agent", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "ListMcpResourcesTool",
    "ReadMcpResourceTool", "Skill", "StructuredOutput", "Task", "TaskCreate", "TaskGet", "TaskList",
    "TaskOutput", "TaskStop", "TaskUpdate", "TodoWrite", "ToolSearch", "WebFetch", "WebSearch",
)  # fmt: skip
_TOOLS: Mapping[str, HostTool] = {
    **dict.fromkeys(_HARMLESS, reads()),
    **dict.fromkeys(["Glob", "Grep", "LS"], reads("path")),
    **dict.fromkeys(["Edit", "MultiEdit", "Write"], writes("file_path")),
    "Read": reads("file_path"),
    "NotebookEdit": writes("notebook_path"),
}
_COORDINATOR_COMMANDS = frozenset(
    {"abort", "decide", "install", "prune", "retry", "start", "upgrade"}
)
_SETTINGS = re.compile(r"(^|/)(\.claude/settings(\.local)?\.json|\.mcp\.json)$")
_SESSION_GOES_ON = ("clear", "resume")


def respond(run: Run, event: HookEvent, describe: Mapping[str, HostTool] | None = None) -> Answer:
    """Answer one hook event. It never raises: what cannot be judged is blocked.

    Args:
        run: The run that the session works on.
        event: The event's JSON object, as Claude Code sends it.
        describe: What tools beyond Claude Code's own do. Any other is taken to run commands.

    Returns:
        The JSON object to send back. It is empty if there is nothing to say.
    """
    try:
        match event["hook_event_name"]:
            case "PreToolUse":
                reply = judge(run, event, describe or {}, run.judge_tool)
                # "allow" would skip the user's own permission prompts.
                return {} if reply.ok else permission("deny", reply.text)
            case "Stop":
                return _stop(run)
            case "SessionEnd":
                _end(run, event.get("reason"))
            case name if name in BRIEFING_EVENTS:
                context = f"{run.briefing()}\n\n{_where_the_tools_are(run)}"
                return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}
    except Exception as error:
        log_error("hook.failed", run_id=run.id)
        return failure(event, error)
    return {}


def failure(event: HookEvent, error: BaseException) -> Answer:
    """The answer when an event cannot be judged, since the client lets a crash through."""
    text = f"rolebound could not judge this: {explain(error)}"
    if event.get("hook_event_name") == "PreToolUse":
        return permission("deny", f"{text}\nStop, and tell the user.")
    # With no journal to count vetoes in, one is all: a second would never end.
    if event.get("hook_event_name") == "Stop" and not event.get("stop_hook_active"):
        return _block(f"{text}\nTell the user that the run has not been completed.")
    return {"systemMessage": text}


def is_ours(event: HookEvent) -> bool:
    """The role's own tools judge themselves, and giving up must always be possible."""
    return str(event.get("tool_name")).startswith(f"mcp__{SERVER}__")


def judge(
    run: Run,
    event: HookEvent,
    described: Mapping[str, HostTool],
    ask_the_run: Callable[[str, Mapping[str, Any], HostTool], Reply],
) -> Reply:
    if is_ours(event):
        return Reply(True, "")
    name, given = event["tool_name"], event["tool_input"]
    tool = _describe(name, described)
    if run.role.workspace is None:  # The client shows a tool only once it has been searched for.
        return Reply(True, "") if name == "ToolSearch" else ask_the_run(name, {}, tool)
    folder = event.get("cwd") or run.workspace.root
    paths = {key: _paths(given.get(key), folder) for key in tool.path_arguments}
    every = [path for found in paths.values() for path in found]
    if objection := _objection(run, tool, every, given.get("command")):
        return refusal(name, [objection])
    reply = ask_the_run(name, paths, tool)
    if not reply.ok and any("\\" in path for path in every):
        hint = 'Here "\\" is part of a name; separate folders with "/".'
        return Reply(False, f"{reply.text}\n{hint}", reply.unmet)
    return reply


def _describe(name: str, described: Mapping[str, HostTool]) -> HostTool:
    return described.get(name) or _TOOLS.get(name) or executes()


def _paths(value: object, folder: str) -> list[str]:
    """As the client reads them: from the session's current folder, which may not be the root."""
    return [
        os.path.join(folder, os.path.expanduser(path.strip()))
        for path in (value if isinstance(value, list) else [value])
        if isinstance(path, str) and path.strip() and "\0" not in path
    ]


def _objection(run: Run, tool: HostTool, paths: list[str], command: object) -> Unmet | None:
    """Why to refuse a call, by the rules that only this host needs."""
    is_shell = tool.access == "execute"
    if is_shell and isinstance(command, str) and _runs_coordinator_command(command):
        message = "That rolebound command is the coordinator's, not the worker's."
        return Unmet(message, "Use ask or give_up, then stop.", code="not_coordinator")
    if tool.access != "write":
        return None
    if tool.path_arguments and not paths:
        next_step = f"Give the path in {tool.path_arguments[0]}."
        return Unmet("The call names no file.", next_step, code="bad_arguments")
    if any(_SETTINGS.search(p) for path in paths for p in (path, run.workspace.locate(path))):
        message = "This file holds the hooks and tools that the run depends on."
        return Unmet(message, "Leave it alone, or ask.", code="hook_settings")
    return None


def _runs_coordinator_command(command: str) -> bool:
    """This catches only the plain forms. It is no security boundary: a shell has other ways."""
    if "rolebound" not in command:
        return False
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&`")
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        words = re.split(r"[\s();&|`]+", command)
    return any(
        (os.path.basename(word) == "rolebound" and following in _COORDINATOR_COMMANDS)
        or (re.fullmatch(r"-[a-z]*c|eval", word) and _runs_coordinator_command(following))
        for word, following in pairwise(words)
    )


def _end(run: Run, reason: object) -> None:
    if reason in _SESSION_GOES_ON or run.status is not Status.RUNNING:
        return
    owners = [event.owner for event in run.events if isinstance(event, Started | Owned)]
    # A host that is still there ends its own run, and may mean to open another session first.
    if owners[-1] is None or is_alive(owners[-1]) is False:
        run.abort("The session ended before the worker finished or gave up.")


def _where_the_tools_are(run: Run) -> str:
    if not run.role._tool_rules.named:
        return f"They are tools of the MCP server {SERVER}."
    return f"The MCP server {SERVER} has {', '.join(tool.name for tool in run.tools())}."


def _stop(run: Run) -> Answer:
    """Veto it, or tell the person at the keyboard where the run stands."""
    reply = run.try_stop()
    if not reply.ok:
        return _block(reply.text)
    if run.status is Status.WAITING:
        next_step = "Settle it with `rolebound decide`, then tell the agent to go on."
        return {"systemMessage": f"{reply.text}\n{next_step}"}
    if run.status is Status.RUNNING and run._engine.view.may_reply:
        return {}
    return {"systemMessage": f"Run {run.id} is {run.status}. {run.handoff.reason}"}


def permission(decision: str, reason: str) -> Answer:
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            "permissionDecisionReason": reason,
        }
    }


def _block(reason: str) -> Answer:
    return {"decision": "block", "reason": reason}
