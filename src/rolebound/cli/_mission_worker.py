"""The session of a worker that a pi-missions runner has started.

The runner starts `pi` itself and names the run directory only in the prompt, so the run begins
there. The runner is a session of pi in the same repository. So this run, unlike one that `start`
began, holds only the session that was given it.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rolebound._core.status import Status
from rolebound.cli._catalog import RunCatalog
from rolebound.cli._command import UsageError
from rolebound.cli._parser import parse
from rolebound.hosts._hooks.events import Answer, HookEvent
from rolebound.hosts._hooks.state import FolderState, digest


class _Worker(NamedTuple):
    session: str
    mission: str
    """The mission's directory."""


def answer_for_mission(catalogs: Sequence[RunCatalog], event: HookEvent) -> Answer | None:
    """Start or end a worker's run if it is due. There is an answer only for a session it spares."""
    if not catalogs:
        return None
    catalog = catalogs[-1]  # The repository's.
    worker = _live_worker(catalog)
    if event.run_directory:
        _start(catalog, event, worker)
    elif is_spared(catalog, event):
        holder = catalog.workspace.holder()
        notice = (
            f"A mission's worker has run {holder} here, and until that ends this session is not "
            "guarded. If the worker is gone, `rolebound abort`."
        )
        return Answer(notice=notice if event.kind == "prompt" else "")
    elif worker and event.kind == "session_end" and not event.continues:
        found = catalog.live()
        if found and found.run.status is Status.WAITING:
            found.run.abort("The worker asked, and a mission's runner cannot answer.", "blocked")
    return None


def is_spared(catalog: RunCatalog, event: HookEvent) -> bool:
    """Whether the live run is that of a mission's worker in another session."""
    worker = _live_worker(catalog)
    return worker is not None and worker.session != event.session


def worker_file(catalog: RunCatalog, run_id: str) -> str:
    return f"{_workers(catalog).folder}/{digest(run_id)}"


def _start(catalog: RunCatalog, event: HookEvent, live: _Worker | None) -> None:
    directory = Path(event.folder, event.run_directory).resolve()
    if (directory / "handoff.json").exists():
        raise UsageError(f"{directory} has a handoff already. Each attempt needs a new directory.")
    worker = _Worker(event.session, str(directory.parent.parent))
    words = [f"--from={directory}", f"--handoff-dir={directory}"]
    # A mission has one worker at a time, so an earlier one that is still live was killed.
    words += ["--take-over"] * (live is not None and live.mission == worker.mission)
    args = parse(["start", "--skip-baseline", *words], ["start"])
    args.perform(args)
    _workers(catalog)[digest(catalog.workspace.holder() or "")] = json.dumps(worker)


def _live_worker(catalog: RunCatalog) -> _Worker | None:
    holder = catalog.workspace.holder()
    recorded = holder and _workers(catalog).get(digest(holder))
    return _Worker(*json.loads(recorded)) if recorded else None


def _workers(catalog: RunCatalog) -> FolderState:
    return FolderState(catalog.home / "mission-workers")
