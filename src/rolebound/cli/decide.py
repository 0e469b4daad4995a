"""`rolebound decide`: make one of the coordinator's decisions."""

from __future__ import annotations

import getpass
from contextlib import suppress

from rolebound.cli._command import JSON, RUN_FLAG, RUN_OPTIONS, Args, Result, command, option
from rolebound.cli._lookup import find_run
from rolebound.cli._moves import ARGUMENTS, arguments_for, movable_run, report_move


@command(
    option("name", metavar="DECISION", help="such as answer, grant or deny"),
    ARGUMENTS,
    option("--by", metavar="NAME", help="who decided (default: your login name)"),
    RUN_FLAG,
    *RUN_OPTIONS,
    JSON,
)
def decide(args: Args) -> Result:
    """Make one of the coordinator's decisions."""
    name = args.name.replace("-", "_")
    run = movable_run(find_run(args), name)
    arguments = arguments_for(run, name, args.arguments)
    if args.by is not None:
        arguments["by"] = args.by
    elif "by" not in arguments:
        with suppress(KeyError, OSError):
            arguments["by"] = getpass.getuser()
    return report_move(run, lambda: run.decide(name, arguments))
