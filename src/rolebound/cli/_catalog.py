"""The catalog of a workspace's runs, from which a later process opens one as it began.

`start` leaves a `LaunchRecord` in the workspace's default store, which names the run's role and its
own store. A run with no record, such as one that Python started, is taken to have a built-in role
and the default store. Nothing here reads the project's files, which are the worker's to change.
"""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rolebound import executors, roles, stores, workspaces
from rolebound._core.events import Started
from rolebound._core.status import LIVE
from rolebound._engine import claims
from rolebound._engine.connect import connect
from rolebound._engine.engine import Engine
from rolebound._engine.journal import read_start
from rolebound._engine.no_workspace import NO_ROOT
from rolebound._engine.relocation import Relocation
from rolebound._engine.resume import look
from rolebound._engine.run import Run
from rolebound._engine.stand_ins import stand_in
from rolebound._store_urls import path_in, with_path
from rolebound._work.host_tools import HostTool
from rolebound._work.role import Role
from rolebound.cli._command import UsageError
from rolebound.cli._launch_record import LaunchRecord, parse_host_tool
from rolebound.cli._role_loader import load_current_role, load_recorded_role
from rolebound.cli._trust import is_trusted
from rolebound.cli._worktrees import Worktree, worktrees
from rolebound.errors import RoleError, RunError, StoreError, WorkspaceError
from rolebound.ports import Executor, RunInfo, Store

if TYPE_CHECKING:
    LocalWorkspace = workspaces.GitWorkspace | workspaces.FolderWorkspace

LAUNCH = "launch"
_STORES = "cli:stores"
"""No run can have this id. Its keys are the URLs of the other stores that `start` has used."""


