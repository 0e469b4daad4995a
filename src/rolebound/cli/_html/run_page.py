"""A run's page: the verdict, the machine, the proof and the timeline."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta, timezone
from xml.etree.ElementTree import Element

from rolebound._core.calls import Returned, Unanswered, UserMessage, family_of
from rolebound._core.events import Abandoned, Event, Moved, Refused, Upgraded
from rolebound._core.handoff import Section
from rolebound._core.status import LIVE
from rolebound._engine.run import Run
from rolebound._work.review import PROOF, Page
from rolebound.cli._html.document import Child, document, row, section, table, tag
from rolebound.cli._html.machine import Path, in_words, machine
from rolebound.cli._html.timeline import happening, shortened

_DIFF_CLASSES = {"+": "added", "-": "removed"}


def run_page(run: Run, page: Page) -> str:
    events, path = list(run.events), Path()
    for event in events:
        path.add_move(event)
        path.add_refusal(event)
    # An observe-only run may have reached a complete state, which its handoff does not grant.
    status = run.status if run.status in LIVE else run.handoff.status
    began = datetime.fromtimestamp(events[0].at, timezone.utc)
    proof = [part for part in page.details if part.title == PROOF]
    others = [part for part in (*page.size, *page.details) if part not in proof]
    timeline = shortened([*_rows(events)])
    return document(
        f"Run {run.id}: {status}",
        tag("h1", f"Run {run.id} ", tag("span", status.value, class_=f"badge {status}")),
        tag("p", f"{run.role.name}, begun {began:%Y-%m-%d %H:%M} UTC", class_="faint"),
        *_sections(page.opening),
        section("What deserves a look", *_sections(page.to_look_at) or ["Nothing was flagged."]),
        section("The path taken", machine(run.role, path, run.state)),
        section(PROOF, *map(_lines, proof)) if proof else None,
        section("Timeline", table(["Event", "Time", "State", "What"], timeline, "timeline")),
        section("Details", *details) if (details := _sections(others)) else None,
    )


def _sections(sections: Iterable[Section]) -> list[Child]:
    return [tag("div", tag("h3", _title(part)), _lines(part)) for part in sections if part.lines]


def _title(part: Section) -> str:
    return "Summary, in the worker's words" if part.title == "Summary" else part.title


def _lines(part: Section) -> Element:
    return tag("ul", *(tag("li", line, _diff(diff)) for line, diff in part._with_diffs()))


def _diff(diff: str) -> Child:
    lines = diff.splitlines(keepends=True)
    spans = [tag("span", line, class_=_DIFF_CLASSES.get(line[0], "")) for line in lines]
    return tag("pre", *spans) if spans else None


def _rows(events: list[Event]) -> Iterator[Element]:
    for event in events:
        when = str(event.position), f"+{timedelta(seconds=max(0, round(event.at - events[0].at)))}"
        match event:
            case Moved():
                state = event.source if event.to == event.source else f"{event.source} → {event.to}"
                title = in_words(event.action) + " would have been refused" * bool(event.waived)
                what = happening(title, _given(event), event.waived)
                yield row(*when, state, what, kind="flagged" if event.waived else "")
            case Refused():
                verb = "would have been" if event.waived else "was"
                title = f"{in_words(event.action)} {verb} refused"
                what = happening(title, _given(event), event.unmet)
                yield row(*when, event.state, what, kind="flagged" if event.waived else "refused")
            case Abandoned():
                what = happening(f"{event.effect} was abandoned", event.reason)
                yield row(*when, "", what, kind="flagged")
            case Upgraded():
                yield row(*when, "", happening("The role was upgraded", None))


def _given(event: Moved | Refused) -> object:
    """Of a host's event, only what a person would want: its tickets and ids are noise."""
    arguments, family = event.arguments or {}, family_of(event.action)
    if family is None:
        return {name: value for name, value in arguments.items() if value not in ("", [], None)}
    if issubclass(family, Returned | UserMessage):
        return arguments.get("content")
    return arguments.get("cause" if family is Unanswered else "arguments")
