"""Leaving a clearance for a session's next events, once the full path has answered one.

Only the plain cases get one: nothing holds the session but the assistant, or one live run does, in
git and SQLite. Each thing is observed before it is relied on. So if another process changes it in
between, the clearance is void from the start.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast, get_args

from rolebound import workspaces
from rolebound._core.moves import Access
from rolebound._engine.foresight import Foresight
from rolebound._paths import locate
from rolebound._store_urls import path_in
from rolebound.cli._catalog import LAUNCH, RunCatalog, StoredRun
from rolebound.cli._hooked_run import is_duplicate, own_hook_file, remembered_run, session_state
from rolebound.cli._lookup import catalogs_around_all
from rolebound.cli._mission_worker import is_spared, worker_file
from rolebound.cli._quick import probes
from rolebound.cli._quick.clearance import Clearances
from rolebound.cli._quick.probes import Condition, expect, observe
from rolebound.cli._trust import is_trusted, notes_folder
from rolebound.hosts._hooks.dialect import Dialect
from rolebound.hosts._hooks.events import HookEvent
from rolebound.hosts._hooks.judging import tools_of
from rolebound.hosts._hooks.session import has_unfinished_business
from rolebound.hosts._hooks.tool_rules import paths_of
from rolebound.stores import SQLiteStore

if TYPE_CHECKING:
    from rolebound.cli._quick.clearance import Clearance, RunClearance

_MOST_CALLS, _MOST_NEIGHBOURS = 300, 100


class Answered(NamedTuple):
    """An event that the full path has answered."""

    origin: Sequence[object]
    folders: Sequence[str]
    dialect: Dialect
    event: HookEvent
    is_borrowed: bool
    run: StoredRun | None
    """The started run that it was put to, if any."""


def grant(answered: Answered) -> None:
    conditions = [each for folder in answered.folders for each in _surroundings(folder)]
    catalogs = catalogs_around_all(answered.folders)
    if not all(isinstance(each.workspace, workspaces.GitWorkspace) for each in catalogs):
        return
    clearances = Clearances(answered.event.session)
    if not clearances.lie_outside(str(each.top) for each in catalogs):
        return
    # Answering may have made the folder in which a client's own hook marks that it has fired.
    is_duplicate(catalogs, answered.dialect, answered.event, is_borrowed=answered.is_borrowed)
    conditions += (each for catalog in catalogs for each in _holding(catalog, answered.event))
    if clearance := _clearance(answered, catalogs, conditions):
        clearances.put(answered.origin, clearance)


def _surroundings(folder: str) -> Iterator[Condition]:
    """What decides which workspaces a folder is in."""
    yield observe(probes.real_path, folder)
    yield observe(probes.kind, folder)
    here = Path(folder).absolute()
    for each in dict.fromkeys([here, *here.parents, here.resolve(), *here.resolve().parents]):
        yield observe(probes.content, str(each / ".git"))
        yield observe(probes.kind, str(each / ".rolebound"))


def _holding(catalog: RunCatalog, event: HookEvent) -> Iterator[Condition]:
    """What decides whether a started run holds the session."""
    assert isinstance(catalog.workspace, workspaces.GitWorkspace)
    yield observe(probes.kind, str(catalog.home))
    yield observe(probes.names, f"{catalog.workspace._repository.home}/claim")
    yield observe(probes.kind, own_hook_file(catalog, event))
    yield observe(probes.session_state, session_state(catalog, event).folder)


def _clearance(
    answered: Answered, catalogs: Sequence[RunCatalog], conditions: list[Condition]
) -> Clearance | None:
    event = answered.event
    if is_duplicate(catalogs, answered.dialect, event, is_borrowed=answered.is_borrowed):
        return {"conditions": conditions, "run": None, "projects": []}
    if not any(each.workspace.holder() or remembered_run(each, event) for each in catalogs):
        return _for_the_assistant(answered.folders, conditions)
    if len(catalogs) != 1 or answered.run is None:
        return None
    conditions.append(observe(probes.content, worker_file(catalogs[0], answered.run.id)))
    if not _plainly_holds(answered.run, event) or not (run := _for_a_run(answered.run, answered)):
        return None
    return {"conditions": conditions, "run": run, "projects": []}


def _for_the_assistant(folders: Sequence[str], conditions: list[Condition]) -> Clearance | None:
    from rolebound.cli._assistant.project import Project, projects_around

    for folder in folders:
        conditions += (observe(probes.content, str(f)) for f in Project.settings_around(folder))
        conditions += (observe(probes.kind, str(f)) for f in Project.records_around(folder))
    projects = projects_around(folders)
    if not all(project.is_watched for project in projects):
        return None
    return {"conditions": conditions, "run": None, "projects": [p.folders for p in projects]}


def _plainly_holds(found: StoredRun, event: HookEvent) -> bool:
    """Whether the run is where it began, has this session, and has nothing more to tell it."""
    catalog, root = found.catalog, found.started.root
    return (
        catalog.workspace.holder() == remembered_run(catalog, event) == found.id
        and found.run.workspace.root == root
        and catalog.contains(root)
        and not is_spared(catalog, event)
        and not has_unfinished_business(session_state(catalog, event))
    )


def _for_a_run(found: StoredRun, answered: Answered) -> RunClearance | None:
    catalog, engine = found.catalog, found.engine
    if not isinstance(found.store, SQLiteStore) or not (foresight := Foresight.of(engine)):
        return None
    if (launch := _launch_conditions(found)) is None:
        return None
    root, top = found.started.root, str(catalog.top)
    any_paths = [access for access in get_args(Access) if foresight.allows(access, None)]
    calls = [
        [access, *paths]
        for access, *paths in _likely_calls(answered, root, top)
        if access not in any_paths and foresight.allows(cast(Access, access), paths)
    ]
    database, last = path_in(found.store.url), engine.journal._last
    return {
        "root": root,
        "top": top,
        "state": session_state(catalog, answered.event).folder,
        "conditions": [
            expect(last.digest, probes.last_entry, database, found.id),
            *launch,
            observe(probes.kind, root),
            *(expect(place, locate, root, top, path) for path, place in foresight.located.items()),
        ],
        "deadline": foresight.deadline(),
        "special_tools": [*found.tools(), *tools_of(found.run)],
        "any_paths": any_paths,
        "calls": calls,
    }


def _launch_conditions(found: StoredRun) -> list[Condition] | None:
    """What decides the run's role. None if that is read afresh from the project's files."""
    catalog, launch = found.catalog, found._launch
    conditions = [
        observe(probes.shelved, path_in(catalog.workspace.default_store()), found.id, LAUNCH),
        observe(probes.stamp, str(notes_folder())),
    ]
    if catalog._launch(found.id) != launch:
        return None
    module, is_own, _ = found.launch.role.partition(":")
    if not is_own:
        return conditions
    if launch is None or not is_trusted(launch.role, launch.sources):
        return None
    return [*conditions, observe(probes.stamp, sys.modules[module].__file__ or "")]


def _likely_calls(answered: Answered, root: str, top: str) -> list[tuple[str, ...]]:
    """Those that name no file, this one, those cleared before, and this one on files beside it."""
    event, call = answered.event, answered.event.call
    access = (call and call.access) or "execute"
    paths = paths_of(call, event.folder or root) if call else []
    find = partial(locate, root, top)
    likely: list[tuple[str, ...]] = [(each,) for each in get_args(Access)]
    likely.append((access, *map(find, paths)))
    earlier = Clearances(event.session).get(answered.origin)
    if earlier and earlier["run"]:
        likely += map(tuple, earlier["run"]["calls"])
    if access == "write" and paths:
        folder = os.path.dirname(paths[0])
        beside = probes.names(folder)[:_MOST_NEIGHBOURS]
        likely += ((access, find(os.path.join(folder, name))) for name in beside)
    return [*dict.fromkeys(likely)][:_MOST_CALLS]
