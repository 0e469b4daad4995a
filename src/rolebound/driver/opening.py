"""Starting a run, and picking one up again."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import TypedDict

from rolebound import executors, stores, workspaces
from rolebound._codec import MalformedError, structure, unstructure
from rolebound._log import log
from rolebound._text import listing
from rolebound.core.actions import Halt
from rolebound.core.brief import Brief
from rolebound.core.events import FORMAT, Owned, Started
from rolebound.core.role import Budget, Role
from rolebound.core.status import LIVE, Status
from rolebound.core.view import RunView
from rolebound.driver import handoffs
from rolebound.driver.driver import Driver
from rolebound.driver.journal import Journal, read_start
from rolebound.driver.processes import is_alive, this_process
from rolebound.errors import BriefError, RoleboundError, RoleError, RunError
from rolebound.evidence.context import Context, Ports
from rolebound.ports import Executor, Origin, Store, Workspace

_RUN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}(\.[A-Za-z0-9_-]+)*(?<!\.lock)")


class PortOptions(TypedDict, total=False):
    repo: str | os.PathLike[str] | None
    """The folder to work in. The default is the current one."""
    workspace: Workspace | None
    store: Store | str | None
    """A store or its URL. The default is the workspace's own."""
    executor: Executor | None
    clock: Callable[[], float]


class StartOptions(PortOptions, total=False):
    run_id: str | None
    handoff_dir: str | os.PathLike[str] | None
    budget: Budget | None
    observe_only: bool
    take_over: bool
    """End the run that holds the workspace, unless its host is seen to be alive."""


def connect(role: Role, options: PortOptions) -> Ports:
    workspace, repo = options.get("workspace"), options.get("repo")
    if workspace is None:
        kind = workspaces.GitWorkspace if role.workspace == "git" else workspaces.FolderWorkspace
        workspace = kind(os.fspath(repo or "."))
    elif repo is not None:
        raise RunError("Give repo= or workspace=, not both.")
    store = options.get("store")
    if isinstance(store, os.PathLike):
        raise RunError(f'store= takes a store or its URL, such as "sqlite:///{os.fspath(store)}".')
    if store is None or isinstance(store, str):
        store = stores.open_store(store or workspace.default_store())
    executor = options.get("executor") or executors.SubprocessExecutor()
    return Ports(workspace, executor, store, options.get("clock", time.time))


def start(role: Role, given: Brief | Mapping[str, object], options: StartOptions) -> Driver:
    brief = _read_brief(role, given)
    ports = connect(role, options)
    return begin(role, brief, ports, options, lambda at: (brief.resolve(ports.workspace, at), at))


def resume(role: Role, run_id: str, ports: Ports, *, take_over: bool = False) -> Driver:
    journal = Journal.open(ports.store, role, run_id)
    view, driver = journal.view, Driver(journal, ports)
    if view.handoff is None:
        _require_same_definition(view, ports.store)
        ports.workspace.attach(run_id, view.origin)
        if take_over and not view.ended:
            _require_no_live_owner(view)
            journal.append(Owned(at=ports.clock(), owner=_new_owner()))
        if take_over:
            driver.carry_on()
        elif view.intent or view.ended:
            driver.recover()
            driver.leave_handoff()
    log("run.resumed", run_id=run_id, role=role.name, status=view.status.value)
    return driver


def begin(
    role: Role,
    brief: Brief,
    ports: Ports,
    options: StartOptions,
    settle: Callable[[Origin], tuple[Brief, Origin]],
) -> Driver:
    workspace, store = ports.workspace, ports.store
    run_id = options.get("run_id") or _new_run_id(brief)
    if not _RUN_ID.fullmatch(run_id):
        raise RunError(f"The run id {run_id!r} may hold only letters, digits, '-', '_' and '.'.")
    given_folder = options.get("handoff_dir")
    folder = os.path.abspath(given_folder) if given_folder is not None else None
    if store.read(run_id, 0, 1):
        raise RunError(f"There is a run {run_id} already. Resume it, or choose another id.")
    try:
        budget = structure(options.get("budget") or role.budget, Budget)
    except MalformedError as error:
        raise RunError(f"The budget cannot be used: {error}") from error
    _claim(role, run_id, ports, take_over=options.get("take_over", False))
    try:
        if folder:
            handoffs.require_writable(folder)
        brief, origin = settle(workspace.begin(run_id, _own_files(role, ports, folder)))
        started = Started(
            at=ports.clock(),
            format=FORMAT,
            role=role.name,
            outline=sha256(role.outline).hexdigest(),
            brief=unstructure(brief),
            origin=unstructure(origin),
            budget=unstructure(budget),
            root=workspace.root,
            owner=_new_owner(),
            handoff_dir=folder,
            observe_only=options.get("observe_only", False),
        )
        view = RunView(role, run_id, started)
        if folder:
            # Before the journal begins, so that no run that has started is without a handoff.
            handoffs.write(handoffs.draft(Context(view, ports, _ignore, _ignore)), folder)
        store.put(run_id, started.outline, role.outline)
        driver = Driver(Journal.create(store, view), ports)
    except BaseException:
        with suppress(RoleboundError):
            workspace.release(run_id)
        raise
    log("run.started", run_id=run_id, role=role.name, brief_id=brief.id)
    return driver


