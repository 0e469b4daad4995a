"""What every assignment has."""

from __future__ import annotations

from attrs import Attribute, field, frozen


def not_blank(_: object, attribute: Attribute[str], value: str) -> None:
    if isinstance(value, str) and not value.strip():
        raise ValueError(f"{attribute.name} may not be empty")


@frozen(kw_only=True)
class BaseBrief:
    """An assignment with nothing to say of files. `Brief` adds those."""

    id: str = field(validator=not_blank)
    goal: str = field(validator=not_blank)

    def assignment(self) -> str:
        """The part of the briefing that says what to do."""
        return f"{self.id}: {self.goal}"
