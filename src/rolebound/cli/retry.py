"""`rolebound retry`: begin a new run from a blocked or failed one."""

from __future__ import annotations

from rolebound._core.status import LIVE
from rolebound._engine.run import Run
from rolebound._engine.start import new_run_id
from rolebound.cli._catalog import RunCatalog
from rolebound.cli._command import JSON, RUN, RUN_OPTIONS, Args, Result, command
from rolebound.cli._input import without_none
from rolebound.cli._lookup import find_run
from rolebound.cli._new_run import (
    HANDOFF_DIR,
    NEW_RUN_ID,
    detach_and_report,
    free_workspace,
    recording_launch,
)
from rolebound.cli._trust import trust_launch
from rolebound.errors import RunError


@command(RUN, NEW_RUN_ID, HANDOFF_DIR, *RUN_OPTIONS, JSON)
def retry(args: Args) -> Result:
    """Begin again from a blocked or failed run, with its saved work back in place."""
    earlier = find_run(args)
    if earlier.started.role == "assistant" and earlier.started.built_in:
        raise RunError(
            f"Run {earlier.id} was an agent's turn, and its work is still in place. "
            "Prompt the agent again."
        )
    catalog, launch = RunCatalog(earlier.workspace), trust_launch(earlier.launch)
    run_id = args.run_id or new_run_id(earlier.engine.view.brief)
    if earlier.run.status in LIVE:
        raise RunError(
            f"Run {earlier.id} is {earlier.run.status}; only a blocked or failed one is retried."
        )
    free_workspace(catalog, run_id, take_over=False)
    options = without_none(
        run_id=run_id, handoff_dir=args.handoff_dir or None, executor=earlier.executor
    )
    with recording_launch(catalog, run_id, launch):
        run = Run.retry(
            earlier.role, earlier.id, repo=catalog.workspace.root, store=earlier.store, **options
        )
    return detach_and_report(run)
