from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from attrs import Attribute, field, frozen

from rolebound.core.patterns import matcher

if TYPE_CHECKING:
    from rolebound.ports import Origin, Workspace

B = TypeVar("B", bound="Brief")

Policy = Literal["report", "ask", "forbid"]
"""Declare it and go on; wait for the coordinator; or never."""


def not_blank(_: object, attribute: Attribute[str], value: str) -> None:
    if isinstance(value, str) and not value.strip():
        raise ValueError(f"{attribute.name} may not be empty")


def valid_patterns(_: object, attribute: Attribute[Any], value: tuple[str, ...] | None) -> None:
    try:
        matcher(tuple(value or ()))
        for pattern in value or ():
            # Nobody escapes a letter, so this is a Windows path, and would match nothing.
            if re.search(r"\\(\w|\*\*)", pattern.replace("\\\\", "")):
                raise ValueError(f'separate the folders of "{pattern}" with "/"')
    except ValueError as error:
        raise ValueError(f"{attribute.name}: {error}") from error


@frozen(kw_only=True)
class Brief:
    """An assignment. A role that needs more fields subclasses it with `attrs.frozen`."""

    id: str = field(validator=not_blank)
    goal: str = field(validator=not_blank)
    scope: tuple[str, ...] | None = field(default=None, validator=valid_patterns)
    """What may change, as gitignore-style patterns. None is everything in the workspace."""
    outside_scope: Policy | None = None
    """None leaves it to the role."""
    adopt: tuple[str, ...] = field(default=(), validator=valid_patterns)
    """Files, uncommitted at the start, that count as the worker's own."""

    def in_scope(self, path: str) -> bool:
        return matcher(("**",) if self.scope is None else self.scope)(path)

    def assignment(self) -> str:
        """The part of the briefing that says what to do."""
        scope = "anything" if self.scope is None else ", ".join(self.scope) or "nothing"
        return f"{self.id}: {self.goal}\n\nScope (what you may change): {scope}"

    def resolve(self: B, workspace: Workspace, origin: Origin) -> B:
        """Complete the brief from the workspace as the run starts, or raise `BriefError`."""
        return self

    def relocated(self: B, move: Callable[[str], str]) -> B:
        """The brief of a run whose folder was moved or copied after it began.

        A brief that holds absolute paths overrides this.

        Args:
            move: Gives today's place of an absolute path that was recorded at the start.
        """
        return self
