"""The checks' results on the starting tree, from the cheapest source that can be trusted.

In order: this run has them; an earlier run started from the same tree; they were taken ahead; or
the checks are run now.

Results are taken ahead in the background while the worker works, or by the run that proved this
tree. A port may have been busy then, or a database down, so they excuse nothing until it is seen
again. The same goes for an earlier run's: once they have let a test change or stay red, `outdated`
looks again.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from threading import Event as Flag

from attrs import evolve, frozen

from rolebound._core.names import stored_as
from rolebound._work.changes import snapshot
from rolebound._work.context import Context
from rolebound.errors import ExecutorError
from rolebound.ports import Workspace
from rolebound.runners import TestResult
from rolebound.testproof import baseline_cache
from rolebound.testproof.check_runner import FORMAT, LABELS, CheckRunner, digest
from rolebound.testproof.checks import Candidate, Suite
from rolebound.testproof.proof import Fault, Proof, fault
from rolebound.testproof.refs import refs_digest
from rolebound.testproof.shell import went_unread

_VOLATILE = re.compile(r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|PYTEST_CURRENT_TEST|(TERM|SSH|CLAUDE).*")


@stored_as("baseline")
@frozen
class Baseline:
    """The starting tree's results are on the run's shelf. They stand whatever else changes."""

    tree: str
    results: tuple[str, ...]
    format: int = 1
    is_inherited: bool = False
    """They are those of the run that proved this tree, and stand once a proof has used them."""
    is_shared: bool = False
    """An earlier run from the same tree took them."""


def baseline(runner: CheckRunner, *, may_inherit: bool = True) -> Suite | None:
    """None if the checks run in place, and the starting tree went unobserved."""
    context, start = runner.context, Candidate(runner.base)
    for known in context.run.notes(Baseline, last=1):
        is_current = known.tree == runner.base and (known.format == FORMAT or runner.in_place)
        if is_current and (may_inherit or not known.is_inherited):
            return runner.fetch(known.results)
    if runner.in_place and context.get(snapshot).tree != context.run.origin.snapshot.tree:
        return None
    key = _shared_key(runner, start)
    own = runner.recorded(start)
    suite = own or baseline_cache.load(context.store, key)
    is_shared = suite is not own
    if background := context._background:
        if suite is None:
            background.wait(sum(check.timeout for check in runner.checks), _ticker(runner))
        background.drop()
    suite = suite or _from_the_background(runner, key)
    if suite is None and may_inherit and (suite := _taken_ahead(runner, _proven_key(key))):
        context.note(Baseline(runner.base, runner.keep(suite), FORMAT, is_inherited=True))
        return suite
    suite = suite or runner.run(start, "start")
    _share(context, key, suite)
    if not any(map(went_unread, suite.checks)):
        context.note(Baseline(runner.base, runner.keep(suite), FORMAT, is_shared=is_shared))
    return suite


def may_be_stale(context: Context, start: Suite, work: Suite) -> bool:
    """Whether inherited results would blame the work for what the date or the machine may do."""
    if not any(known.is_inherited for known in context.run.notes(Baseline, last=1)):
        return False
    then, now = ({t.id for t in suite.tests.values() if t.passed} for suite in (start, work))
    return not (work.green and then <= now)


def outdated(runner: CheckRunner, found: Proof, start: Suite, work: Suite) -> Iterator[Fault]:
    """What the proof excused on another run's results, if the starting tree now shows otherwise.

    Checks that run in place can no longer be given that tree.
    """
    notes = runner.context.run.notes(Baseline, last=1)
    if runner.in_place or not any(known.is_inherited or known.is_shared for known in notes):
        return

    def again(only: Sequence[str] = ()) -> Suite:
        return runner.run(Candidate(runner.base), "start", only)

    changed = [test for test in start.tests.values() if test.id in found.changed]
    # A test that is picked out may fail for want of those before it, so only its passing counts.
    if changed and _not_passing(again([test.id for test in changed]), changed):
        yield from fault("red_as_written", _not_passing(again(), changed))
    known = [test for test in work.tests.values() if test.id in found.still_red]
    now = again() if known else Suite()
    were_red = [test for test in known if _is_red(start, test)]
    yield from fault("red", [test for test in were_red if not _is_red(now, test)])


def _not_passing(suite: Suite, tests: Sequence[TestResult]) -> list[TestResult]:
    fates = ((test, suite.fate(test)) for test in tests)
    return [now or test for test, now in fates if not (now and now.passed)]


def _is_red(suite: Suite, test: TestResult) -> bool:
    return bool((result := suite.fate(test)) and result.red)


def hand_on(runner: CheckRunner, proven: Candidate, suite: Suite) -> None:
    """Keep the results on work that met the proof, for a run that starts from that work."""
    # With a set-up of its own, the work had other dependencies than the next run will link in.
    if runner.in_place or runner.setup_for(proven):
        return
    if suite.green and not any(check.flaky for check in suite.checks):
        baseline_cache.save(runner.context.store, _proven_key(_shared_key(runner, proven)), suite)


def start_in_background(context: Context, make_runner: Callable[[Context], CheckRunner]) -> None:
    """Begin to take the baseline, unless that might get in the worker's way."""
    brief, background = context.run.brief, context._background
    is_apart = brief.background_baseline and not (brief.in_place or brief.shared_paths)
    if background and is_apart and brief.checks and not context.run.notes(Baseline, last=1):
        runner = make_runner(context)
        if not runner.setup_for(Candidate(runner.base)):
            background.start(partial(_take_ahead, runner))


