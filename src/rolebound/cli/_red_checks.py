"""Finding, as a run starts, which of its checks are red already.

This is the run's baseline, taken early and kept, so the checks run no more often than they would.
But one that could not load its tests may only lack something that the worker is about to install.
Such a baseline is not kept, or every old test would count as red for the whole run.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, cast

from attrs import evolve

from rolebound._core.events import Event
from rolebound._engine.engine import Engine
from rolebound._text import clip, one_line
from rolebound._work.context import Context
from rolebound.errors import ExecutorError, WorkspaceError
from rolebound.ports import Store
from rolebound.testproof import baselines
from rolebound.testproof.checks import CheckResult, Suite, summary
from rolebound.testproof.guards import checks_pass
from rolebound.testproof.run_checks import _with_no_known_tool, check_runner, ids

_COMMAND_NOT_FOUND = 127
_WHAT_FOLLOWS = "What is red must pass in the end, unless the brief's known_failures covers it."


def red_checks(engine: Engine) -> list[str]:
    """A warning for each check that does not pass on the starting tree."""
    if checks_pass.name not in engine.view.role.guards or not engine.view.brief.checks:
        return []
    try:
        baseline = _early_baseline(engine)
    except (ExecutorError, WorkspaceError) as error:
        return [f"The checks could not be run on the starting tree: {error}"]
    return list(_warnings(baseline)) if baseline else []


def _warnings(baseline: Suite) -> Iterator[str]:
    for check in baseline.checks:
        if not check.green:
            tests = ids(test.id for test in check.red)
            last_words = check.output.strip().rpartition("\n")[2]
            cause = one_line(tests or clip(last_words, 200)).rstrip(".")
            yield (
                f"`{clip(check.command, 200)}` is red already ({summary(check)})"
                f"{f': {cause}' if cause else ''}. {_WHAT_FOLLOWS}"
            )


def _early_baseline(engine: Engine) -> Suite | None:
    notes: list[Event] = []
    store = _HeldWrites(engine.ports.store)
    ports = evolve(engine.ports, store=cast("Store", store))
    context = Context(engine.view, ports, notes.append, engine.journal.observers)
    baseline = baselines.baseline(check_runner(context), may_inherit=False)
    engine.journal.catch_up()
    if baseline and _has_loaded(baseline, context) and not engine.view.ended:
        store.release()
        for note in notes:
            engine.journal.append(note)
    return baseline


def _has_loaded(baseline: Suite, context: Context) -> bool:
    exit_code_only = _with_no_known_tool(context)

    def fell_short(check: CheckResult) -> bool:
        if check.command in exit_code_only and not check.reported:
            return bool(check.problems) or check.exit_code == _COMMAND_NOT_FOUND
        is_broken = any(test.outcome == "broken" for test in check.tests)
        return is_broken or bool(check.problems) or check.fails_unexplained

    return not any(map(fell_short, baseline.checks))


class _HeldWrites:
    """A store whose shelves are written only once it is released."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._held: list[tuple[str, str, bytes]] = []

    def put(self, shelf: str, key: str, data: bytes) -> None:
        self._held.append((shelf, key, data))

    def release(self) -> None:
        for shelf, key, data in self._held:
            self._store.put(shelf, key, data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)
