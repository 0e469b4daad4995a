"""The brief's checks on any tree, and the `run_checks` tool."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Annotated

from attrs import evolve, frozen

from rolebound._core.actions import Action
from rolebound._core.guards import effect
from rolebound._core.names import stored_as
from rolebound._text import clip, listing
from rolebound._work.changes import judged_trees, snapshot, starting_point
from rolebound._work.context import Context
from rolebound._work.notes import Notice
from rolebound.runners._registry import installed
from rolebound.runners._results import Names
from rolebound.testproof import baselines
from rolebound.testproof.brief import CheckedBrief
from rolebound.testproof.check_runner import CheckRunner
from rolebound.testproof.checks import Candidate, CheckResult, Suite, failure, left_out, summary
from rolebound.testproof.gate.scripts import Scripts
from rolebound.testproof.refs import refs_digest
from rolebound.testproof.rules.findings import quoted
from rolebound.testproof.shell import NO_TESTS

_REPLY = 2000
_EXIT_CODE_ONLY = (
    "No known test runner or linter was found in {}, so expect only an exit code. Changing what "
    "such a check demands needs the coordinator's permission."
)


@stored_as("run_checks")
@frozen
class RunChecks(Action):
    """Run the checks on your work as it is now. Results are reused until a file changes."""

    idle = True
    only: Annotated[tuple[str, ...], "Test ids or files; leave out for all."] = ()


def check_runner(context: Context) -> CheckRunner:
    brief: CheckedBrief = context.run.brief
    trees = context.get(judged_trees)
    return CheckRunner(
        context=context,
        checks=brief.checks or (),
        base=trees.before,
        setup=brief.setup,
        in_place=brief.in_place,
        share=brief.shared_paths,
        refs=cache(lambda tree: refs_digest(context, tree, brief.all_commands())),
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


def ids(names: Iterable[str]) -> str:
    return listing((clip(name, 120) for name in names), 6)


@effect(repeatable=True, name="take_baseline")
def take_baseline(context: Context) -> None:
    """Do what must precede the work. Make this the effect of `Briefed`.

    Checks that run in place can see the starting tree only now, so they are run. Others begin to
    run on it in the background. Any check that seems to give only an exit code is named in the
    briefing.
    """
    if context.run.brief.in_place:
        baselines.baseline(check_runner(context))
    elif context.workspace.history((origin := context.run.origin.snapshot).head) == []:
        # Only the starting point is needed, and with no new commit it has not moved.
        context = context._knowing(snapshot, origin)
    baselines.start_in_background(context, check_runner)
    if not context.run.notes(Notice, last=1) and (opaque := _with_no_known_tool(context)):
        context.note(Notice(_EXIT_CODE_ONLY.format(listing(f"`{line}`" for line in opaque))))


def _with_no_known_tool(context: Context) -> list[str]:
    tree = context.get(starting_point).head_tree
    # A tool that only starts others, such as make, reads no source.
    readers = [runner.command for runner in installed() if runner.languages]
    unreported = (check.command for check in context.run.brief.checks or () if not check.report)
    scripts = {line: Scripts(context.workspace, tree, [line]).text for line in unreported}
    return [line for line, text in scripts.items() if not any(re.search(r, text) for r in readers)]


@effect(repeatable=True, name="run_checks")
def run_checks(context: Context) -> str:
    only = context.action.only
    take_baseline.perform(context)
    suite = narrowed(check_runner(context), Candidate(context.get(judged_trees).after), only)
    if not suite.checks:
        return "This assignment has no checks."
    lines = []
    for check in suite.checks:
        # A narrowed result may come from a run of the whole suite, whose exit code is not theirs.
        shown = evolve(check, exit_code=None) if only and check.reported else check
        lines.append(f"`{clip(check.command, 200)}`: {summary(shown) or 'none of those tests'}.")
        if check.red:
            lines.append(f"Failing: {ids(test.id for test in check.red)}{failure(check.red)}")
        elif check.findings and check.exit_code:
            lines.append(quoted(check.findings).strip())
        elif check.problems or shown.exit_code:
            lines.append(failure([check.as_test()]).strip())
        if check.flaky:
            lines.append(f"Passed only on a retry: {ids(check.flaky)}")
    if not suite.green:
        lines.append(left_out(suite))
    return clip("\n".join(filter(None, lines)), _REPLY)
