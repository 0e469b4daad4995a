"""What becomes of a run when its session ends, and what the person is told of it.

A role may save the unfinished work and revert it. A person may have edited files too, so those that
changed while the agent was idle are left in place. That is from the end of its last call that can
write, to the next prompt or the session's end. A call that is turned down or cut short has no end,
so what it wrote is left in place too.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from rolebound._core.events import Owned, Started
from rolebound._core.status import Status
from rolebound._engine.processes import is_alive
from rolebound._engine.run import Run
from rolebound._text import listing
from rolebound._work.changes import changes
from rolebound._work.context import Unresolved
from rolebound._work.notes import MixedWork
from rolebound.errors import WorkspaceError
from rolebound.hosts._hooks.activity import IDLE_SINCE, track_call
from rolebound.hosts._hooks.events import Answer, HookEvent
from rolebound.hosts._hooks.state import State

_OTHERS_EDITS = "others-edits"


def track_activity(state: State, event: HookEvent, run: Callable[[], Run]) -> None:
    if event.kind in ("session_start", "prompt") and not event.is_automatic:
        if IDLE_SINCE not in state:
            state[IDLE_SINCE] = repr(time.time())
        elif edited := _others_edits(run(), state):
            state[_OTHERS_EDITS] = json.dumps(edited)
    else:
        track_call(state, event)


def _others_edits(run: Run, state: State) -> list[str]:
    """The uncommitted files that were seen to change while the agent was idle."""
    edited = set(json.loads(state.get(_OTHERS_EDITS, "[]")))
    if run.role.workspace is None or run.status not in (Status.RUNNING, Status.WAITING):
        return []
    try:
        uncommitted = run._engine.context().get(changes).uncommitted
    except WorkspaceError:  # Ending the run says what is wrong with it, and reverts nothing.
        return []
    since = float(state.get(IDLE_SINCE, "inf"))
    for path in uncommitted:
        with suppress(OSError):
            if os.lstat(os.path.join(run.workspace.root, path)).st_mtime > since:
                edited.add(path)
    return sorted(edited.intersection(uncommitted))


def end_run(run: Run, state: State) -> Answer:
    """End a run that nobody is left to work on, unless it waits for a person."""
    if run.status not in (Status.RUNNING, Status.WAITING):
        return Answer()
    owners = [event.owner for event in run.events if isinstance(event, Started | Owned)]
    # A host that is still there ends its own run, and may mean to open another session first.
    if owners[-1] is not None and is_alive(owners[-1]) is not False:
        return Answer()
    if run.status is Status.WAITING or run.requests:
        next_step = "See `rolebound status`, and answer with `rolebound decide`."
        return Answer(notice=f"Run {run.id} waits for you, and nothing was reverted. {next_step}")
    if run._engine.view.may_reply:
        return Answer(notice=f"Run {run.id} holds the next session too, until `rolebound abort`.")
    if edited := _others_edits(run, state):
        context = run._engine.context()
        context.note(MixedWork(tuple(edited)))
        context.note(Unresolved(_left_in_place(edited)))
    run.abort("The session ended before the worker finished or gave up.")
    return Answer(notice="\n".join([outcome(run), *([_left_in_place(edited)] if edited else [])]))


def _left_in_place(paths: list[str]) -> str:
    return f"These may hold a person's edits, and were left in place: {listing(paths, 50)}."


def outcome(run: Run) -> str:
    """How a run has ended, and if it is not complete, where its work is."""
    lines = [f"Run {run.id} is {run.status}. {run.handoff.reason}"]
    if run.status in (Status.BLOCKED, Status.FAILED):
        lines += _where_the_work_is(run)
    return "\n".join(lines)


def _where_the_work_is(run: Run) -> Iterator[str]:
    handoff, view = run.handoff, run._engine.view
    for section in handoff.sections:
        if section.title == "Saved work":
            yield from section.lines
    if in_place := [path for path in handoff.files_changed if path not in view.set_aside]:
        yield f"Changes that are still in place, and unproven: {listing(in_place, 50)}."
    yield f"`rolebound status {run.id}` has the rest."
