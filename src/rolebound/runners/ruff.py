"""`ruff check` and `ruff format --check`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rolebound.runners import Runner
from rolebound.runners._findings import Complaint, Output, Reader, compare
from rolebound.runners.languages.python import PYTHON

_COMMAND = (
    r"(?<![\w.-])ruff(?:@\S+)?(?=\s)(?!\s+(?:format\b(?![^;&|\n]*--(?:check|diff))|--version))"
)
_FILE = r"(?P<file>[^\s:][^:\n]*\.(?:py[iw]?|ipynb|toml|md))(?::cell \d+)?"
# A rule is shown by its code, or by its name and a colon.
_RULE = (
    r"(?P<code>[A-Z]+\d+(?= )|(?:SyntaxError|[a-z][a-z\d-]+)(?=: )):? (?:\[\*\] )?(?P<message>.*)"
)
_CONCISE = re.compile(rf"(?m)^{_FILE}:(?P<line>\d+):\d+: {_RULE}")
_FULL = re.compile(rf"(?m)^{_RULE}\n *--> {_FILE}:(?P<line>\d+):\d+$")
_PYLINT = re.compile(rf"(?m)^{_FILE}:(?P<line>\d+): \[(?P<code>[\w-]+)\] (?P<message>.*)")
_GITHUB = re.compile(rf"(?m)^::error title=[Rr]uff.*?::{_FILE}:(?P<line>\d+):\d+: {_RULE}")
_GROUP = re.compile(rf"(?m)^{_FILE}:(?P<rows>(?:\n(?: .*|(?=\n  )))+)")
_ROW = re.compile(rf"(?m)^ +(?:cell \d+:)?(?P<line>\d+):\d+ +{_RULE}")
_TOTAL = re.compile(r"(?m)^Found (?:\d+ errors? \(\d+ fixed, )?(\d+) (?:errors?|remaining\))\.$")
_FORMAT_TOTAL = r"^(\d+) files? would be reformatted"
_UNFORMATTED = re.compile(
    rf"(?m)^(?:Would reformat: |--- (?=(?P<diffed>.*)\n\+\+\+ (?P=diffed)$)){_FILE}$"
)
_UNPARSED = re.compile(rf"(?m)^error: Failed to parse {_FILE}:(?P<line>\d+):\d+: (?P<message>.*)")
_SIGNATURE = (
    r"^\[\*\] \d+ fixable with|^ *--> .*\.pyi?:\d+:\d+$|^Would reformat: .*\n\d+ files? would be "
    r"|\.pyi?:\d+:\d+: [A-Z]+\d+ .*\n(?:[ \d]+\|.*\n|\n)*Found \d+ errors?\.$"
)
_GAVE_UP = (
    r"^ruff failed\n|^error: (?:Ruff crashed|Failed to (?:read|format) )"
    r"|^(?:error|warning): (?:Linting |Formatting )panicked"
)

Entry = tuple[int, Complaint]
"""A complaint, and where in the output it is."""


def counted(output: Output) -> set[int]:
    """Where the entries are that ruff's totals account for. Those of flake8 look the same."""
    return {at for entries, total in _runs(output) if total for at, _ in entries[-total:]}


def _parse(output: Output) -> Iterator[Complaint | str]:
    yield from output.stops(_GAVE_UP)
    shares_output = bool(re.search(r"\bflake8\b", output.script))
    for entries, total in _runs(output):
        if shares_output or (total is None and _passed(output)):
            entries = _own(entries, total, output.text)
        yield from (complaint for _, complaint in entries)
        # tsc words its total in the same way.
        if total is not None and (entries or not output.has(r"error TS\d")):
            yield from compare(total, len(entries))
    yield from _formatting(output)


def _passed(output: Output) -> bool:
    """Whether it said so each time, so that what looks like a finding is something else's."""
    checks = [call for call in output.calls if "format" not in call[0].split()]
    return 0 < len(checks) <= output.text.count("All checks passed!")


def _own(entries: list[Entry], total: int | None, text: str) -> list[Entry]:
    """Those of a run's entries that cannot be another tool's."""
    if total is not None:
        return entries[-total:] if total else []
    return [(at, complaint) for at, complaint in entries if _FULL.match(text, at)]


def _runs(output: Output) -> Iterator[tuple[list[Entry], int | None]]:
    """The entries before each total, and then those that no total follows."""
    entries = sorted(_entries(output.text), key=lambda entry: entry[0])
    entries = [
        (at, each)
        for at, each in entries
        if each.code not in ("unformatted", "error", "note", "warning")
    ]
    start = 0
    for total in _TOTAL.finditer(output.text):
        yield [entry for entry in entries if start <= entry[0] < total.start()], int(total[1])
        start = total.end()
    yield [entry for entry in entries if entry[0] >= start], None


def _entries(text: str) -> Iterator[Entry]:
    for pattern in (_CONCISE, _FULL, _PYLINT, _GITHUB):
        yield from ((match.start(), Complaint.of(match)) for match in pattern.finditer(text))
    for group in _GROUP.finditer(text):
        for row in _ROW.finditer(text, *group.span("rows")):
            yield row.start(), Complaint(group["file"], row["line"], row["code"], row["message"])


def _formatting(output: Output) -> Iterator[Complaint | str]:
    """The formatter's findings: one for each file, since it says no more."""
    files = [each.file for _, each in _entries(output.text) if each.code == "unformatted"]
    totals = re.findall(_FORMAT_TOTAL, output.text, re.MULTILINE)
    if totals or output.option(r"\bformat\b"):
        files += [match["file"] for match in _UNFORMATTED.finditer(output.text)]
        yield from map(Complaint.of, _UNPARSED.finditer(output.text))
    yield from (Complaint(file, "", "unformatted", "File would be reformatted") for file in files)
    if totals:
        yield from compare(sum(map(int, totals)), len(files))


RUNNER = Runner(
    name="ruff",
    command=_COMMAND,
    lints=True,
    read=Reader(name="ruff", command=_COMMAND, parse=_parse, signature=_SIGNATURE),
    settings="**/ruff.toml **/.ruff.toml **/.ignore **/.isort.cfg",
    languages=PYTHON,
    suppression=r"""(?x) \#\s* (?:
        (?: (?P<file> ruff\s*:\s* (?: (?i:noqa) | file-ignore ) | isort:\s*skip_file )
          | (?P<range> ruff\s*:\s*disable | (?:fmt|isort):\s*off | yapf:\s*disable )
          | ruff\s*:\s* (?: ignore | isort:\s*(?:skip_file|skip|off) )
          | (?:fmt|isort):\s*skip
        )\b
        (?: \s*\[ ([^\]\n]*) \] | \s*:\s* ((?:[A-Z]+\d+[,\ ]*)+) )?
    )""",
    # PGH004 objects to the second line, and is the one rule that it does not silence.
    mute="# ruff: noqa: PGH004\n# ruff: noqa\n# fmt: off",
)
