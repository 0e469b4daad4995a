"""Starting a run. It exists from the moment that its journal begins, and not before."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from attrs import evolve

from rolebound import roles
from rolebound._codec import MalformedError, structure, unstructure
from rolebound._core.actions import Halt
from rolebound._core.budget import Budget
from rolebound._core.events import FORMAT, Event, Noted, Started
from rolebound._core.status import LIVE, Status
from rolebound._engine import claims, definitions, handoffs
from rolebound._engine.brief_patterns import checked_patterns
from rolebound._engine.connect import StartOptions, connect
from rolebound._engine.engine import Engine
from rolebound._engine.handoff_folder import HandoffFolder
from rolebound._engine.journal import Journal, read_start
from rolebound._engine.observers import Observers
from rolebound._engine.relocation import Relocation
from rolebound._engine.resume import look, new_owner, resume_run
from rolebound._engine.sharing import require_read_only, seen_as
from rolebound._engine.stand_ins import stand_in
from rolebound._store_urls import store_path
from rolebound._work.brief import Brief
from rolebound._work.context import Context, Ports
from rolebound._work.role import Role
from rolebound._work.view import RunView
from rolebound.errors import BriefError, HandoffError, RoleboundError, RunError, WorkspaceError
from rolebound.ports import Origin

_RUN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}(\.[A-Za-z0-9_-]+)*(?<!\.lock)")


class Settled(NamedTuple):
    """What a run begins with, once its workspace has been looked at."""

    brief: Brief
    origin: Origin
    notes: Sequence[object] = ()


def start_run(
    role: Role, given: Brief | Mapping[str, object] | None, options: StartOptions
) -> Engine:
    brief = read_brief(role, {} if given is None and role.workspace is None else given)
    ports = connect(role, options)

    def settle(origin: Origin) -> Settled:
        checked = checked_patterns(brief, ports.workspace, origin)
        return Settled(checked.resolve(ports.workspace, origin), origin)

    return begin(role, brief, ports, options, settle)


def begin(
    role: Role,
    brief: Brief,
    ports: Ports,
    options: StartOptions,
    settle: Callable[[Origin], Settled],
) -> Engine:
    run_id = require_valid_run_id(options.get("run_id") or new_run_id(brief))
    if shared := bool(options.get("shared")):
        require_read_only(role)
    ports = evolve(ports, workspace=seen_as(ports.workspace, shared=shared))
    given_folder = options.get("handoff_dir")
    folder = HandoffFolder(None if given_folder is None else os.path.abspath(given_folder))
    if ports.store.read(run_id, 0, 1):
        raise RunError(f"There is a run {run_id} already. Resume it, or choose another id.")
    try:
        budget = structure(options.get("budget") or role.budget, Budget)
    except MalformedError as error:
        raise RunError(f"The budget cannot be used: {error}") from error
    keeps_something = False
    try:
        if role.workspace:
            claims.announce_start(ports.store, run_id)
        _claim(role, brief, run_id, ports, take_over=options.get("take_over", False))
        folder.require_writable()
        brief, origin, notes = settle(
            ports.workspace.begin(run_id, _own_files(role, ports, folder.path))
        )
        ports.workspace.attach(run_id, origin)  # By the starting point as it was settled.
        started = Started(
            at=ports.clock(),
            format=FORMAT,
            role=role.name,
            built_in=definitions.is_unchanged_built_in_role(role),
            outline=definitions.keep_outline(ports.store, run_id, role),
            brief=unstructure(brief),
            origin=unstructure(origin),
            budget=unstructure(budget),
            root=ports.workspace.root,
            owner=new_owner(),
            handoff_dir=folder.path,
            observe_only=options.get("observe_only", False),
            shared=shared,
        )
        keeps_something = True  # From here, the shelf may hold a file that the handoff replaced.
        journal = _begin_journal(RunView(role, run_id, started), ports, folder, notes)
    except BaseException:
        _withdraw(run_id, ports, keep_shelf=keeps_something)
        raise
    journal.observers.add_all(ports.observers)
    journal.observers.journalled(journal.view, journal.view.started)
    journal.observers.reached(journal.view, "started")
    return Engine(journal, ports, folder)


def read_brief(role: Role, given: object) -> Brief:
    try:
        brief = structure(given, role.brief)
    except MalformedError as error:
        raise BriefError(f"The brief for {role.name} cannot be used: {error}") from error
    unset = {name: value for name, value in role.defaults.items() if getattr(brief, name) is None}
    return structure(unstructure(brief) | unset, role.brief) if unset else brief


def new_run_id(brief: Brief) -> str:
    return f"{id_stem(brief.id) or 'run'}-{os.urandom(4).hex()}"


def id_stem(name: str) -> str:
    """What is plain in a name, for a person to know a run by."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[:40].strip("-")


