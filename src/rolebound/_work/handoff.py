"""The handoff of a run on files, and the files that it is written as."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from attrs import frozen

from rolebound._codec import unstructure
from rolebound._core.handoff import BaseHandoff, Section
from rolebound._markdown import markdown_text
from rolebound._text import clip
from rolebound._work.review import Page, deserves_a_look

H = TypeVar("H", bound="Handoff")

_LONGEST_GOAL = 1000
_NEWER_FIELDS = ("goal", "lines_added", "lines_removed")
"""Left out of the data while unset, so that a handoff of version 0.1.0 reads as it was written."""


@frozen(kw_only=True)
class Handoff(BaseHandoff):
    """How a run ended. A role with its own format subclasses it, giving new fields defaults.

    A provisional handoff lists only the last 20 decisions, so that a step's cost does not grow with
    the run. A final one names the commit and the files of the moment that the run ended, however
    late it is written. A path that has changed since is listed, and is not reverted.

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
        goal: The assignment's. Empty in a handoff that version 0.1.0 stored.
        lines_added: In those files. None until the run ends, or if they are too large to compare.
        lines_removed: Likewise.
    """

    head: str | None = None
    files_changed: tuple[str, ...] = ()
    goal: str = ""
    lines_added: int | None = None
    lines_removed: int | None = None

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
        data = unstructure(self)
        unset = {name for name in _NEWER_FIELDS if data[name] in ("", None)}
        return {name: value for name, value in data.items() if name not in unset}

    def files(self) -> Mapping[str, str]:
        """The files to write in the handoff folder, by name."""
        return {"handoff.md": self.markdown(), "handoff.json": json_file(self.to_data())}

    def markdown(self, *extra: Section) -> str:
        """The text of `handoff.md`.

        Args:
            *extra: A subclass's own sections, which follow the summary.
        """
        status = f"{self.status} (provisional)" if self.provisional else str(self.status)
        page = self._page(Section("Status", (status, self.reason)), extra)
        return f"# {markdown_text(self.brief_id)} Handoff\n{page.markdown()}"

    def _page(self, verdict: Section, extra: Iterable[Section] = ()) -> Page:
        goal = (clip(self.goal, _LONGEST_GOAL),) if self.goal else ()
        return Page(
            opening=[Section("Goal", goal), verdict],
            to_look_at=deserves_a_look(self),
            size=[Section("Size", (self._size(),) if self.files_changed else ())],
            details=[
                Section("Summary", (self.summary,) if self.summary else ()),
                *extra,
                Section("Files changed", self.files_changed),
                *(section for section in self.sections if section.kind == "record"),
            ],
        )

    def _size(self) -> str:
        count = len(self.files_changed)
        files = f"{count} file{'s' * (count > 1)} changed"
        if self.lines_added is None:
            return f"{files}."
        return f"{files}, +{self.lines_added} -{self.lines_removed} lines."


def json_file(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
