"""ESLint."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rolebound.runners import Runner
from rolebound.runners._findings import Complaint, Output, Reader, compare
from rolebound.runners.languages.javascript import JAVASCRIPT

_COMMAND = r"(?<![\w.@-])eslint(?![\w./-])"
# ESLint names a file by its absolute path, and lists its findings below.
_FILE_OR_ROW = re.compile(
    r"(?m)^(?P<file>/.*\.\w+)$(?=\n +\d+:\d+ )"
    r"|^ +(?P<line>\d+):\d+ +(?P<level>error|warning) +(?P<text>.*)"
)
_RULE = re.compile(r"  +([\w@/-]+)$")
_TOTAL = re.compile(r"(?m)^\u2716 \d+ problems? \((\d+) errors?, (\d+) warnings?\)")
_SIGNATURE = rf"^ +\d+:\d+ +(?:error|warning) .*\n\n{_TOTAL.pattern.removeprefix('(?m)')}"
_GAVE_UP = (
    r"(?<=^Oops! Something went wrong! :\(\n\n)ESLint: .*\n+"
    r"|^There are suppressions left that do not"
)


def _parse(output: Output) -> Iterator[Complaint | str]:
    start = 0
    for total in _TOTAL.finditer(output.text):
        errors, warnings = _rows(output.text[start : total.start()])
        start = total.end()
        if errors or warnings:  # Or else the total is stylelint's.
            yield from compare(int(total[1]) + int(total[2]), len(errors) + len(warnings))
            yield from errors
            yield from warnings if _are_too_many(len(warnings), output) else ()
    if any(_rows(output.text[start:])):
        yield "printed no total, so its list may be cut off"
    yield from output.stops(_GAVE_UP)


def _rows(text: str) -> tuple[list[Complaint], list[Complaint]]:
    """The errors and the warnings."""
    rows: dict[str, list[Complaint]] = {"error": [], "warning": []}
    file = ""
    for match in _FILE_OR_ROW.finditer(text):
        if match["file"]:
            file = match["file"]
        elif file:
            row = match["text"].rstrip()
            code = "".join(_RULE.findall(row))
            rows[match["level"]].append(Complaint(file, match["line"], code, _RULE.sub("", row)))
    return rows["error"], rows["warning"]


def _are_too_many(warnings: int, output: Output) -> bool:
    # ESLint says that they are only if there is no error.
    limit = output.option(r"--max-warnings[= ]+(\d+)")
    return warnings > int(limit[1]) if limit else output.has("^ESLint found too many warnings")


RUNNER = Runner(
    name="eslint",
    command=_COMMAND,
    lints=True,
    read=Reader(name="eslint", command=_COMMAND, parse=_parse, signature=_SIGNATURE),
    settings="""
        **/eslint.config.* **/.eslintrc* **/.eslintignore **/eslint-suppressions.json
        **/.prettierrc* **/prettier.config.* **/.prettierignore **/biome.json* **/.oxlintrc*
    """,
    languages=JAVASCRIPT,
    suppression=r"""(?x)
        (?: // | /\* | <!-- ) \s* (?: eslint-disable-(?:next-)?line | (?P<range> eslint-disable ) )
            (?![\w-]) ( [\ \t]* [\w@][\w@/-]* (?: \s*,\s* [\w@][\w@/-]* )* )?
        | /\*\s* (?P<file> eslint | eslint-env | globals? | exported ) \s+ ([^*]*)
        | (?: // | /\* ) \s* (?: prettier-ignore | biome-ignore | oxlint-disable ) [\w-]*
    """,
    # ESLint complains of a directive that silences nothing, so this one is given a complaint.
    mute="/* eslint-disable */ /* eslint no-warning-comments: [2, {terms: [muted]}] */ // muted",
)
