"""The command line: for hooks, CI and orchestrators in other languages.

Each command has a file of its name, and the underscore modules hold what they share. To add
`rolebound goal`, add "goal" to `COMMANDS` below, and write `goal.py` with a function of that name:

    @command(RUN, *RUN_OPTIONS, JSON)  # From `_command`.
    def goal(args: Args) -> Result:
        '''Print a run's goal.'''  # This is its help.
        text = find_run(args).started.brief["goal"]  # From `_lookup`.
        return Result(text, {"goal": text})

`status.py` is a real one to copy. Raise `UsageError` for bad input, and list the command in
docs/cli.md. Commands never import one another: a process loads only the file of the one that it
runs, because the hook pays for every import on each tool call.
"""

from __future__ import annotations

import atexit
import gc
import json
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from rolebound import errors
from rolebound._engine.guards import explain
from rolebound._text import one_line
from rolebound.cli._command import Exit, Result, UsageError
from rolebound.cli._parser import parse
from rolebound.cli._terminal import write

__all__ = ["main"]

COMMANDS = (
    "init",
    "doctor",
    "uninstall",
    "status",
    "report",
    "runs",
    "log",
    "diagram",
    "start",
    "retry",
    "upgrade",
    "call",
    "decide",
    "abort",
    "export",
    "prune",
    "verify",
    "audit",
    "hook",
    "install",
    "mcp",
)
_BAD_INPUT = (
    UsageError,
    errors.BriefError,
    errors.RoleError,
    errors.RunError,
    errors.WorkspaceError,
    errors.HandoffError,
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code. `argv` defaults to this process's arguments."""
    words = list(sys.argv[1:] if argv is None else argv)
    if _is_hook(words) and argv is None:
        # This process is gone in a moment. Looking for garbage, now and at exit, is a fifth of it.
        gc.disable()
        atexit.register(gc.freeze)
    result = _perform(words)
    as_json = "--json" in words and result.data is not None
    write(sys.stdout, _json(result.data) if as_json else result.text)
    return int(result.code)


def _json(data: object) -> str:
    """GitHub's runner obeys "##[" anywhere in a line, and a check's output may hold it."""
    return json.dumps(data).replace("##[", r"#\u0023[")


def _perform(words: list[str]) -> Result:
    try:
        args = parse(words, COMMANDS)
        # Whatever a user's role prints must not mix with the answer.
        with redirect_stdout(sys.stderr):
            result: Result = args.perform(args)
    except KeyboardInterrupt:
        return _failed("Interrupted", "Interrupted.", Exit.INTERRUPTED)
    except Exception as error:
        if os.environ.get("ROLEBOUND_TRACEBACK") and not _is_hook(words):
            raise
        # To a hook's client, 2 means "block" and any other failure means "go ahead".
        code = Exit.BAD_INPUT if _is_hook(words) or isinstance(error, _BAD_INPUT) else Exit.BROKEN
        return _failed(type(error).__name__, one_line(explain(error)), code)
    return result


def _is_hook(words: list[str]) -> bool:
    return words[:1] == ["hook"]


def _failed(kind: str, message: str, code: Exit) -> Result:
    write(sys.stderr, f"rolebound: {message}")
    return Result("", {"error": {"type": kind, "message": message}}, code)
