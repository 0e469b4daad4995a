"""Clearing, at a prompt, the stop of a turn that changes nothing."""

from __future__ import annotations

from contextlib import suppress

from rolebound.cli._assistant.baseline import Record
from rolebound.cli._assistant.project import Project
from rolebound.cli._assistant.stop import changes_nothing
from rolebound.cli._quick import probes
from rolebound.cli._quick.clearance import Clearances
from rolebound.errors import WorkspaceError
from rolebound.ports import Snapshot


class FreeStop:
    """Make it before the prompt looks at the files, so that whatever is staged later is noticed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._staged = probes.observe(probes.stamp, project.files.users_index)

    def clear(self, session: str, record: Record, now: Snapshot) -> None:
        """Call it while the project is locked, once the turn has begun."""
        project, clearances = self._project, Clearances(session)
        turns, own_turn = project.turns, project.turns.file(session)
        if not changes_nothing(record, now) or len(turns) != 1:
            return
        if not clearances.lie_outside([project.folders.top]):
            return
        with suppress(OSError, WorkspaceError):  # The stop is only slower for it.
            if (recheck := project.files.recheck(record.baseline, now)) is None:
                return
            conditions = [
                self._staged,
                probes.observe(probes.content, str(project.record_file)),
                probes.observe(probes.names, turns.folder),
                probes.observe(probes.content, own_turn),
                *(probes.expect(None, probes.kind, path) for path in recheck.missing),
                probes.expect(recheck.branches, probes.branches, recheck.git_dir),
                probes.expect(
                    [], probes.changed_files, recheck.config, recheck.env, recheck.ignore
                ),
            ]
            clearances.put_stop(project.folders.home, conditions)
