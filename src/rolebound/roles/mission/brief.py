from __future__ import annotations

from collections.abc import Callable, Mapping

from attrs import evolve, field, frozen

from rolebound._work.patterns import valid_patterns
from rolebound.testproof import CheckedBrief


@frozen(kw_only=True)
class MissionBrief(CheckedBrief):
    """One feature. `id` is the feature's id, which its commit must name."""

    scope: tuple[str, ...] = field(validator=valid_patterns)
    context: str = ""
    """The mission and milestone that the feature belongs to."""
    skill: str = ""
    """The mission's own procedure for workers."""
    mission_dir: str | None = None
    mission_files: Mapping[str, str] = field(factory=dict)
    """The digest of each file of the runner's in `mission_dir`, when the brief was read."""

    def assignment(self) -> str:
        parts = {"Mission context": self.context, "The mission's worker skill": self.skill}
        given = [f"## {title}\n\n{text.strip()}" for title, text in parts.items() if text.strip()]
        return "\n\n".join([super().assignment(), *given])

    def relocated(self, move: Callable[[str], str]) -> MissionBrief:
        return evolve(self, mission_dir=self.mission_dir and move(self.mission_dir))
