"""What a run leaves for whoever comes next."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, repeat
from typing import Literal

from attrs import field, frozen

from rolebound._codec import leaving_out_when_empty
from rolebound._core.status import Status
from rolebound._markdown import markdown_block, markdown_text

Kind = Literal["record", "review", "risk", "issue", "undone"]


@leaving_out_when_empty("commands", "data", "diffs")
@frozen
class Section:
    """One part of a handoff: something that the library observed.

    Attributes:
        title: Its heading.
        lines: One statement each, as plain text. A section with none is left out.
        kind: Tells a handoff format where it belongs. All but a "record" deserve a look.
        commands: Parts of the lines that a person may copy and run. Markdown shows them as code.
        data: Whole lists for programs to read in `handoff.json`, since lines may be cut.
        diffs: For each line in turn, the change that it speaks of, as a diff; or "".
    """

    title: str
    lines: tuple[str, ...]
    kind: Kind = "record"
    commands: tuple[str, ...] = field(default=(), kw_only=True)
    data: Mapping[str, tuple[str, ...]] = field(factory=dict, kw_only=True, hash=False)
    diffs: tuple[str, ...] = field(default=(), kw_only=True)

    def _with_diffs(self) -> Iterator[tuple[str, str]]:
        return zip(self.lines, chain(self.diffs, repeat("")), strict=False)


@frozen(kw_only=True)
class BaseHandoff:
    """How a run ended, with nothing to say of files. `Handoff` adds those."""

    run_id: str
    role: str
    brief_id: str
    status: Status
    reason: str
    summary: str = ""
    provisional: bool = False
    observe_only: bool = False
    sections: tuple[Section, ...] = ()


def markdown_sections(sections: Iterable[Section], level: int = 2) -> str:
    return "".join(
        f"\n{'#' * level} {markdown_text(section.title, section.commands)}\n\n{_bullets(section)}"
        for section in sections
        if section.lines
    )


def _bullets(section: Section) -> str:
    return "".join(
        f"- {markdown_text(line, section.commands)}\n{markdown_block(diff, 'diff', indent='  ')}"
        for line, diff in section._with_diffs()
    )
