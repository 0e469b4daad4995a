"""`replay` and its result: a recorded run judged again, from the facts in its journal."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from hashlib import sha256
from typing import Any, get_type_hints

from attrs import evolve, frozen

from rolebound import stores
from rolebound._codec import MalformedError, structure, to_json
from rolebound._core.calls import Call, Failure, HostEvent, Result, UserMessage, family_of
from rolebound._core.events import Data, Event, Intended, Moved, Refused
from rolebound._core.fact_keys import kept_apart
from rolebound._core.functions import underlying
from rolebound._core.guards import UNJUDGED, Fact, Guard, Unmet
from rolebound._core.machine import Trial
from rolebound._core.memory import Memory
from rolebound._core.status import Status
from rolebound._engine.guards import KEPT, VERBATIM, explain, looks_redacted
from rolebound._engine.journal import read_events, read_start
from rolebound._engine.run import Run
from rolebound._work.host_tools import ToolUse
from rolebound._work.role import Role
from rolebound._work.view import RunView
from rolebound.errors import BriefError, StoreError
from rolebound.ports import Store
from rolebound.testing._findings import Findings

_NOT_THE_RULES = frozenset(
    {"bad_arguments", "busy", "effect_failed", "still_running", UNJUDGED}
    | {"needs_confirmation", "rejected", "unresolved", "already_made"}
    | {"checkout_changed", "workspace_gone"}
)
"""Refusals that say nothing of the role's rules."""


@frozen
class StepResult:
    """How one step was judged, then or now."""

    to: str | None = None
    """Where an allowed move led."""
    refused_by: frozenset[str] = frozenset()
    unknown: str = ""
    """Why the record does not suffice to judge the step."""

    def __str__(self) -> str:
        if self.unknown:
            return f"unknown ({self.unknown})"
        if self.refused_by:
            return f"refused by {', '.join(sorted(self.refused_by))}"
        return f"allowed, to {self.to}"


@frozen
class Difference:
    position: int
    """The event's place in the journal."""
    state: str
    action: str
    was: StepResult
    now: StepResult

    def __str__(self) -> str:
        return (
            f"Event {self.position}, {self.action} in {self.state}: was {self.was}; now {self.now}."
        )


@frozen(repr=False)
class Replay(Findings):
    judged: int
    differences: tuple[Difference, ...]

    @property
    def ok(self) -> bool:
        return not self.differences

    def __str__(self) -> str:
        headline = f"{self.judged - len(self.differences)} of {self.judged} verdicts are the same."
        return "\n".join([headline, *map(str, self.differences)])


def replay(
    role: Role,
    run: Run | str,
    store: Store | str | None = None,
    *,
    brief: Mapping[str, Any] | None = None,
) -> Replay:
    """Judge each step of a recorded run as `role` would. Nothing is run.

    Each step is judged on the history that really came before it.

    Where a guard needs a fact that was not recorded, or had a secret redacted from it,
    `now.unknown` says so, unless another guard refuses. Budgets are not replayed, nor are allowed
    calls of the host's tools that the journal does not keep.

    Args:
        role: The role to judge by, such as a changed one.
        run: A run, or a run's id.
        store: With an id, the store that holds the run, or its URL.
        brief: Fields to replace in the recorded brief, such as a permission mode.

    Returns:
        The result, which is true if every step is judged as it was. Its `differences` are the steps
        that are not.

    Raises:
        TypeError: An id is given without a store.
        RunError: The store has no such run.
        BriefError: The recorded brief does not fit `role`.
        StoreError: The record is damaged.
    """
    if isinstance(run, Run):
        return replay(role, run.id, run.store, brief=brief)
    if store is None:
        raise TypeError("A run id needs the store that holds it, or that store's URL.")
    if isinstance(store, str):
        with closing(stores.open_store(store)) as opened:
            return replay(role, run, opened, brief=brief)
    _, started = read_start(store, run)
    try:
        view = RunView(role, run, evolve(started, brief={**started.brief, **(brief or {})}))
    except MalformedError as error:
        raise BriefError(f"The brief of run {run} does not fit {role.name}: {error}") from error
    steps = list(_compare(view, store))
    return Replay(len(steps), tuple(step for step in steps if step.was != step.now))


