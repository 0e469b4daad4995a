"""How well tests hold a role: what they reach, and which guards they would not miss.

Both observe this whole process while a block lasts, so they see every run of a role of that
name, simulated or real, however the test made it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from attrs import frozen

from rolebound._core.events import Moved
from rolebound._core.guards import Guard, Unmet
from rolebound._core.machine import AskGuard
from rolebound._core.moves import Move
from rolebound._core.observers import Observer
from rolebound._core.view import BaseRunView
from rolebound._engine.observers import observing
from rolebound._work.role import Role
from rolebound.testing._findings import Findings


class Coverage(Findings):
    """The moves that were taken, and the guards that were seen to pass and to refuse."""

    def __init__(self, role: Role) -> None:
        self.role = role
        self.taken: set[str] = set()
        self.passed: set[str] = set()
        self.refused: set[str] = set()

    @property
    def missed(self) -> list[str]:
        moves = dict.fromkeys(move.label() for move in self.role.moves)
        return [
            *(f"never taken: {move}" for move in moves if move not in self.taken),
            *(f"never passed: {name}" for name in self.role.guards if name not in self.passed),
            *(f"never refused: {name}" for name in self.role.guards if name not in self.refused),
        ]

    @property
    def ok(self) -> bool:
        return not self.missed

    def __str__(self) -> str:
        moves, guards = {move.label() for move in self.role.moves}, set(self.role.guards)
        outcomes = len(guards & self.passed) + len(guards & self.refused)
        headline = (
            f"{self.role.name}: {len(moves & self.taken)} of {len(moves)} moves and "
            f"{outcomes} of {2 * len(guards)} guard outcomes were reached."
        )
        return "\n  ".join([headline, *self.missed])


class _Recorder(Observer):
    def __init__(self, seen: Coverage) -> None:
        self._seen, self._role = seen, seen.role

    def moved(self, run: BaseRunView, move: Move, event: Moved) -> None:
        if run.role.name == self._role.name:
            self._seen.taken.add(move.label())

    def asking(self, run: BaseRunView, guard: Guard, ask: AskGuard) -> Sequence[Unmet]:
        unmet = ask(guard)
        if run.role.name == self._role.name:
            if not unmet:
                self._seen.passed.add(self._role._key_of(guard))
            elif unmet[0].code == guard.name:  # A crash is no outcome.
                self._seen.refused.add(self._role._key_of(guard))
        return unmet


@contextmanager
def coverage(role: Role) -> Iterator[Coverage]:
    """Record the moves and guard outcomes that the runs in this block reach.

    It sees every run in this process, simulated or real, and none in any other.

    Args:
        role: Runs of any role with its name are counted.

    Yields:
        The record, which fills as the block goes on. Printing it lists what was missed.
    """
    seen = Coverage(role)
    with observing(_Recorder(seen)):
        yield seen


@frozen(repr=False)
class Mutation(Findings):
    role: str
    noticed_by: Mapping[str, str | None]
    """For each guard, a test that fails without it."""

    @property
    def survivors(self) -> list[str]:
        """The guards that can be removed with no test noticing."""
        return [guard for guard, test in self.noticed_by.items() if test is None]

    @property
    def ok(self) -> bool:
        return not self.survivors

    def __str__(self) -> str:
        total, survivors = len(self.noticed_by), self.survivors
        headline = f"{self.role}: a test fails without {total - len(survivors)} of {total} guards."
        return "\n  ".join([headline, *(f"no test misses: {guard}" for guard in survivors)])


@frozen
class PassedTest:
    """A test that passed, and the guards that it saw refuse. No other guard can matter to it."""

    name: str
    refused: frozenset[str]
    passes: Callable[[], bool]


def mutate(role: Role, tests: Iterable[Callable[[], object]]) -> Mutation:
    """Make each guard and `when` condition always hold, and look for a test that then fails.

    Args:
        role: The guards of any role with its name are turned off.
        tests: Functions that take no arguments, and raise to fail. All must pass as they are.

    Returns:
        The result, which is true if every guard is missed by some test. Its `survivors` are the
        guards that are not.
    """
    passed = []
    for test in tests:
        with coverage(role) as seen:
            test()
        name = getattr(test, "__name__", repr(test))
        passed.append(PassedTest(name, frozenset(seen.refused), partial(_passes, test)))
    return try_without_each_guard(role, passed)


def try_without_each_guard(role: Role, passed: Sequence[PassedTest]) -> Mutation:
    def notices(test: PassedTest, guard: str) -> bool:
        if guard not in test.refused:
            return False
        with observing(_TurnedOff(role, guard)):
            failed = not test.passes()
        # A test that cannot be run twice fails with or without the guard.
        return failed and test.passes()

    return Mutation(
        role.name,
        {g: next((w.name for w in passed if notices(w, g)), None) for g in mutable_guards(role)},
    )


def mutable_guards(role: Role) -> dict[str, Guard]:
    """Its guards, and the `when` conditions that are not the library's own, by key."""
    conditions = (move.when for move in role.moves if move.when and not move.when.built_in)
    return {**role.guards, **{role._key_of(condition): condition for condition in conditions}}


class _TurnedOff(Observer):
    """The role keeps its shape, so a test that only reads its briefing or diagram is no proof."""

    def __init__(self, role: Role, key: str) -> None:
        self._role, self._key = role, key

    def asking(self, run: BaseRunView, guard: Guard, ask: AskGuard) -> Sequence[Unmet]:
        is_off = run.role.name == self._role.name and self._role._key_of(guard) == self._key
        return () if is_off else ask(guard)


def _passes(test: Callable[[], object]) -> bool:
    try:
        test()
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # pytest.fail and pytest.raises raise no ordinary Exception.
        return False
    return True
