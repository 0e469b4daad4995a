"""Reading a report that a check names, whichever format it is in."""

from __future__ import annotations

import codecs
import re

from rolebound.runners._results import BadReport, Report
from rolebound.runners._sarif import read_sarif
from rolebound.runners._tap import read_tap

MAX_BYTES = 64 << 20
"""The most that is read of one check's reports."""

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def read(name: str, data: bytes) -> Report:
    """The results in JUnit XML, TAP or SARIF. What cannot be read is a problem, never an error."""
    try:
        if len(data) > MAX_BYTES:
            raise BadReport(f"is over {MAX_BYTES >> 20} MiB")
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data.decode("utf-16" if wide else "utf-8-sig", "replace")
        if not text.strip():
            raise BadReport("is empty")
        if text.lstrip().startswith("{"):
            return read_sarif(text)
        if not text.lstrip().startswith("<"):
            return read_tap(uncoloured(text))
        from rolebound.runners._junit import read_junit  # XML is slow to import.

        return read_junit(data if wide else data.removeprefix(codecs.BOM_UTF8).lstrip())
    except BadReport as error:
        return Report(problems=(f"the report {name} {error}",))


def uncoloured(text: str) -> str:
    return _COLOUR.sub("", text)