class RunCatalog:
    """A workspace, and the runs in the stores that it knows of, or in the one that was named."""

    def __init__(self, workspace: LocalWorkspace, store: str | None = None) -> None:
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
        return [f for f in (root, *root.parents) if self.contains(str(f))][-1]

    def contains(self, path: str) -> bool:
        return not os.path.isabs(self.workspace.locate(path))

    def store(self, url: str | None = None) -> Store:
        url = url or self.workspace.default_store()
        if url not in self._opened:
            try:
                self._opened[url] = stores.open_store(url)
            except StoreError as error:  # Stores connect later, so the fault is in the URL.
                raise UsageError(str(error)) from error
        return self._opened[url]

    def record_launch(self, run_id: str, launch: LaunchRecord) -> None:
        launch = launch._replace(
            store=launch.store and self._portable(launch.store),
            subfolder=os.path.relpath(self.workspace.root, self.top),
        )
        self.store().put(run_id, LAUNCH, json.dumps(launch._asdict()).encode())
        if launch.store:
            self.store().put(_STORES, launch.store, b"")
        if self._worktree:
            self._worktree.note_root(self.workspace.root)

    def forget_launch(self, run_id: str) -> None:
        """Drop the launch record, unless another run of the same id lives in the default store."""
        if self.home.exists() and not self.store().read(run_id, 0, 1):
            self.store().delete(run_id)

    def runs(self, status: str | None = None) -> Iterator[tuple[RunInfo, Store]]:
        urls = self.store().keys(_STORES) if self.home.exists() else []
        for store in self._stores([self._resolved(url) for url in urls]):
            yield from ((info, store) for info in store.runs(status))

    def open(self, run_id: str, role: str | None = None) -> StoredRun | None:
        """The run of this id. `role` is for one whose launch record is missing or untrusted."""
        launch = self._launch(run_id)
        for store in self._stores_of(launch):
            if store.read(run_id, 0, 1):
                # An id is unique only within a store, so the launch may be another run's.
                is_same_store = launch and _url(self.store(launch.store)) == _url(store)
                return StoredRun(self, run_id, store, launch if is_same_store else None, role)
        return None

    def live(self, role: str | None = None) -> StoredRun | None:
        """The run that has claimed the workspace. None while that run is still starting."""
        if (holder := self.workspace.holder()) is None:
            return None
        if found := self.open(holder, role):
            return None if found.belongs_to_original else found
        if any(claims.starter(store, holder) for store in self._stores_of(self._launch(holder))):
            return None
        if found := self.open(holder, role):  # Its journal began just now.
            return found
        raise RunError(
            f"Run {holder} holds {self.workspace.root}, but its host keeps it in another store. "
            "Name that with --store. If its host is gone, `rolebound start --take-over`."
        )

    def conversations(self, role: str | None = None) -> list[StoredRun]:
        """The live runs that `start` began here with no workspace, and so with no claim."""
        if isinstance(self.workspace, workspaces.GitWorkspace):  # `start` keeps none there.
            return []
        live = [info.run_id for info, _ in self.runs() if info.status in LIVE]
        opened = (self.open(run_id, role) for run_id in live if self._launch(run_id))
        return [found for found in opened if found and found.started.root == NO_ROOT]

    def never_began(self, run_id: str) -> bool:
        stores = self._stores_of(self._launch(run_id))
        return any(claims.never_began(store, run_id) for store in stores)

    def latest(self, role: str | None = None) -> StoredRun | None:
        """The last run that began in this work tree, at its present path or an earlier one."""
        runs = [StoredRun(self, info.run_id, store, None, None) for info, store in self.runs()]
        ours = [found for found in runs if self._began_here(found)]
        ours = ours or [found for found in runs if self._probably_began_here(found)]
        last = max(ours, key=lambda found: (found.started.at, found.id), default=None)
        return last and self.open(last.id, role)

    def top_for(self, run_id: str, began: str) -> Path:
        """The top of the worktree that has a run now: the one that moved with it, else this one."""
        if self._worktree is None or self.workspace.holder() == run_id:
            return self.top
        others = [
            tree for tree in worktrees(self.home.parent) if self.is_same_repository(str(tree.top))
        ]
        for tree in others:
            if workspaces.GitWorkspace(tree.top).holder() == run_id:
                return tree.top
        moved = (tree.top for tree in [self._worktree, *others] if tree.had_root(began))
        return next(moved, self.top)

    def _began_here(self, found: StoredRun) -> bool:
        began = found.started.root
        if self.contains(began):
            return True
        if self._worktree is None:
            came_along = found.store is self.store() or self._launch(found.id) is not None
        else:
            came_along = self._worktree.had_root(began)
        return came_along and not self._stayed_behind(found)

    def _probably_began_here(self, found: StoredRun) -> bool:
        branch = found.started.origin["snapshot"].get("branch")
        if self._worktree is None or not self._worktree.may_have_had_run_on(branch):
            return False
        is_anothers = any(tree.had_root(found.started.root) for tree in worktrees(self.home.parent))
        return not (is_anothers or self._stayed_behind(found))

    def _stayed_behind(self, found: StoredRun) -> bool:
        """Whether the folder where a run began still has it, and this is only a copy."""
        return self.is_same_repository(found.started.root) or found.belongs_to_original

    @cached_property
    def _worktree(self) -> Worktree | None:
        is_git = isinstance(self.workspace, workspaces.GitWorkspace)
        return Worktree.at(self.top) if is_git else None

    def is_same_repository(self, root: str) -> bool:
        """Whether a folder is this one, or another worktree of the same repository."""
        try:
            return type(self.workspace)(root).default_store() == self.workspace.default_store()
        except WorkspaceError:
            return False

    def _launch(self, run_id: str) -> LaunchRecord | None:
        kept = self.store().get(run_id, LAUNCH) if self.home.exists() else None
        launch = LaunchRecord(**json.loads(kept)) if kept else None
        return launch and launch._replace(store=launch.store and self._resolved(launch.store))

    def _stores_of(self, launch: LaunchRecord | None) -> Iterable[Store]:
        return self._stores([launch.store] if launch and launch.store else [])

    def _stores(self, others: Sequence[str]) -> Iterable[Store]:
        """The one that was named; else the default, unless looking would create it, and others."""
        if self.named_store:
            return [self.store(self.named_store)]
        trusted = [url for url in others if self._portable(url) != url or is_trusted(url)]
        return dict.fromkeys(map(self.store, [None, *trusted] if self.home.exists() else []))

    @cached_property
    def _project(self) -> Path:
        """The folder that takes the default store along when it is moved or copied."""
        return self.home.parents[1] if self.home.parent.name == ".git" else self.home.parent

    def _portable(self, url: str) -> str:
        """A store within the project is recorded by its relative path, so that it can move too."""
        if (path := path_in(url)) and Path(path).resolve().is_relative_to(self._project):
            return with_path(url, Path(path).resolve().relative_to(self._project))
        return url

    def _resolved(self, url: str) -> str:
        path = path_in(url)
        return with_path(url, self._project / path) if path else url


