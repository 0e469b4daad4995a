"""Pyright, and basedpyright."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rolebound.runners import Runner
from rolebound.runners._findings import Complaint, Output, Reader
from rolebound.runners.languages.python import PYTHON

_COMMAND = r"(?<![\w.-])(?:based)?pyright(?![\w.-])"
_DETAIL = r"(?:\n(?:   |\xa0| +\xa0).*)*"
_CODE = re.compile(r" \((report\w+)\)$")
_SIGNATURE = r"^\d+ errors?, \d+ warnings?, \d+ (?:info|note)"
_GAVE_UP = (
    r"^Config file .* could not be parsed|^Pyproject file .* could not be parsed"
    r"|^File or directory \".*\" does not exist|^No source files found|An internal error occurred"
)


def _parse(output: Output) -> Iterator[Complaint | str]:
    yield from _of_level("error", output)
    if output.option("--warnings|^basedpyright"):
        yield from _of_level("warning", output)
    yield from output.stops(_GAVE_UP)


def _of_level(level: str, output: Output) -> Iterator[Complaint | str]:
    entry = re.compile(
        rf"(?m)^  (?P<file>\S.*?\.(?:pyi?|ipynb))(?::(?P<line>\d+):\d+ -|:| -) {level}: "
        rf"(?P<message>.*)(?P<detail>{_DETAIL})"
    )
    for match in entry.finditer(output.text):
        code = "".join(_CODE.findall(match["message"] + match["detail"]))
        yield Complaint(match["file"], match["line"] or "", code, _CODE.sub("", match["message"]))
    yield from output.miscounted(entry, rf"(?={_SIGNATURE}).*?(\d+) {level}")


RUNNER = Runner(
    name="pyright",
    command=_COMMAND,
    lints=True,
    read=Reader(name="pyright", command=_COMMAND, parse=_parse, signature=_SIGNATURE),
    settings="**/pyrightconfig*.json **/.basedpyright/",
    languages=PYTHON,
    suppression=r"""(?x) \#\s*pyright:\s* (?:
        ignore\b (?: \s*\[ ([^\]\n]*) \] )?
        | (?P<file> (?= .* \b(?: basic | standard | false | none | warning | information )\b ) )
          ([^\#\r\n]+)
    )""",
    mute="# type: ignore",
)
