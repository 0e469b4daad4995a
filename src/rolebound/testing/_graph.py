"""Everything that a role's machine can do, whatever its guards decide.

Files, arguments and counts are left out, and each guard may go either way at any time. So the graph
holds every real run, and also paths that no real run can take.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from attrs import evolve, field, frozen

from rolebound._core.actions import Briefed, Halt, Party, Stopped
from rolebound._core.calls import tools_in
from rolebound._core.guards import Guard, Unmet
from rolebound._core.machine import Trial
from rolebound._core.moves import Move
from rolebound._core.names import name_of
from rolebound._core.status import LIVE, Status
from rolebound._engine.step import EXITS
from rolebound._work.role import Role

M = TypeVar("M", bound=Hashable)

_UNPROMPTED = (name_of(Briefed), name_of(Halt), name_of(Stopped))


class Position(NamedTuple):
    """As much of a run as decides which moves it can take."""

    state: str
    asked_in: str | None = None
    due: str | None = None
    """The signal that the library sends next."""
    due_to: Party | None = None


@frozen(kw_only=True)
class Attempt:
    """One action, decision or signal in one state, and one way that it can turn out.

    Attributes:
        source: The state before.
        action: The name of the action, decision or signal.
        target: The state afterwards.
        allowed: Whether the move was taken.
        party: Who caused it. A signal counts for the party whose move or refusal set it off.
        met: The guards and conditions that held.
        unmet: The codes of the reasons for a refusal.
        move: The move that was chosen, if any.
        after: Where the search goes on from. For the library's own use.
    """

    source: str
    action: str
    target: str
    allowed: bool
    party: Party
    met: frozenset[str] = frozenset()
    unmet: tuple[str, ...] = ()
    move: Move | None = field(default=None, repr=False)
    after: Position = field(repr=False)

    def __str__(self) -> str:
        if not self.allowed:
            return f"{self.source}: {self.action} is refused [{', '.join(self.unmet)}]"
        condition = f" if {self.move.when.name}" if self.move and self.move.when else ""
        return f"{self.source}: {self.action}{condition} -> {self.target}"


Path = tuple[Attempt, ...]


class Graph:
    def __init__(self, role: Role) -> None:
        self.role = role
        self.start = Position(role.states[0].name)
        self.attempts: dict[Position, list[Attempt]] = {}
        self.paths: dict[Position, Path] = {self.start: ()}
        """A shortest path to each position, nearest first."""
        queue = [self.start]
        for here in queue:
            self.attempts[here] = list(self._attempts(here))
            for attempt in self.attempts[here]:
                if attempt.after not in self.paths:
                    self.paths[attempt.after] = (*self.paths[here], attempt)
                    queue.append(attempt.after)

    def status(self, state: str) -> Status:
        return self.role.machine.states[state].status

    def live(self) -> list[Position]:
        return [here for here in self.paths if self.status(here.state) in LIVE]

    def shortest(
        self,
        wrong: Callable[[M, Attempt], bool],
        remember: Callable[[M, Attempt], M],
        memory: M,
    ) -> Path | None:
        """The shortest path whose last attempt is `wrong`, given what was remembered on the way."""
        queue: list[tuple[Position, M, Path]] = [(self.start, memory, ())]
        seen = {(self.start, memory)}
        for here, memory, path in queue:
            for attempt in self.attempts[here]:
                if wrong(memory, attempt):
                    return (*path, attempt)
                if (key := (attempt.after, remember(memory, attempt))) not in seen:
                    seen.add(key)
                    queue.append((*key, (*path, attempt)))
        return None

    def callable_tools(self) -> set[str]:
        """Those that some path can call, once the calls that their guards wait for are made."""
        rules = self.role._tool_rules.named
        anywhere = {t for t in rules if not rules[t].has_moves and self.role._allows_other_tools}
        called = {self.start: anywhere}
        """What may have been called on the way to each position."""
        queue = [self.start]
        for here in queue:
            for attempt in self.attempts[here]:
                if (known := _called_after(attempt, called[here])) is None:
                    continue
                if attempt.after not in called or not known <= called[attempt.after]:
                    called[attempt.after] = known | called.get(attempt.after, set())
                    queue.append(attempt.after)
        return set().union(*called.values())

    def first(self, wrong: Callable[[Attempt], bool]) -> Path | None:
        return self.shortest(lambda _, attempt: wrong(attempt), lambda *_: None, None)

    def _attempts(self, here: Position) -> Iterator[Attempt]:
        for name in self.role.machine.open_in(here.state):
            if (party := self._sender(here, name)) is None:
                continue
            for failing in _outcomes(self.role.machine.table[here.state, name]):
                attempt = self._try(here, name, party, failing)
                yield attempt
                if attempt.allowed and attempt.move and attempt.move.effect:
                    stay = Position(here.state, here.asked_in)
                    failure = ("effect_failed",)
                    yield evolve(
                        attempt, target=here.state, allowed=False, unmet=failure, after=stay
                    )

    def _sender(self, here: Position, name: str) -> Party | None:
        """The party that a trigger counts for here. None if no one can send it now."""
        party = self.role.triggers[name].party
        if name == here.due:
            return here.due_to or party
        if name in EXITS:
            return party
        needs_a_cause = party == "library" and name not in _UNPROMPTED
        return None if here.due or needs_a_cause else party

    def _try(self, here: Position, name: str, party: Party, failing: set[Guard]) -> Attempt:
        met = set()

        def assess(guard: Guard) -> Sequence[Unmet]:
            if guard in failing:
                return [Unmet("", code=guard.name)]
            met.add(self.role._key_of(guard))
            return []

        trial = self.role.machine.choose(Trial(here.state, here.asked_in, assess), name)
        move, asked_in, signal = trial.move, here.asked_in, trial.signal
        if move and trial.allowed:
            signal = move.then
            asked_in = here.state if move.opens and trial.state != here.state else asked_in
        due = (name_of(signal), party) if signal else ()
        return Attempt(
            source=here.state,
            action=name,
            target=trial.state,
            allowed=trial.allowed,
            party=party,
            met=frozenset(met),
            unmet=tuple(reason.code for reason in trial.unmet),
            move=move,
            after=Position(trial.state, asked_in, *due),
        )


def _called_after(attempt: Attempt, before: set[str]) -> set[str] | None:
    """None if the attempt needs a call that cannot have been made."""
    move = attempt.move
    if move is None or not attempt.allowed:
        return before
    if any(g and g.follows and before.isdisjoint(g.follows) for g in (move.when, *move.guards)):
        return None
    tools = set(tools_in(move.on))
    return before | tools if move.on.party == "call" or tools <= before else None


def _outcomes(branches: Sequence[Move]) -> Iterator[set[Guard]]:
    """Which guards fail: for each branch, none and then each one. One is as good as several."""
    passed_over: set[Guard] = set()
    for move in branches:
        yield set(passed_over)
        for guard in move.guards:
            yield passed_over | {guard}
        if move.when is None:
            return
        passed_over.add(move.when)
    yield passed_over
