"""`rolebound prune`: drop an ended run."""

from __future__ import annotations

import rolebound
from rolebound.cli._command import JSON, RUN_OPTIONS, Args, Result, command, option
from rolebound.cli._lookup import find_run


@command(
    option("run", metavar="RUN", help="its id"),
    option("--discard-work", action="store_true", help="even if it has the only copy of a file"),
    *RUN_OPTIONS,
    JSON,
)
def prune(args: Args) -> Result:
    """Drop an ended run, with its saved files and scratch copies."""
    found = find_run(args)
    rolebound.prune(
        found.id, store=found.store, workspace=found.workspace, discard_work=args.discard_work
    )
    found.catalog.forget_launch(found.id)
    return Result(f"Run {found.id} was pruned.", {"run_id": found.id})
