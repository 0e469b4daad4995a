"""The assistant's tool calls. Nearly all pass, since the files are judged at the stop."""

from __future__ import annotations

import json
import os

from rolebound.cli._assistant import words
from rolebound.cli._assistant.project import Project
from rolebound.hosts._hooks.events import Answer, HookEvent, ToolCall
from rolebound.hosts._hooks.tool_rules import COORDINATOR_COMMANDS, is_hook_settings, runs_rolebound
from rolebound.runners._results import Names


def on_tool_call(project: Project, event: HookEvent, call: ToolCall) -> Answer:
    if call.access == "read" or call.is_housekeeping:
        return Answer()
    located = (project.files.locate(os.path.join(event.folder, path)) for path in call.paths)
    paths = [path for path in located if not os.path.isabs(path)]
    if event.kind == "before_tool" and (objection := _objection(project, call, paths)):
        return Answer(refusal=objection)
    if paths or not call.paths:
        project.turns.note_activity(event.session)
    return Answer()


def _objection(project: Project, call: ToolCall, paths: list[str]) -> str:
    """What would switch the guard off before the stop. A shell has other ways."""
    if call.access == "write":
        reserved = [path for path in paths if is_hook_settings(path)]
        allowed = Names(project.read().allowed if reserved else ())
        barred = [path for path in reserved if not allowed.has_path(path)]
        return words.reserved(barred) if barred else ""
    # A tool may start another session, or schedule a prompt.
    arguments = json.dumps(call.arguments).replace("\\n", " ")
    if words.mentions_a_command(arguments) or runs_rolebound(call.command, COORDINATOR_COMMANDS):
        return words.ONLY_THE_PERSON
    return ""
