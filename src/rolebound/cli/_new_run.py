"""The steps that `start` and `retry` share, before and after the run begins."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rolebound._codec import unstructure
from rolebound._core.status import LIVE
from rolebound._engine.resume import resume_run
from rolebound._engine.run import Run
from rolebound._engine.start import require_valid_run_id
from rolebound.cli._catalog import RunCatalog
from rolebound.cli._command import Result, option
from rolebound.cli._launch_record import LaunchRecord
from rolebound.cli._status_report import summary
from rolebound.errors import HandoffError, RoleboundError, RunError

NEW_RUN_ID = option("--run-id", help="the new run's id (default: from the brief's)")
HANDOFF_DIR = option("--handoff-dir", metavar="FOLDER", help="where to write the handoff")


def free_workspace(catalog: RunCatalog, run_id: str, *, take_over: bool) -> None:
    """Release the workspace for a new run, or refuse if a live run has claimed it.

    `Run.start` cannot do this, since the earlier run may have another role or store.
    """
    if catalog.open(require_valid_run_id(run_id)):
        raise RunError(f"There is a run {run_id} already. Choose another --run-id.")
    holder = catalog.workspace.holder()
    if holder is None:
        return
    found = catalog.open(holder)
    if found and found.belongs_to_original:
        is_free, found = True, None
    else:
        is_free = found.run.status not in LIVE if found else catalog.never_began(holder)
    if not (is_free or take_over):
        raise RunError(
            f"Run {holder} is live in {catalog.workspace.root}, and a folder has one live run. "
            "See `rolebound status`, and end it with `rolebound abort` or `start --take-over`."
        )
    if found:
        role, ports = found.run.role, found.engine.ports
        with suppress(HandoffError):  # Its ending is journalled, so the handoff can follow later.
            taken = Run(resume_run(role, holder, ports, take_over=True), owned=False)
            taken.abort("Another run took over the workspace.")
    catalog.workspace.release(holder)


@contextmanager
def recording_launch(catalog: RunCatalog, run_id: str, launch: LaunchRecord) -> Iterator[None]:
    """Record the launch before the block starts the run, so that it can be found at once."""
    # First, since every later command would look in a recorded store that cannot be reached.
    if catalog.store(launch.store).read(run_id, 0, 1):
        raise RunError(f"There is a run {run_id} already. Choose another --run-id.")
    catalog.record_launch(run_id, launch)
    try:
        yield
    except RoleboundError:
        if not catalog.open(run_id) and catalog.workspace.holder() != run_id:
            catalog.forget_launch(run_id)
        raise


def detach_and_report(run: Run) -> Result:
    with run:
        briefing = run.briefing()
        run.detach()
    tools = [unstructure(tool) for tool in run.tools()]
    where = f" in {run.workspace.root}" if run.role.workspace else ""
    text = f"Started run {run.id}{where}.\n\n{briefing}"
    return Result(text, summary(run) | {"briefing": briefing, "tools": tools})
