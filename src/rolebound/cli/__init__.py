"""The command line: a thin door for hooks, CI and orchestrators in other languages.

To add a command, write a function under `@command` in one of the modules that `_MODULES` names.
"""

from __future__ import annotations

import atexit
import gc
import json
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module

from rolebound import errors
from rolebound._engine.guards import explain
from rolebound._text import one_line
from rolebound.cli.commands import Exit, Result, UsageError, parse
from rolebound.cli.terminal import write

__all__ = ["main"]

_MODULES = (
    "starting",
    "moving",
    "looking",
    "keeping",
    "verifying",
    "installing",
    "hook",
    "serving",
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
    """Run one command, and return its exit code."""
    words = list(sys.argv[1:] if argv is None else argv)
    is_hook = words[:1] == ["hook"]
    if is_hook and argv is None:
        # This process is gone in a moment. Looking for garbage, now and at exit, is a fifth of it.
        gc.disable()
        atexit.register(gc.freeze)
    try:
        # A hook pays for its imports on every tool call.
        for module in ["hook"] if is_hook else _MODULES:
            import_module(f"{__name__}.{module}")
        args = parse(words)
        # Whatever a user's role prints must not mix with the answer.
        with redirect_stdout(sys.stderr):
            result = args.perform(args)
    except KeyboardInterrupt:
        result = _failed("Interrupted", "Interrupted.", Exit.INTERRUPTED)
    except Exception as error:
        if os.environ.get("ROLEBOUND_TRACEBACK") and not is_hook:
            raise
        # To a hook's client, 2 means "block" and any other failure means "go ahead".
        code = Exit.BAD_INPUT if is_hook or isinstance(error, _BAD_INPUT) else Exit.BROKEN
        result = _failed(type(error).__name__, one_line(explain(error)), code)
    as_json = "--json" in words and result.data is not None
    write(sys.stdout, json.dumps(result.data) if as_json else result.text)
    return int(result.code)


def _failed(kind: str, message: str, code: Exit) -> Result:
    write(sys.stderr, f"rolebound: {message}")
    return Result("", {"error": {"type": kind, "message": message}}, code)
