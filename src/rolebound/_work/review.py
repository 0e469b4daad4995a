"""A handoff in the order in which a reviewer reads it.

That is: the goal, the verdict, what deserves a look, the diff's size, and then the details.
`handoff.md`, `rolebound report` and `verify` all take their order from here.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from attrs import evolve, frozen

from rolebound._core.handoff import BaseHandoff, Kind, Section, markdown_sections
from rolebound._escapes import without_escapes
from rolebound._text import clip, one_line

PROOF = "Proof"
CHANGED_TESTS_TITLE = "Changed tests"
DIFF_INDENT = "    "

_MOST_URGENT_FIRST: tuple[Kind, ...] = ("review", "risk", "issue", "undone")
_LONGEST_LINE = 1000
_SORTS_OF_LINE = 10
"""A shortened section has room for this many sorts of line, at their full number."""


@frozen(kw_only=True)
class Page:
    """A handoff's sections, in reading order.

    Attributes:
        opening: The goal and the verdict.
        to_look_at: What deserves a look.
        size: The diff's size.
        details: All the rest.
    """

    opening: Sequence[Section]
    to_look_at: Sequence[Section]
    size: Sequence[Section]
    details: Sequence[Section]

    def with_each(self, change: Callable[[Section], Section]) -> Page:
        return Page(
            opening=[*map(change, self.opening)],
            to_look_at=[*map(change, self.to_look_at)],
            size=[*map(change, self.size)],
            details=[*map(change, self.details)],
        )

    def overview(self) -> str:
        """The Markdown of all but the details."""
        flagged = markdown_sections(self.to_look_at, level=3) or "\nNothing was flagged.\n"
        return (
            f"{markdown_sections(self.opening)}\n## What deserves a look\n{flagged}"
            f"{markdown_sections(self.size)}"
        )

    def markdown(self) -> str:
        return self.overview() + markdown_sections(self.details)


def deserves_a_look(handoff: BaseHandoff) -> list[Section]:
    """The sections that a reviewer should not skip, changed tests first."""
    sections = [*handoff.sections, *_changed_tests_of_version_0_1(handoff.sections)]
    return [s for kind in _MOST_URGENT_FIRST for s in sections if s.kind == kind and s.lines]


def deserves_a_look_as_text(handoff: BaseHandoff, most: int = 5) -> list[str]:
    """The same as plain lines for a terminal, with `most` of each sort. Empty if nothing does."""
    text = []
    for whole in deserves_a_look(handoff):
        section = shortened(whole, most)
        text.append(f"{one_line(section.title)}:")
        for line, diff in section._with_diffs():
            text.append(f"  {one_line(line)}")
            rows = without_escapes(diff).splitlines()
            text += [DIFF_INDENT + row for row in rows if row.startswith(("-", "+", "… and"))]
    return text


def shortened(section: Section, most: int) -> Section:
    """The section with its first lines of each sort, and a count of the rest.

    A line's sort is its label, such as "Removed or skipped", so many of one never hide another.
    """
    seen: Counter[str] = Counter()
    kept = []
    for line, diff in section._with_diffs():
        label, colon, _ = line.partition(": ")
        sort = label if colon else ""
        seen[sort] += 1
        if seen[sort] <= most:
            has_command = any(command in line for command in section.commands)  # Useless if cut.
            kept.append((line if has_command else clip(line, _LONGEST_LINE), diff))
    del kept[most * _SORTS_OF_LINE :]
    if left_out := len(section.lines) - len(kept):
        kept.append((f"… and {left_out} more, not shown here.", ""))
    lines, diffs = tuple(line for line, _ in kept), tuple(diff for _, diff in kept)
    return evolve(section, lines=lines, diffs=diffs)


def _changed_tests_of_version_0_1(sections: Sequence[Section]) -> list[Section]:
    """That version named them only among the proof's lines, and kept no text of theirs."""
    if any(section.title == CHANGED_TESTS_TITLE for section in sections):
        return []
    lines = (line for section in sections if section.title == PROOF for line in section.lines)
    changed = tuple(line for line in lines if line.startswith(("Changed; ", "Edited: ")))
    return [Section(CHANGED_TESTS_TITLE, changed, "review")]
