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

import atexit
import gc
import sys
from collections.abc import Sequence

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


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code. `argv` defaults to this process's arguments."""
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["hook"] and argv is None:
        # This process is gone in a moment. Looking for garbage, now and at exit, is a fifth of it.
        gc.disable()
        atexit.register(gc.freeze)
    from rolebound.cli._dispatch import dispatch

    return dispatch(words, COMMANDS)
