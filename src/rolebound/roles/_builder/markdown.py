"""The little of Markdown that a vault uses: sections, lists, and text that must stay text."""

from __future__ import annotations

import codecs
import re
import textwrap
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from attrs import frozen

from rolebound.text import markdown_code, markdown_text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode as Node

CODE_SPAN = re.compile(r"(?<!`)(?P<ticks>`+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BOX = re.compile(r"\[[ xX~-]?\](?!\()\s*")
_ROW_NUMBER = re.compile(r"#?\d+\.?")
_ODD_BULLET = re.compile(r"^( *)(?:[•◦▪\u2013]\s+|([-*+]?)(?=\[[ xX]\] ))", re.M)
# Markdown would take the headings and lists under such a line for HTML.
_LONE_TAG = re.compile(r"^ {0,3}</?(?:details|summary|div|p|br|a|img)\b.*>$", re.M)
_MARKER = re.compile(
    r"frozen(?=_repo)|evaluator(?=_owned)|(verdict|scope-extension)\s*(?=:)", re.IGNORECASE
)
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def encoding_of(data: bytes) -> str:
    """A codec that keeps the byte-order mark as a character, so that bytes survive a round trip."""
    return next((name for bom, name in _BOMS.items() if data.startswith(bom)), "utf-8")


def lines_of(text: str) -> list[str]:
    """Lines with their endings, split only where Markdown splits them."""
    return _LINE.findall(text)


def tidy(text: str) -> str:
    """The text without what editors add to it. Every line keeps its number."""
    text = re.sub(r"\r\n?", "\n", text).replace("\ufeff", "").replace("\xa0", " ")
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # Colours, in text that came through a terminal.
    return re.sub(r"(?<![ \t])[ \t]+$", "", text, flags=re.M)


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Inline text is wanted as it was typed: `__init__.py` is a name, not emphasis.
    return MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])


def _parse(text: str) -> Node:
    from markdown_it.tree import SyntaxTreeNode

    text = _ODD_BULLET.sub(lambda m: f"{m[1]}{m[2] or '-'} ", _LONE_TAG.sub("", text))
    return SyntaxTreeNode(_parser().parse(text))


def span(node: Node) -> tuple[int, int]:
    """A block's first line, and the line after its last."""
    assert node.map is not None
    return node.map


def text_of(node: Node) -> str:
    """What a block says, less its markers and its fenced code."""
    return "\n".join(child.content for child in node.walk() if child.type == "inline")


def words_of(title: str) -> str:
    """A title's words in lower case, less any number, date or decoration."""
    return " ".join(re.findall(r"(?<![a-z\d])[a-z]+", title.casefold()))


@frozen
class Section:
    """A title and what is under it."""

    title: str
    body: str
    start: int
    """The line of the file on which the body begins."""

    def is_named(self, *names: str) -> bool:
        """Whether the title opens with one of these, whatever its case, date or decoration."""
        return words_of(self.title).startswith(names)

    def blocks(self) -> list[Node]:
        return list(_parse(textwrap.dedent(self.body)).children)

    def passages(self) -> Iterator[str]:
        """Each paragraph, table row and outermost list item."""
        for block in self.blocks():
            if block.type == "table":
                yield from (text_of(row) for row in block.walk() if row.type == "tr")
            else:
                yield from map(text_of, block.children if is_list(block) else [block])

    def tasks(self, *, boxed_only: bool = False) -> Iterator[str]:
        for block in lists_in(self.blocks()):
            yield from tasks_in(block, boxed_only=boxed_only)

    def rows(self) -> Iterator[str]:
        for block in self.blocks():
            yield from rows_in(block)


def tasks_in(block: Node, *, boxed_only: bool = False) -> Iterator[str]:
    """Each checkbox item of a list, ticked or not, and each outermost item that holds none."""
    for item in block.children:
        unboxed = [] if boxed_only else [item]
        for task in _boxed_items(item) or unboxed:
            yield _BOX.sub("", _own_text(task), count=1)


def rows_in(block: Node) -> Iterator[str]:
    """Each row of a table but its header, less the cells that only number it or tick it off."""
    for row in (row for part in block.children if part.type == "tbody" for row in part.children):
        cells = (_BOX.sub("", text_of(cell), count=1) for cell in row.children)
        said = [cell for n, cell in enumerate(cells) if n or not _ROW_NUMBER.fullmatch(cell)]
        yield " | ".join(cell for cell in said if cell.strip("☐☑☒✅⬜✓✔"))


def is_list(node: Node) -> bool:
    return node.type in ("bullet_list", "ordered_list")


def lists_in(blocks: Iterable[Node]) -> Iterator[Node]:
    for block in blocks:
        if is_list(block):
            yield block
        elif block.type == "code_block":  # As Markdown takes a list that is indented too far.
            yield from filter(is_list, _parse(textwrap.dedent(block.content)).children)


def _boxed_items(block: Node) -> list[Node]:
    return [node for node in block.walk() if _has_box(node)]


def _has_box(node: Node) -> bool:
    return node.type == "list_item" and bool(_BOX.match(text_of(node)))


def _own_text(node: Node) -> str:
    if node.type == "inline":
        return node.content
    return "\n".join(_own_text(child) for child in node.children if not _has_box(child))


def sections(text: str) -> list[Section]:
    """Each level-2 heading, with all that is under it."""
    text = tidy(text)
    lines = lines_of(text)
    outermost = [node for node in headings(text) if node.tag in ("h1", "h2")]
    ends = [span(node)[0] for node in outermost[1:]] + [len(lines)]
    return [
        Section(text_of(node), "".join(lines[span(node)[1] : end]), span(node)[1])
        for node, end in zip(outermost, ends, strict=False)
        if node.tag == "h2"
    ]


def headings(text: str) -> list[Node]:
    """Those of a tidy text that are outside quotations."""
    lines = lines_of(text)
    found = [
        node
        for node in _parse(text).walk()
        if node.type == "heading" and not lines[span(node)[0]].lstrip().startswith(">")
    ]
    # Among `##` headings, a line of dashes under a paragraph was meant as a rule.
    if any(node.markup == "##" for node in found):
        return [node for node in found if node.markup.startswith("#")]
    return found


def paragraph_lines(text: str) -> list[int]:
    """The numbers of the lines that Markdown takes for running text, or for a table's rows."""
    blocks = (node for node in _parse(text).walk() if node.type in ("paragraph", "tr"))
    return [number for block in blocks for number in range(*span(block))]


def prose(text: str, commands: Collection[str] = ()) -> str:
    """A worker's words on one line, where they can be neither markup nor a marker.

    Tools search these files for marker words. A backslash hides a word from them, and Markdown
    does not show it.
    """
    harmless = [command for command in commands if not _MARKER.search(command)]
    return _MARKER.sub(r"\g<0>\\", markdown_text(_encodable(text), harmless))


def code_name(name: str) -> str:
    """A file's or a test's name as code, broken where it would hold a marker."""
    name, shown, start = _encodable(name), "", 0
    for marker in _MARKER.finditer(name):
        shown += f"{markdown_code(name[start : marker.end()])}\\{name[marker.end()]}"
        start = marker.end() + 1
    return shown + markdown_code(name[start:])


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
