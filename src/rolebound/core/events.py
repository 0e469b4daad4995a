"""What the journal holds. A run's state is these, applied in order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import frozen

from rolebound.core.guards import Unmet
from rolebound.core.names import stored_as

Data = Mapping[str, Any]

FORMAT = 1
"""The version of the stored form of these events."""


@frozen(kw_only=True, slots=False)  # Frozen slots take three times as long to fill.
class Event:
    at: float
    """Seconds since the epoch."""


@stored_as("started")
@frozen(kw_only=True)
class Started(Event):
    format: int
    role: str
    outline: str
    """The digest of the role's outline, which is on the run's shelf."""
    brief: Data
    origin: Data
    budget: Data
    root: str
    owner: str
    handoff_dir: str | None = None
    observe_only: bool = False


@stored_as("moved")
@frozen(kw_only=True, slots=False)
class Moved(Event):
    action: str
    arguments: Data
    source: str
    to: str
    status: str
    opens: str | None = None
    settles: str | None = None
    then: str | None = None
    facts: Data | None = None
    """What the guards were given, by name."""
    tree: str | None = None
    """The version of the files, if the guards looked at them."""
    waived: Sequence[Unmet] = ()
    """What would have refused the move, had the run not been observe-only."""


@stored_as("refused")
@frozen(kw_only=True)
class Refused(Event):
    action: str
    party: str
    """Who asked: "worker", "coordinator", "library", or the worker's "tool" use or "stop"."""
    state: str
    unmet: Sequence[Unmet]
    arguments: Data | None = None
    facts: Data | None = None
    tree: str | None = None
    """Set when the refusal counts against a budget."""
    then: str | None = None
    waived: bool = False


@stored_as("intended")
@frozen(kw_only=True)
class Intended(Event):
    """An effect is about to begin. Its `Moved`, or an `Abandoned`, says how it went."""

    move: Moved
    effect: str
    process: str


@stored_as("abandoned")
@frozen(kw_only=True)
class Abandoned(Event):
    effect: str
    reason: str


@stored_as("noted")
@frozen(kw_only=True)
class Noted(Event):
    """Something observed or done that later steps and the handoff rely on."""

    subject: str
    data: Data


@stored_as("owned")
@frozen(kw_only=True)
class Owned(Event):
    """A process took charge of ending the run, or with None, let go of it."""

    owner: str | None
    suspended_by: str = ""


@stored_as("closed")
@frozen(kw_only=True)
class Closed(Event):
    handoff: Data
