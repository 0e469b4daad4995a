"""What a run leaves for whoever comes next."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

from attrs import field, frozen

from rolebound._codec import leaving_out_when_empty, unstructure
from rolebound._markdown import plain
from rolebound.core.status import Status

H = TypeVar("H", bound="Handoff")
Kind = Literal["record", "risk", "issue", "undone"]


@leaving_out_when_empty("commands", "data")
@frozen
class Section:
    """Something that the library observed. `kind` tells a handoff format where it belongs."""

    title: str
    lines: tuple[str, ...]
    kind: Kind = "record"
    commands: tuple[str, ...] = field(default=(), kw_only=True)
    """Parts of the lines that a person may copy and run. Markdown shows them as code."""
    data: Mapping[str, tuple[str, ...]] = field(factory=dict, kw_only=True, hash=False)
    """Whole lists for programs to read in `handoff.json`. Lines are for people, and may be cut."""


@frozen(kw_only=True)
class Handoff:
    """How a run ended. A role with its own format subclasses it, giving new fields defaults."""

    run_id: str
    role: str
    brief_id: str
    status: Status
    """Complete, blocked or failed: what a reader should take the run for if it ends here."""
    reason: str
    """Why it has that status."""
    summary: str = ""
    """The worker's own words. They are no evidence."""
    provisional: bool = False
    observe_only: bool = False
    head: str | None = None
    files_changed: tuple[str, ...] = ()
    sections: tuple[Section, ...] = ()

    def observe(self: H, context: Any) -> H:
        """Fill in a subclass's fields. It must run no command: it is called after every move."""
        return self

    def files(self) -> Mapping[str, str]:
        """The files to write in the handoff folder, by name."""
        return {"handoff.md": self.markdown(), "handoff.json": json_file(unstructure(self))}

    def markdown(self, *extra: Section) -> str:
        status = f"{self.status} (provisional)" if self.provisional else str(self.status)
        sections = [
            Section("Status", (status, self.reason)),
            Section("Summary", (self.summary,) if self.summary else ()),
            *extra,
            Section("Files changed", self.files_changed),
            *self.sections,
        ]
        return f"# {plain(self.brief_id)} Handoff\n{markdown_sections(sections)}"


def markdown_sections(sections: Iterable[Section]) -> str:
    return "".join(
        f"\n## {plain(section.title)}\n\n"
        + "".join(f"- {plain(line, section.commands)}\n" for line in section.lines)
        for section in sections
        if section.lines
    )


def json_file(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
