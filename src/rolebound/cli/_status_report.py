"""The status report of a run: text for a person, and JSON for a program."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rolebound._codec import unstructure
from rolebound._core.actions import Ruling, Trigger
from rolebound._core.guards import Unmet
from rolebound._core.status import LIVE, Status
from rolebound._core.tools import schema_of
from rolebound._core.view import Taken
from rolebound._engine.run import Run
from rolebound._text import clip, listing, one_line
from rolebound._work.handoff import Handoff
from rolebound.cli._catalog import StoredRun
from rolebound.cli._command import Result
from rolebound.cli._terminal import Painted, paint, safe

_IN_THE_MIDDLE = "If its process has died, the next call or abort finds out how far it got."


_Missing = Mapping[str, tuple[Unmet, ...]]
"""The unmet guards of each tool that would move the run on."""


def summary(run: Run) -> dict[str, Any]:
    """What every answer about a run tells a program."""
    live = run.status in LIVE
    return {
        "run_id": run.id,
        "role": run.role.name,
        "status": run.status.value,
        "state": run.state,
        "requests": [
            {
                "id": request.id,
                "action": request.event.action,
                "arguments": request.event.arguments,
                "text": request.action.describe(),
                "decisions": _rulings(run, request),
            }
            for request in (run.requests if live else ())
        ],
    }


def status_report(found: StoredRun) -> Result:
    """What `status` prints, and `abort` and `upgrade` after it."""
    run, engine = found.run, found.engine
    handoff, data, obstacle = run.handoff, summary(run), engine.obstacle()
    missing = {} if obstacle or engine.view.intent else dict(_missing(run))
    lines = [
        *_overview(found, handoff),
        *_interruptions(found, obstacle),
        *_awaited_decisions(found, data["requests"]),
        *_missing_blocks(missing),
        *_handoff_blocks(handoff, lists_requests=bool(data["requests"])),
    ]
    if run.status in (Status.BLOCKED, Status.FAILED):
        lines += _block("To try again from its work", [f"rolebound retry {found.reference}"])
    data |= {
        "root": run.workspace.root,
        "handoff_dir": engine.folder.path,
        "closed": engine.view.handoff is not None,
        "tools": _open_to(run, "worker"),
        "decisions": _open_to(run, "coordinator"),
        "missing": {name: [unstructure(r) for r in unmet] for name, unmet in missing.items()},
        "handoff": unstructure(handoff),
    }
    return Result(Painted("\n".join([_title(run), *map(safe, lines)])), data)


def _title(run: Run) -> str:
    state = "" if run.state == run.status else f" ({run.state})"
    return f"{safe(run.id)}  {paint(run.status.value)}{safe(f'{state}  {run.role.name}')}"


def _overview(found: StoredRun, handoff: Handoff) -> list[str]:
    fields = {
        "Goal": clip(found.started.brief["goal"], 300),
        "Folder": found.run.workspace.root,
        "Reason": "" if found.run.status in LIVE else handoff.reason,
        "Changed": listing(handoff.files_changed),
        "Handoff": found.engine.folder.path,
    }
    return [f"{label:<9}{one_line(text)}" for label, text in fields.items() if text]


def _interruptions(found: StoredRun, obstacle: Unmet | None) -> Iterator[str]:
    view = found.engine.view
    if obstacle:
        yield from _block("It cannot go on", [obstacle.message, obstacle.next_step])
    if view.intent:
        yield from _block(f"In the middle of {view.intent.move.action}", [_IN_THE_MIDDLE])
    if view.ended and view.handoff is None:
        title = "Its handoff is not written yet. To close it"
        yield from _block(title, [f"rolebound abort {found.reference}"])


def _awaited_decisions(found: StoredRun, requests: list[dict[str, Any]]) -> Iterator[str]:
    run = found.run
    for request in requests:
        ways = [_decide_command(found, name, request["id"]) for name in request["decisions"]]
        yield from _block(f"Waiting on {request['id']}", [request["text"], *ways])
    if run.status is Status.WAITING and not requests:
        ways = [_decide_command(found, name) for name in _open_to(run, "coordinator")]
        about = run.role.machine.states[run.state].about
        yield from _block("Waiting for a decision", [about, *ways])


def _missing_blocks(missing: _Missing) -> Iterator[str]:
    for name, unmet in missing.items():
        reasons = [f"[{reason.code}] {reason.message}" for reason in unmet]
        yield from _block(
            f"Missing for {name}", reasons or ["Nothing so far. The slow checks were not run."]
        )


def _handoff_blocks(handoff: Handoff, *, lists_requests: bool) -> Iterator[str]:
    for section in handoff.sections:
        is_repeat = lists_requests and section.title == "Open requests"
        if section.kind != "record" and not is_repeat:
            yield from _block(section.title, section.lines)


def _open_to(run: Run, party: str) -> list[str]:
    names = run.role.machine.open_in(run.state)
    return [name for name in names if run.role.triggers[name].party == party]


def _missing(run: Run) -> Iterator[tuple[str, tuple[Unmet, ...]]]:
    """A dry run of each guarded move onward that needs no more than the worker's summary."""
    for name in _open_to(run, "worker"):
        required = schema_of(run.role.triggers[name])["required"]
        moves = run.role.machine.table[run.state, name]
        if set(required) <= {"summary"} and any(
            move.guards and move.to not in (None, run.state) for move in moves
        ):
            yield name, run.dry_run(name, dict.fromkeys(required, "…"), slow=False).unmet


def _rulings(run: Run, request: Taken[Trigger]) -> list[str]:
    return [
        name
        for name, kind in run.role.triggers.items()
        if issubclass(kind, Ruling) and isinstance(request.action, kind.settles)
    ]


def _decide_command(found: StoredRun, decision: str, request_id: str | None = None) -> str:
    required = schema_of(found.run.role.triggers[decision])["required"]
    words = [f"id={request_id}"] if request_id else []
    words += [f'{name}="..."' for name in required if name != "by"]
    return " ".join(["rolebound decide", decision, *words, "--run", found.reference])


def _block(title: str, lines: Iterable[str]) -> list[str]:
    """A titled paragraph. Lines are clipped generously, so that a recovery command stays whole."""
    return ["", title, *(f"  {clip(one_line(line), 2000)}" for line in lines if line)]
