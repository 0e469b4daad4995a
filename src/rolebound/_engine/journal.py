"""A run's events in a store: hash-chained, appended by position, and folded as they come.

Theory of operation. The journal is the truth, and the run's view is its events applied in order,
by the same code live and on resume. Opening a run therefore runs no guard and no effect.

- **Order.** Each entry has the next position, and the store refuses any other. So of two writers
  one wins, and the other catches up and tries again. There is no lock between processes.
- **Stale judgements.** A note is true whenever it is appended. A move or a refusal is true only of
  the state that it was judged in, so it is appended with the view's `turn` at that time. If
  catching up has changed the turn, `OvertakenError` has it judged again.
- **Damage.** Each digest covers the entry's body and the digest before it. A gap or an edit is a
  `StoreError`, and is never skipped. The chain shows accidents, not forgery.
- **Formats.** An event is JSON with its stored name as `kind`, less the fields that are at their
  defaults. So an older format needs no migration, and a newer one is refused untouched.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from threading import RLock
from typing import Any, overload

import attrs
from cattrs import BaseConverter
from cattrs.fns import identity
from cattrs.gen import make_dict_unstructure_fn, override

from rolebound._codec import known_fields, structure, to_json, unstructure
from rolebound._core import events
from rolebound._core.budget import Budget
from rolebound._core.events import FORMAT, Event, Moved, Noted, Started
from rolebound._core.guards import Unmet
from rolebound._core.names import name_of, per_class
from rolebound._engine.observers import Observers
from rolebound._work.role import Role
from rolebound._work.view import RunView
from rolebound.errors import ConflictError, RunError, StoreError
from rolebound.ports import Entry, Origin, Store

_KINDS = {
    name_of(kind): kind
    for kind in vars(events).values()
    if isinstance(kind, type) and issubclass(kind, Event)
}
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError)


class OvertakenError(Exception):
    """The run moved on while a step was being judged, so the step must be judged again."""


class Journal:
    def __init__(self, store: Store, view: RunView, first: Entry) -> None:
        self.store, self.view = store, view
        self.observers = Observers()
        self._last = first
        self._lock = RLock()

    @classmethod
    def create(cls, store: Store, view: RunView) -> Journal:
        first = _entry(None, view.status.value, view.started)
        store.append(view.run_id, first)
        _placed(view.started, view.run_id, first)
        return cls(store, view, first)

    @classmethod
    def open(cls, store: Store, role: Role, run_id: str) -> Journal:
        """Raises `MalformedError` if the run's brief does not fit this definition of the role."""
        first, started = read_start(store, run_id)
        if started.role != role.name:
            raise RunError(f"Run {run_id} is a {started.role} run, not a {role.name} one.")
        try:
            structure(started.budget, Budget)
            structure(started.origin, Origin)
            brief = known_fields(started.brief, role.brief)
        except _MALFORMED as error:
            raise damaged(run_id, 0, error) from error
        journal = cls(store, RunView(role, run_id, started, brief), first)
        journal.catch_up()
        return journal

    def append(self, event: Event, judged_at: int | None = None) -> None:
        """Add an event. One that follows from guards' answers gives the turn of that time."""
        view = self.view
        with self._lock:
            while True:
                if judged_at is not None and judged_at != view.turn:
                    raise OvertakenError
                status = event.status if isinstance(event, Moved) else view.status.value
                entry = _entry(self._last, status, event)
                try:
                    self.store.append(view.run_id, entry)
                    break
                except ConflictError:
                    if not self.catch_up():
                        raise StoreError(f"Run {view.run_id} is gone from its store.") from None
            self._apply(entry, _placed(event, view.run_id, entry))
            self.observers.appended(view, event)

    def catch_up(self) -> bool:
        """Apply what other writers have added, and say whether there was any."""
        with self._lock:
            entries = self.store.read(self.view.run_id, self._last.position + 1)
            for entry in entries:
                try:
                    self._apply(entry, _verified(self.view.run_id, self._last, entry))
                except _MALFORMED as error:
                    raise damaged(self.view.run_id, entry.position, error) from error
            return bool(entries)

    def __len__(self) -> int:
        return self._last.position + 1

    def _apply(self, entry: Entry, event: Event) -> None:
        self.view.apply(event)
        self._last = entry
        self.observers.journalled(self.view, event)


