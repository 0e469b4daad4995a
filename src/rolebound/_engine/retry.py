"""A new attempt at an assignment, from a failed run's saved work and handoff."""

from __future__ import annotations

import os
from collections.abc import Iterator

from attrs import evolve, frozen

from rolebound._codec import known_fields, structure, unstructure
from rolebound._core.budget import Budget
from rolebound._core.names import stored_as
from rolebound._core.status import Status
from rolebound._engine import definitions
from rolebound._engine.connect import StartOptions, connect
from rolebound._engine.endings import ending_of
from rolebound._engine.engine import Engine
from rolebound._engine.resume import look
from rolebound._engine.start import Settled, begin, read_brief
from rolebound._text import clip, listing
from rolebound._work.context import Unresolved
from rolebound._work.handoff import Handoff
from rolebound._work.notes import MixedWork, SetAside
from rolebound._work.role import Role
from rolebound._work.view import RunView
from rolebound.errors import RunError
from rolebound.ports import Origin, Snapshot, Workspace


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
    brief = read_brief(role, known_fields(unstructure(earlier.brief), role.brief))
    attempt = _Attempt(
        earlier, previous.handoff(), ending_of(previous.context()).snapshot, ports.workspace
    )
    notes: list[object] = [EarlierAttempt(run_id, clip(attempt.handoff.markdown(), 4000))]
    if dropped := definitions.compare(earlier, role, ports.store).dropped_guards:
        notes.append(
            Unresolved(f"Run {run_id} had guards that this one lacks: {listing(dropped)}.")
        )

    def settle(origin: Origin) -> Settled:
        if role.workspace is None:
            return Settled(brief, origin, notes)
        attempt.refuse_to_overwrite(origin)
        settled = Settled(brief, attempt.carried_into(origin), [*notes, *attempt.doubts(origin)])
        # Before the new journal begins: if this is cut short, the earlier run is still the last,
        # and the next retry finds some of its work back already.
        for work in attempt.saved_work:
            ports.workspace.restore(work.saved.tree, work.paths)
        return settled

    inherited: StartOptions = {
        "handoff_dir": previous.folder.path,
        "budget": structure(earlier.started.budget, Budget),
        "observe_only": earlier.started.observe_only,
    }
    return begin(role, brief, ports, inherited | options, settle)


@frozen
class _Attempt:
    """The earlier run. Whatever it changed must be judged again, as the new run's own work."""

    run: RunView
    handoff: Handoff
    end: Snapshot | None
    workspace: Workspace

    @property
    def saved_work(self) -> list[SetAside]:
        return self.run.notes(SetAside)

    def refuse_to_overwrite(self, origin: Origin) -> None:
        now, newer = origin.snapshot, set(origin.dirty)
        returning = set[str]()
        for work in self.saved_work:
            returning |= self._differing(now.tree, work.saved.tree).intersection(work.paths)
        if returning and now.head != self.handoff.head:
            newer |= self._committed_since(self.handoff.head, otherwise=returning)
        if clashes := sorted(returning & newer):
            raise RunError(
                f"The saved work of run {self.run.run_id} would overwrite newer changes to "
                f"{listing(clashes)}. Start a new run, and merge it by hand: "
                f"{self.saved_work[-1].saved.recover}"
            )

    def carried_into(self, origin: Origin) -> Origin:
        """The new run's starting point, with the earlier attempt's changes taken back out of it."""
        then, now, dirty = self.run.origin.snapshot, origin.snapshot, set(origin.dirty)
        own, others = self._left_uncommitted(origin), set[str]()
        if self._made_every_commit_up_to(now):
            own |= set(self.handoff.files_changed)
            # Other people's files that the earlier attempt committed are still theirs.
            others = set(self.run.protected) - dirty
            others &= self._committed_since(then.head, otherwise=others)
            now = evolve(now, head=then.head, head_tree=then.head_tree)
            if upstream := self.run.origin.pinned.get("upstream"):  # As it stood at that head.
                origin = evolve(origin, pinned={**origin.pinned, "upstream": upstream})
        elif committed := self._committed():
            own |= committed
            baseline = self.workspace.overlay(now.head_tree, then.head_tree, committed)
            now = evolve(now, head_tree=self.workspace.save(baseline, "baseline").tree)
        now = evolve(now, tree=self.workspace.overlay(now.tree, then.tree, own | others))
        return evolve(origin, snapshot=now, dirty=tuple(sorted((dirty | others) - own)))

    def doubts(self, origin: Origin) -> Iterator[Unresolved | MixedWork]:
        earlier = {path for note in self.run.notes(MixedWork) for path in note.paths}
        if still_mixed := earlier.intersection(origin.dirty):
            yield MixedWork(tuple(sorted(still_mixed)))
        if self.end is None:
            return
        left = set(self.handoff.files_changed).intersection(origin.dirty) - self.run.set_aside
        if edited := sorted(left & self._differing(self.end.tree, origin.snapshot.tree)):
            yield MixedWork(tuple(edited))
            yield Unresolved(
                f"Someone changed these after run {self.run.run_id} ended, and their changes are "
                f"taken as part of its work: {listing(edited, 50)}."
            )

    def _left_uncommitted(self, origin: Origin) -> set[str]:
        return {*self.handoff.files_changed, *self.run.set_aside}.intersection(origin.dirty)

    def _made_every_commit_up_to(self, now: Snapshot) -> bool:
        if now.head == self.handoff.head:
            return True
        # If it ended in a rebase or on another branch, its own commits were not seen then.
        then, end = self.run.origin.snapshot, self.end
        ended_elsewhere = end is not None and (end.unfinished or end.branch != then.branch)
        return bool(ended_elsewhere) and self.workspace.history(then.head) is not None

    def _committed(self) -> set[str]:
        """The paths that the earlier attempt committed, where others may have committed since."""
        then, changed = self.run.origin.snapshot, set(self.handoff.files_changed)
        if self.end is not None:
            return changed & self._differing(then.head_tree, self.end.head_tree)
        return changed if self.handoff.head != then.head else set()

    def _committed_since(self, head: str | None, otherwise: set[str]) -> set[str]:
        commits = self.workspace.history(head)
        return otherwise if commits is None else {path for c in commits for path in c.paths}

    def _differing(self, before: str, after: str) -> set[str]:
        return {change.path for change in self.workspace.diff(before, after)}
