"""What a guard may know of a run on files."""

from __future__ import annotations

from rolebound._codec import structure
from rolebound._core.events import Data, Moved, Started
from rolebound._core.view import BaseRunView
from rolebound._work.notes import Disowned, SetAside
from rolebound._work.patterns import matcher
from rolebound._work.role import Role
from rolebound.ports import Origin


class RunView(BaseRunView):
    """What a guard may know of a run. Read it; only the journal changes it.

    Attributes:
        run_id: The run's id.
        role: The role that it is under.
        brief: The assignment, as an instance of the role's brief class.
        state: The name of the state that it is in.
        status: That state's status.
        ended: Whether the status is complete, blocked or failed.
        root: The folder that it works in, which may have moved since it began.
        origin: What the workspace held at the start.
    """

    role: Role

    def __init__(
        self, role: Role, run_id: str, started: Started, brief: Data | None = None
    ) -> None:
        super().__init__(role, run_id, started, brief)
        self.root = started.root
        self.origin = structure(started.origin, Origin)
        self.judged_version: str | None = None
        """The version of the files when a look at them last let the run change state."""

    @property
    def disowned(self) -> frozenset[str]:
        """Files whose changes, the coordinator has said, are not the worker's."""
        return frozenset(path for note in self.notes(Disowned) for path in note.paths)

    @property
    def protected(self) -> frozenset[str]:
        """Files that were uncommitted at the start, and that the worker must leave as they are."""
        adopted = matcher(self.brief.adopt)
        return frozenset(path for path in self.origin.dirty if not adopted(path)) - self.disowned

    @property
    def set_aside(self) -> frozenset[str]:
        """Files whose unfinished changes were saved when the run ended, to be reverted."""
        return frozenset(path for note in self.notes(SetAside) for path in note.paths)

    def _move(self, event: Moved) -> None:
        super()._move(event)
        # A question and its answer judge nothing, even if one of their guards looks at the files.
        if event.tree and event.to != event.source and not (event.opens or event.settles):
            self.judged_version = event.tree
