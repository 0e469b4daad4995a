"""The run that a command means, from its arguments and the folder that it runs in."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rolebound import workspaces
from rolebound._core.status import LIVE
from rolebound._text import listing, suggest
from rolebound.cli._catalog import RunCatalog, StoredRun
from rolebound.cli._command import Args
from rolebound.errors import RunError, WorkspaceError


def find_run(args: Args) -> StoredRun:
    """The run that was named; else the live one; else the last that began here."""
    catalogs = require_catalogs(args)
    if args.run is not None:
        return _named_run(catalogs, args.run, args.role)
    for search in (RunCatalog.live, RunCatalog.latest):
        for catalog in catalogs:
            if found := search(catalog, args.role):
                return found
    root = catalogs[0].workspace.root
    raise RunError(f"No run has begun in {root}. Begin with `rolebound start`.")


def only_conversation(catalogs: Sequence[RunCatalog], role: str | None) -> StoredRun | None:
    """The live run with no workspace, if there is one. An agent cannot be held to a second run."""
    found = [each for catalog in catalogs for each in catalog.conversations(role)]
    claimants = (catalog.live(role) for catalog in catalogs) if found else ()
    live = [*found, *(each for each in claimants if each and each.run.status in LIVE)]
    if len(live) > 1:
        raise RunError(
            f"Runs {listing([each.id for each in live])} are live here, and an agent can be held "
            "to only one. End the others with `rolebound abort RUN`."
        )
    return found[0] if found else None


def catalogs_around(folder: str | None, store: str | None = None) -> list[RunCatalog]:
    """The workspaces around a folder: plain folders that have had a run, then its repository."""
    here = Path(folder or ".").absolute()
    found: list[workspaces.GitWorkspace | workspaces.FolderWorkspace] = [
        workspaces.FolderWorkspace(candidate)
        for candidate in (here, *here.parents)
        if os.path.isdir(candidate / ".rolebound")
    ]
    with suppress(WorkspaceError):
        found.append(workspaces.GitWorkspace(here))
    return [RunCatalog(workspace, store) for workspace in found]


def catalogs_around_all(folders: Sequence[str], store: str | None = None) -> list[RunCatalog]:
    found = [each for folder in folders for each in catalogs_around(folder, store)]
    # Worktrees share a home, and a plain folder's runs may share a root with a repository's.
    return list({(each.home, each.workspace.root): each for each in found}.values())


def require_catalogs(args: Args) -> list[RunCatalog]:
    """Like `catalogs_around`, but never empty."""
    if found := catalogs_around(args.repo, args.store):
        return found
    folder = os.path.abspath(args.repo or ".")
    if args.store or not os.path.isdir(folder):
        return [RunCatalog(workspaces.FolderWorkspace(folder), args.store)]
    raise RunError(f"{folder} is in no git repository, and has had no run. Name one with --repo.")


def _named_run(catalogs: list[RunCatalog], run_id: str, role: str | None) -> StoredRun:
    for catalog in catalogs:
        if found := catalog.open(run_id, role):
            return found
    known = [info.run_id for catalog in catalogs for info, _ in catalog.runs()]
    longer = [other for other in known if other.startswith(run_id)]
    hint = f" Did you mean {listing(longer)}?" if longer else suggest(run_id, known)
    hint = hint or " `rolebound runs` lists them; or name its --store."
    raise RunError(f'There is no run "{run_id}" here.{hint}')
