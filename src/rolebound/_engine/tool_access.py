"""Whether the worker may use one of the host's tools at all: by its state, and the tool guards."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve

from rolebound._core.actions import Halt
from rolebound._core.briefing import open_tools_text, state_and_requests_text, state_text
from rolebound._core.events import Refused
from rolebound._core.guards import Guard, Unmet
from rolebound._core.moves import Access
from rolebound._core.replies import Reply, refusal
from rolebound._core.status import Status
from rolebound._engine.engine import Engine
from rolebound._engine.guards import GuardAsker, redacted
from rolebound._text import clip
from rolebound._work.host_tools import HostTool, ToolUse, executes, reads, writes
from rolebound._work.view import RunView

_PATHS = ("path", "file_path", "filename", "notebook_path")
_IN_NO_PATH = r"[\0\ud800-\udc7f\udd00-\udfff]"

COMMON_TOOLS: Mapping[str, HostTool] = {
    **dict.fromkeys(["read_file", "ls", "list_directory", "list_files"], reads(*_PATHS)),
    **dict.fromkeys(["glob", "grep", "glob_search", "grep_search"], reads(*_PATHS)),
    "write_todos": reads(),
    **dict.fromkeys(["write_file", "edit_file", "create_file", "delete_file"], writes(*_PATHS)),
}
"""Names that need no description. Any other undescribed tool is taken to run commands."""

_ALLOWED = Reply(True, "")
_VERBS = {"read": "read files", "write": "write files", "execute": "run commands"}


def judge_tool(engine: Engine, name: str, arguments: object, tool: HostTool | None) -> Reply:
    """For a host that will not say what comes of the call."""
    if name in engine.view.role._tool_rules.named and not engine.view.started.observe_only:
        message = "The role's rules must see this tool's calls, and this host does not report them."
        next_step = "Tell the user. The host must use begin_call and end_call, not judge_tool."
        return refusal(name, [Unmet(message, next_step, code="not_reported")])
    return before_any_call(engine, name, arguments, tool)


def before_any_call(engine: Engine, name: str, arguments: object, tool: HostTool | None) -> Reply:
    """The rules that hold for a tool whether or not a move has it."""
    view, role = engine.view, engine.view.role
    has_moves = role._has_moves_for(name)
    if has_moves and role.workspace is None:
        return _ALLOWED
    engine.journal.catch_up()
    if reason := engine.spent():
        engine.send("library", Halt("blocked", reason))
    if not has_moves and not role._allows_other_tools:
        message = "You may not use this tool."
        return refuse_tool(
            engine, name, [Unmet(message, open_tools_text(view), code="not_permitted")]
        )
    if role.workspace is None:
        return _judge_without_files(engine, name)
    return _judge_on_files(engine, name, arguments, tool)


def _judge_without_files(engine: Engine, name: str) -> Reply:
    view = engine.view
    if obstacle := engine.obstacle():
        return refusal(name, [obstacle])
    ask = GuardAsker(engine.context(ToolUse(name, "execute")))
    if view.status is Status.RUNNING:
        unmet = [reason for guard in view.role.tool_guards for reason in ask(guard)]
    else:
        unmet = [Unmet(state_and_requests_text(view), open_tools_text(view), code="out_of_turn")]
    return refuse_tool(engine, name, unmet, facts=ask.record()) if unmet else _ALLOWED


def _judge_on_files(engine: Engine, name: str, arguments: object, tool: HostTool | None) -> Reply:
    view = engine.view
    tool = tool or COMMON_TOOLS.get(name) or executes()
    if obstacle := engine.obstacle():
        # The role's rules cannot be applied, and only reading is safe without them.
        return _ALLOWED if tool.access == "read" else refusal(name, [obstacle])
    paths = tuple(map(engine.ports.workspace.locate, _paths(tool, arguments)))
    use = ToolUse(name, tool.access, paths)
    ask = GuardAsker(engine.context(use))
    if not (unmet := unmet_on_files(view, use.access, ask)):
        return _ALLOWED
    given = {"access": use.access, "paths": list(paths)}
    return refuse_tool(engine, name, unmet, arguments=given, facts=ask.record())


def unmet_on_files(
    view: RunView, access: Access, ask: Callable[[Guard], Sequence[Unmet]]
) -> list[Unmet]:
    """What the state and the tool guards have against a call."""
    if access in view.role.machine.states[view.state].permits:
        return [reason for guard in view.role.tool_guards for reason in ask(guard)]
    message = f"You may not {_VERBS[access]} now. {state_and_requests_text(view)}"
    return [Unmet(message, open_tools_text(view), {"access": access}, "not_permitted")]


def is_open(view: RunView, name: str) -> bool:
    role, table = view.role, view.role.machine.table
    if view.started.observe_only:
        return True
    if name in role.triggers:
        return (view.state, name) in table
    if role._has_moves_for(name):
        return (view.state, f"call:{name}") in table
    return role._allows_other_tools and (bool(role.workspace) or view.status is Status.RUNNING)


def refuse_tool(engine: Engine, name: str, unmet: Sequence[Unmet], **details: Any) -> Reply:
    reply = record_refusal(engine, "tool", clip(name, 80), unmet, **details)
    if reason := engine.spent():
        engine.send("library", Halt("blocked", reason))
        return evolve(reply, text=f"{reply.text}\n{reason} {state_text(engine.view)}")
    return reply


def record_refusal(
    engine: Engine, party: str, name: str, unmet: Sequence[Unmet], **details: Any
) -> Reply:
    """Journal a refusal, which in an observe-only run stops nothing."""
    view, waived, unmet = engine.view, engine.view.started.observe_only, redacted(unmet)
    if not view.ended:
        engine.journal.append(
            Refused(
                at=engine.ports.clock(),
                action=name,
                party=party,
                state=view.state,
                unmet=unmet,
                waived=waived,
                **details,
            )
        )
    engine.journal.observers.refused(view, name, unmet)
    return _ALLOWED if waived else refusal(name, unmet)


def _paths(tool: HostTool, arguments: object) -> Iterator[str]:
    """The paths among a call's arguments, which nobody has validated yet."""
    if isinstance(arguments, str) and tool.path_arguments:
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            return
    if isinstance(arguments, Mapping):
        for name in tool.path_arguments:
            value = arguments.get(name)
            for path in value if isinstance(value, list | tuple) else [value]:
                if isinstance(path, str) and not re.search(_IN_NO_PATH, path):
                    yield path
