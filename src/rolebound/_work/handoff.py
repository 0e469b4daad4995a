"""The handoff of a run on files, and the files that it is written as."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, TypeVar

from attrs import frozen

from rolebound._codec import unstructure
from rolebound._core.handoff import BaseHandoff, Section, markdown_sections
from rolebound._markdown import markdown_text

H = TypeVar("H", bound="Handoff")


@frozen(kw_only=True)
class Handoff(BaseHandoff):
    """How a run ended. A role with its own format subclasses it, giving new fields defaults.

    Attributes:
        run_id: The run's id.
        role: The role's name.
        brief_id: The assignment's id.
        status: Complete, blocked or failed: what to take the run for if it ends here.
        reason: Why it has that status.
        summary: The worker's own words. They are no evidence.
        provisional: Whether a later handoff may replace this one.
        observe_only: Whether the run's guards went unenforced.
        sections: What the library observed.
        head: The commit that the workspace was on.
        files_changed: The worker's own changes.
    """

    head: str | None = None
    files_changed: tuple[str, ...] = ()

    def observe(self: H, context: Any) -> H:
        """Fill in a subclass's fields. It must run no command: it may be called after every move.

        Args:
            context: The `Context` from which the handoff is being made.

        Returns:
            A copy with those fields filled in.
        """
        return self

    def to_data(self) -> dict[str, Any]:
        """Its fields as JSON data."""
        return dict(unstructure(self))

    def files(self) -> Mapping[str, str]:
        """The files to write in the handoff folder, by name."""
        return {"handoff.md": self.markdown(), "handoff.json": json_file(self.to_data())}

    def markdown(self, *extra: Section) -> str:
        """The text of `handoff.md`.

        Args:
            *extra: A subclass's own sections, which follow the summary.
        """
        status = f"{self.status} (provisional)" if self.provisional else str(self.status)
        sections = [
            Section("Status", (status, self.reason)),
            Section("Summary", (self.summary,) if self.summary else ()),
            *extra,
            Section("Files changed", self.files_changed),
            *self.sections,
        ]
        return f"# {markdown_text(self.brief_id)} Handoff\n{markdown_sections(sections)}"


def json_file(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
