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
runs. A hook's event goes first to `_quick`, which loads no command at all.
"""

import atexit
import gc
import os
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
    if words[:1] == ["hook"] and _is_answered_quickly(words, owns_process=argv is None):
        return 0
    from rolebound.cli._dispatch import dispatch

    return dispatch(words, COMMANDS)


def _is_answered_quickly(words: Sequence[str], *, owns_process: bool) -> bool:
    if owns_process:
        # This process is gone in a moment. Looking for garbage, now and at exit, is a fifth of it.
        gc.disable()
        atexit.register(gc.freeze)
    from rolebound.cli._quick.answer import answer_quickly

    is_answered = answer_quickly(words)
    if is_answered and owns_process:
        os._exit(0)  # Nothing is left open, and taking the interpreter down is another tenth.
    return is_answered
