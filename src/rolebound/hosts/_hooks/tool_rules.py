"""Judging a coding agent's tool call: the rules that only hooks need, and then the run's own."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Collection, Mapping
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Any

from rolebound._core.guards import Unmet
from rolebound._core.replies import Reply, refusal
from rolebound._engine.run import Run
from rolebound._work.host_tools import HostTool
from rolebound.hosts._hooks import NAMES, dialect_of
from rolebound.hosts._hooks.events import SERVER, HookEvent, ToolCall

AskTheRun = Callable[[str, Mapping[str, Any], HostTool], Reply]

COORDINATOR_COMMANDS = frozenset(
    {
        "abort",
        "decide",
        "hook",
        "init",
        "install",
        "prune",
        "retry",
        "start",
        "uninstall",
        "upgrade",
    }
)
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
    if objection := _objection(run, event, tool, paths):
        return refusal(call.name, [objection])
    reply = ask_the_run(call.name, {"paths": paths}, HostTool(tool.access, ("paths",)))
    if not reply.ok and run.role.workspace and any("\\" in path for path in paths):
        hint = 'Here "\\" is part of a name; separate folders with "/".'
        return Reply(False, f"{reply.text}\n{hint}", reply.unmet)
    return reply


def needs_no_judging(event: HookEvent) -> bool:
    """Whether it is a call of our own tools, which must pass even if the run cannot be opened."""
    is_ours = event.call is not None and event.call.mcp_server == SERVER
    return event.kind == "before_tool" and is_ours and not event.is_subagent


def _is_enforced(run: Run) -> bool:
    return not run._engine.view.started.observe_only


def _is_the_roles(call: ToolCall, run: Run) -> bool:
    if call.mcp_server or not call.mcp_tool:
        return call.mcp_server == SERVER
    return call.mcp_tool in ("briefing", *(tool.name for tool in run.tools()))


def names_of(call: ToolCall) -> list[str]:
    """What a role or its settings may call this tool, the most exact first."""
    in_full = f"mcp__{call.mcp_server}__{call.mcp_tool}" if call.mcp_server else ""
    return [name for name in (call.name, in_full, call.mcp_tool) if name]


def _describe(
    call: ToolCall, described: Mapping[str, HostTool], folder: str
) -> tuple[HostTool, list[str]]:
    """What the tool does, and the files that this call names."""
    tool = next((described[name] for name in names_of(call) if name in described), None)
    if tool is None:
        paths = [os.path.join(folder, path) for path in call.paths]
        return HostTool(call.access or "execute", ("its arguments",)), paths
    values = (call.arguments.get(name) for name in tool.path_arguments)
    return tool, [
        os.path.join(folder, os.path.expanduser(path.strip()))
        for value in values
        for path in (value if isinstance(value, list) else [value])
        if isinstance(path, str) and path.strip() and "\0" not in path
    ]


def _objection(run: Run, event: HookEvent, tool: HostTool, paths: list[str]) -> Unmet | None:
    call = event.call
    assert call
    command = call.command or call.arguments.get("command")
    if tool.access == "execute" and isinstance(command, str):
        if runs_rolebound(command, COORDINATOR_COMMANDS):
            message = "That rolebound command is the coordinator's, not the worker's."
            return Unmet(message, "Use ask or give_up, then stop.", code="not_coordinator")
        if event.is_subagent and _is_enforced(run) and runs_rolebound(command, {"call"}):
            return _FOR_THE_MAIN_AGENT
    if call.opens_worktree and run.role.workspace and _is_enforced(run):
        message = f"The run judges only {run.workspace.root}, so work in a worktree would be lost."
        return Unmet(message, "Work in that folder, with no worktree.", code="other_worktree")
    if tool.access != "write":
        return None
    if tool.path_arguments and not paths:
        next_step = f"Give the path in {tool.path_arguments[0]}."
        return Unmet("The call names no file.", next_step, code="bad_arguments")
    if any(is_hook_settings(p) for path in paths for p in (path, run.workspace.locate(path))):
        message = "This file holds the hooks, tools or settings that the run depends on."
        return Unmet(message, "Leave it alone, or ask.", code="hook_settings")
    return None


def hook_settings() -> list[str]:
    """Our settings, and the files that can switch any agent's hooks off. Some are patterns."""
    return ["rolebound.toml", *(file for name in NAMES for file in dialect_of(name).files)]


def is_hook_settings(path: str) -> bool:
    """Whether a file is one of those, in whatever folder."""
    return any(fnmatchcase(f"/{os.path.normpath(path)}", f"*/{file}") for file in hook_settings())


def runs_rolebound(command: str, subcommands: Collection[str]) -> bool:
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
        (os.path.basename(word) == "rolebound" and following in subcommands)
        or (re.fullmatch(r"-[a-z]*c|eval", word) and runs_rolebound(following, subcommands))
        for word, following in pairwise(words)
    )
