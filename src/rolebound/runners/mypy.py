"""mypy."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rolebound.runners import Runner
from rolebound.runners._findings import Complaint, Output, Reader
from rolebound.runners.languages.python import PYTHON

_COMMAND = r"(?<![\w.-])d?mypy(?![\w.-])"
_PLACE = r"(?P<file>[^\s:][^:\n]*\.(?:pyi?|ini|toml|cfg))(?::(?P<line>\d+)(?::\d+){0,3})?: "
# With --pretty, a message is wrapped, and the source follows with a mark under it.
_WRAPPED = r"(?:\n(?!Found \d|.*: (?:error|note):)\S.*$)+(?=\n    .*\n +\^)"
_ENTRY = re.compile(rf"(?m)^{_PLACE}error:(?P<message> .*  \[[a-z-]+\]$|(?: .*)?$(?:{_WRAPPED})?)")
_CODE = re.compile(r"\s\s\[([a-z-]+)\]$")
_TOTAL = r"^Found (\d+) errors? in \d+ files? \("
_SUCCESS = r"^Success: no issues found in \d+ source"
_SIGNATURE = f"{_TOTAL}|{_SUCCESS}"
_GAVE_UP = (
    r"^Found .*errors prevented further checking|: note: \(Skipping most remaining errors"
    r"|error: INTERNAL ERROR|^mypy: (?:error: |can't read)|^There are no \.py\[i\] files"
    r"|^.*: error: (?:[Ii]nvalid syntax|Duplicate module named|Source file found twice)"
)


def _parse(output: Output) -> Iterator[Complaint | str]:
    if output.has(_SUCCESS) and not output.has(f"{_TOTAL}|{_GAVE_UP}"):
        return  # Whatever looks like a finding was printed by something else.
    for entry in _ENTRY.finditer(output.text):
        code = "".join(_CODE.findall(entry["message"]))
        message = _CODE.sub("", entry["message"])
        yield Complaint(entry["file"], entry["line"] or "", code, message)
    yield from output.stops(_GAVE_UP)
    yield from output.miscounted(_ENTRY, _TOTAL)


RUNNER = Runner(
    name="mypy",
    command=_COMMAND,
    lints=True,
    read=Reader(name="mypy", command=_COMMAND, parse=_parse, signature=_SIGNATURE),
    settings="**/mypy.ini **/.mypy.ini **/mypy-baseline.txt",
    languages=PYTHON,
    suppression=r"""(?x) \#\s* (?:
        type:\s*ignore\b (?: \s*\[ ([^\]\n]*) \] )?
        | (?P<file> mypy: ) (?= .* (?: ignore | allow(?<!disallow) | disable | no[-_] | (?i:false)
                                     | follow ) ) ([^\#\r\n]+)
    ) | @ (?: \w+\. )? no_type_check\b""",
    mute="# mypy: ignore-errors",
)
