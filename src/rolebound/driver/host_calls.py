"""Judging what the host does for the worker: its own tools, and stopping."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rolebound._log import log
from rolebound._text import clip
from rolebound.core.actions import Halt
from rolebound.core.briefing import offer, standing
from rolebound.core.events import Refused
from rolebound.core.guards import Unmet
from rolebound.core.replies import Reply, refusal
from rolebound.core.status import Status
from rolebound.core.tools import HostTool, ToolUse, executes, reads, writes
from rolebound.driver.driver import Driver
from rolebound.driver.judging import Assessor, redacted
from rolebound.driver.step import version_seen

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


def judge_tool(driver: Driver, name: str, arguments: object, tool: HostTool | None) -> Reply:
    view = driver.view
    driver.journal.catch_up()
    if reason := driver.spent():
        driver.send("library", Halt("blocked", reason))
    tool = tool or COMMON_TOOLS.get(name) or executes()
    if obstacle := driver.obstacle():
        # The role's rules cannot be applied, and only reading is safe without them.
        return _ALLOWED if tool.access == "read" else refusal(name, [obstacle])
    paths = tuple(map(driver.ports.workspace.locate, _paths(tool, arguments)))
    use = ToolUse(name, tool.access, paths)
    assess = Assessor(driver.context(use))
    if use.access in view.role.machine.states[view.state].permits:
        unmet = [reason for guard in view.role.tool_guards for reason in assess(guard)]
    else:
        message = f"You may not {_VERBS[use.access]} now. {standing(view)}"
        unmet = [Unmet(message, offer(view), {"access": use.access}, "not_permitted")]
    if not unmet:
        return _ALLOWED
    given = {"access": use.access, "paths": list(paths)}
    return _object(driver, "tool", clip(name, 80), unmet, arguments=given, facts=assess.record())


def may_stop(driver: Driver) -> Reply:
    view = driver.view
    driver.journal.catch_up()
    if view.status is not Status.RUNNING:
        return Reply(True, standing(view))
    if obstacle := driver.obstacle():
        return Reply(True, obstacle.message)
    message = f"Only a tool call ends this run; saying that you are done does not. {standing(view)}"
    return refusal("Stopping", [Unmet(message, offer(view), code="still_running")])


def try_stop(driver: Driver) -> Reply:
    view, limit = driver.view, driver.budget.stops
    with driver.lock:
        veto = may_stop(driver)
        if veto.ok:
            if view.ended:
                driver.leave_handoff()
            return veto
        tree, stall = version_seen(driver.context()), view.stalls.get("stop")
        vetoes = stall.count if stall and stall.tree == tree else 0
        if limit is None or vetoes < limit:
            reply = _object(driver, "stop", "Stopping", veto.unmet, tree=tree)
            if not reply.ok:
                return reply
        reason = f"The worker stopped without finishing or giving up, after {vetoes} reminders."
        driver.send("library", Halt("failed", reason))
        return Reply(True, f"{reason} {standing(view)}")


def _object(driver: Driver, party: str, name: str, unmet: Sequence[Unmet], **details: Any) -> Reply:
    """Journal a refusal, which in an observe-only run stops nothing."""
    view, waived, unmet = driver.view, driver.view.started.observe_only, redacted(unmet)
    if not view.ended:
        driver.journal.append(
            Refused(
                at=driver.ports.clock(),
                action=name,
                party=party,
                state=view.state,
                unmet=unmet,
                waived=waived,
                **details,
            )
        )
    log("run.refused", run_id=view.run_id, action=name, codes=[reason.code for reason in unmet])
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
