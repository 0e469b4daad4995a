"""A page that GitHub takes as a pull request's body, and in which all text stays text."""

from __future__ import annotations

import re

from attrs import evolve

from rolebound._core.handoff import Section, markdown_sections
from rolebound._text import clip
from rolebound._work.review import Page, shortened

MOST_BYTES = 60_000
"""GitHub takes 65,536 characters. This leaves room for some words of one's own."""

_LINES_OF_A_SORT = ((20, 20), (20, 5), (10, 2), (5, 1), (2, 0), (1, 0), (0, 0))
"""For what deserves a look and for the details, from the fullest page to the barest."""
_LONGEST_TITLE = 100

# GitHub acts on these even after a backslash, but not in code: "Fixes #1" would close an issue.
_ACTS_ON_GITHUB = re.compile(
    r"""
      @\w                    # a mention, an address or a commit of another repository
    | (?:\#|\bGH-)\d         # an issue
    | ://                    # an issue by its address
    | \$                     # mathematics
    | (?<![\w:]):[\w+-]+:    # an emoji
    """,
    re.VERBOSE | re.IGNORECASE,
)


def short_page(page: Page) -> str:
    """The page in Markdown, with its details folded away, and cut until it fits."""
    for most, most_details in _LINES_OF_A_SORT:
        cut = _cut(page, most, most_details)
        # Markup only adds to the size, and is slow to write for a page that is far too long.
        if _characters(cut) <= MOST_BYTES:
            text = _markdown(cut)
            if len(text.encode(errors="replace")) <= MOST_BYTES:
                return text
    count = Section("Too much to show", (f"{len(page.to_look_at)} sections.",))
    return _markdown(_cut(evolve(page, to_look_at=[count], details=[]), 1, 0))


def _cut(page: Page, most: int, most_details: int) -> Page:
    return evolve(
        page,
        opening=[shortened(section, max(most, 3)) for section in page.opening],
        to_look_at=[shortened(section, most) for section in page.to_look_at],
        details=[shortened(section, most_details) for section in page.details],
    )


def _characters(page: Page) -> int:
    sections = (*page.to_look_at, *page.details)
    return sum(len(text) for section in sections for text in (*section.lines, *section.diffs))


def _markdown(page: Page) -> str:
    page = page.with_each(_inert)
    details = markdown_sections(page.details, level=3)
    folded = f"\n<details>\n<summary>Details</summary>\n{details}\n</details>\n" if details else ""
    return (page.overview() + folded).lstrip()


def _inert(section: Section) -> Section:
    title = clip(section.title, _LONGEST_TITLE)
    words = {word for line in (title, *section.lines) for word in line.split()}
    as_code = sorted(filter(_ACTS_ON_GITHUB.search, words))
    return evolve(section, title=title, commands=(*section.commands, *as_code))
