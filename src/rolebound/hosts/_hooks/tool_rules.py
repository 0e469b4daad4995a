"""The rules on a coding agent's tool calls that only hooks need, and that need no run."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from typing import Literal

from rolebound.hosts._hooks import NAMES, dialect_of
from rolebound.hosts._hooks.events import SERVER, HookEvent, ToolCall

Concern = Literal[
    "not_coordinator", "not_main_agent", "other_worktree", "bad_arguments", "hook_settings"
]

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


def needs_no_judging(event: HookEvent) -> bool:
    """Whether it is a call of our own tools, which must pass even if the run cannot be opened."""
    is_ours = event.call is not None and event.call.mcp_server == SERVER
    return event.kind == "before_tool" and is_ours and not event.is_subagent


def names_of(call: ToolCall) -> list[str]:
    """What a role or its settings may call this tool, the most exact first."""
    in_full = f"mcp__{call.mcp_server}__{call.mcp_tool}" if call.mcp_server else ""
    return [name for name in (call.name, in_full, call.mcp_tool) if name]


def paths_of(call: ToolCall, folder: str) -> list[str]:
    return [os.path.join(folder, path) for path in call.paths]


def concerns(
    event: HookEvent, access: str, paths: Sequence[str], locate: Callable[[str], str]
) -> Iterator[Concern]:
    """What a started run may have against a call, before its role is asked."""
    call = event.call
    assert call
    command = call.command or call.arguments.get("command")
    if access == "execute" and isinstance(command, str):
        if runs_rolebound(command, COORDINATOR_COMMANDS):
            yield "not_coordinator"
        if event.is_subagent and runs_rolebound(command, {"call"}):
            yield "not_main_agent"
    if call.opens_worktree:
        yield "other_worktree"
    if access == "write" and not paths:
        yield "bad_arguments"
    if access == "write" and any(map(is_hook_settings, [*paths, *map(locate, paths)])):
        yield "hook_settings"


def hook_settings() -> list[str]:
    """Our settings, and the files that can switch any agent's hooks off."""
    return ["rolebound.toml", *(file for name in NAMES for file in dialect_of(name).files)]


def is_hook_settings(path: str) -> bool:
    """Whether a file is one of those, in whatever folder."""
    return f"/{os.path.normpath(path)}".endswith(tuple(f"/{file}" for file in hook_settings()))


def runs_rolebound(command: str, subcommands: Collection[str]) -> bool:
    """This catches only the plain forms. It is no security boundary: a shell has other ways."""
    if "rolebound" not in command:
        return False
    import shlex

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