def _take_ahead(runner: CheckRunner, workspace: Workspace, cancel: Flag) -> None:
    context, start = runner.context._for_a_job(workspace, cancel), Candidate(runner.base)
    commands = context.run.brief.all_commands()
    runner = evolve(runner, context=context, refs=lambda tree: refs_digest(context, tree, commands))
    shared = _shared_key(runner, start)
    own = _own_key(context, shared)
    keys = shared, own, _proven_key(shared)
    if not any(baseline_cache.load(context.store, key) for key in keys):
        baseline_cache.save(context.store, own, runner.run_unnoted(start, "start"))


def _from_the_background(runner: CheckRunner, shared: str) -> Suite | None:
    suite = _taken_ahead(runner, _own_key(runner.context, shared))
    for result in suite.checks if suite else ():  # The job itself journals nothing.
        runner.note(result, "start", Candidate(runner.base))
    return suite


def _taken_ahead(runner: CheckRunner, key: str) -> Suite | None:
    """The results under this key, unless they would excuse what has not been seen again.

    After a failure the whole suite must be run again, since a test that is picked out may fail for
    want of those before it.
    """
    suite = baseline_cache.load(runner.context.store, key)
    if suite is None or not suite.green:
        return None
    if not (skipped := [test for test in suite.tests.values() if test.skipped]):
        return suite
    again = runner.run(Candidate(runner.base), "start", [test.id for test in skipped])
    fates = ((test, again.fate(test)) for test in skipped)
    return suite if all(now and now.outcome == test.outcome for test, now in fates) else None


def _ticker(runner: CheckRunner) -> Callable[[float], None]:
    """While a step waits, it reports progress and heeds cancelling as if it ran the checks."""
    context, told = runner.context, set[int]()
    label = LABELS["start"].format("`, `".join(check.command for check in runner.checks))

    def tick(seconds: float) -> None:
        if context._cancel and context._cancel.is_set():
            raise ExecutorError(f"The host cancelled this: {label}")
        if int(seconds) not in told:
            told.add(int(seconds))
            context.progress(label, seconds)

    return tick


def _share(context: Context, key: str, suite: Suite) -> None:
    # Results that were cut short may say more about the machine than about the tree.
    if not any(check.problems or check.exit_code == 127 for check in suite.checks):
        baseline_cache.save(context.store, key, suite)


def _shared_key(runner: CheckRunner, candidate: Candidate) -> str:
    """All that another run must have in common with this one, to use its results."""
    context = runner.context
    env = sorted(i for i in context.executor.environment().items() if not _VOLATILE.fullmatch(i[0]))
    place = (context.workspace.root, type(context.executor).__name__)
    return digest(runner.key(candidate), runner.refs(candidate.tree), env, *place)


def _own_key(context: Context, shared: str) -> str:
    return digest(shared, context.run.run_id)


def _proven_key(shared: str) -> str:
    return digest(shared, {"proven": True})