def _compare(view: RunView, store: Store) -> Iterator[Difference]:
    names = _names_in_outline(view, store)
    for position, event in enumerate(read_events(store, view.run_id)):
        if step := _judged(view, event):
            was = _recorded(step, view)
            if not was.refused_by & _NOT_THE_RULES:
                now = _Judge(view, store, step, names).result()
                yield Difference(position, view.state, step.action, was, now)
        view.apply(event)


def _names_in_outline(view: RunView, store: Store) -> frozenset[str]:
    """The words of the outline that the run began under, among them the name of each guard."""
    outline = store.get(view.run_id, view.started.outline) or b""
    return frozenset(outline.decode().replace("-->", " ").split())


def _judged(view: RunView, event: Event) -> Moved | Refused | None:
    """The step that was judged at this point. With an effect, that is its intent."""
    if isinstance(event, Intended):
        return event.move
    if isinstance(event, Moved) and view.intent and view.intent.move.action == event.action:
        return None
    if not isinstance(event, Moved | Refused):
        return None
    family = family_of(event.action)
    return event if family is None or family in (Call, Result, Failure, UserMessage) else None


def _recorded(step: Moved | Refused, view: RunView) -> StepResult:
    if isinstance(step, Moved):
        return _result_of(step.to, step.waived)
    return _result_of(view.state, step.unmet)


def _result_of(to: str, unmet: Sequence[Unmet]) -> StepResult:
    return _refused(*(reason.code for reason in unmet)) if unmet else StepResult(to)


def _refused(*codes: str) -> StepResult:
    return StepResult(refused_by=frozenset(codes))


class _GapError(Exception):
    """The record does not hold what a guard needs. The message follows the guard's name."""


