"""`handoff.json` in the pi-missions schema, and `handoff.md`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from attrs import evolve, frozen

from rolebound import Briefed, Context, Handoff, Section, Status, proof
from rolebound.actions import GiveUp
from rolebound.facts import changes, judged_trees

_RECENT = 20
"""How many commands a provisional handoff lists, since it is rewritten at every move."""
_PURPOSES = {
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
    """How a feature ended. The first four fields are the worker's words; the rest were observed.

    In `handoff.json`:

    - `commit` is HEAD at the end, or "unknown" in a repository with no commit.
    - `filesChanged` is the worker's changes, relative to the workspace, less any that were
      reverted.
    - `commandsRun` is the checks that the library ran. The worker's own commands are not seen.
    - `procedureCompliance` is observed. `ranRequiredValidation` is false if there is no work.
    - `summary` says why, for a run that did not complete.
    - `leftUndone`, `issuesDiscovered` and `risks` have the worker's words, and then what the
      library found, each after a `[title]`.
    - `rolebound` has the run's id, whether the handoff is provisional or observe-only, and every
      section of `handoff.md`.

    Attributes:
        implemented: What it says it did.
        left_undone: What it says it did not do.
        issues_discovered: What it says it came across.
        risks: What it says may go wrong.
        commands_run: Each run of a check, with its `command`, `exit_code` and `notes`.
        was_briefed: Whether the worker read its briefing.
        ran_checks: Whether every check ran, to any result, on the work that is handed over.
        committed: Whether there is work, and all of it is committed.
    """

    implemented: tuple[str, ...] = ()
    left_undone: tuple[str, ...] = ()
    issues_discovered: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()
    commands_run: tuple[CommandRun, ...] = ()
    was_briefed: bool = False
    ran_checks: bool = False
    committed: bool = False

    def observe(self, context: Context) -> MissionHandoff:
        """Fill in this class's fields.

        Args:
            context: That from which the handoff is being made.

        Returns:
            A copy with those fields filled in.
        """
        run, changed = context.run, context.get(changes)
        # A derived role may review a finish and go back to work, so there can be both.
        words: dict[str, Any] = {}
        for kind in (run.role.triggers["finish"], GiveUp):
            for taken in run.taken(kind)[-1:]:
                words |= taken.event.arguments
        trees = context.get(judged_trees)
        is_work = trees.after != trees.before or proof.may_change_nothing(run)
        work_to_check = bool(run.brief.checks) and is_work
        return evolve(
            self,
            # What it said on giving up has fields of its own here.
            sections=tuple(s for s in self.sections if not s.title.endswith(", says the worker")),
            implemented=tuple(words.get("implemented", ())),
            left_undone=tuple(words.get("left_undone", ())),
            issues_discovered=tuple(words.get("issues_discovered", ())),
            risks=tuple(words.get("risks", ())),
            commands_run=_commands_run(context),
            was_briefed=bool(run.taken(Briefed)),
            ran_checks=work_to_check and proof.last_results(context) is not None,
            committed=bool(changed.paths) and not changed.uncommitted and not run.set_aside,
        )

    def files(self) -> Mapping[str, str]:
        """The text of `handoff.md` and `handoff.json`, by name."""
        commands = tuple(run.command for run in self.commands_run)
        words = [
            Section("Commit", (self.head or "None was seen.",)),
            Section("Implemented", self.implemented),
            Section("Left undone", self.left_undone),
            Section("Issues discovered", self.issues_discovered),
            Section("Risks", self.risks),
            Section("Commands run", tuple(map(_line, self.commands_run)), commands=commands),
        ]
        record = json.dumps(self._record(), indent=2, ensure_ascii=False) + "\n"
        # The runner reads the JSON, so it is replaced last.
        return {"handoff.md": self.markdown(*words), "handoff.json": record}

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
                "sections": self.to_data()["sections"],
            },
        }

    def _found(self, kind: str) -> list[str]:
        return [
            f"[{section.title}] {line}"
            for section in self.sections
            if section.kind == kind
            for line in section.lines
        ]


def _commands_run(context: Context) -> tuple[CommandRun, ...]:
    run, trees = context.run, context.get(judged_trees)
    names = {trees.after: "the tree handed over", trees.before: "the starting tree"}

    def notes(check: proof.CheckRun) -> str:
        tree = names.get(check.tree, f"tree {check.tree[:12]}")
        return f"Run by the library on {tree}{_PURPOSES.get(check.purpose, '')}: {check.summary}."

    checks = run.notes(proof.CheckRun, last=None if run.ended else _RECENT)
    return tuple(CommandRun(check.command, check.exit_code, notes(check)) for check in checks)


def _command(run: CommandRun) -> dict[str, Any]:
    code = {} if run.exit_code is None else {"exitCode": run.exit_code}
    return {"command": run.command, **code, "notes": run.notes}


def _line(run: CommandRun) -> str:
    ending = "no exit code" if run.exit_code is None else f"exit {run.exit_code}"
    return f"{run.command} ({ending}). {run.notes}"
