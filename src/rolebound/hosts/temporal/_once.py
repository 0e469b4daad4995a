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
from rolebound.core.briefing import standing
from rolebound.core.events import Abandoned, Event, Moved, Noted, Refused
from rolebound.core.guards import Unmet
from rolebound.core.names import name_of, stored_as
from rolebound.core.replies import Reply, refusal
from rolebound.driver.driver import Driver
from rolebound.driver.journal import Events
from rolebound.errors import StoreError
from rolebound.evidence.context import Unresolved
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

    def __init__(self, driver: Driver, cancel: Flag) -> None:
        self._store, self._view, self._cancel = driver.journal.store, driver.view, cancel
        self.raise_here()

    def raise_here(self) -> None:
        self._latest = self._view.notes(StepAttempt, last=1)

    def append(self, run_id: str, entry: Entry) -> None:
        if self._cancel.is_set() or self._view.notes(StepAttempt, last=1) != self._latest:
            raise StoreError(f"This attempt at a step of run {run_id} was cancelled or replaced.")
        self._store.append(run_id, entry)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)


def once(
    driver: Driver, step: str, number: int, name: str, take: Callable[[], Reply], cancel: Flag
) -> Reply:
    """`take` the step, which the journal will call `name`, unless an earlier attempt did."""
    view, store, key = driver.view, driver.ports.store, f"reply-{step}"
    if kept := store.get(view.run_id, key):
        return structure(json.loads(kept), Reply)
    attempts = view.notes(StepAttempt)
    earlier = [attempt for attempt in attempts if attempt.step == step]
    if earlier and (attempts[-1] != earlier[-1] or earlier[-1].number >= number):
        raise StoreError(f"A later attempt at a step of run {view.run_id} has begun.")
    since = earlier[0].since if earlier else len(driver.journal)
    if view.handoff is None:
        driver.journal.store = fence = _Fence(driver, cancel)
        driver.context().note(StepAttempt(step, number, since))
        fence.raise_here()
        if earlier or view.intent or view.due:
            driver.carry_on()
    reply = None
    if earlier:
        reply = _recalled(driver, name, Events(store, view.run_id, len(driver.journal))[since:])
    if reply is None:
        reply = take()
    store.put(view.run_id, key, to_json(unstructure(reply)).encode())
    return reply


def _recalled(driver: Driver, name: str, events: Sequence[Event]) -> Reply | None:
    """The verdict of an attempt that died before it could reply. None if it did nothing."""
    doubt = ""
    for event in events:
        match event:
            case Moved() if event.action == name:
                return Reply(True, f"{name} was accepted.\n{standing(driver.view)}")
            case Refused() if event.action == name:
                return Reply(True, "") if event.waived else refusal(name, event.unmet)
            case Noted() if event.subject == name_of(Unresolved):
                doubt = event.data["text"]
            case Abandoned() if doubt:
                next_step = "See what was done before you try again."
                return refusal(name, [Unmet(doubt, next_step, code="effect_failed")])
    return None