def _read_brief(role: Role, given: object) -> Brief:
    try:
        brief = structure(given, role.brief)
    except MalformedError as error:
        raise BriefError(f"The brief for {role.name} cannot be used: {error}") from error
    unset = {name: value for name, value in role.defaults.items() if getattr(brief, name) is None}
    return structure(unstructure(brief) | unset, role.brief) if unset else brief


def _claim(role: Role, run_id: str, ports: Ports, *, take_over: bool) -> None:
    holder = ports.workspace.claim(run_id)
    if holder == run_id:
        return
    info = next((info for info in ports.store.runs() if info.run_id == holder), None)
    if not take_over and (info is None or info.status in LIVE):
        raise RunError(
            f"Run {holder} is {info.status if info else 'live'} in {ports.workspace.root}, and a "
            f'workspace has one live run. Pick it up with Run.resume(role, "{holder}"), or see '
            "`rolebound status`. If its host is dead, end it with `rolebound abort`, or start with "
            "take_over=True. Either leaves a handoff."
        )
    if info and read_start(ports.store, holder)[1].role == role.name:
        with suppress(RoleError):
            driver = resume(role, holder, ports, take_over=True)
            driver.send("library", Halt("failed", f"Run {run_id} took over the workspace."))
    if (holder := ports.workspace.claim(run_id, replacing=holder)) != run_id:
        raise RunError(f"Run {holder} took {ports.workspace.root} first.")


def _own_files(role: Role, ports: Ports, folder: str | None) -> list[str]:
    """What the library itself writes in the workspace, which is no change of the worker's."""
    paths = []
    if folder:
        blank = role.handoff(run_id="", role="", brief_id="", status=Status.FAILED, reason="")
        names = set(blank.files())
        shared = any(entry.name not in names for entry in Path(folder).iterdir())
        paths += [os.path.join(folder, name) for name in sorted(names)] if shared else [folder]
    scheme, _, location = getattr(ports.store, "url", "").partition(":///")
    if scheme in ("sqlite", "jsonl"):
        paths += [os.path.abspath(location + end) for end in ("", "-wal", "-shm", "-journal")]
    located = map(ports.workspace.locate, paths)
    return [path for path in located if not os.path.isabs(path)]


def _require_same_definition(view: RunView, store: Store) -> None:
    role, recorded = view.role, view.started.outline
    if sha256(role.outline).hexdigest() == recorded:
        return
    then = set((store.get(view.run_id, recorded) or b"").decode().splitlines())
    now = set(role.outline.decode().splitlines())
    raise RoleError(
        f"Run {view.run_id} began under another definition of {role.name}, which it needs. "
        f"Gone: {listing(sorted(then - now), 5, '; ') or 'nothing'}. "
        f"New: {listing(sorted(now - then), 5, '; ') or 'nothing'}."
    )


def _require_no_live_owner(view: RunView) -> None:
    owner = view.owner
    if owner and not owner.startswith(f"{this_process()}#") and is_alive(owner):
        pid = owner.rsplit(":", 2)[1]
        raise RunError(f"Run {view.run_id} cannot be taken over: process {pid} still owns it.")


def _new_owner() -> str:
    return f"{this_process()}#{os.urandom(4).hex()}"


def _new_run_id(brief: Brief) -> str:
    stem = re.sub(r"[^A-Za-z0-9]+", "-", brief.id)[:40].strip("-") or "run"
    return f"{stem}-{os.urandom(4).hex()}"


def _ignore(_: object) -> None:
    pass
