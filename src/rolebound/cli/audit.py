"""`rolebound audit`: try a role on recorded conversations."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from rolebound._codec import unstructure
from rolebound._engine.guards import scrub
from rolebound._engine.observers import observing
from rolebound._secrets import redact
from rolebound._work.role import Role
from rolebound.cli._command import JSON, Args, Exit, Result, command, option
from rolebound.cli._html.audit_page import AuditPage
from rolebound.cli._role_loader import load_current_role
from rolebound.cli._terminal import progress, write
from rolebound.cli._transcripts import Conversation, Fault, read_transcripts
from rolebound.testing import _audit
from rolebound.testing._audit_findings import Verdict
from rolebound.testing._messages import MessageError


@command(
    option("files", nargs="+", metavar="FILE", help="JSON or JSON Lines, or - for standard input"),
    option("--role", required=True, help="your role, as module:attribute"),
    option("--html", action="store_true", help="print a whole HTML page, with timelines"),
    JSON,
)
def audit(args: Args) -> Result:
    """List the calls in recorded conversations that a role would have refused.

    A conversation is a list of messages, or an object with one under "messages" or "input". A JSON
    file holds one or a list of them. A JSON Lines file holds a conversation or a message on each
    line. A record that cannot be read is named, and the rest are still audited. The exit code is
    then 2; otherwise it is 1 if any call was refused or not judged. The HTML page has the timelines
    of up to 200 conversations.
    """
    role = load_current_role(args.role, Path.cwd())[0]
    page = AuditPage(role) if args.html else None
    tally = _Tally(role, page)
    with progress() as line, observing(page) if page else nullcontext():
        for name in args.files:
            for record in read_transcripts(name):
                if fault := record if isinstance(record, Fault) else tally.add(record):
                    tally.faults.append(fault)
                    line.show("")
                    write(sys.stderr, f"rolebound: {fault.place}: {redact(fault.cause)}")
                line.show(f"{tally.conversations:,} conversations, at {record.place}")
    code = Exit.BAD_INPUT if tally.faults else Exit.OK if tally.total else Exit.REFUSED
    if page:
        html = page.text(tally.total, tally.conversations, tally.faults)
        return Result(html, tally.data() | {"html": html}, code)
    return Result(tally.text(), tally.data(), code)


class _Tally:
    """It keeps the verdicts, and none of the conversations."""

    def __init__(self, role: Role, page: AuditPage | None) -> None:
        self._page = page
        self._role, self.total = role, _audit.audit(role, [])
        self.conversations = 0
        self.faults: list[Fault] = []
        self._refused: list[tuple[str, Verdict]] = []
        self._unjudged: list[tuple[str, Verdict]] = []

    def add(self, conversation: Conversation) -> Fault | None:
        try:
            found = _audit.audit(self._role, conversation.messages)
        except MessageError as error:
            return Fault(conversation.place, str(error))
        if self._page:
            self._page.add(conversation, found)
        self.conversations += 1
        self.total.calls += found.calls
        self.total.refusals += found.refusals
        self.total.unjudged += found.unjudged
        self._refused += ((conversation.place, verdict) for verdict in found.refusals)
        self._unjudged += ((conversation.place, verdict) for verdict in found.unjudged)
        return None

    def text(self) -> str:
        lines = [f"{place}: refused: {verdict}" for place, verdict in self._refused]
        lines += [f"{place}: not judged: {verdict}" for place, verdict in self._unjudged]
        unread = f" Records that could not be read: {len(self.faults):,}." if self.faults else ""
        read = f"Conversations read: {self.conversations:,}.{unread}"
        return "\n".join([*lines, read, *self.total.summary()])

    def data(self) -> dict[str, Any]:
        return {
            "role": self.total.role,
            "conversations": self.conversations,
            "calls": self.total.calls,
            "refusals": [_as_data(*each) for each in self._refused],
            "unjudged": [_as_data(*each) for each in self._unjudged],
            "by_rule": self.total.by_rule,
            "never_fired": self.total.never_fired,
            "unreadable": [fault._asdict() for fault in self.faults],
        }


def _as_data(place: str, verdict: Verdict) -> dict[str, Any]:
    return {"place": place, **scrub(unstructure(verdict))}