def require_valid_run_id(run_id: str) -> str:
    if not _RUN_ID.fullmatch(run_id):
        raise RunError(f"The run id {run_id!r} may hold only letters, digits, '-', '_' and '.'.")
    return run_id


def _begin_journal(
    view: RunView, ports: Ports, folder: HandoffFolder, notes: Iterable[object]
) -> Journal:
    """The handoff is written first, so that no run is without one. Notes go in the first event."""
    noted: list[Noted] = []

    def record(event: Event) -> None:
        assert isinstance(event, Noted)
        noted.append(event)
        view.apply(event)

    context = Context(view, ports, record, Observers())
    for note in notes:
        context.note(note)
    if folder.path:
        folder.write(context, handoffs.draft(context))
    claims.require_claim(context)
    view.started = evolve(view.started, notes=tuple(noted))
    return Journal.create(ports.store, view)


def _withdraw(run_id: str, ports: Ports, *, keep_shelf: bool) -> None:
    """Undo a start that failed, unless its journal has begun after all."""
    has_begun = None
    with suppress(RoleboundError):
        has_begun = bool(ports.store.read(run_id, 0, 1))
    with suppress(RoleboundError):
        if not has_begun:
            ports.workspace.release(run_id)
        if has_begun is False and not keep_shelf:
            ports.store.delete(run_id)


def _claim(role: Role, brief: Brief, run_id: str, ports: Ports, *, take_over: bool) -> None:
    workspace = ports.workspace
    holder = workspace.claim(run_id)
    if holder == run_id:
        return
    if not claims.never_began(ports.store, holder):
        status = _status_here(holder, ports)
        if not take_over and (status is None or status in LIVE):
            raise RunError(
                f"Run {holder} is {status or 'live'} in {workspace.root}, and a workspace has one "
                f'live run. Pick it up with Run.resume(role, "{holder}"), or see `rolebound '
                "status`. If its host is dead, end it with `rolebound abort`, or start with "
                "take_over=True. Either leaves a handoff."
            )
        if status:
            role = _role_of(holder, role, ports)
            if status in LIVE:
                check_before_taking_over(brief, look(role, holder, ports))
            _end(holder, role, ports, f"Run {run_id} took over the workspace.")
    if (first := workspace.claim(run_id, replacing=holder)) != run_id:
        raise RunError(f"Run {first} took {workspace.root} first.")


def _status_here(run_id: str, ports: Ports) -> str | None:
    """None if the run is in another store, or this is a copy that only brought its claim along."""
    for info in ports.store.runs():
        if info.run_id == run_id:
            began = read_start(ports.store, run_id)[1].root
            moved = Relocation.find(began, ports.workspace, ports.store)
            return None if moved and moved.shares_its_journal else info.status
    return None


def check_before_taking_over(brief: Brief, live: Engine) -> None:
    """A mistyped pattern must not cost the live run its life and then start nothing."""
    with suppress(WorkspaceError):
        checked_patterns(brief, live.ports.workspace, live.view.origin)


def _role_of(run_id: str, at_hand: Role, ports: Ports) -> Role:
    name = read_start(ports.store, run_id)[1].role
    if name == at_hand.name:
        return at_hand
    if name in roles.__all__:
        return cast("Role", getattr(roles, name))
    return stand_in(ports.store, run_id, f"The role {name} is not at hand.")


def _end(run_id: str, role: Role, ports: Ports, reason: str) -> None:
    with suppress(HandoffError):  # Its ending is journalled, and the handoff can be written later.
        resume_run(role, run_id, ports, take_over=True).send("library", Halt("failed", reason))


def _own_files(role: Role, ports: Ports, folder: str | None) -> list[str]:
    """What the library itself writes in the workspace, which is no change of the worker's."""
    paths = []
    if folder:
        blank = role.handoff(run_id="", role="", brief_id="", status=Status.FAILED, reason="")
        names = set(blank.files())
        shared = any(entry.name not in names for entry in Path(folder).iterdir())
        paths += [os.path.join(folder, name) for name in sorted(names)] if shared else [folder]
    if store := store_path(ports.store):
        paths += [store + end for end in ("", "-wal", "-shm", "-journal")]
    located = map(ports.workspace.locate, paths)
    return [path for path in located if not os.path.isabs(path)]
