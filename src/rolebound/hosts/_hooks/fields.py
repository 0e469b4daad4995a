"""Taking typed fields from a client's event. Each raises ValueError at one that does not fit."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TypeVar

from rolebound.hosts._hooks.dialect import Payload
from rolebound.hosts._hooks.events import Kind

T = TypeVar("T")


def required(payload: Payload, name: str, kind: type[T]) -> T:
    if not isinstance(value := payload.get(name), kind):
        raise ValueError(f"it has no usable {name}")
    return value


def optional(payload: Payload, name: str, default: T) -> T:
    return default if payload.get(name) is None else required(payload, name, type(default))


def kind_of(payload: Payload, events: Mapping[str, Kind], others: Collection[str]) -> Kind | None:
    """What its `hook_event_name` is in `events`. None for one of the `others`."""
    name = required(payload, "hook_event_name", str)
    if name not in events and name not in others:
        raise ValueError(f"{name} is no event that is known of this agent")
    return events.get(name)
