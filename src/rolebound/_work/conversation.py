"""The brief and the handoff of a run that has no workspace."""

from __future__ import annotations

from typing import Any

from attrs import field, frozen

from rolebound._core.brief import not_blank
from rolebound._work.brief import Brief
from rolebound._work.handoff import Handoff

_ANY_GOAL = "Help the user."


@frozen(kw_only=True)
class ConversationBrief(Brief):
    """The brief of a role with no workspace. Subclass it for what you know before it begins.

    Attributes:
        id: What the conversation is called. Under `Conversations`, the host's thread id.
        goal: What to do, if the role's purpose does not say.
    """

    id: str = field(default="conversation", validator=not_blank)
    goal: str = field(default=_ANY_GOAL, validator=not_blank)

    def assignment(self) -> str:
        """The part of the briefing that says what to do."""
        return "" if self.goal == _ANY_GOAL else self.goal


@frozen(kw_only=True)
class ConversationHandoff(Handoff):
    def to_data(self) -> dict[str, Any]:
        data = super().to_data()
        return {name: data[name] for name in data if name not in ("head", "files_changed")}
