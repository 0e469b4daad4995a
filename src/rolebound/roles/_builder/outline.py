"""A plan cut at every title that a person may type, and what each title says its part holds.

Upstream's template has `##` headings with fixed names. A typed plan also has deeper headings, bold
lines and lines such as "Steps:", under names of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from attrs import frozen

from rolebound.roles._builder.markdown import (
    Section,
    headings,
    lines_of,
    paragraph_lines,
    span,
    text_of,
    tidy,
    words_of,
)

# Each is matched against the start of a title's words.
CRITERIA = re.compile(
    r"acceptance|(\w+ )?acceptance (criteri|checklist)|definition of done|done when"
    r"|((success|exit|completion|done) )?criteria|(acs?|dod)$"
)
STEPS = re.compile(
    r"((the|proposed|planned|detailed|code|build|execution|work|fix|affected|changed|in) )?"
    r"((implementation|step|task|phase|file|change|scope)s?\b|(plan|approach|to ?do)$)"
    r"|blast radius|amendment|grounding|interview"
)
OUT_OF_SCOPE = re.compile(
    r"out of scope|not in scope|non goals?|(files )?(do not|not to|don t) (touch|change|edit)"
)
PROOF = re.compile(r"verification|tools|repro|steps to (reproduce|verify|test)")
"""Of the parts that say how the work is checked, where a path is not one to change."""

_BOLD, _LABEL = 7, 8
"""The levels of titles that are no heading, below Markdown's six."""
_BOLD_LINE = re.compile(r"(\*\*|__)(?P<title>(?:(?!\1).)+)\1\s*(\(.*\))?:?")
_LABEL_LINE = re.compile(r"(?P<title>[^\W\d_][\w -]{0,40}):")


@frozen
class Part:
    """What stands between one title and the next, of whatever level."""

    section: Section
    level: int
    parents: tuple[str, ...]
    """The titles that it is under, from the outermost."""

    @property
    def is_label(self) -> bool:
        """Whether its title is a plain line that ends in a colon."""
        return self.level == _LABEL

    def is_titled(self, name: re.Pattern[str]) -> bool:
        return bool(name.match(words_of(self.section.title)))

    def is_under(self, name: re.Pattern[str]) -> bool:
        """Whether it has such a title, or is below one."""
        return self.is_titled(name) or any(name.match(words_of(title)) for title in self.parents)

    def place(self) -> str:
        """Where it is, for an error."""
        title = self.section.title
        return f'"{title}" (line {self.section.start})' if title else "the first lines"


class _Title(NamedTuple):
    start: int
    end: int
    level: int
    text: str


def outline(plan: str) -> list[Part]:
    """Every line of the plan is in just one of these parts."""
    plan = tidy(plan)
    lines = lines_of(plan)
    titles = sorted(_titles(plan, lines))
    if titles and titles[0].level == 1:  # The plan's name, such as "Acceptance of refunds".
        del titles[0]
    titles.insert(0, _Title(0, 0, _LABEL, ""))
    ends = [title.start for title in titles[1:]] + [len(lines)]
    parts: list[Part] = []
    above: list[_Title] = []
    for title, end in zip(titles, ends, strict=True):
        above = [other for other in above if other.level < title.level]
        section = Section(title.text, "".join(lines[title.end : end]), title.end)
        parts.append(Part(section, title.level, tuple(other.text for other in above)))
        above.append(title)
    return parts


def _titles(plan: str, lines: list[str]) -> Iterator[_Title]:
    for node in headings(plan):
        yield _Title(*span(node), int(node.tag[1]), text_of(node))
    for number in paragraph_lines(plan):
        line = lines[number].rstrip("\n")
        if bold := _BOLD_LINE.fullmatch(line):
            yield _Title(number, number + 1, _BOLD, bold["title"])
        elif label := _LABEL_LINE.fullmatch(line):
            yield _Title(number, number + 1, _LABEL, label["title"])


def holds_steps(part: Part) -> bool:
    """Whether the paths that a part names are there to be changed."""
    if part.is_under(OUT_OF_SCOPE):
        return False
    # The outermost title that says either decides, as for "Steps:" under "Verification".
    for words in map(words_of, (*part.parents, part.section.title)):
        if PROOF.match(words):
            return False
        if STEPS.match(words):
            return True
    return False
