"""A role as users know it: with a workspace, a brief and a handoff."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import Any, Literal

from attrs import frozen

from rolebound._core.diagrams import draw_role
from rolebound._core.memory import Memory
from rolebound._core.role import BaseRole
from rolebound._core.validation import refuse_to_build
from rolebound._work.brief import Brief
from rolebound._work.conversation import ConversationBrief, ConversationHandoff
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
        workspace: What `repo=` is taken to be. None is for a role that has no files at all.
        failed: Takes the `Result` of a host's tool, and says whether the call did nothing.
        other_tools: Whether to "allow" or "refuse" the host's tools that no move names. The
            default is to refuse them if there is no workspace.

    Raises:
        RoleError: The definition is wrong. The message lists each mistake.
    """

    brief: type[Brief] = Brief
    reader: Callable[..., Brief] | None = None
    handoff: type[Handoff] = Handoff
    workspace: Literal["git", "folder"] | None = "git"

    def __attrs_post_init__(self) -> None:
        if self.workspace is None:
            for name, usual, own in (
                ("brief", Brief, ConversationBrief),
                ("handoff", Handoff, ConversationHandoff),
            ):
                if getattr(self, name) is usual:
                    object.__setattr__(self, name, own)
        super().__attrs_post_init__()

    @property
    def _allows_other_tools(self) -> bool:
        return self.other_tools == "allow" or (not self.other_tools and bool(self.workspace))

    def _has_moves_for(self, tool: str) -> bool:
        return tool in self._tool_rules.named and self._tool_rules.named[tool].has_moves

    def _check(self) -> None:
        super()._check()
        if self.workspace is None:
            refuse_to_build(self.name, self._needs_of_files())

    def _needs_of_files(self) -> Iterator[str]:
        """With no files to look at, such a guard would find nothing to object to."""
        if not issubclass(self.brief, ConversationBrief):
            yield "With no workspace, its brief must be a subclass of ConversationBrief."
        for guard in self._guards_and_conditions:
            if any(need.built_in and not isinstance(need, Memory) for need in guard.needs):
                yield f"The guard {guard.name} looks at files, and the role has no workspace."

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

        Guards are in brackets, and moves that are not the worker's are dashed. Moves that stay in a
        state are listed in its box. A notebook that draws Mermaid shows a role by itself.

        Args:
            format: The language of the text that is returned.
        """
        return draw_role(self, format)

    def _repr_markdown_(self) -> str:
        return f"```mermaid\n{self.diagram()}```\n"
