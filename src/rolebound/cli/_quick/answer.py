"""Letting an event through on its session's clearance."""

from __future__ import annotations

import io
import json
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

from rolebound._paths import locate
from rolebound.cli._assistant import tool_calls
from rolebound.cli._assistant.tool_calls import Folders
from rolebound.cli._assistant.turns import OpenTurns
from rolebound.cli._quick.clearance import Clearances, origin_of
from rolebound.cli._quick.probes import all_hold
from rolebound.hosts._hooks import NAMES, dialect_of_sender, tool_rules
from rolebound.hosts._hooks.activity import track_call
from rolebound.hosts._hooks.events import SERVER, Answer, HookEvent, ToolCall
from rolebound.hosts._hooks.state import FolderState

if TYPE_CHECKING:
    from rolebound.cli._quick.clearance import RunClearance


def answer_quickly(words: Sequence[str]) -> bool:
    """Answer `rolebound hook ...` if that can be done. If not, standard input is as it was."""
    if len(words) < 2 or words[1] not in NAMES or {"-h", "--help"}.intersection(words):
        return False
    with suppress(Exception):  # The full path meets the same trouble, and knows what to say.
        data = sys.stdin.buffer.read()
        sys.stdin = io.TextIOWrapper(io.BytesIO(data))
        payload = json.loads(data)
        dialect = dialect_of_sender(words[1], payload)
        event = dialect.read(payload)
        if event and _let_through(event, origin_of(words, dialect, event)):
            print(json.dumps(dialect.write(event, Answer())), flush=True)
            return True
    return False


def _let_through(event: HookEvent, origin: Sequence[object]) -> bool:
    """If the event is cleared, do what the full path would have done with it."""
    if not (event.call or event.kind == "stop") or event.run_directory:
        return False
    clearances = Clearances(event.session)
    if (clearance := clearances.get(origin)) is None:
        return False
    if tool_rules.needs_no_judging(event):
        return True
    if not all_hold(clearance["conditions"]):
        return False
    if run := clearance["run"]:
        return event.call is not None and _runs_call(run, event, event.call)
    projects = [Folders(*folders) for folders in clearance["projects"]]
    if event.call:
        return _assistants_call(projects, event, event.call)
    return _assistants_stop(projects, event, clearances)


def _runs_call(run: RunClearance, event: HookEvent, call: ToolCall) -> bool:
    if event.kind == "before_tool":
        is_in_time = run["deadline"] is None or time.time() < run["deadline"]
        if not (is_in_time and _is_covered(run, event, call) and all_hold(run["conditions"])):
            return False
    track_call(FolderState(run["state"]), event)
    return True


def _is_covered(run: RunClearance, event: HookEvent, call: ToolCall) -> bool:
    names = tool_rules.names_of(call)
    if call.mcp_server == SERVER or any(name in run["special_tools"] for name in names):
        return False
    if call.is_housekeeping:
        return True
    access, paths = call.access or "execute", tool_rules.paths_of(call, event.folder or run["root"])
    find = partial(locate, run["root"], run["top"])
    if any(tool_rules.concerns(event, access, paths, find)):
        return False
    return access in run["any_paths"] or [access, *map(find, paths)] in run["calls"]


def _assistants_call(projects: Sequence[Folders], event: HookEvent, call: ToolCall) -> bool:
    # What the person has allowed is in the project's record, which is for the full path to read.
    barred = (tool_calls.barred_files(each, event, call, lambda _: False) for each in projects)
    if any(barred) or tool_calls.speaks_for_the_person(event, call):
        return False
    for project in projects:
        tool_calls.let_through(project, event, call)
    return True


def _assistants_stop(projects: Sequence[Folders], event: HookEvent, clearances: Clearances) -> bool:
    import fcntl

    if event.is_subagent or event.is_waiting or event.was_interrupted:
        return False
    with ExitStack() as locks:
        for project in projects:
            # It does not wait, since only the full path keeps to the client's time limit.
            lock = locks.enter_context(open(project.lock_file, "ab"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            conditions = clearances.get_stop(project.home)
            if conditions is None or not all_hold(conditions):
                return False
        for project in projects:
            OpenTurns(project.home).close(event.session)
    return True
