"""`rolebound call`: call one of the worker's tools."""

from __future__ import annotations

from rolebound.cli._command import (
    JSON,
    RUN_FLAG,
    RUN_OPTIONS,
    Args,
    Result,
    command,
    option,
)
from rolebound.cli._lookup import find_run
from rolebound.cli._moves import ARGUMENTS, arguments_for, movable_run, report_move


@command(
    option("name", metavar="TOOL", help="such as commit, finish, ask or give_up"),
    ARGUMENTS,
    option("--dry-run", action="store_true", help="say whether it would be allowed"),
    RUN_FLAG,
    *RUN_OPTIONS,
    JSON,
)
def call(args: Args) -> Result:
    """Call one of the worker's tools."""
    name = args.name.replace("-", "_")
    run = movable_run(find_run(args), name)
    arguments = arguments_for(run, name, args.arguments)
    return report_move(run, lambda: (run.dry_run if args.dry_run else run.call)(name, arguments))