class StoredRun:
    """A run in its store. Its role is loaded only if it is needed."""

    def __init__(
        self,
        catalog: RunCatalog,
        run_id: str,
        store: Store,
        launch: LaunchRecord | None,
        role: str | None,
    ) -> None:
        self.catalog, self.id, self.store = catalog, run_id, store
        self.started: Started = read_start(store, run_id)[1]
        self._launch, self._named_role = launch, role

    @cached_property
    def launch(self) -> LaunchRecord:
        """The stored record if it can be trusted; else one made from what is known now."""
        kept = self._launch
        if kept and (":" not in kept.role or is_trusted(kept.role, kept.sources)):
            return kept._replace(allow_env=self.allow_env)
        name = self._named_role or self._built_in_role()
        sources = load_current_role(name, Path(self.root))[1] if ":" in name else {}
        url = None if self.store is self.catalog.store() else _url(self.store)
        return LaunchRecord(name, url, sources, kept.tools if kept else {})

    def _built_in_role(self) -> str:
        if kept := self._launch:
            raise RoleError(
                f"Run {self.id} was started by another user or on another machine, so the code "
                f"of its role was not run. If you trust this folder, add --role {kept.role}."
            )
        name = self.started.role
        if name not in roles.__all__:
            raise RoleError(
                f"Run {self.id} was started from Python with the role {name}, which is not built "
                "in. Name it with --role module:attribute."
            )
        return name

    @cached_property
    def role(self) -> Role:
        return load_recorded_role(self.launch.role, self.launch.sources)

    @cached_property
    def root(self) -> str:
        """Where it began, in whichever worktree; or where that is now, if moved or copied."""
        began, catalog = self.started.root, self.catalog
        is_shared = catalog.named_store and os.path.isdir(began)
        if catalog.is_same_repository(began) or (
            is_shared and catalog.workspace.holder() != self.id
        ):
            return began
        return str(self._top / (self._launch.subfolder if self._launch else ""))

    @cached_property
    def _top(self) -> Path:
        return self.catalog.top_for(self.id, self.started.root)

    @property
    def belongs_to_original(self) -> bool:
        """Whether this folder is a copy, whose claim is that of a run at work in the original."""
        moved = Relocation.find(self.started.root, self.catalog.workspace, self.store)
        return bool(moved and moved.shares_its_journal)

    @cached_property
    def workspace(self) -> LocalWorkspace:
        return type(self.catalog.workspace)(self.root if os.path.isdir(self.root) else self._top)

    @cached_property
    def engine(self) -> Engine:
        """Opened with nothing changed. Without its role, the run can still be read and ended."""
        try:
            role = self.role
        except RoleError as error:
            role = stand_in(self.store, self.id, str(error))
        ports = connect(
            role, {"workspace": self.workspace, "store": self.store, "executor": self.executor}
        )
        return look(role, self.id, ports)

    @cached_property
    def allow_env(self) -> Sequence[str]:
        """A stranger's record does not get to ask for this user's secrets."""
        names = list(self._launch.allow_env) if self._launch else []
        return names if names and is_trusted("allow_env", names) else ()

    @cached_property
    def executor(self) -> Executor:
        return executors.SubprocessExecutor(self.allow_env)

    @cached_property
    def run(self) -> Run:
        return Run(self.engine, owned=False)

    @property
    def reference(self) -> str:
        """Its id, with the flags that were needed to find it, for a command that is advised."""
        store = self.catalog.named_store
        # A server's URL may hold a password.
        flags = ["--store", store if path_in(store) else "URL"] if store else []
        flags += ["--role", self._named_role] if self._named_role else []
        return shlex.join([self.id, *flags])

    def tools(self) -> dict[str, HostTool]:
        described = self._launch.tools if self._launch else {}
        return {name: parse_host_tool(text) for name, text in described.items()}


def _url(store: Store) -> str | None:
    return getattr(store, "url", None)
