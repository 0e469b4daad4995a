"""The assistant's tool calls. Nearly all pass, since the files are judged at the stop."""

import json
import os
import re
from collections.abc import Callable
from typing import NamedTuple

from rolebound._paths import locate
from rolebound.cli._assistant.turns import OpenTurns
from rolebound.hosts._hooks.events import HookEvent, ToolCall
from rolebound.hosts._hooks.tool_rules import (
    COORDINATOR_COMMANDS,
    is_hook_settings,
    paths_of,
    runs_rolebound,
)


class Folders(NamedTuple):
    """Where a watched project is."""

    root: str
    top: str
    """Of its work tree."""
    home: str
    """Where its record and its turns are kept."""

    @property
    def lock_file(self) -> str:
        return f"{self.home}/lock"


def barred_files(
    folders: Folders, event: HookEvent, call: ToolCall, is_allowed: Callable[[str], bool]
) -> list[str]:
    """Those that it would write, and so switch the guard off before the stop."""
    if event.kind != "before_tool" or call.access != "write" or call.is_housekeeping:
        return []
    reserved = filter(is_hook_settings, _paths_within(folders, event, call))
    return [path for path in reserved if not is_allowed(path)]


def speaks_for_the_person(event: HookEvent, call: ToolCall) -> bool:
    """Whether it gives one of the person's commands. A shell has other ways."""
    if event.kind != "before_tool" or call.access in ("read", "write") or call.is_housekeeping:
        return False
    # A tool may start another session, or schedule a prompt.
    arguments = json.dumps(call.arguments).replace("\\n", " ")
    mentions_one = "rolebound" in arguments and re.search(
        r"\brolebound +(accept|allow)\b", arguments
    )
    return bool(mentions_one) or runs_rolebound(call.command, COORDINATOR_COMMANDS)


def let_through(folders: Folders, event: HookEvent, call: ToolCall) -> None:
    may_write = call.access != "read" and not call.is_housekeeping
    if may_write and (not call.paths or _paths_within(folders, event, call)):
        OpenTurns(folders.home).note_activity(event.session)


def _paths_within(folders: Folders, event: HookEvent, call: ToolCall) -> list[str]:
    located = (locate(folders.root, folders.top, path) for path in paths_of(call, event.folder))
    return [path for path in located if not os.path.isabs(path)]
