"""Judging a coding agent's tool call for a run: by `tool_rules`, and then by the run's own."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rolebound._core.guards import Unmet
from rolebound._core.replies import Reply, refusal
from rolebound._engine.run import Run
from rolebound._work.host_tools import HostTool
from rolebound.hosts._hooks.client_tools import paths_in
from rolebound.hosts._hooks.events import SERVER, HookEvent, ToolCall
from rolebound.hosts._hooks.tool_rules import Concern, concerns, names_of, paths_of

AskTheRun = Callable[[str, Mapping[str, Any], HostTool], Reply]

_ALLOWED = Reply(True, "")
_FOR_THE_MAIN_AGENT = Unmet(
    "The run's tools are for the main agent, not for a subagent.",
    "Tell the main agent what you did and what is needed, and leave this call to it.",
    code="not_main_agent",
)


def judge(
    run: Run, event: HookEvent, described: Mapping[str, HostTool], ask_the_run: AskTheRun
) -> Reply:
    call = event.call
    assert call
    if _is_the_roles(call, run):
        is_anyones = call.mcp_tool == "briefing"
        if event.is_subagent and not is_anyones and _is_enforced(run):
            return refusal(call.mcp_tool, [_FOR_THE_MAIN_AGENT])
        return _ALLOWED  # It judges itself.
    if call.is_housekeeping:
        return _ALLOWED
    tool, paths = _describe(call, described, event.folder or run.workspace.root)
    for concern in concerns(event, tool.access, paths, run.workspace.locate):
        if objection := _objection(run, concern, tool):
            return refusal(call.name, [objection])
    reply = ask_the_run(call.name, {"paths": paths}, HostTool(tool.access, ("paths",)))
    if not reply.ok and run.role.workspace and any("\\" in path for path in paths):
        hint = 'Here "\\" is part of a name; separate folders with "/".'
        return Reply(False, f"{reply.text}\n{hint}", reply.unmet)
    return reply


def _is_enforced(run: Run) -> bool:
    return not run._engine.view.started.observe_only


def _is_the_roles(call: ToolCall, run: Run) -> bool:
    if call.mcp_server or not call.mcp_tool:
        return call.mcp_server == SERVER
    return call.mcp_tool in tools_of(run)


def tools_of(run: Run) -> list[str]:
    """The names of those that our MCP server offers for it."""
    return ["briefing", *(tool.name for tool in run.tools())]


def _describe(
    call: ToolCall, described: Mapping[str, HostTool], folder: str
) -> tuple[HostTool, list[str]]:
    """What the tool does, and the files that this call names."""
    tool = next((described[name] for name in names_of(call) if name in described), None)
    if tool is None:
        return HostTool(call.access or "execute", ("its arguments",)), paths_of(call, folder)
    values = (call.arguments.get(name) for name in tool.path_arguments)
    return tool, [path for value in values for path in paths_in(value, folder)]


def _objection(run: Run, concern: Concern, tool: HostTool) -> Unmet | None:
    """None if the concern does not apply to this run or this tool."""
    match concern:
        case "not_coordinator":
            message = "That rolebound command is the coordinator's, not the worker's."
            return Unmet(message, "Use ask or give_up, then stop.", code=concern)
        case "not_main_agent" if _is_enforced(run):
            return _FOR_THE_MAIN_AGENT
        case "other_worktree" if run.role.workspace and _is_enforced(run):
            root = run.workspace.root
            message = f"The run judges only {root}, so work in a worktree would be lost."
            return Unmet(message, "Work in that folder, with no worktree.", code=concern)
        case "bad_arguments" if tool.path_arguments:
            next_step = f"Give the path in {tool.path_arguments[0]}."
            return Unmet("The call names no file.", next_step, code=concern)
        case "hook_settings":
            message = "This file holds the hooks, tools or settings that the run depends on."
            return Unmet(message, "Leave it alone, or ask.", code=concern)
    return None
