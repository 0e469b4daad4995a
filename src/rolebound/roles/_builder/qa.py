"""The run-to-prove row of QA.md, added in the file's own form, with every other byte kept."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rolebound import WorkspaceError
from rolebound.roles._builder import markdown
from rolebound.roles._builder.markdown import (
    Section,
    code_name,
    is_list,
    lines_of,
    prose,
    span,
    text_of,
)
from rolebound.text import listing, markdown_code

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode as Node

SOURCE = "agent_detected"
SAYS = "The worker says (unchecked):"
_MARKUP = re.compile(r"[\\`*<&~\[]|\b_|_\b|://|www\.")
_HEADER = ["| Command | Source | Proves |", "|---|---|---|"]


def add_row(data: bytes, command: str, words: str, tests: Sequence[str] = ()) -> bytes:
    """`data` with one more entry under `## Commands`, unless it has this one already.

    The entry gives the `tests` that the command ran, and the worker's `words` marked as its own.
    """
    encoding = markdown.encoding_of(data)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        raise WorkspaceError(
            f"QA.md begins as {encoding}, but is damaged at byte {error.start}. Save it as UTF-8."
        ) from error
    lines = lines_of(text)
    command, proves = on_one_line(command), f"{SAYS} {prose(words)}"
    if tests:
        proves += f" ({listing(map(code_name, tests), 3)})"

    section = next((s for s in markdown.sections(text) if s.is_named("commands")), None)
    if section is None:
        gap = [""] if lines else []
        at, new = len(lines), [*gap, "## Commands", *_new_table(command, proves)]
    else:
        at, new = _place(section, command, proves)
    if _entry(new[-1]) in map(_entry, lines):
        return data
    return _inserted(text, at, new).encode(encoding, errors)


def _inserted(text: str, at: int, new: list[str]) -> str:
    """The text with new lines before the line numbered `at`, ended as its own lines are."""
    lines = lines_of(text)
    ending = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"
    if len(new) > 1 and at < len(lines) and lines[at].strip():
        new = [*new, ""]  # What follows a new table must not become a row of it.
    before = "".join(lines[:at])
    if before and not before.endswith(("\r", "\n")):
        before += ending
    return before + "".join(line + ending for line in new) + "".join(lines[at:])


def on_one_line(command: str) -> str:
    """The command as it is, or where a row cannot hold that, a shell line that runs just that.

    A row cannot hold a line break, nor a word that the commit gate takes for a trusted source.
    """
    command = command.strip()
    if command.isprintable() and not re.search("frozen_repo|evaluator_owned", command):
        return command
    escaped = re.sub(
        r"\\|(?<=frozen)_|(?<=evaluator)_|[^ -~]",
        lambda m: "".join(f"\\0{byte:03o}" for byte in m[0].encode(errors="surrogateescape")),
        command,
    )
    return f'eval "$(printf %b {shlex.quote(escaped)})"'


def _place(section: Section, command: str, proves: str) -> tuple[int, list[str]]:
    """The line before which to add, and the lines to add, of which the last is the entry."""
    lines = section.body.split("\n")
    blocks = section.blocks()

    def after(start: int, stop: int, holding: str) -> int:
        held = [n for n in range(start, stop) if re.search(holding, lines[n])]
        return section.start + (held[-1] + 1 if held else 0)

    def indent(block: Node) -> str:
        return re.split(r"\S", lines[span(block)[0]])[0]

    if table := next((block for block in blocks if block.type == "table"), None):
        return after(*span(table), r"\|"), [indent(table) + _next_row(table, command, proves)]
    if bullets := next(filter(is_list, blocks), None):
        last = bullets.children[-1]
        return after(*span(bullets), r"\S"), [indent(last) + _next_item(last, command, proves)]
    return after(0, len(lines), r"\S"), _new_table(command, proves)


def _new_table(command: str, proves: str) -> list[str]:
    row = _table_row(["command", "source", "proves"], markdown_code(command), proves)
    return ["", *_HEADER, row]


def _next_row(table: Node, command: str, proves: str) -> str:
    header, *rows = (
        [text_of(cell) for cell in row.children] for row in table.walk() if row.type == "tr"
    )
    columns = [name.strip("*_ ").casefold() for name in header]
    # Bare commands are followed only where Markdown would show this one as it is.
    bare = _has_bare_commands(rows) and not _MARKUP.search(command)
    return _table_row(columns, command if bare else markdown_code(command), proves)


def _has_bare_commands(rows: list[list[str]]) -> bool:
    is_filled_in = any(row[0] and row[-1] for row in rows)
    return is_filled_in and not any("`" in "".join(row) for row in rows)


def _next_item(last: Node, command: str, proves: str) -> str:
    marker = f"{int(last.info) + 1}{last.markup}" if last.info else last.markup
    arrow = markdown.CODE_SPAN.sub("", text_of(last), count=1).startswith(" -> ")
    dash = "->" if arrow else "—"
    return f"{marker} {markdown_code(command)} {dash} {proves} ({SOURCE})"


def _table_row(columns: list[str], command: str, proves: str) -> str:
    cells = {"command": command, "source": SOURCE, "proves": proves}
    if cells.keys() <= set(columns):
        row = [cells.get(column, "") for column in columns]
    elif len(columns) >= len(cells):
        row = [*cells.values()] + [""] * (len(columns) - len(cells))
    else:
        row = [command, f"{proves} ({SOURCE})"]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"


def _entry(line: str) -> str:
    """A line less what may differ when the same entry is written again: its number and padding."""
    line = line.replace(SAYS, "")  # Version 0.1.0 wrote no label.
    return " ".join(re.sub(r"^\s*\d+[.)]|`", "", line).split())
