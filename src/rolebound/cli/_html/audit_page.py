"""An audit's page: the totals by rule, the machine, and the conversations that were objected to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from rolebound._codec import MalformedError, to_json
from rolebound._core.events import Event
from rolebound._core.observers import Observer
from rolebound._core.view import BaseRunView
from rolebound._engine.payloads import read_call_arguments
from rolebound._text import listing
from rolebound._work.role import Role
from rolebound.cli._html.document import Child, document, row, section, table, tag
from rolebound.cli._html.machine import Path, machine
from rolebound.cli._html.timeline import happening, shortened
from rolebound.cli._transcripts import Conversation, Fault
from rolebound.testing._audit_findings import Audit, Verdict
from rolebound.testing._messages import Called, Said, read_conversation

_MOST_CONVERSATIONS = 200


class AuditPage(Observer):
    """As an observer of the audit's runs, it learns their paths."""

    def __init__(self, role: Role) -> None:
        self._role, self._path = role, Path()
        self._timelines: list[Element] = []
        self._left_out = 0

    def journalled(self, run: BaseRunView, event: Event) -> None:
        self._path.add_move(event)  # The journal's refusals include what was only not judged.

    def add(self, conversation: Conversation, found: Audit) -> None:
        if found.ok:
            return
        if len(self._timelines) == _MOST_CONVERSATIONS:
            self._left_out += 1
            return
        codes = sorted({code for each in (*found.refusals, *found.unjudged) for code in each.codes})
        summary = tag(
            "summary", conversation.place, " ", tag("code", listing(codes), class_="code")
        )
        rows = shortened([*_rows(read_conversation(conversation.messages), found)])
        timeline = table(["Message", "Verdict", "What"], rows, "timeline")
        details = tag("details", summary, timeline)
        if not self._timelines:
            details.set("open", "")
        self._timelines.append(details)

    def text(self, total: Audit, conversations: int, faults: Sequence[Fault]) -> str:
        title = f"Audit of {total.role}"
        unread = (tag("li", f"{fault.place}: {fault.cause}") for fault in faults)
        more = f"{self._left_out:,} more are left out. --json lists every refusal."
        return document(
            title,
            tag("h1", title),
            tag("p", f"Conversations read: {conversations:,}. {next(total.summary())}"),
            section("Records that could not be read", tag("ul", *unread)) if faults else None,
            section("By rule", *_by_rule(total)),
            section("The paths taken", machine(self._role, self._path)),
            section(
                "Conversations with a call that was refused or not judged",
                *self._timelines or [tag("p", "There are none.")],
                tag("p", more) if self._left_out else None,
            ),
        )


def _by_rule(total: Audit) -> Iterator[Child]:
    counts = total.by_rule
    if counts:
        rows = (
            row(tag("code", code), f"{n:,}", tag("meter", value=n, max=len(total.refusals)))
            for code, n in counts.items()
        )
        yield table(["Rule", "Calls", "Share of the refused calls"], rows)
    if total.unjudged:
        yield tag("p", f"Calls that were not judged, or only in part: {len(total.unjudged):,}.")
    if idle := total.never_fired:
        yield tag("p", f"Never fired: {listing(idle, len(idle))}.")


def _rows(story: Sequence[Said | Called], found: Audit) -> Iterator[Element]:
    refusals, unjudged = [*found.refusals], [*found.unjudged]
    for part in story:
        if isinstance(part, Said):
            yield row("", "", happening("The user said", part.text))
            continue
        refused, unknown = _take(refusals, part), _take(unjudged, part)
        reasons = [reason for each in (refused, unknown) if each for reason in each.reasons]
        verdict = "refused" if refused else "not judged" if unknown else "allowed"
        what = happening(part.tool, part.arguments, reasons)
        kind = "refused" if refused else "flagged" if unknown else ""
        yield row(str(part.position + 1), verdict, what, kind=kind)


def _take(verdicts: list[Verdict], call: Called) -> Verdict | None:
    """The first of the verdicts, if it is on this call. Ids may repeat, even in one message."""
    if not verdicts:
        return None
    first = verdicts[0]
    if (first.position, first.call_id, first.tool) != (call.position, call.id, call.tool):
        return None
    is_same = to_json(first.arguments) == to_json(_as_judged(call, first))
    return verdicts.pop(0) if is_same else None


def _as_judged(call: Called, verdict: Verdict) -> object:
    try:
        return read_call_arguments(call.arguments)
    except MalformedError:  # Then the verdict has only a description of them.
        return verdict.arguments
