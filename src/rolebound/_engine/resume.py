"""Picking a run up again, in any process."""

from __future__ import annotations

import os
from contextlib import suppress

from attrs import evolve

from rolebound._codec import MalformedError
from rolebound._core.events import Owned
from rolebound._engine import claims
from rolebound._engine.close import has_work_to_wind_up
from rolebound._engine.definitions import digest_of
from rolebound._engine.engine import Engine
from rolebound._engine.handoff_folder import HandoffFolder
from rolebound._engine.journal import Journal, OvertakenError, damaged
from rolebound._engine.no_workspace import NO_ROOT, NO_WORKSPACE
from rolebound._engine.processes import is_alive, this_process
from rolebound._engine.relocation import MissingWorkspace, Relocation
from rolebound._engine.sharing import seen_as
from rolebound._engine.stand_ins import stand_in
from rolebound._work.context import Ports
from rolebound._work.role import Role
from rolebound._work.view import RunView
from rolebound.errors import RunError, WorkspaceError
from rolebound.ports import Store, Workspace


def look(role: Role, run_id: str, ports: Ports) -> Engine:
    """Open a run, and change nothing: not its journal, its handoff or its files."""
    journal = _open_journal(role, run_id, ports.store)
    journal.observers.add_all(ports.observers)
    view = journal.view
    ports = evolve(ports, workspace=seen_as(ports.workspace, shared=view.started.shared))
    if view.started.root == NO_ROOT:
        ports = evolve(ports, workspace=NO_WORKSPACE)
    elif view.handoff is None:
        ports = evolve(ports, workspace=_attach(view, ports))
    began, folder = view.started.root, view.started.handoff_dir
    if isinstance(ports.workspace, MissingWorkspace):
        # Writing a handoff there would bring back a folder that someone has removed.
        if folder and not os.path.isdir(folder) and not os.path.isdir(began):
            folder = None
    elif moved := Relocation.find(began, ports.workspace, ports.store):
        view.root, view.brief = ports.workspace.root, view.brief.relocated(moved.place_of)
        folder = folder and moved.handoff_dir(folder)
    return Engine(journal, ports, HandoffFolder(folder, known_as=view.started.handoff_dir))


def resume_run(
    role: Role, run_id: str, ports: Ports, *, take_over: bool = False, upgrade: bool = False
) -> Engine:
    """Open a run, and settle what a dead host left. Only taking over can revert a file."""
    engine = look(role, run_id, ports)
    view = engine.view
    if take_over and not view.ended:
        _require_no_live_owner(view)
    if upgrade:
        upgrade_run(engine)
    if take_over and not view.ended:
        engine.journal.append(Owned(at=ports.clock(), owner=new_owner()))
    if view.handoff is None and take_over:
        engine.finish_interrupted_step()
    elif view.handoff is None:
        _settle_without_winding_up(engine)
    engine.journal.observers.reached(view, "resumed")
    return engine


def upgrade_run(engine: Engine) -> None:
    while not engine.view.ended:
        with suppress(OvertakenError):
            engine.definition.upgrade(engine.ports.clock)
            return


def _settle_without_winding_up(engine: Engine) -> None:
    if (engine.view.intent or engine.view.ended) and not engine.obstacle():
        engine.recover()
        if not has_work_to_wind_up(engine.context()):
            engine.leave_handoff()


def new_owner() -> str:
    return f"{this_process()}#{os.urandom(4).hex()}"


def _open_journal(role: Role, run_id: str, store: Store) -> Journal:
    """Under the role; or if that has changed too much to hold the run, under a stand-in."""
    changed = f"This run began under another definition of {role.name}"
    try:
        journal = Journal.open(store, role, run_id)
    except MalformedError as error:
        substitute = stand_in(store, run_id, f"{changed}, and its brief does not fit: {error}")
    else:
        view = journal.view
        if view.definition.outline == digest_of(role) or not (lost := _lost_state(view)):
            return journal
        substitute = stand_in(store, run_id, f'{changed}, and needs its state "{lost}".', role)
    try:
        return Journal.open(store, substitute, run_id)
    except MalformedError as error:
        raise damaged(run_id, 0, error) from error


def _lost_state(view: RunView) -> str | None:
    """A state that the run is in or would go back to, and that the role does not have as it was."""
    states = view.role.machine.states
    if view.state not in states or states[view.state].status is not view.status:
        return view.state
    return view.asked_in if view.open and view.asked_in not in states else None


def _attach(view: RunView, ports: Ports) -> Workspace:
    """The workspace, serving the run; or a stand-in, if the run has lost it."""
    began, workspace, run_id = view.started.root, ports.workspace, view.run_id
    holder = None if view.started.shared else claims.holder(workspace, run_id)
    moved = Relocation.find(began, workspace, ports.store)
    if not moved and holder not in (None, run_id):
        return MissingWorkspace.of(began, workspace, f"has been taken over by run {holder}")
    try:
        # A project that was moved or copied takes its claim along. Anywhere else, other people's
        # files would pass for the worker's.
        if moved and (holder != run_id or moved.shares_its_journal):
            raise WorkspaceError(
                f"Run {run_id} works in {began}, not {workspace.root}. Open it there."
            )
        workspace.attach(run_id, view.origin)
    except WorkspaceError:
        if not moved or os.path.isdir(began):
            raise
        return MissingWorkspace.of(began, workspace, "is gone")
    return workspace


def _require_no_live_owner(view: RunView) -> None:
    owner = view.owner
    if owner and not owner.startswith(f"{this_process()}#") and is_alive(owner):
        pid = owner.rsplit(":", 2)[1]
        raise RunError(f"Run {view.run_id} cannot be taken over: process {pid} still owns it.")
