"""Running one command: parsing it, printing its result, and turning an error into one line."""

from __future__ import annotations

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

_BAD_INPUT = (
    UsageError,
    errors.BriefError,
    errors.RoleError,
    errors.RunError,
    errors.WorkspaceError,
    errors.HandoffError,
)


def dispatch(words: list[str], commands: Sequence[str]) -> int:
    result = _perform(words, commands)
    as_json = "--json" in words and result.data is not None
    write(sys.stdout, _json(result.data) if as_json else result.text)
    return int(result.code)


def _json(data: object) -> str:
    """GitHub's runner obeys "##[" anywhere in a line, and a check's output may hold it."""
    return json.dumps(data).replace("##[", r"#\u0023[")


def _perform(words: list[str], commands: Sequence[str]) -> Result:
    try:
        args = parse(words, commands)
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
