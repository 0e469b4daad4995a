"""`go vet`. The comments and settings of the linters that wrap it are here too."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rolebound.runners import Runner
from rolebound.runners._findings import Complaint, Output, Reader
from rolebound.runners.languages.go import GO

_COMMAND = r"\b(?:go|GO\))\s+(?:-C\s+\S+\s+)?vet\b"
_ENTRY = re.compile(
    r"(?m)^(?:vet: )?(?P<file>[^\s:][^:\n]*\.(?:go|s)):(?P<line>\d+):\d+: (?P<message>.*)"
)
_GAVE_UP = (
    r"^vet: |^go: (?!downloading|finding|found|warning)|^pattern \S+: |^found packages "
    r"|^\S+\.go:[\d:]+ (?:too many errors|no required module|package \S+ is not in )"
    r"|missing go\.sum entry|import cycle not allowed"
)


def _parse(output: Output) -> Iterator[Complaint | str]:
    # Vet writes to stderr, and what tests print comes on stdout.
    apart = re.search(r"\bgo test\b|gotestsum", output.script) and "2>&1" not in output.script
    text = output.stderr if apart else output.text
    unbuilt = re.findall(r"(?m)^FAIL\s+(\S+) \[(?:build|setup) failed\]", output.text)
    yield from map(Complaint.of, _ENTRY.finditer(_less_test_builds(text, unbuilt)))
    yield from output.stops(_GAVE_UP)


def _less_test_builds(text: str, packages: list[str]) -> str:
    """`go test` prints what keeps a package from building in the same form, under its name."""
    for package in packages:
        heading = rf"(?m)^# {re.escape(package)}(?:_test)?(?: \[.*\])?\n(?:# \[.*\n)?"
        blocks = list(re.finditer(rf"{heading}(?:(?:\S+\.go:|\t).*\n)+", text))
        if blocks:  # An earlier one is vet's own, where that prints headings too.
            text = text[: blocks[-1].start()] + text[blocks[-1].end() :]
    return text


RUNNER = Runner(
    name="govet",
    command=_COMMAND,
    lints=True,
    read=Reader(name="govet", command=_COMMAND, parse=_parse),
    settings="**/.golangci.* **/staticcheck.conf **/revive.toml",
    languages=GO,
    suppression=r"""(?x) //\s* (?:
        nolint\b (?: : ([\w,-]+) )? | lint: (?: ignore | (?P<file>file-ignore) ) \ + ([\w,*]+)
    )""",
)
