"""Taking a step at most once, however many attempts Temporal makes, one after another or at once.

Each attempt first writes its name in the journal. Appends are by position, so an earlier attempt
that is still alive must read that name before it can add anything, and then it stops. What the
journal holds by then is all that it ever did.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from threading import Event as Flag
from typing import Any

from attrs import frozen

from rolebound._codec import structure, to_json, unstructure
from rolebound._core.briefing import state_and_requests_text
from rolebound._core.events import Abandoned, Event, Moved, Noted, Refused
from rolebound._core.guards import Unmet
from rolebound._core.names import name_of, stored_as
from rolebound._core.replies import Reply, refusal
from rolebound._engine.engine import Engine
from rolebound._engine.journal import Events
from rolebound._work.context import Unresolved
from rolebound.errors import StoreError
from rolebound.ports import Entry


@stored_as("step_attempt")
@frozen
class StepAttempt:
    step: str
    number: int
    since: int
    """The length of the journal when the step's first attempt began."""


class _Fence:
    """A store that takes no entry once the attempt is cancelled, or a later one has begun."""

    def __init__(self, engine: Engine, cancel: Flag) -> None:
        self._store, self._view, self._cancel = engine.journal.store, engine.view, cancel
        self.accept_latest_attempt()

    def accept_latest_attempt(self) -> None:
        self._latest = self._view.notes(StepAttempt, last=1)

    def append(self, run_id: str, entry: Entry) -> None:
        if self._cancel.is_set() or self._view.notes(StepAttempt, last=1) != self._latest:
            raise StoreError(f"This attempt at a step of run {run_id} was cancelled or replaced.")
        self._store.append(run_id, entry)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)


def once(
    engine: Engine, step: str, number: int, name: str, take: Callable[[], Reply], cancel: Flag
) -> Reply:
    """`take` the step, which the journal will call `name`, unless an earlier attempt did."""
    view, store, key = engine.view, engine.ports.store, f"reply-{step}"
    if kept := store.get(view.run_id, key):
        return structure(json.loads(kept), Reply)
    earlier = _earlier_attempts(engine, step, number)
    since = earlier[0].since if earlier else len(engine.journal)
    if view.handoff is None:
        _shut_out_earlier_attempts(engine, StepAttempt(step, number, since), cancel)
        if earlier or view.intent or view.due:
            engine.finish_interrupted_step()
    reply = None
    if earlier:
        reply = _recalled(engine, name, Events(store, view.run_id, len(engine.journal))[since:])
    if reply is None:
        reply = take()
    store.put(view.run_id, key, to_json(unstructure(reply)).encode())
    return reply


def _earlier_attempts(engine: Engine, step: str, number: int) -> list[StepAttempt]:
    """The attempts at this step so far. It raises if this attempt has been overtaken."""
    attempts = engine.view.notes(StepAttempt)
    earlier = [attempt for attempt in attempts if attempt.step == step]
    if earlier and (attempts[-1] != earlier[-1] or earlier[-1].number >= number):
        raise StoreError(f"A later attempt at a step of run {engine.view.run_id} has begun.")
    return earlier


def _shut_out_earlier_attempts(engine: Engine, attempt: StepAttempt, cancel: Flag) -> None:
    engine.journal.store = fence = _Fence(engine, cancel)
    engine.context().note(attempt)
    fence.accept_latest_attempt()


def _recalled(engine: Engine, name: str, events: Sequence[Event]) -> Reply | None:
    """The reply of an attempt that died before it could give one. None if it did nothing."""
    doubt = ""
    for event in events:
        match event:
            case Moved() if event.action == name:
                return Reply(True, f"{name} was accepted.\n{state_and_requests_text(engine.view)}")
            case Refused() if event.action == name:
                return Reply(True, "") if event.waived else refusal(name, event.unmet)
            case Noted() if event.subject == name_of(Unresolved):
                doubt = event.data["text"]
            case Abandoned() if doubt:
                next_step = "See what was done before you try again."
                return refusal(name, [Unmet(doubt, next_step, code="effect_failed")])
    return None