class Events(Sequence[Event]):
    """A journal as a sequence, read from the store on demand."""

    def __init__(self, store: Store, run_id: str, length: int) -> None:
        self._store, self._run_id, self._length = store, run_id, length

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Event]:
        return map(self._decoded, self._store.read(self._run_id, 0, self._length))

    @overload
    def __getitem__(self, index: int) -> Event: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Event]: ...
    def __getitem__(self, index: int | slice) -> Event | Sequence[Event]:
        wanted = range(self._length)[index]
        if isinstance(wanted, int):
            return self[wanted : wanted + 1][0]
        first = min(wanted, default=0)
        entries = self._store.read(self._run_id, first, max(wanted, default=-1) + 1)
        return [self._decoded(entries[position - first]) for position in wanted]

    def _decoded(self, entry: Entry) -> Event:
        return _placed(decode(entry.body), self._run_id, entry)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{self._length} events of run {self._run_id}>"


def read_start(store: Store, run_id: str) -> tuple[Entry, Started]:
    entries = store.read(run_id, 0, 1)
    if not entries:
        raise RunError(f'There is no run "{run_id}" in this store. Check the id and the store.')
    started = _verified(run_id, None, entries[0])
    if not isinstance(started, Started):
        raise damaged(run_id, 0, "it has no start")
    return entries[0], started


def read_events(store: Store, run_id: str) -> Iterator[Event]:
    """A whole journal with its chain checked. It needs no role."""
    previous, started = read_start(store, run_id)
    yield started
    for entry in store.read(run_id, 1):
        yield _verified(run_id, previous, entry)
        previous = entry


def encode(event: Event) -> dict[str, Any]:
    """An event as JSON data. Fields at their defaults are left out."""
    return _encoder(type(event))(event)


def decode(body: str) -> Event:
    return _event(json.loads(body))


def _event(data: dict[str, Any]) -> Event:
    if data.get("format", FORMAT) > FORMAT:
        raise StoreError(
            f"This run is stored in format {data['format']}, and this release reads up to "
            f"{FORMAT}. Upgrade rolebound; nothing was changed."
        )
    if "move" in data:
        data["move"] = _event(data["move"])
    if "notes" in data:
        data["notes"] = tuple(map(_event, data["notes"]))
    for name in ("unmet", "waived"):
        if name in data and isinstance(data[name], list):
            data[name] = tuple(Unmet(**reason) for reason in data[name])
    return _KINDS[data.pop("kind")](**data)


@per_class
def _encoder(kind: type[Event]) -> Callable[[Event], dict[str, Any]]:
    """Most fields hold plain data already, so only these are converted."""
    converted: dict[object, Callable[[Any], Any]] = {
        Moved: encode,
        Sequence[Noted]: lambda notes: [encode(note) for note in notes],
        Sequence[Unmet]: _reasons,
    }
    overrides: Any = {
        field.name: override(unstruct_hook=converted.get(field.type, identity))
        for field in attrs.fields(attrs.resolve_types(kind))
        if field.init
    }
    fields = make_dict_unstructure_fn(
        kind, BaseConverter(), _cattrs_omit_if_default=True, **overrides
    )
    tag = {"kind": name_of(kind)}
    return lambda event: tag | fields(event)


def _reasons(unmet: Sequence[Unmet]) -> list[Any]:
    return [unstructure(reason) for reason in unmet]


def _entry(previous: Entry | None, status: str, event: Event) -> Entry:
    body = to_json(encode(event))
    position = previous.position + 1 if previous else 0
    return Entry(position, status, body, _digest(previous, body))


def _digest(previous: Entry | None, body: str) -> str:
    return sha256(((previous.digest if previous else "") + body).encode()).hexdigest()


def _verified(run_id: str, previous: Entry | None, entry: Entry) -> Event:
    position = previous.position + 1 if previous else 0
    try:
        event = decode(entry.body)
        if entry.position != position or entry.digest != _digest(previous, entry.body):
            raise ValueError("the hash chain is broken")
    except _MALFORMED as error:
        raise damaged(run_id, position, error) from error
    return _placed(event, run_id, entry)


def _placed(event: Event, run_id: str, entry: Entry) -> Event:
    """Where an event is cannot be known until it is stored, and is no part of its body."""
    object.__setattr__(event, "run_id", run_id)
    object.__setattr__(event, "position", entry.position)
    return event


def damaged(run_id: str, position: int, cause: object) -> StoreError:
    return StoreError(f"The journal of run {run_id} is damaged at position {position}: {cause}.")
