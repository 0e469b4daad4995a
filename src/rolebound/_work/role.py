"""A role whose worker changes files."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, Literal

from attrs import frozen

from rolebound._core.diagrams import draw_role
from rolebound._core.role import BaseRole
from rolebound._work.brief import Brief
from rolebound._work.handoff import Handoff
from rolebound.errors import BriefError


@frozen(eq=False, repr=False, kw_only=True)
class Role(BaseRole):
    """States, guarded moves between them, and the policies that it shares with other roles.

    `rolebound.define` builds one with the usual policies. A role is checked when it is built, and
    never changes; once built, its fields hold its policies' parts as well as its own.

    Attributes:
        name: What the role is called. A run is resumed under a role of the same name.
        purpose: How the briefing opens.
        states: The first is where a run starts.
        moves: What can happen in each state, and under which guards.
        policies: The rules that it shares. See `rolebound.policies`.
        brief: The class of its briefs.
        reader: Makes a brief from the files of the system that the role comes from.
        defaults: Values for the fields that a brief leaves as None.
        budget: When a run that is getting nowhere is ended.
        tool_guards: Guards on the host's own tool calls. Their action is a `ToolUse`.
        seals: Guards for the moves that `with_state` puts after the work was judged.
        facts: Shared facts, each with the one that this role gathers in its place.
        wind_up: A repeatable effect for a run that ends blocked or failed.
        reports: Each gives sections of the handoff from a context, and runs no command.
        handoff: The class of its handoffs.
        workspace: What `repo=` is taken to be.

    Raises:
        RoleError: The definition is wrong. The message lists each mistake.
    """

    brief: type[Brief] = Brief
    reader: Callable[..., Brief] | None = None
    handoff: type[Handoff] = Handoff
    workspace: Literal["git", "folder"] = "git"

    def read_brief(self, path: str | os.PathLike[str], /, **overrides: Any) -> Brief:
        """Read a brief from the system that the role comes from.

        Args:
            path: What the role's `reader` takes, such as a mission's run directory.
            **overrides: Fields of the brief, which replace what is read.

        Returns:
            A brief of the role's own class.

        Raises:
            BriefError: The role has no reader, or what is there cannot be used.
        """
        if self.reader is None:
            raise BriefError(f"The role {self.name} reads no files. Pass the brief's fields.")
        return self.reader(path, **overrides)

    def diagram(self, format: Literal["mermaid", "dot"] = "mermaid") -> str:
        """Draw the states and moves, with the guards on each.

        Args:
            format: The language of the text that is returned.
        """
        return draw_role(self, format)

    def _repr_markdown_(self) -> str:
        return f"```mermaid\n{self.diagram()}```\n"
