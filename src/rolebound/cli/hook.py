"""`rolebound hook`: answer one hook event.

It is a new process on every tool call, so it imports and starts very little.
"""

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
from rolebound.cli._catalog import RunCatalog, StoredRun
from rolebound.cli._command import RUN_OPTIONS, Args, Exit, Result, UsageError, command, option
from rolebound.cli._lookup import catalogs_around
from rolebound.hosts import claude

_PATIENCE = claude.HOOK_TIME_LIMIT - 10.0


@command(option("client", choices=["claude"]), *RUN_OPTIONS)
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
        for catalog in catalogs_around(folder, args.store):
            if (answer := _Session(catalog, event, args.role).answer()) is not None:
                return answer
    return {}


class _Session:
    """What is remembered of a client's session: the run that it works on, and its last briefing.

    So a session ends no run that it never saw or that another still works on, and is held to one
    that has ended until a person speaks again.
    """

    def __init__(self, catalog: RunCatalog, event: claude.HookEvent, role: str | None) -> None:
        self._catalog, self._event, self._role = catalog, event, role
        self._file = catalog.home / "sessions" / _digest(event.get("session_id") or "")
        try:
            self._run_id, _, self._briefing = self._file.read_text().partition(" ")
        except FileNotFoundError:
            self._run_id = self._briefing = ""

    def answer(self) -> claude.Answer | None:
        """None if this workspace has no run to hold the session to."""
        event, name = self._event, self._event["hook_event_name"]
        found = self._catalog.live(self._role)
        if name == "SessionEnd":
            return self._end(found)
        if found is None or found.run.status not in LIVE:
            if name in claude.BRIEFING_EVENTS and event.get("source") != "compact":
                self._forget()
            found = self._catalog.open(self._run_id, self._role) if self._run_id else None
        return self._respond(found) if found else None

    def _end(self, live: StoredRun | None) -> claude.Answer | None:
        """Pass the session's end on to the live run, if this was its last session."""
        worked_on = self._run_id
        self._forget()
        if live is None:
            return None
        is_own = live.id == worked_on or not self._event.get("session_id")
        is_last = is_own and not self._others_work_on(live.id)
        return claude.respond(live.run, self._event) if is_last else None

    def _respond(self, found: StoredRun) -> claude.Answer:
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
