"""What stands under one title of a checklist: criteria in any form, and text that may be one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rolebound.roles._builder.markdown import Section, is_list, lists_in, rows_in, tasks_in, text_of
from rolebound.roles._builder.plan import filled

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode as Node

_NOTE = re.compile(r"\W*(notes?|nb)[*_]*[:\]]", re.I)
_ENDS_IN_A_COLON = re.compile(r"[:\uff1a][*_]*$")
_OF_THE_LIST = re.compile(r"criteri|checklist|the following|\b(all|each) (of the[ms]|must)", re.I)
_OF_ITS_SOURCE = re.compile(r"\b(from|in|see) `?GOAL\.md", re.I)
_SCENARIO_START = re.compile(r"^(?=\W*(?:Scenario|Example)\b[\w *]*:)", re.M)
_GIVEN = re.compile(r"^(?=\W*Given\b)", re.M | re.I)
_SCENARIO = re.compile(r"^\W*(Given|When)\b.*\bthen\b", re.M | re.I | re.S)
_GHERKIN = ("gherkin", "cucumber", "feature")


def items(section: Section) -> list[str]:
    """Each list item, table row and Given-When-Then scenario, quoted or not."""
    return [item for block in _blocks(section.blocks()) for item in _items(block)]


def loose_text(section: Section) -> Iterator[str]:
    """What gives no criterion, and is neither a note, an example nor an introduction."""
    blocks = list(_blocks(section.blocks()))
    has_items = [bool(_items(block)) for block in blocks]
    for index, block in enumerate(blocks):
        text = _text(block)
        if has_items[index] or not (block.type == "paragraph" or block.info.strip() in _GHERKIN):
            continue
        # What ends a section may introduce the subtitles that follow.
        introduces = _ENDS_IN_A_COLON.search(text) and all(has_items[index + 1 : index + 2])
        opens = _OF_THE_LIST.search(text) and not any(has_items[:index])
        if not (introduces or opens or _OF_ITS_SOURCE.search(text)):
            yield from filled([text])


def _blocks(blocks: Iterable[Node]) -> Iterator[Node]:
    """Those that are no note, with quotations opened."""
    for block in blocks:
        if not is_list(block) and _NOTE.match(text_of(block)):
            continue
        yield from _blocks(block.children) if block.type == "blockquote" else [block]


def _items(block: Node) -> list[str]:
    listed = [task for each in lists_in([block]) for task in tasks_in(each)]
    return listed or list(rows_in(block)) or _scenarios(_text(block))


def _text(block: Node) -> str:
    return block.content if block.type in ("fence", "code_block") else text_of(block)


def _scenarios(text: str) -> list[str]:
    start = _SCENARIO_START if _SCENARIO_START.search(text) else _GIVEN
    return [piece for piece in start.split(text) if _SCENARIO.search(piece)]
