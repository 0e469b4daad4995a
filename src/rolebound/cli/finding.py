"""Finding a run again in a later process, with its role, store and settings as they began.

Nothing here reads the project's own files, which are the worker's to change. `start` leaves a
`Launch` in the workspace's default store, and a run with none has a built-in role and that store.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rolebound import roles, stores, workspaces
from rolebound._text import listing, suggest
from rolebound.cli import pinning
from rolebound.cli.commands import Args, UsageError
from rolebound.cli.vouching import is_vouched
from rolebound.core.events import Closed, Started
from rolebound.core.role import Role
from rolebound.core.tools import HostTool, executes, reads, writes
from rolebound.driver.journal import decode, read_start
from rolebound.errors import RoleError, RunError, StoreError, WorkspaceError
from rolebound.ports import RunInfo, Store
from rolebound.run import Run

if TYPE_CHECKING:
    Local = workspaces.GitWorkspace | workspaces.FolderWorkspace

_LAUNCH = "launch"
_STORES = "cli:stores"
"""The shelf that lists every other store that `start` has used. No run can have this id."""


class Launch(NamedTuple):
    role: str
    store: str | None
    sources: pinning.Sources
    tools: Mapping[str, str]
    subfolder: str = ""
    """The run's root within its work tree, for when that has moved."""


def host_tool(description: str) -> HostTool:
    """A tool from its one-line description, such as "writes path"."""
    match description.replace(",", " ").split():
        case ["reads", *arguments]:
            return reads(*arguments)
        case ["writes", *arguments]:
            return writes(*arguments)
        case ["executes"]:
            return executes()
    raise ValueError(
        f'a tool is "reads" or "writes", with its path arguments, or "executes"; '
        f"not {description!r}."
    )


class Place:
    """A workspace, and the runs that it knows of."""

    def __init__(self, workspace: Local, store: str | None = None) -> None:
        self.workspace, self.named_store = workspace, store
        self._opened: dict[str, Store] = {}

    @cached_property
    def home(self) -> Path:
        """The library's own folder here, outside the files that are judged."""
        return Path(self.workspace.default_store().removeprefix("sqlite:///")).parent

    @property
    def top(self) -> Path:
        """The whole work tree, of which the workspace may be a part."""
        root = Path(self.workspace.root)
        return [f for f in (root, *root.parents) if self.holds(str(f))][-1]

    def holds(self, path: str) -> bool:
        return not os.path.isabs(self.workspace.locate(path))

    def store(self, url: str | None = None) -> Store:
        url = url or self.workspace.default_store()
        if url not in self._opened:
            try:
                self._opened[url] = stores.open_store(url)
            except StoreError as error:  # Stores connect later, so the fault is in the URL.
                raise UsageError(str(error)) from error
        return self._opened[url]

    def keep(self, run_id: str, launch: Launch) -> None:
        launch = launch._replace(subfolder=os.path.relpath(self.workspace.root, self.top))
        self.store().put(run_id, _LAUNCH, json.dumps(launch._asdict()).encode())
        if launch.store:
            self.store().put(_STORES, launch.store, b"")

    def runs(self, status: str | None = None) -> Iterator[tuple[RunInfo, Store]]:
        for store in self._stores(self.store().keys(_STORES) if self.home.exists() else []):
            yield from ((info, store) for info in store.runs(status))

    def open(self, run_id: str, role: str | None = None) -> Found | None:
        kept = self.store().get(run_id, _LAUNCH) if self.home.exists() else None
        launch = Launch(**json.loads(kept)) if kept else None
        for store in self._stores([launch.store] if launch and launch.store else []):
            if store.read(run_id, 0, 1):
                # An id is unique only within a store, so the launch may be another run's.
                is_its = launch and _url(self.store(launch.store)) == _url(store)
                return Found(self, run_id, store, launch if is_its else None, role)
        return None

    def live(self, role: str | None = None) -> Found | None:
        if (holder := self.workspace.holder()) is None:
            return None
        if found := self.open(holder, role):
            return found
        raise RunError(
            f"Run {holder} holds {self.workspace.root}, but its host keeps it in another store. "
            "Name that with --store. If its host is gone, `rolebound start --take-over`."
        )

    def latest(self, role: str | None = None) -> Found | None:
        starts = [(read_start(store, info.run_id)[1], info.run_id) for info, store in self.runs()]
        ours = [(started.at, run_id) for started, run_id in starts if self.holds(started.root)]
        return self.open(max(ours)[1], role) if ours else None

    def _stores(self, others: Sequence[str]) -> Iterable[Store]:
        """The one that was named; else the default, unless looking would create it, and others."""
        if self.named_store:
            return [self.store(self.named_store)]
        urls = [None, *filter(is_vouched, others)] if self.home.exists() else []
        return dict.fromkeys(map(self.store, urls))


