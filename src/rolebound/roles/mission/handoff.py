"""`handoff.json` in the pi-missions schema, and `handoff.md`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from attrs import evolve, frozen

from rolebound import testproof as tests
from rolebound._codec import unstructure
from rolebound._core.actions import Briefed
from rolebound._core.handoff import Section
from rolebound._core.status import Status
from rolebound._work.changes import changes, judged_trees
from rolebound._work.context import Context
from rolebound._work.handoff import Handoff, json_file
from rolebound._work.notes import SetAside
from rolebound.policies._questions import recent

_MIXTURES = {
    "as first written": ", with the tests as first written",
    "old code": ", with the changed tests on the old code",
}


@frozen
class CommandRun:
    command: str
    exit_code: int | None
    notes: str


@frozen(kw_only=True)
class MissionHandoff(Handoff):
    """The first four fields are the worker's words. The rest were observed."""

    implemented: tuple[str, ...] = ()
    left_undone: tuple[str, ...] = ()
    issues_discovered: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()
    commands_run: tuple[CommandRun, ...] = ()
    was_briefed: bool = False
    ran_checks: bool = False
    """Whether every check ran, to any result, on the work that is handed over."""
    committed: bool = False

    def observe(self, context: Context) -> MissionHandoff:
        run, changed = context.run, context.get(changes)
        finishes = run.taken(run.role.triggers["finish"])
        words = finishes[-1].event.arguments if finishes else {}
        trees = context.get(judged_trees)
        names = {trees.after: "the tree handed over", trees.before: "the starting tree"}
        work_to_check = bool(run.brief.checks) and trees.after != trees.before
        return evolve(
            self,
            implemented=tuple(words.get("implemented", ())),
            left_undone=tuple(words.get("left_undone", ())),
            issues_discovered=tuple(words.get("issues_discovered", ())),
            risks=tuple(words.get("risks", ())),
            commands_run=tuple(
                CommandRun(
                    check.command,
                    check.exit_code,
                    f"Run by the library on {names.get(check.tree, 'tree ' + check.tree[:12])}"
                    f"{_MIXTURES.get(check.purpose, '')}: {check.summary}.",
                )
                for check in recent(run, run.notes(tests.CheckRun))
            ),
            was_briefed=bool(run.taken(Briefed)),
            ran_checks=work_to_check and tests.recorded(context, trees.after) is not None,
            committed=bool(changed.paths) and not changed.uncommitted and not run.notes(SetAside),
        )

    def files(self) -> Mapping[str, str]:
        commands = tuple(run.command for run in self.commands_run)
        words = [
            Section("Commit", (self.head or "None yet.",)),
            Section("Implemented", self.implemented),
            Section("Left undone", self.left_undone),
            Section("Issues discovered", self.issues_discovered),
            Section("Risks", self.risks),
            Section("Commands run", tuple(map(_line, self.commands_run)), commands=commands),
        ]
        # The runner reads the JSON, so it is replaced last.
        return {"handoff.md": self.markdown(*words), "handoff.json": json_file(self._record())}

    def _record(self) -> dict[str, Any]:
        complete = self.status is Status.COMPLETE
        return {
            "featureId": self.brief_id,
            "status": self.status.value,
            "summary": self.summary if complete else f"{self.reason} {self.summary}".strip(),
            "commit": self.head or "unknown",
            "implemented": self.implemented,
            "leftUndone": [*self.left_undone, *self._found("undone")],
            "filesChanged": self.files_changed,
            "commandsRun": [_command(run) for run in self.commands_run],
            "issuesDiscovered": [*self.issues_discovered, *self._found("issue")],
            "risks": [*self.risks, *self._found("risk")],
            "procedureCompliance": {
                "readMissionContext": self.was_briefed,
                # No run starts until the library has taken git's status.
                "checkedGitStatusBeforeWork": True,
                "ranRequiredValidation": self.ran_checks,
                "committedChanges": self.committed,
                "updatedHandoff": not self.provisional,
            },
            "rolebound": {
                "runId": self.run_id,
                "provisional": self.provisional,
                "observeOnly": self.observe_only,
                "sections": unstructure(self.sections),
            },
        }

    def _found(self, kind: str) -> list[str]:
        return [
            f"[{section.title}] {line}"
            for section in self.sections
            if section.kind == kind
            for line in section.lines
        ]


def _command(run: CommandRun) -> dict[str, Any]:
    code = {} if run.exit_code is None else {"exitCode": run.exit_code}
    return {"command": run.command, **code, "notes": run.notes}


def _line(run: CommandRun) -> str:
    ending = "no exit code" if run.exit_code is None else f"exit {run.exit_code}"
    return f"{run.command} ({ending}). {run.notes}"
