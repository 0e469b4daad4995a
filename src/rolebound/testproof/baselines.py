"""The checks' results on the starting tree, from the cheapest source that can be trusted.

In order: this run has them; an earlier run started from the same tree, or proved it; they were
taken in the background while the worker worked; or the checks are run now.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from threading import Event as Flag

from attrs import evolve, frozen

from rolebound._core.names import stored_as
from rolebound._work.changes import snapshot
from rolebound._work.context import Context
from rolebound.errors import ExecutorError
from rolebound.ports import Workspace
from rolebound.testproof import baseline_cache
from rolebound.testproof.check_runner import FORMAT, LABELS, CheckRunner, digest
from rolebound.testproof.checks import Candidate, Suite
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


def baseline(runner: CheckRunner) -> Suite | None:
    """None if the checks run in place, and the starting tree went unobserved."""
    context, start = runner.context, Candidate(runner.base)
    for known in context.run.notes(Baseline, last=1):
        if known.tree == runner.base and (known.format == FORMAT or runner.in_place):
            return runner.fetch(known.results)
    if runner.in_place and context.get(snapshot).tree != context.run.origin.snapshot.tree:
        return None
    key = _shared_key(runner, start)
    suite = runner.recorded(start) or baseline_cache.load(context.store, key)
    if background := context._background:
        if suite is None:
            background.wait(sum(check.timeout for check in runner.checks), _ticker(runner))
        background.drop()
    suite = suite or _from_the_background(runner, key) or runner.run(start, "start")
    _share(context, key, suite)
    if not any(map(went_unread, suite.checks)):
        context.note(Baseline(runner.base, runner.keep(suite), FORMAT))
    return suite


def hand_on(runner: CheckRunner, proven: Candidate, suite: Suite) -> None:
    """Keep the results on work that met the proof, for a run that starts from that work."""
    # With a set-up of its own, the work had other dependencies than the next run will link in.
    if not (runner.in_place or runner.setup_for(proven) or any(c.flaky for c in suite.checks)):
        _share(runner.context, _shared_key(runner, proven), suite)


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
    if not any(baseline_cache.load(context.store, key) for key in (shared, own)):
        baseline_cache.save(context.store, own, runner.run_unnoted(start, "start"))


def _from_the_background(runner: CheckRunner, shared: str) -> Suite | None:
    """The results that were taken ahead, unless they would excuse what has not been seen alone.

    They were taken beside the worker's own commands, so a test may have failed or been skipped
    only because a port was busy. After a failure the whole suite is run again, since a test that
    is picked out may fail for want of those before it.
    """
    context, start = runner.context, Candidate(runner.base)
    suite = baseline_cache.load(context.store, _own_key(context, shared))
    if suite is None or not suite.green:
        return None
    for result in suite.checks:
        runner.note(result, "start", start)
    skipped = [test for test in suite.tests.values() if test.skipped]
    alone = runner.run(start, "start", [test.id for test in skipped]) if skipped else suite
    fates = ((test, alone.fate(test)) for test in skipped)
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
