"""`rolebound install`: add the hook and the MCP server to a project's settings."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from rolebound._disk import write_atomically
from rolebound.cli._command import JSON, REPO, Args, Result, UsageError, command, option
from rolebound.cli._input import Table, decode, from_json, read_bytes
from rolebound.hosts.claude import EVENTS, HOOK_TIME_LIMIT, SERVER

T = TypeVar("T", list[Any], Table)

_OURS = re.compile(r"rolebound['\"]? hook claude\b")


@command(
    option("client", choices=["claude"]),
    option(
        "--command", help='how to run rolebound, such as "uv run rolebound" (default: its path)'
    ),
    REPO,
    JSON,
)
def install(args: Args) -> Result:
    """Add the hook and the MCP server to a project's Claude Code settings, keeping the rest."""
    folder = Path(args.repo or ".")
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}.")
    program = _program(args.command)
    # Both are read and checked before either is written.
    settings, servers = (
        _JSONFile(folder / ".claude" / "settings.json"),
        _JSONFile(folder / ".mcp.json"),
    )
    _add_hooks(settings, args.command or shlex.join(program))
    ours = servers.part(servers.part(servers.table, "mcpServers", {}), SERVER, {})
    ours |= {"command": program[0], "args": [*program[1:], "mcp"]}
    changed = [str(file.path) for file in (settings, servers) if file.save()]
    return Result(_message(changed, names_this_machine=not args.command), {"changed": changed})


def _message(changed: list[str], *, names_this_machine: bool) -> str:
    lines = [f"Updated {path}." for path in changed] or ["Already installed."]
    if changed and names_this_machine:
        lines.append('They name this machine\'s rolebound. To share them, use --command "...".')
    if names_this_machine and find_spec("mcp") is None:
        lines.append("The agent has no tools until you run: pip install 'rolebound[mcp]'")
    return "\n".join(lines)


def _program(given: str | None) -> list[str]:
    if given is None:
        # The client's PATH may not be this shell's; and -I keeps the project off Python's own.
        script = shutil.which("rolebound", path=os.path.dirname(sys.executable))
        return [script] if script else [sys.executable, "-I", "-m", "rolebound"]
    try:
        words = shlex.split(given)
    except ValueError:
        words = []
    if not words or os.path.basename(words[-1]) != "rolebound":
        raise UsageError('--command must end in rolebound, as "uv run rolebound" does.')
    return words


def _add_hooks(file: _JSONFile, program: str) -> None:
    for event in EVENTS:
        groups = file.part(file.part(file.table, "hooks", {}), event, [])
        # If the program cannot even start, only exit code 2 keeps the tool from running.
        line = f"{program} hook claude{' || exit 2' if event == 'PreToolUse' else ''}"
        ours = _our_handlers(file, groups)
        for handler in ours:
            handler["command"] = line
        if not ours:
            handler = {"type": "command", "command": line, "timeout": HOOK_TIME_LIMIT}
            groups.append({"hooks": [handler]})


def _our_handlers(file: _JSONFile, groups: list[Any]) -> list[Table]:
    """The handlers that already run our hook, for every tool."""
    return [
        handler
        for group in groups
        if isinstance(group, dict) and group.get("matcher") in (None, "", "*")
        for handler in file.part(group, "hooks", [])
        if isinstance(handler, dict) and _OURS.search(str(handler.get("command")))
    ]


class _JSONFile:
    """A JSON file that is written back with its own indent and line ends, if it has changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = read_bytes(path) if path.exists() else b""
        text = decode(data, path)
        self.table = from_json(text, path) if text.strip() else {}
        self._before = json.dumps(self.table)
        self._indent = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
        self._line_end = "\r\n" if b"\r\n" in data else "\n"

    def part(self, parent: Table, key: str, empty: T) -> T:
        if parent.get(key) is None:
            parent[key] = empty
        if not isinstance(value := parent[key], type(empty)):
            wanted = "a list" if isinstance(empty, list) else "an object"
            raise UsageError(f'In {self.path}, "{key}" must be {wanted}. Nothing was changed.')
        return value

    def save(self) -> bool:
        if json.dumps(self.table) == self._before:
            return False
        text = json.dumps(self.table, indent=self._indent, ensure_ascii=False) + "\n"
        data = text.replace("\n", self._line_end).encode(errors="backslashreplace")
        try:
            target = self.path.resolve()  # A link to shared settings stays a link.
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, data)
        except OSError as error:
            raise UsageError(f"{self.path} cannot be written: {error.strerror}.") from error
        return True
