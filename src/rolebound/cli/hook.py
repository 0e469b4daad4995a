"""`rolebound hook`: answer one hook event.

This is the full path, for the events that `_quick` cannot let through. Most clients let an action
through if its hook crashes or is late, so a failure is an answer like any other. Only input that is
no event gets exit code 2, which every client takes to deny a tool.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Timer

from rolebound.cli._catalog import RunCatalog, StoredRun
from rolebound.cli._command import RUN_OPTIONS, Args, Exit, Result, UsageError, command, option
from rolebound.cli._hooked_run import answer_for_started_run, is_duplicate, take_farewell
from rolebound.cli._lookup import catalogs_around_all
from rolebound.cli._mission_worker import answer_for_mission
from rolebound.cli._quick.clearance import Clearances, origin_of
from rolebound.cli._quick.grant import Answered, grant
from rolebound.cli._terminal import write
from rolebound.errors import RunError
from rolebound.hosts._hooks import NAMES, dialect_of, dialect_of_sender
from rolebound.hosts._hooks.dialect import TIME_LIMIT, Dialect, Payload, time_limit
from rolebound.hosts._hooks.events import Answer, HookEvent
from rolebound.hosts._hooks.session import failure
from rolebound.hosts._hooks.tool_rules import needs_no_judging

_MARGIN = 10.0
"""How many seconds before the client's time limit the hook gives up."""


@command(option("client", choices=NAMES), *RUN_OPTIONS)
def hook(args: Args) -> Result:
    """Answer one of a coding agent's hook events, read from standard input."""
    dialect, event = _read(dialect_of(args.client))
    if event is None:
        return Result("{}")
    try:
        with _deadline(time_limit(event.kind) - _MARGIN, dialect, event):
            answer = _answer(dialect, event, args)
    except BaseException as error:
        answer = failure(event, error)
    return _written(dialect, event, answer)


def _answer(dialect: Dialect, event: HookEvent, args: Args) -> Answer:
    if needs_no_judging(event):
        return Answer()
    folders, is_borrowed = _folders(dialect, event, args), dialect.name != args.client
    catalogs = catalogs_around_all(folders, args.store)
    if is_duplicate(catalogs, dialect, event, is_borrowed=is_borrowed):
        answer, run = Answer(), None
    else:
        answer, run = _ask_whoever_holds_it(folders, catalogs, dialect, event, args.role)
    with suppress(Exception):  # The answer stands, and the next event is only slower for it.
        if event.kind == "session_end":
            Clearances(event.session).forget()
        elif event.call or event.kind == "prompt":
            origin = origin_of(args.words, dialect, event)
            grant(Answered(origin, folders, dialect, event, is_borrowed, run))
    return answer


def _ask_whoever_holds_it(
    folders: list[str],
    catalogs: list[RunCatalog],
    dialect: Dialect,
    event: HookEvent,
    role: str | None,
) -> tuple[Answer, StoredRun | None]:
    run = None
    # The run answers from its journal, so it gets no longer at a stop than at any other event.
    with _deadline(TIME_LIMIT - _MARGIN, dialect, event):
        answer = answer_for_mission(catalogs, event)
        if answer is None and (held := answer_for_started_run(catalogs, dialect, event, role)):
            answer, run = held
    if answer is None:  # No started run holds the session.
        from rolebound.cli._assistant.respond import respond

        answer = respond(folders, event, dialect)
    if event.kind == "session_start" and (farewell := take_farewell(catalogs)):
        answer = answer._replace(notice=f"{farewell}\n{answer.notice}".strip())
    return answer, run


def _folders(dialect: Dialect, event: HookEvent, args: Args) -> list[str]:
    """The project's folder comes first, since the worker can change the session's."""
    given = [args.repo] if args.repo else [dialect.project_folder(), event.folder]
    return [*dict.fromkeys(filter(None, given))] or ["."]


def _read(dialect: Dialect) -> tuple[Dialect, HookEvent | None]:
    """The event, and the dialect of the client that really sent it."""
    payload = _read_payload(dialect)
    dialect = dialect_of_sender(dialect.name, payload)
    try:
        return dialect, dialect.read(payload)
    except ValueError as error:
        cause = f"The hook event was not understood, so nothing was judged: {error}"
        raise UsageError(f"{cause.rstrip('.')}. {_fix(dialect)}") from error


def _read_payload(dialect: Dialect) -> Payload:
    try:
        payload = json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError) as error:
        cause = f"Standard input is not a JSON hook event: {error}."
        raise UsageError(f"{cause} {_fix(dialect)}") from error
    if not isinstance(payload, dict):
        raise UsageError(f"Standard input is not a JSON object. {_fix(dialect)}")
    return payload


def _fix(dialect: Dialect) -> str:
    return f"`rolebound install {dialect.name}` sets up the hooks of {dialect.title}."


def _written(dialect: Dialect, event: HookEvent, answer: Answer) -> Result:
    notice = dialect.announce(answer.notice) if dialect.announce and answer.notice else None
    lines = [json.dumps(line) for line in (notice, dialect.write(event, answer)) if line]
    text = "\n".join(lines) or "{}"
    if event.kind == "session_end" and answer.notice:  # Few clients read an answer by then.
        write(sys.stderr, answer.notice)
        return Result(text, code=Exit(dialect.farewell_code))
    return Result(text)


@contextmanager
def _deadline(seconds: float, dialect: Dialect, event: HookEvent) -> Iterator[None]:
    """Answer before the client gives up, even if a store is stuck in a call that never returns."""

    def give_up() -> None:
        code = Exit.BAD_INPUT
        try:
            error = RunError(f"No verdict in {seconds:g} seconds. Is the run's store reachable?")
            result = _written(dialect, event, failure(event, error))
            os.write(1, f"{result.text}\n".encode())
            code = result.code
        finally:
            os._exit(code)

    timer = Timer(seconds, give_up)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
