"""`rolebound upgrade`: move a live run to its role's current definition."""

from __future__ import annotations

from pathlib import Path

from rolebound._engine.run import Run
from rolebound.cli._catalog import RunCatalog
from rolebound.cli._command import JSON, RUN, RUN_OPTIONS, Args, Result, command
from rolebound.cli._lookup import find_run
from rolebound.cli._role_loader import load_current_role
from rolebound.cli._status_report import status_report
from rolebound.cli._trust import trust_launch


@command(RUN, *RUN_OPTIONS, JSON)
def upgrade(args: Args) -> Result:
    """Let a live run go on under its role as that is defined now."""
    found = find_run(args)
    name = args.role or found.launch.role
    role, sources = load_current_role(name, Path(found.root))
    launch = trust_launch(found.launch._replace(role=name, sources=sources))
    Run.resume(role, found.id, workspace=found.workspace, store=found.store, upgrade=True)
    RunCatalog(found.workspace).record_launch(found.id, launch)
    return status_report(find_run(args))