class Found:
    """A run in its store. Its role is loaded only if it is needed."""

    def __init__(
        self, place: Place, run_id: str, store: Store, launch: Launch | None, role: str | None
    ) -> None:
        self.place, self.id, self.store = place, run_id, store
        self.started: Started = read_start(store, run_id)[1]
        self._launch, self._named_role = launch, role

    @cached_property
    def launch(self) -> Launch:
        kept = self._launch
        if kept and (":" not in kept.role or is_vouched(kept.role, kept.sources)):
            return kept
        if kept and not self._named_role:
            raise RoleError(
                f"Run {self.id} was started by another user or on another machine, so the code "
                f"of its role was not run. If you trust this folder, add --role {kept.role}."
            )
        name = self._named_role or self.started.role
        if not self._named_role and name not in roles.__all__:
            raise RoleError(
                f"Run {self.id} was started from Python with the role {name}, which is not built "
                "in. Name it with --role module:attribute."
            )
        sources = pinning.pin(name, Path(self.root))[1] if ":" in name else {}
        url = None if self.store is self.place.store() else _url(self.store)
        return Launch(name, url, sources, kept.tools if kept else {})

    @cached_property
    def role(self) -> Role:
        return pinning.load(self.launch.role, self.launch.sources)

    @cached_property
    def root(self) -> str:
        """Where it began, in whichever worktree; but here, if the project was moved or copied."""
        here, began = self.place.workspace, self.started.root
        with suppress(WorkspaceError):
            if type(here)(began).default_store() == here.default_store():
                return began
        if here.holder() != self.id:
            if self.place.named_store and os.path.isdir(began):
                return began
            # Ending it here would wind up the work of whoever is here.
            if not isinstance(decode(self.store.read(self.id)[-1].body), Closed):
                raise RunError(
                    f"Run {self.id} is at work in {began}. Restore that folder, or use -C."
                )
        return str(self.place.top / (self._launch.subfolder if self._launch else ""))

    @cached_property
    def run(self) -> Run:
        return Run.resume(self.role, self.id, repo=self.root, store=self.store)

    def tools(self) -> dict[str, HostTool]:
        return {name: host_tool(text) for name, text in self.launch.tools.items()}


def places(folder: str | None, store: str | None = None) -> list[Place]:
    """The workspaces around a folder: plain folders that have had a run, then its repository."""
    here = Path(folder or ".").absolute()
    found: list[Local] = [
        workspaces.FolderWorkspace(candidate)
        for candidate in (here, *here.parents)
        if os.path.isdir(candidate / ".rolebound")
    ]
    with suppress(WorkspaceError):
        found.append(workspaces.GitWorkspace(here))
    return [Place(workspace, store) for workspace in found]


def around(args: Args) -> list[Place]:
    if found := places(args.repo, args.store):
        return found
    folder = os.path.abspath(args.repo or ".")
    if args.store or not os.path.isdir(folder):
        return [Place(workspaces.FolderWorkspace(folder), args.store)]
    raise RunError(f"{folder} is in no git repository, and has had no run. Name one with --repo.")


def find(args: Args) -> Found:
    """The run that was named; else the live one; else the last that began here."""
    here, role = around(args), args.role
    if args.run is not None:
        if found := next(filter(None, (place.open(args.run, role) for place in here)), None):
            return found
        known = [info.run_id for place in here for info, _ in place.runs()]
        longer = [run_id for run_id in known if run_id.startswith(args.run)]
        hint = f" Did you mean {listing(longer)}?" if longer else suggest(args.run, known)
        hint = hint or " `rolebound runs` lists them; or name its --store."
        raise RunError(f'There is no run "{args.run}" here.{hint}')
    for look in (Place.live, Place.latest):
        if found := next(filter(None, (look(place, role) for place in here)), None):
            return found
    raise RunError(f"No run has begun in {here[0].workspace.root}. Begin with `rolebound start`.")


def _url(store: Store) -> str | None:
    return getattr(store, "url", None)
