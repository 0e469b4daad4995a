"""`hook claude`. It is a new process on every tool call, so it imports and starts very little."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from threading import Timer

from rolebound._core.status import LIVE
from rolebound._disk import write_atomically
from rolebound.cli.commands import PLACE, Args, Exit, Result, UsageError, command, option
from rolebound.cli.finding import Found, Place, places
from rolebound.hosts import claude

TIME_LIMIT = 60
"""The seconds that `install` asks the client to allow. Past them, it lets the action through."""
_PATIENCE = TIME_LIMIT - 10.0


@command(option("client", choices=["claude"]), *PLACE)
def hook(args: Args) -> Result:
    """Answer one of Claude Code's hook events, read from standard input."""
    event = _read_event()
    try:
        with _deadline():
            answer = _answer(event, args)
    except BaseException as error:
        answer = claude.failure(event, error)
    return Result(json.dumps(answer))


def _read_event() -> claude.HookEvent:
    fix = "Claude Code sends one; `rolebound install claude` sets that up."
    try:
        event = json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError) as error:
        raise UsageError(f"Standard input is not a JSON hook event: {error}. {fix}") from error
    if not isinstance(event, dict):
        raise UsageError(f"Standard input is not a JSON object. {fix}")
    needed: dict[str, type] = {"hook_event_name": str}
    if event.get("hook_event_name") == "PreToolUse":
        needed |= {"tool_name": str, "tool_input": dict}
    needed |= {name: str for name in ("cwd", "session_id") if event.get(name) is not None}
    for name, kind in needed.items():
        if not isinstance(event.get(name), kind):
            raise UsageError(f"The hook event has no usable {name}. {fix}")
    return event


def _answer(event: claude.HookEvent, args: Args) -> claude.Answer:
    name = event["hook_event_name"]
    if name not in claude.EVENTS or claude.is_ours(event):
        return {}
    # The project's folder comes first, since the worker can change the session's.
    folders = [args.repo] if args.repo else [os.environ.get("CLAUDE_PROJECT_DIR"), event.get("cwd")]
    for folder in dict.fromkeys([*filter(None, folders)] or ["."]):
        for place in places(folder, args.store):
            if (answer := _Session(place, event, args.role).answer()) is not None:
                return answer
    return {}


class _Session:
    """What is remembered of a client's session: the run that it works on, and its last briefing.

    So a session ends no run that it never saw or that another still works on, and is held to one
    that has ended until a person speaks again.
    """

    def __init__(self, place: Place, event: claude.HookEvent, role: str | None) -> None:
        self._place, self._event, self._role = place, event, role
        self._file = place.home / "sessions" / _digest(event.get("session_id") or "")
        try:
            self._run_id, _, self._briefing = self._file.read_text().partition(" ")
        except FileNotFoundError:
            self._run_id = self._briefing = ""

    def answer(self) -> claude.Answer | None:
        """None if this place has no run to hold the session to."""
        event, name = self._event, self._event["hook_event_name"]
        found = self._place.live(self._role)
        if name == "SessionEnd":
            is_own = found and (found.id == self._run_id or not event.get("session_id"))
            self._forget()
            is_last = found and is_own and not self._others_work_on(found.id)
            return claude.respond(found.run, event) if found and is_last else None
        if found is None or found.run.status not in LIVE:
            if name in claude.BRIEFING_EVENTS and event.get("source") != "compact":
                self._forget()
            found = self._place.open(self._run_id, self._role) if self._run_id else None
        return self._respond(found) if found else None

    def _respond(self, found: Found) -> claude.Answer:
        name = self._event["hook_event_name"]
        known = self._briefing if found.id == self._run_id else ""
        answer, briefing = claude.respond(found.run, self._event, found.tools()), known
        if name in claude.BRIEFING_EVENTS and "hookSpecificOutput" in answer:
            briefing = _digest(answer["hookSpecificOutput"]["additionalContext"])
            if name == "UserPromptSubmit" and briefing == known:
                return {}
        if (found.id, briefing) != (self._run_id, self._briefing) and self._event.get("session_id"):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._file, f"{found.id} {briefing}".encode())
        return answer

    def _others_work_on(self, run_id: str) -> bool:
        return any(
            file.read_text().startswith(f"{run_id} ") for file in self._file.parent.glob("*")
        )

    def _forget(self) -> None:
        if self._run_id:
            self._file.unlink(missing_ok=True)
        self._run_id = ""


@contextmanager
def _deadline() -> Iterator[None]:
    """Block before the client gives up, even if a store is stuck in a call that never returns."""

    def give_up() -> None:
        os.write(2, b"rolebound: No verdict in time. Is the run's store reachable?\n")
        os._exit(Exit.BAD_INPUT)

    timer = Timer(_PATIENCE, give_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]
