"""The parts of a timeline that a run's page and an audit's share."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from rolebound._core.guards import Unmet
from rolebound._engine.guards import scrub
from rolebound._secrets import redact
from rolebound._text import clip, one_line
from rolebound.cli._html.document import Child, tag

_SHORT, _LONG = 160, 4000
_MOST_ROWS = 2000


def happening(title: str, given: object, reasons: Iterable[Unmet] = ()) -> Element:
    """What was done, with what it was given and any reasons against it."""
    return tag("div", tag("strong", clip(title, 200)), _given(given), *map(_reason, reasons))


def _given(given: object) -> Child:
    if not given:
        return None
    text = redact(given) if isinstance(given, str) else json.dumps(scrub(given), ensure_ascii=False)
    if len(text) <= _SHORT:
        return tag("div", tag("code", text))
    summary = tag("summary", tag("code", one_line(text)[:_SHORT], "…"))
    return tag("details", summary, tag("pre", clip(text, _LONG)))


def _reason(reason: Unmet) -> Element:
    message = clip(redact(reason.message), _LONG)
    return tag("p", tag("code", f"[{reason.code}]", class_="code"), " ", message)


def shortened(rows: Sequence[Element]) -> list[Element]:
    """Both ends of a timeline that is too long for a browser."""
    if len(rows) <= _MOST_ROWS:
        return [*rows]
    gap = tag("td", f"{len(rows) - _MOST_ROWS:,} rows are left out here.", colspan=4)
    return [*rows[: _MOST_ROWS // 2], tag("tr", gap), *rows[-_MOST_ROWS // 2 :]]
