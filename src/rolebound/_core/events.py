"""What the journal holds. A run's state is these, applied in order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import field, frozen

from rolebound._core.guards import Unmet
from rolebound._core.names import stored_as

Data = Mapping[str, Any]

FORMAT = 2
"""The version of the stored form of these events. Format 1 lacks only fields that have defaults."""


@frozen(kw_only=True, slots=False)  # Frozen slots take three times as long to fill.
class Event:
    """Something that happened in a run."""

    at: float
    """Seconds since the epoch."""
    run_id: str = field(default="", init=False, eq=False)
    """The run whose journal holds it."""
    position: int = field(default=-1, init=False, eq=False)
    """Its index in that journal. With `run_id`, it tells this event from every other."""


@stored_as("started")
@frozen(kw_only=True)
class Started(Event):
    """The first event: the assignment, and what the workspace held."""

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
    shared: bool = False
    """Whether it only reads, and took no claim on its workspace."""
    built_in: bool = False
    """Whether the role was one of the library's own, unchanged."""
    notes: Sequence[Noted] = ()
    """What was noted before the journal began."""


@stored_as("moved")
@frozen(kw_only=True, slots=False)
class Moved(Event):
    """An action, a decision, a signal or a call was accepted, or the host reported something."""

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
    """The version of the files, if they were looked at: a tree's id, a space and a commit's id.

    The commit is "None" where there is none.
    """
    waived: Sequence[Unmet] = ()
    """What would have refused the move, had the run not been observe-only."""
    ending: Data | None = None
    """On the move that ends the run: the files as they were, and the handoff if it is known."""


@stored_as("refused")
@frozen(kw_only=True)
class Refused(Event):
    """An action, a decision, a host's tool or a stop was refused."""

    action: str
    party: str
    """Who asked: "worker", "coordinator" or "library"; or the worker's "stop", its "call" of a
    host's tool that moves govern, or its use of any other "tool".
    """
    state: str
    unmet: Sequence[Unmet]
    arguments: Data | None = None
    facts: Data | None = None
    tree: str | None = None
    """The version of the files, as in `Moved.tree`, if the refusal counts against a budget.

    It is empty if they could not be seen.
    """
    then: str | None = None
    waived: bool = False
    """The run is observe-only, so the host's tool or the stop was allowed all the same."""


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
    built_in: bool | None = None
    """Tells the library's notes from a user's of the same subject. Format 1 did not."""


@stored_as("upgraded")
@frozen(kw_only=True)
class Upgraded(Event):
    """The run goes on under another definition of its role, or in a newer format."""

    format: int
    outline: str
    built_in: bool = False
    dropped_guards: Sequence[str] = ()
    dropped_fields: Sequence[str] = ()
    """Fields of the brief that the new definition lacks."""


@stored_as("owned")
@frozen(kw_only=True)
class Owned(Event):
    """A process took charge of ending the run, or with None, let go of it."""

    owner: str | None
    suspended_by: str = ""


@stored_as("closed")
@frozen(kw_only=True)
class Closed(Event):
    """The final handoff was written."""

    handoff: Data
