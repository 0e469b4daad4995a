"""The mission worker's brief: one feature."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from attrs import evolve, field, fields, frozen

from rolebound.proof import CheckedBrief

_HANDOFF_IS_OURS = (
    "Do not write handoff.json or handoff.md yourself: finish and give_up write them. "
    "Pass them your risks and what you left undone."
)


@frozen(kw_only=True)
class MissionBrief(CheckedBrief):
    """One feature of a mission.

    `read_brief` takes the feature from `run-ownership.json` and `mission.json`, the context from
    `plan/objective.md` and the milestone, and the skill from `skills/worker/SKILL.md`.

    Attributes:
        id: The feature's id, which its commit must name.
        scope: What may change. Unlike in other briefs, it is required.
        context: The mission and milestone that the feature belongs to.
        skill: The mission's own procedure for workers.
        mission_dir: The mission's directory, whose files belong to the runner.
        mission_files: The digest of each of those files, when the brief was read.
    """

    scope: tuple[str, ...] = field(validator=fields(CheckedBrief).scope.validator)
    context: str = ""
    skill: str = ""
    mission_dir: str | None = None
    mission_files: Mapping[str, str] = field(factory=dict)

    def assignment(self) -> str:
        """The part of the briefing that says what to do, with the mission's context and skill."""
        parts = {"Mission context": self.context, "The mission's worker skill": self.skill}
        given = [f"## {title}\n\n{text.strip()}" for title, text in parts.items() if text.strip()]
        # The runner's own prompt tells the worker to write them.
        handoff = [_HANDOFF_IS_OURS] if self.mission_dir else []
        return "\n\n".join([super().assignment(), *handoff, *given])

    def relocated(self, move: Callable[[str], str]) -> MissionBrief:
        """The brief with `mission_dir` where it is today.

        Args:
            move: Gives today's place of an absolute path that was recorded at the start.
        """
        return evolve(self, mission_dir=self.mission_dir and move(self.mission_dir))
