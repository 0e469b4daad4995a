"""`rolebound log`: print a run's journal."""

from __future__ import annotations

import json

from rolebound._core import events
from rolebound._engine.guards import scrub
from rolebound._engine.journal import encode, read_events
from rolebound._secrets import redact
from rolebound._text import clip, listing, one_line
from rolebound.cli._command import JSON, REPO, RUN, STORE, Args, Result, command
from rolebound.cli._lookup import find_run
from rolebound.cli._terminal import local_time


@command(RUN, REPO, STORE, JSON)
def log(args: Args) -> Result:
    """Print a run's journal, checking its hash chain."""
    args.role = None
    found = find_run(args)
    journal = list(read_events(found.store, found.id))
    lines = [f"{n:>4}  {local_time(e.at)}  {one_line(_describe(e))}" for n, e in enumerate(journal)]
    return Result(redact("\n".join(lines)), [scrub(encode(event)) for event in journal])


def _describe(event: events.Event) -> str:
    match event:
        case events.Started():
            return (
                f"started  {event.role} on {event.brief['id']}{event.root and ' in '}{event.root}"
            )
        case events.Moved():
            return f"{event.action}: {event.source} -> {event.to} {_arguments(event)}"
        case events.Refused():
            return f"{event.action}: {_refusal(event)}"
        case events.Intended():
            return f"began {event.effect}"
        case events.Abandoned():
            return f"abandoned {event.effect}: {event.reason}"
        case events.Noted():
            return f"noted {event.subject} {clip(json.dumps(event.data, ensure_ascii=False), 120)}"
        case events.Owned():
            return f"owned by {event.owner}" if event.owner else f"detached {event.suspended_by}"
        case events.Upgraded():
            dropped = listing([*event.dropped_guards, *event.dropped_fields]) or "nothing"
            return f"upgraded to today's definition of the role, which dropped {dropped}"
        case events.Closed():
            return f"handoff: {event.handoff['status']}. {event.handoff['reason']}"
    return type(event).__name__


def _arguments(event: events.Moved) -> str:
    given = {name: value for name, value in event.arguments.items() if value}
    return clip(json.dumps(scrub(given), ensure_ascii=False), 200) if given else ""


def _refusal(event: events.Refused) -> str:
    reasons = " ".join(f"[{r.code}] {clip(r.message, 200)}" for r in event.unmet)
    return f"{'would be ' if event.waived else ''}refused {reasons}"
