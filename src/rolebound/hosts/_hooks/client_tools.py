"""A client's own tools as a table, from which a call's access and paths are read."""

import os
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from rolebound._paths import is_within
from rolebound.hosts._hooks.events import ToolCall

# The clients take a header that is indented. A line of a file that looks like one has a + or a -
# before it, or else a space, and at worst is taken for one more path.
_PATCHED_FILE = r"(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$"


class ClientTools(NamedTuple):
    readers: Mapping[str, str]
    """Each with the argument that holds its path, or a list of them."""
    writers: Mapping[str, str]
    shells: Collection[str]
    """Their command line is the argument `command`."""
    harmless: Collection[str]
    """They change no file: questions, plans, the web, and subagents, whose calls come singly."""
    patchers: Mapping[str, str] = {}
    """Each with the argument that holds a patch in the format of `apply_patch`."""
    gateways: Collection[str] = ()
    """They only find or lead to other tools, whose calls come singly."""

    def describe(self, call: ToolCall, folder: str, notes: str = "") -> ToolCall:
        """Fill in what a call does. `notes` is the client's folder for the agent's own plans."""
        name, given = call.name, call.arguments
        if name in self.shells:
            command = given.get("command")
            return call._replace(access="execute", command=_text(command))
        if name in self.harmless or name in self.gateways:
            return call._replace(access="read", is_housekeeping=name in self.gateways)
        named: object
        if name in self.patchers:
            named = re.findall(_PATCHED_FILE, _text(given.get(self.patchers[name])))
        elif name in self.readers or name in self.writers:
            named = given.get(self.readers.get(name) or self.writers[name])
        else:
            return call
        paths = paths_in(named, folder)
        return call._replace(
            access="read" if name in self.readers else "write",
            paths=paths,
            is_housekeeping=bool(notes and paths) and all(is_within(path, notes) for path in paths),
        )


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def paths_in(argument: object, folder: str) -> tuple[str, ...]:
    """The absolute paths that an argument names: one, a list of them, or none."""
    paths = argument if isinstance(argument, list) else [argument]
    usable = (path.strip() for path in map(_text, paths) if path.strip() and "\0" not in path)
    return tuple(os.path.join(folder, os.path.expanduser(path)) for path in usable)


def as_mcp(call: ToolCall) -> ToolCall:
    """Fill in the server and the tool, if its name is `mcp__SERVER__TOOL`."""
    if not call.name.startswith("mcp__"):
        return call
    server, _, tool = call.name.removeprefix("mcp__").partition("__")
    return call._replace(mcp_server=server, mcp_tool=tool)
