"""`status`, `runs`, `log` and `diagram`. None of them runs a check or changes a file."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable, Iterator
from typing import Any

from rolebound import roles
from rolebound._codec import unstructure
from rolebound._core import events
from rolebound._core.actions import Ruling, Trigger
from rolebound._core.guards import Unmet
from rolebound._core.status import LIVE, Status
from rolebound._core.tools import schema_of
from rolebound._core.view import Taken
from rolebound._engine.journal import encode, read_events, read_start
from rolebound._engine.run import Run
from rolebound._text import clip, listing, one_line
from rolebound.cli import pinning, settings
from rolebound.cli.commands import JSON, PLACE, REPO, RUN, STORE, Args, Result, command, option
from rolebound.cli.finding import Found, around, find
from rolebound.cli.terminal import Painted, paint, safe

_IN_THE_MIDDLE = "If its process has died, the next call or abort finds out how far it got."


@command(RUN, *PLACE, JSON)
def status(args: Args) -> Result:
    """Show where a run stands, what it waits for and what is missing."""
    return report(find(args))


@command(option("--status", choices=[status.value for status in Status]), REPO, STORE, JSON)
def runs(args: Args) -> Result:
    """List the runs of this repository, in all its worktrees, oldest first."""
    rows: list[dict[str, Any]] = []
    for place in around(args):
        for info, store in place.runs(args.status):
            started = read_start(store, info.run_id)[1]
            rows.append(
                {
                    "run_id": info.run_id,
                    "status": info.status,
                    "role": started.role,
                    "goal": started.brief["goal"],
                    "root": started.root,
                    "started_at": started.at,
                    "events": info.length,
                }
            )
    rows.sort(key=lambda row: row["started_at"])
    width = max((len(row["run_id"]) for row in rows), default=0)
    lines = [
        f"{safe(row['run_id']):<{width}}  {paint(row['status'], 8)}  "
        f"{_time(row['started_at'])}  {clip(one_line(row['goal']), 60)}"
        for row in rows
    ]
    return Result(Painted("\n".join(lines)), rows)


@command(RUN, REPO, STORE, JSON)
def log(args: Args) -> Result:
    """Print a run's journal, checking its hash chain."""
    args.role = None
    found = find(args)
    journal = list(read_events(found.store, found.id))
    lines = [f"{n:>4}  {_time(e.at)}  {one_line(_tell(e))}" for n, e in enumerate(journal)]
    return Result("\n".join(lines), [encode(event) for event in journal])


@command(
    option("run", nargs="?", metavar="ROLE|RUN", help="what to draw (default: the project's role)"),
    option("--format", choices=["mermaid", "dot"], default="mermaid"),
    *PLACE,
    JSON,
)
def diagram(args: Args) -> Result:
    """Draw a role's machine, or the path that a run took."""
    from rolebound._core.diagrams import draw_role, draw_run

    if args.run and (":" in args.run or args.run.replace("-", "_") in roles.__all__):
        args.role, args.run = args.run, None
    if args.run:
        found = find(args)
        text = draw_run(found.run.role, read_events(found.store, found.id), args.format)
    else:
        root, defaults = settings.project(args.repo)
        text = draw_role(pinning.pin(args.role or defaults.role, root)[0], args.format)
    return Result(text, {"format": args.format, "diagram": text})


def standing(run: Run) -> dict[str, Any]:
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


def report(found: Found) -> Result:
    run, started, engine = found.run, found.started, found.engine
    handoff, data, obstacle = run.handoff, standing(run), engine.obstacle()
    missing = {} if obstacle or engine.view.intent else dict(_missing(run))
    facts = {"Goal": clip(started.brief["goal"], 300), "Folder": run.workspace.root}
    if run.status not in LIVE:
        facts["Reason"] = handoff.reason
    facts |= {"Changed": listing(handoff.files_changed), "Handoff": engine.folder.path or ""}
    lines = [f"{label:<9}{one_line(text)}" for label, text in facts.items() if text]
    if obstacle:
        lines += _block("It cannot go on", [obstacle.message, obstacle.next_step])
    if intent := engine.view.intent:
        lines += _block(f"In the middle of {intent.move.action}", [_IN_THE_MIDDLE])
    if engine.view.ended and engine.view.handoff is None:
        lines += _block(
            "Its handoff is not written yet. To close it", [f"rolebound abort {run.id}"]
        )
    for request in data["requests"]:
        ways = [_command(run, name, request["id"]) for name in request["decisions"]]
        lines += _block(f"Waiting on {request['id']}", [request["text"], *ways])
    if run.status is Status.WAITING and not data["requests"]:
        ways = [_command(run, name) for name in _open(run, "coordinator")]
        lines += _block("Waiting for a decision", [run.role.machine.states[run.state].about, *ways])
    for name, unmet in missing.items():
        reasons = [f"[{reason.code}] {reason.message}" for reason in unmet]
        lines += _block(f"Missing for {name}", reasons or ["Nothing, short of any slow checks."])
    for section in handoff.sections:
        if section.kind != "record" and not (data["requests"] and section.title == "Open requests"):
            lines += _block(section.title, section.lines)
    if run.status in (Status.BLOCKED, Status.FAILED):
        lines += _block("To try again from its work", [f"rolebound retry {run.id}"])
    state = "" if run.state == run.status else f" ({run.state})"
    title = f"{safe(run.id)}  {paint(run.status.value)}{safe(f'{state}  {run.role.name}')}"
    data |= {
        "root": run.workspace.root,
        "handoff_dir": engine.folder.path,
        "closed": engine.view.handoff is not None,
        "tools": _open(run, "worker"),
        "decisions": _open(run, "coordinator"),
        "missing": {name: [unstructure(r) for r in unmet] for name, unmet in missing.items()},
        "handoff": unstructure(handoff),
    }
    return Result(Painted("\n".join([title, *map(safe, lines)])), data)


def _open(run: Run, party: str) -> list[str]:
    names = run.role.machine.open_in(run.state)
    return [name for name in names if run.role.triggers[name].party == party]


def _missing(run: Run) -> Iterator[tuple[str, tuple[Unmet, ...]]]:
    """A dry run of each guarded move onward that needs no more than the worker's summary."""
    for name in _open(run, "worker"):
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


def _command(run: Run, decision: str, request_id: str | None = None) -> str:
    required = schema_of(run.role.triggers[decision])["required"]
    words = [f"id={request_id}"] if request_id else []
    words += [f'{name}="..."' for name in required if name != "by"]
    return " ".join(["rolebound decide", decision, *words, "--run", run.id])


def _block(title: str, lines: Iterable[str]) -> list[str]:
    """A line's kept end is long enough for the command that gets saved work back."""
    return ["", title, *(f"  {clip(one_line(line), 2000)}" for line in lines if line)]


def _tell(event: events.Event) -> str:
    match event:
        case events.Started():
            return f"started  {event.role} on {event.brief['id']} in {event.root}"
        case events.Moved():
            given = {name: value for name, value in event.arguments.items() if value}
            said = clip(json.dumps(given, ensure_ascii=False), 200) if given else ""
            return f"{event.action}: {event.source} -> {event.to} {said}"
        case events.Refused():
            reasons = " ".join(f"[{r.code}] {clip(r.message, 200)}" for r in event.unmet)
            return f"{event.action}: {'would be ' if event.waived else ''}refused {reasons}"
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


def _time(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))
