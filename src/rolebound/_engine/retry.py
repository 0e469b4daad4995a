"""A new attempt at an assignment, from a failed run's saved work and handoff."""

from __future__ import annotations

import os

from attrs import evolve, frozen

from rolebound._codec import known_fields, structure, unstructure
from rolebound._core.budget import Budget
from rolebound._core.names import stored_as
from rolebound._core.status import Status
from rolebound._engine import definitions
from rolebound._engine.engine import Engine
from rolebound._engine.resume import StartOptions, connect, look
from rolebound._engine.start import begin, read_brief
from rolebound._text import clip, listing
from rolebound._work.brief import Brief
from rolebound._work.context import Unresolved
from rolebound._work.notes import SetAside
from rolebound._work.role import Role
from rolebound.errors import RunError
from rolebound.ports import Origin, Workspace


@stored_as("earlier_attempt")
@frozen
class EarlierAttempt:
    run_id: str
    handoff: str


def retry_run(role: Role, run_id: str, options: StartOptions) -> Engine:
    ports = connect(role, options)
    previous = look(role, run_id, ports)
    earlier = previous.view
    if earlier.status not in (Status.BLOCKED, Status.FAILED):
        raise RunError(
            f"Run {run_id} is {earlier.status}; only a blocked or failed one is retried."
        )
    began = ports.workspace.locate(earlier.started.root)
    if began != "." and not os.path.isabs(began):
        raise RunError(f"Run {run_id} worked in {earlier.started.root}. Give that folder as repo=.")
    previous.leave_handoff()
    handoff, set_aside = previous.handoff(), earlier.notes(SetAside)
    brief = read_brief(role, known_fields(unstructure(earlier.brief), role.brief))

    def settle(origin: Origin) -> tuple[Brief, Origin]:
        """Start from where the earlier attempt did, so that its changes are judged too."""
        workspace, then, now = ports.workspace, earlier.origin.snapshot, origin.snapshot
        saved = {path for work in set_aside for path in work.paths}
        returning = {
            change.path
            for work in set_aside
            for change in workspace.diff(now.tree, work.saved.tree)
            if change.path in work.paths
        }
        moved_since = set(origin.dirty)
        if set_aside and now.head != handoff.head:
            moved_since |= _changed_by(workspace, handoff.head, returning)
        if clashes := sorted(returning & moved_since):
            raise RunError(
                f"The saved work of run {run_id} would overwrite newer changes to "
                f"{listing(clashes)}. Start a new run, and merge it by hand: "
                f"{set_aside[-1].saved.recover}"
            )
        left, theirs = {*handoff.files_changed, *saved.intersection(origin.dirty)}, set()
        if now.head == handoff.head:
            # Other people's files that the earlier attempt committed are still theirs.
            theirs = set(earlier.protected).difference(origin.dirty)
            theirs &= _changed_by(workspace, then.head, theirs)
            now = evolve(now, head=then.head, head_tree=then.head_tree)
            if upstream := earlier.origin.pinned.get("upstream"):  # As it stood at that head.
                origin = evolve(origin, pinned={**origin.pinned, "upstream": upstream})
        else:
            left &= set(origin.dirty)
        now = evolve(now, tree=workspace.overlay(now.tree, then.tree, left | theirs))
        dirty = tuple(sorted(theirs.union(origin.dirty) - left))
        # Before the new journal begins: if this is cut short, the earlier run is still the last,
        # and the next retry finds some of its work back already.
        for work in set_aside:
            workspace.restore(work.saved.tree, work.paths)
        return brief, evolve(origin, snapshot=now, dirty=dirty)

    inherited: StartOptions = {
        "handoff_dir": previous.folder.path,
        "budget": structure(earlier.started.budget, Budget),
        "observe_only": earlier.started.observe_only,
    }
    notes: list[object] = [EarlierAttempt(run_id, clip(handoff.markdown(), 4000))]
    if dropped := definitions.compare(earlier, role, ports.store).dropped_guards:
        notes.append(
            Unresolved(f"Run {run_id} had guards that this one lacks: {listing(dropped)}.")
        )
    return begin(role, brief, ports, inherited | options, settle, notes)


def _changed_by(workspace: Workspace, since: str | None, otherwise: set[str]) -> set[str]:
    commits = workspace.history(since)
    return otherwise if commits is None else {path for c in commits for path in c.paths}
