"""Putting text into Markdown so that it is shown as it was typed.

Only what a renderer would take for markup is escaped, since these files are also read raw.
"""

import re
from collections.abc import Collection

from rolebound._escapes import without_escapes
from rolebound._text import one_line

_INLINE_MARKUP = re.compile(
    r"""
      \\(?=[!-/:-@\[-`{-~])     # an escape
    | `                         # a code span
    | <(?=\S)                   # a tag or an autolink
    | (?<=\])[(\[]              # a link or an image
    | &(?=\#?\w+;)              # an entity
    | :(?=//) | (?<=www)\.      # a bare address, in which our backslashes would show
    | (?<=\ )\#(?=\#*$)         # the closing marks of a heading
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BLOCK_START = re.compile(
    r"""
      [>\[\#]                   # a quotation, a box, a link's definition or a heading
    | [-+*](?=\ |$)             # a bullet
    | \d+[.)](?=\ |$)           # a number
    | [-*_](?=[-*_ ]*$)         # a rule
    | ~(?=~~)                   # a fence
    """,
    re.VERBOSE,
)


def markdown_text(text: str, commands: Collection[str] = ()) -> str:
    """One line of Markdown that shows `text`, and opens no block, link or emphasis.

    Args:
        text: All the text of the line, since marks in two separate parts of it could pair up.
        commands: Parts of the text to show as code, which can be copied from the raw file too.
    """
    longest_first = sorted(filter(None, map(str.strip, commands)), key=len, reverse=True)
    any_command = "|".join(map(re.escape, longest_first)) or "(?!)"
    parts = re.split(rf"(?<!\S)({any_command})(?!\S)", text)
    paired = [mark for mark in "*_~" if _could_pair(one_line(text), mark)]
    shown = (
        markdown_code(part) if index % 2 else _escaped(one_line(part), paired)
        for index, part in enumerate(parts)
    )
    line = " ".join(filter(None, shown))
    if start := _BLOCK_START.match(line):
        return f"{line[: start.end() - 1]}\\{line[start.end() - 1 :]}"
    return line


def markdown_code(text: str) -> str:
    """One line of text as a code span, whatever backticks it holds.

    Args:
        text: What the span is to show.
    """
    text = one_line(text) if not text.isprintable() else text
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    # A renderer drops one space from each end, if both ends have one.
    pad = " " if "`" in text or re.fullmatch(r" .*\S.* ", text) else ""
    return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


def markdown_block(text: str, language: str = "", indent: str = "") -> str:
    """Lines of text as a fenced block, which nothing in them can close. Nothing, for no text."""
    if not text:
        return ""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    lines = [fence + language, *without_escapes(text).splitlines(), fence]
    return "".join(f"{indent}{line}\n" for line in lines)


def _escaped(text: str, paired: Collection[str]) -> str:
    places = {match.start() for match in _INLINE_MARKUP.finditer(text)}
    for mark in paired:
        for run in _delimiters(text, mark):
            places.update(range(*run.span()))
    return "".join(f"\\{char}" if at in places else char for at, char in enumerate(text))


def _could_pair(text: str, mark: str) -> bool:
    """Whether a run of `mark` could close emphasis that an earlier run opened."""
    for run in _delimiters(text, mark)[1:]:
        before, after = _neighbours(run)
        if before != " " and not (mark == "_" and after.isalnum()):
            return True
    return False


def _delimiters(text: str, mark: str) -> list[re.Match[str]]:
    """The runs of `mark` that could open or close emphasis. Those in snake_case cannot."""

    def is_inert(run: re.Match[str]) -> bool:
        before, after = _neighbours(run)
        return before == after == " " or (mark == "_" and before.isalnum() and after.isalnum())

    return [run for run in re.finditer(f"[{mark}]+", text) if not is_inert(run)]


def _neighbours(run: re.Match[str]) -> tuple[str, str]:
    text, (start, end) = run.string, run.span()
    return text[start - 1] if start else " ", text[end : end + 1] or " "