class _Judge:
    """Judges one step. A guard that the record cannot answer is noted, and passed over."""

    def __init__(
        self, view: RunView, store: Store, step: Moved | Refused, old_names: frozenset[str]
    ) -> None:
        self._view, self._store, self._step, self._old_names = view, store, step, old_names
        self._facts: Data = step.facts or {}
        self._action: object = None
        self._gaps: dict[Guard, str] = {}

    def result(self) -> StepResult:
        view, role, step = self._view, self._view.role, self._step
        if view.state not in role.machine.states:
            return StepResult(unknown=f"there is no state {view.state}")
        party = step.party if isinstance(step, Refused) else None
        if party == "tool":
            return self._tool()
        if family := family_of(step.action):
            return self._host_event(structure(step.arguments, family))
        return self._trigger(party)

    def _host_event(self, event: HostEvent) -> StepResult:
        view, self._action = self._view, event
        is_open = (view.state, self._step.action) in view.role.machine.table
        if not isinstance(event, Call):  # It cannot be refused, only fail to move the machine.
            result = self._move(enforce=True) if is_open else StepResult(view.state)
            return StepResult(view.state) if result.refused_by else result
        if is_open:
            return self._move(enforce=not view.started.observe_only)
        if view.role._has_moves_for(event.tool):
            return _refused("out_of_turn")
        return (
            StepResult(view.state) if view.role._allows_other_tools else _refused("not_permitted")
        )

    def _trigger(self, party: str | None) -> StepResult:
        view, role, step = self._view, self._view.role, self._step
        kind = role.triggers.get(step.action)
        if kind is None or party not in (None, kind.party):
            return _refused("unknown_action")
        if (view.state, step.action) not in role.machine.table:
            return _refused("out_of_turn")
        if step.arguments is None:
            return StepResult(unknown="its arguments were not recorded")
        try:
            self._action = structure(step.arguments, kind)
        except MalformedError:
            return _refused("bad_arguments")
        return self._move(enforce=not (view.started.observe_only and kind.party == "worker"))

    def _move(self, *, enforce: bool) -> StepResult:
        view, role, step = self._view, self._view.role, self._step
        trial = Trial(view.state, view.asked_in, self._assess, enforce)
        role.machine.choose(trial, step.action)
        conditions = {move.when for move in role.machine.table[view.state, step.action]}
        return self._settled(trial.state, () if conditions & set(self._gaps) else trial.unmet)

    def _tool(self) -> StepResult:
        view, step = self._view, self._step
        if view.role._has_moves_for(step.action):
            return StepResult(unknown="its arguments were not recorded")
        if not view.role._allows_other_tools:
            return _refused("not_permitted")
        if view.role.workspace is None and view.status is not Status.RUNNING:
            return _refused("out_of_turn")
        given = {"name": step.action, "access": "execute", **(step.arguments or {})}
        self._action = use = structure(given, ToolUse)
        if use.access not in view.role.machine.states[view.state].permits:
            return _refused("not_permitted")
        unmet = [reason for guard in view.role.tool_guards for reason in self._assess(guard)]
        return self._settled(view.state, unmet)

    def _settled(self, to: str, unmet: Sequence[Unmet]) -> StepResult:
        """One unmet guard refuses a move whatever the unanswered ones would say."""
        if self._gaps and not unmet:
            return StepResult(unknown="; ".join(f"{g.name} {why}" for g, why in self._gaps.items()))
        # Nothing shows that an unanswered guard which refused then would not refuse now.
        standing = _recorded(self._step, self._view).refused_by & {g.name for g in self._gaps}
        return _refused(*standing, *(reason.code for reason in unmet)) if unmet else StepResult(to)

    def _assess(self, guard: Guard) -> Sequence[Unmet]:
        try:
            recorded = {n: self._data_of(n) for n in guard.needs if not isinstance(n, Memory)}
        except _GapError as gap:
            self._gaps[guard] = str(gap)
            return ()
        try:
            facts = [
                self._view.calls.recall(need)
                if isinstance(need, Memory)
                else structure(recorded[need], self._type_of(need))
                for need in guard.needs
            ]
            return guard.judge(self._view, self._action, *facts)
        except Exception as error:
            self._gaps[guard] = f"cannot use what was recorded: {explain(error)}"
            return ()

    def _data_of(self, fact: Fact[Any]) -> Any:
        key = self._key_of(fact)
        data = self._fetch(self._facts[key])
        if looks_redacted(to_json(data)) and key not in self._facts.get(VERBATIM, ()):
            raise _GapError(f"needs {fact.name}, which was redacted")
        return data

    def _key_of(self, fact: Fact[Any]) -> str:
        for key in self._view.role._fact_keys.exact(fact):
            if key in self._facts:
                return key
        if fact.name not in self._facts or kept_apart(fact.name, self._facts):
            raise _GapError(f"needs {fact.name}, which was not recorded")
        if any(other.name == fact.name and other is not fact for other in self._needed_then()):
            raise _GapError(f"cannot use what was recorded: another fact is named {fact.name}")
        return fact.name

    def _needed_then(self) -> list[Fact[Any]]:
        """The facts of this step's guards, less those of guards that the run did not have."""
        view = self._view
        guards: Sequence[Guard] = view.role.tool_guards
        if not isinstance(self._action, ToolUse):
            branches = view.role.machine.table[view.state, self._step.action]
            guards = [guard for move in branches for guard in (*move.guards, move.when) if guard]
        return [need for guard in guards if guard.name in self._old_names for need in guard.needs]

    def _fetch(self, data: Any) -> Any:
        if isinstance(data, dict) and data.keys() == {KEPT}:
            run_id, digest = self._view.run_id, data[KEPT]
            kept = self._store.get(run_id, digest) or b""
            if sha256(kept).hexdigest() != digest:
                raise StoreError(f"Run {run_id} has lost or damaged the value {digest}.")
            return json.loads(kept)
        return data

    def _type_of(self, fact: Fact[Any]) -> Any:
        gather = self._view.role.facts.get(fact, fact).function
        return get_type_hints(underlying(gather)).get("return", Any)
