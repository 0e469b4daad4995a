"""The brief's checks on any tree, and the `run_checks` tool."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Annotated

from attrs import evolve, frozen

from rolebound._core.actions import Action
from rolebound._core.guards import effect
from rolebound._core.names import stored_as
from rolebound._text import clip, listing
from rolebound._work.changes import judged_trees
from rolebound._work.context import Context
from rolebound.runners import TestResult
from rolebound.runners._results import Names
from rolebound.testproof.brief import CheckedBrief
from rolebound.testproof.check_runner import CheckRunner
from rolebound.testproof.checks import Candidate, CheckResult, Suite, summary
from rolebound.testproof.refs import refs_digest
from rolebound.testproof.shell import NO_TESTS

_REPLY = 2000


@stored_as("run_checks")
@frozen
class RunChecks(Action):
    """Run the checks on your work as it is now. An unchanged tree is not run twice."""

    idle = True
    only: Annotated[tuple[str, ...], "Test ids or files; leave out for all."] = ()


def bench(context: Context) -> CheckRunner:
    brief: CheckedBrief = context.run.brief
    trees = context.get(judged_trees)
    commands = [*brief.commands(), *(check.command for check in brief.held_out_checks)]
    return CheckRunner(
        context=context,
        checks=brief.checks or (),
        base=trees.before,
        setup=brief.setup,
        in_place=brief.in_place,
        share=brief.shared_paths,
        refs=cache(lambda tree: refs_digest(context, tree, commands)),
        tolerated=Names(()) if brief.known_failures == "baseline" else brief.known(),
    )


def narrowed(on: CheckRunner, candidate: Candidate, only: Sequence[str]) -> Suite:
    # The runner is asked for more than is meant: whatever holds the text before any wildcard.
    suite = on.run(candidate, "work", [name.partition("*")[0].removeprefix("./") for name in only])
    if not only:
        return suite
    names = Names(only)
    files = Names(name.partition("::")[0] for name in only)

    def narrow(check: CheckResult) -> CheckResult:
        kept = (t for t in check.tests if t in names or (t.outcome == "broken" and t in files))
        problems = tuple(problem for problem in check.problems if problem != NO_TESTS)
        return evolve(check, tests=tuple(kept), problems=problems)

    return Suite(tuple(map(narrow, suite.checks)))


def failure(tests: Iterable[TestResult], size: int = 700) -> str:
    """The useful end of the first failure, on lines of its own."""
    test = next((test for test in tests if test.detail), None)
    if test is None:
        return ""
    lines = [line for line in test.detail[-size:].splitlines() if line.strip()]
    return "\n" + "\n".join(lines[1:] if len(test.detail) > size and lines[1:] else lines)


def left_out(suite: Suite) -> str:
    """What the scratch copy lacked, and how a brief can supply it. Empty if it lacked nothing."""
    lacking = dict.fromkeys(thing for check in suite.checks for thing in check.left_out)
    if not lacking:
        return ""
    return (
        f"Left out of the copy in which the checks ran: {listing(lacking, 5, '; ')}. If they need "
        "an ignored or untracked path, the brief can name it in shared_paths."
    )


def ids(names: Iterable[str]) -> str:
    return listing((clip(name, 120) for name in names), 6)


@effect(repeatable=True, name="take_baseline")
def take_baseline(context: Context) -> None:
    """Run the checks on the starting tree now, if the brief has them run in place.

    Such checks can see that tree only before it is changed, so make this the effect of `Briefed`.
    """
    if context.run.brief.in_place:
        bench(context).baseline()


@effect(repeatable=True, name="run_checks")
def run_checks(context: Context) -> str:
    only = context.action.only
    take_baseline.perform(context)
    suite = narrowed(bench(context), Candidate(context.get(judged_trees).after), only)
    if not suite.checks:
        return "This assignment has no checks."
    lines = []
    for check in suite.checks:
        # A narrowed result may come from a run of the whole suite, whose exit code is not theirs.
        shown = evolve(check, exit_code=None) if only and check.reported else check
        lines.append(f"`{clip(check.command, 200)}`: {summary(shown) or 'none of those tests'}.")
        if check.red:
            lines.append(f"Failing: {ids(test.id for test in check.red)}{failure(check.red)}")
        elif check.problems or shown.exit_code:
            lines.append(failure([check.as_test()]).strip())
        if check.flaky:
            lines.append(f"Passed only on a retry: {ids(check.flaky)}")
    if not suite.green:
        lines.append(left_out(suite))
    return clip("\n".join(filter(None, lines)), _REPLY)
