"""`rolebound status`: show where a run stands. It runs no check and changes no file."""

from __future__ import annotations

from rolebound.cli._command import JSON, RUN, RUN_OPTIONS, Args, Result, command
from rolebound.cli._lookup import find_run
from rolebound.cli._status_report import status_report


@command(RUN, *RUN_OPTIONS, JSON)
def status(args: Args) -> Result:
    """Show where a run stands, what it waits for and what is missing."""
    return status_report(find_run(args))
