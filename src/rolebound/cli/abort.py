"""`rolebound abort`: end a run now."""

from __future__ import annotations

from rolebound.cli._command import JSON, RUN, RUN_OPTIONS, Args, Result, command, option
from rolebound.cli._lookup import find_run
from rolebound.cli._status_report import status_report


@command(
    RUN,
    option("--reason", default="It was aborted from the command line.", help="for the handoff"),
    option("--status", choices=["failed", "blocked"], default="failed"),
    *RUN_OPTIONS,
    JSON,
)
def abort(args: Args) -> Result:
    """End a run now, with a handoff. One that has ended keeps its status, and is closed."""
    found = find_run(args)
    found.run.abort(args.reason, args.status)
    return status_report(found)
