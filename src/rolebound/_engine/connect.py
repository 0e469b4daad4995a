"""The options with which a run is opened, and the ports that they name."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from rolebound import executors, stores, workspaces
from rolebound._core.budget import Budget
from rolebound._core.observers import Observer
from rolebound._engine.no_workspace import NO_EXECUTOR, NO_WORKSPACE
from rolebound._engine.observers import Subscriber, checked_observers
from rolebound._work.background import Background
from rolebound._work.context import Ports
from rolebound._work.role import Role
from rolebound.errors import RunError
from rolebound.ports import Executor, Store, Workspace


class PortOptions(TypedDict, total=False):
    repo: str | os.PathLike[str] | None
    """The folder to work in. The default is the current one."""
    workspace: Workspace | None
    store: Store | str | None
    """A store or its URL. The default is the workspace's own."""
    executor: Executor | None
    """What runs the checks. The default is the workspace's own if it has one, else this machine."""
    clock: Callable[[], float]
    deps: Any
    """What facts and effects find as `context.deps`. It is not stored."""
    observers: Iterable[Subscriber | Observer]
    """Functions to be told of each event and of progress, and `telemetry.OpenTelemetry`."""


class StartOptions(PortOptions, total=False):
    run_id: str | None
    handoff_dir: str | os.PathLike[str] | None
    budget: Budget | None
    observe_only: bool
    take_over: bool
    """End the run that holds the workspace, unless its host is seen to be alive."""
    shared: bool
    """Take no claim on the workspace, so that other runs can use it. The role must only read."""


def connect(role: Role, options: PortOptions) -> Ports:
    """The ports that the options name, with a default for each that they leave out."""
    workspace = _workspace(role, options)
    executor = options.get("executor") or getattr(workspace, "executor", None)
    executor = executor or (executors.SubprocessExecutor() if role.workspace else NO_EXECUTOR)
    return Ports(
        workspace=workspace,
        executor=executor,
        store=_store(options.get("store"), workspace),
        clock=options.get("clock", time.time),
        deps=options.get("deps"),
        observers=checked_observers(options.get("observers", ())),
        background=partial(_background, workspace, executor),
    )


def _background(workspace: Workspace, executor: Executor, run_id: str) -> Background | None:
    """Only a repository on this machine can be opened twice, for another thread to use."""
    if workspace is NO_WORKSPACE or type(workspace) is not workspaces.GitWorkspace:
        return None
    if workspace.executor is not None:
        return None
    # Another executor need not be safe in threads, but must still take turns with another's job.
    is_ours = type(executor) in (executors.SubprocessExecutor, executors.BubblewrapExecutor)
    reopen = partial(workspaces.GitWorkspace, workspace.root) if is_ours else None
    return Background(Path(workspace._private(run_id)), reopen)


def _workspace(role: Role, options: PortOptions) -> Workspace:
    workspace, repo = options.get("workspace"), options.get("repo")
    if role.workspace is None:
        return NO_WORKSPACE
    if workspace is None:
        kind = workspaces.GitWorkspace if role.workspace == "git" else workspaces.FolderWorkspace
        return kind(os.fspath(repo or "."))
    if repo is not None:
        raise RunError("Give repo= or workspace=, not both.")
    return workspace


def _store(store: Store | str | None, workspace: Workspace) -> Store:
    return open_given_store(workspace.default_store() if store is None or store == "" else store)


def open_given_store(store: Store | str) -> Store:
    if isinstance(store, os.PathLike):
        raise RunError(f'store= takes a store or its URL, such as "sqlite:///{os.fspath(store)}".')
    return stores.open_store(store) if isinstance(store, str) else store
