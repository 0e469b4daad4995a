"""flake8. Pylint's comments and settings are here too, though its findings are not read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rolebound.runners import Runner, ruff
from rolebound.runners._findings import Complaint, Output, Reader, compare
from rolebound.runners.languages.python import PYTHON

_COMMAND = r"(?<![\w.-])flake8(?![\w.-])"
_ENTRY = re.compile(
    r"(?m)^(?P<file>[^\s:][^:\n]*):(?P<line>\d+):"
    r"(?:\d+: | \[)(?P<code>[A-Z]+\d+)\]? (?P<message>.*)"
)
_GAVE_UP = (
    r"^flake8: error: |^There was a critical error during execution of Flake8"
    r"|^flake8\.exceptions\.|^  File .*/flake8/main/|^.* failed during execution due to "
)


def _parse(output: Output) -> Iterator[Complaint | str]:
    yield from output.stops(_GAVE_UP)
    of_ruff = ruff.counted(output) if re.search(ruff.RUNNER.command, output.script) else set()
    entries = [match for match in _ENTRY.finditer(output.text) if match.start() not in of_ruff]
    yield from map(Complaint.of, entries)
    if output.option(r"--count\b") and not of_ruff:
        # The count is a bare number, so it is enough that some of them agree.
        counts = [int(each) for each in re.findall(r"(?m)^\d{1,9}$", output.text)]
        if counts and len(entries) not in counts:
            yield from compare(sum(counts), len(entries))


RUNNER = Runner(
    name="flake8",
    command=_COMMAND,
    lints=True,
    read=Reader(name="flake8", command=_COMMAND, parse=_parse),
    settings="**/.flake8 **/.pycodestyle **/.pylintrc* **/pylintrc **/pylintrc.toml",
    languages=PYTHON,
    suppression=r"""(?xi) \#\s* (?:
        (?P<file> flake8\s*[:=]\s* )? noqa (?: \s*:\s* ((?:[A-Z]+\d+[,\ ]*)+) )?
        | pylint\s*:\s* (?: skip-file | disable[\w-]* (?: \s*=\s* ([\w,\ -]+) )? )
    )""",
    mute="# flake8: noqa",
)
