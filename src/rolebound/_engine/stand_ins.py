"""A role with which to read or end a run whose own role is not at hand, or no longer fits it."""

from __future__ import annotations

import re
from typing import Any

import attrs
from attrs import frozen

from rolebound._core.actions import GiveUp, Halt
from rolebound._core.events import Event, Moved, Started, Upgraded
from rolebound._core.moves import State
from rolebound._core.policy import Policy
from rolebound._core.status import Status
from rolebound._engine.journal import read_events
from rolebound._engine.no_workspace import NO_ROOT
from rolebound._work.role import Role
from rolebound.policies._exits import exit_moves
from rolebound.policies._others.report import report_others
from rolebound.policies._questions import report_requests
from rolebound.policies._tool_calls import report_calls
from rolebound.ports import Store

_BORROWED = ("brief", "facts", "wind_up", "reports", "handoff", "workspace")
_STATE = re.compile(r"^state (.+): (\w+), \[.*\]$", re.MULTILINE)


@frozen(eq=False, repr=False, kw_only=True)
class StandIn(Role):
    """It has the run's recorded states, and no way to complete, so it is not checked as a role."""

    cause: str
    """Why the run's own role cannot be used."""

    def _check(self) -> None:
        pass


def stand_in(store: Store, run_id: str, cause: str, like: Role | None = None) -> StandIn:
    """With `like`, the run is still wound up and reported as that role would."""
    events = list(read_events(store, run_id))
    started = events[0]
    assert isinstance(started, Started)
    digest = [event.outline for event in events if isinstance(event, Started | Upgraded)][-1]
    states = _states((store.get(run_id, digest) or b"").decode(), events)
    ends = {state.status: state.name for state in states}
    exits = exit_moves(ends[Status.BLOCKED], ends[Status.FAILED])
    fields = _borrowed(like) if like else _plain(started)
    fields["moves"] += exits
    return StandIn(name=started.role, states=states, cause=cause, **fields)


def _plain(started: Started) -> dict[str, Any]:
    if started.root == NO_ROOT:
        return {"moves": [], "reports": [report_requests, report_calls], "workspace": None}
    return {"moves": [], "reports": [report_requests, report_others, report_calls]}


def _borrowed(role: Role) -> dict[str, Any]:
    # Moves from no state, only so that its reports can read the actions that the run has taken.
    moves = [attrs.evolve(move, source=()) for move in role.moves if move.on not in (GiveUp, Halt)]
    wind_ups = [Policy(name=policy.name, wind_up=policy.wind_up) for policy in role.policies]
    return {name: getattr(role, name) for name in _BORROWED} | {
        "moves": moves,
        "policies": wind_ups,
    }


def _states(outline: str, events: list[Event]) -> list[State]:
    """Those of the outline, the first state first; and if it is lost, those that the run met."""
    statuses = dict(_STATE.findall(outline)) or {
        "running": "running",
        **{event.to: event.status for event in events if isinstance(event, Moved)},
        "blocked": "blocked",
        "failed": "failed",
    }
    states = [State(name, status=status) for name, status in statuses.items()]

    def could_be_first(state: State) -> tuple[bool, bool]:
        is_led_to = re.search(
            rf"^(?!{re.escape(state.name)} ).*--> {re.escape(state.name)}$", outline, re.MULTILINE
        )
        return state.status is Status.RUNNING, not is_led_to

    return sorted(states, key=could_be_first, reverse=True)
