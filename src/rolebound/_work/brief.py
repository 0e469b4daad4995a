"""An assignment to change files."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar

from attrs import field, frozen

from rolebound._codec import MalformedError, structure
from rolebound._core.brief import BaseBrief
from rolebound._work.patterns import matcher, valid_patterns
from rolebound.errors import BriefError
from rolebound.ports import Origin, Workspace

B = TypeVar("B", bound="Brief")

PermissionMode = Literal["report", "ask", "forbid"]
"""Declare it and go on; wait for the coordinator; or never."""


@frozen(kw_only=True)
class Brief(BaseBrief):
    """An assignment. A role that needs more fields subclasses it with `attrs.frozen`.

    Patterns are taken from the workspace's root. `README.md` is one file, while `*.md` matches at
    any depth. Absolute paths within the workspace, `~` and `{a,b}` work too. Several patterns
    joined in one are refused, so put a backslash before a comma in a new file's name.

    Attributes:
        id: What the assignment is called.
        goal: What to do.
        scope: What may change, as gitignore-style patterns. None is everything in the workspace.
        outside_scope: What a change outside the scope takes: a declaration ("report"), the
            coordinator's permission ("ask"), or it is refused ("forbid"). None leaves it to the
            role.
        adopt: Patterns of files, uncommitted at the start, that count as the worker's own.
    """

    scope: tuple[str, ...] | None = field(default=None, validator=valid_patterns)
    outside_scope: PermissionMode | None = None
    adopt: tuple[str, ...] = field(default=(), validator=valid_patterns)

    @classmethod
    def from_data(cls: type[B], data: Mapping[str, Any]) -> B:
        """Make a brief from plain data, strictly, as a role's reader needs to.

        Args:
            data: Its fields. Lists become tuples, and mappings become the fields' own classes.

        Raises:
            BriefError: A field is missing, unknown or of the wrong type. It names each one.
        """
        try:
            return structure(data, cls)
        except MalformedError as error:
            raise BriefError(str(error)) from error

    def in_scope(self, path: str) -> bool:
        """Whether the worker may change a file without extending the scope.

        Args:
            path: Relative to the workspace's root.
        """
        return matcher(("**",) if self.scope is None else self.scope)(path)

    def assignment(self) -> str:
        """The part of the briefing that says what to do."""
        scope = "anything" if self.scope is None else ", ".join(self.scope) or "nothing"
        return f"{super().assignment()}\n\nScope (what you may change): {scope}"

    def resolve(self: B, workspace: Workspace, origin: Origin) -> B:
        """Complete the brief as the run starts. Override it to fill in or check fields.

        Args:
            workspace: Where the run works.
            origin: What the workspace holds at the start.

        Returns:
            The brief that is journalled.

        Raises:
            BriefError: No run can start with it.
        """
        return self

    def relocated(self: B, move: Callable[[str], str]) -> B:
        """The brief of a run whose folder was moved or copied after it began.

        A brief that holds absolute paths overrides this.

        Args:
            move: Gives today's place of an absolute path that was recorded at the start.
        """
        return self
