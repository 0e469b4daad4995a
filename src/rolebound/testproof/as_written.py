"""Which of the old tests fail as first written, and what excuses each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from attrs import evolve, frozen

from rolebound._text import listing
from rolebound.runners import TestResult
from rolebound.runners._results import Names
from rolebound.testproof.checks import CheckResult, Suite
from rolebound.testproof.gate import CODE, is_test_file
from rolebound.testproof.outcomes import fault, not_passing
from rolebound.testproof.plan import ProofPlan
from rolebound.testproof.proof import Fault

Tests = Sequence[TestResult]

_MISSING_NAME = re.compile(
    r"(?m)^(E +)?(Import|ModuleNotFound|Attribute|Name|Reference)Error\b|is not a function"
    r"|unexpected keyword argument"
)


@frozen
class Finding:
    faults: Sequence[Fault] = ()
    changed: Tests = ()
    waived: Tests = ()
    unobserved: Sequence[str] = ()


def judge(plan: ProofPlan) -> Finding:
    """Each test here carries its outcome at the start. A whole check counts as one test."""
    permitted, declared = Names(plan.permitted), Names(plan.declared)
    opaque = {check.command for check in plan.after.checks if not check.tests}

    def is_declared(test: TestResult) -> bool:
        # A check that reports no tests may hold any test that was declared.
        return test.passed and (test in declared or (test.id in opaque and bool(plan.declared)))

    failing = _failing(plan)
    waived = [test for test in failing if test in permitted]
    owed = [test for test in failing if test not in permitted]
    proved = _prove_changes(plan, [test for test in owed if is_declared(test)])
    owed = [test for test in owed if not is_declared(test)]
    spared = _bystanders(plan, owed, [*waived, *proved.changed])
    owed = [test for test in owed if test.id not in spared]

    commands = plan.brief.commands()
    tests = [test for test in owed if test.id not in commands]
    faults = [
        *fault("check_as_written", [test for test in owed if test.id in commands]),
        *fault("red_as_written", [test for test in tests if not test.passed]),
        *fault("broken_as_written", [test for test in tests if test.passed]),
    ]
    unloaded = f"These are unedited and pass, but their old file cannot load: {listing(spared)}."
    unobserved = [*proved.unobserved, *([unloaded] if spared else [])]
    return Finding([*faults, *proved.faults], proved.changed, waived, unobserved)


def _failing(plan: ProofPlan) -> list[TestResult]:
    def stays_red(test: TestResult) -> bool:
        now = plan.after.fate(test)
        return now is not None and now.red and plan.start.may_stay_red(test)

    failing = not_passing(plan.originals, plan.written, plan.gate.is_mixed)
    if plan.brief.in_place:  # The old tests cannot be run, so only the source can tell.
        edited = (t for t in plan.originals if plan.revision.is_edited(t, t))
        failing = [test for test in (*failing, *edited) if not test.passed]
    return [test for test in (*failing, *_failing_checks(plan, failing)) if not stays_red(test)]


def _failing_checks(plan: ProofPlan, failing: Tests) -> list[TestResult]:
    """The checks that fail as first written where no test's result shows it."""
    if plan.written is plan.after or plan.start.suite is None:
        return []
    shown = {test.id for test in failing}
    suites = (plan.start.suite, plan.written, plan.after)

    def fails(was: CheckResult, check: CheckResult, now: CheckResult) -> bool:
        if check.green or any(test.id in shown for test in (*was.tests, *check.tests)):
            return False
        if not check.tests:
            is_linter = not now.reported and _are_judged_elsewhere(plan)
            return not (is_linter or _is_first_suite(plan))
        # New code under old tests may miss a demand for coverage. Only new settings can hide more.
        return bool(check.problems) or not (check.red or all(map(is_test_file, plan.reverted)))

    return [
        evolve(was.as_test(), detail=check.output)
        for was, check, now in zip(*(suite.checks for suite in suites), strict=True)
        if fails(was, check, now)
    ]


def _are_judged_elsewhere(plan: ProofPlan) -> bool:
    """Whether another check ran all that was put back, so that a linter may object to it."""
    ran = {test.file for test in plan.written.tests.values()}
    return bool(ran) and all(
        path in ran
        or path.endswith("conftest.py")
        or (is_test_file(path) and not plan.gate.was(path))
        for path in plan.reverted
    )


def _is_first_suite(plan: ProofPlan) -> bool:
    """Whether the project had no tests, and the work only adds some."""
    old, reverted = plan.workspace.files(plan.trees.before), plan.reverted
    had_tests = any(CODE.search(path) and is_test_file(path) for path in old)
    rewritten = any(plan.gate.was(path) and plan.gate.is_whole(path) for path in reverted)
    return not had_tests and not rewritten and any(map(is_test_file, reverted))


def _prove_changes(plan: ProofPlan, claimed: Tests) -> Finding:
    """A declared test needs a new form that passes on the new code and fails on the old."""
    if not claimed:
        return Finding()
    after, revision, commands = plan.after, plan.revision, plan.brief.commands()
    old = {*(test.id for test in plan.originals), *commands}
    families = {test.family for test in claimed}
    now = [*after.tests.values(), *(check.as_test() for check in after.checks)]
    passing = [t for t in now if t.passed and (t.family in families or t.id not in old)]
    if families <= {test.family for test in passing}:  # None was renamed.
        passing = [test for test in passing if test.family in families]
    only = [] if families & {*commands} else sorted({test.family for test in passing})
    then = plan.on_old_code(only) if revision.pair(claimed, passing, loosely=True) else Suite()
    fates = {test: _fate(then, test) for test in passing}
    failed = dict.fromkeys(t for t, fate in fates.items() if fate in ("failed", "broken"))
    forms = revision.pair(claimed, [*{**failed, **fates}], loosely=True)

    # Cases move about within a parametrised test, so it is enough that as many of them fail.
    telling = Counter(test.family for test in failed)
    unloaded = {form.family for form in forms.values() if fates[form] == "broken"}
    proven, loosened = [], []
    for test, form in forms.items():
        telling[form.family] -= 1
        # A name that the old code lacks says nothing of what the test still checks.
        if telling[form.family] < 0 or (form.family in unloaded and revision.is_looser(test, form)):
            loosened.append(evolve(test, detail=""))
        else:
            proven.append(test)
    removed = [evolve(test, detail="") for test in claimed if test not in forms]
    names = listing(sorted(unloaded))
    caveat = f"These fail on the old code only by a missing name or a crash: {names}."
    faults = [*fault("loosened", loosened), *fault("removed", removed)]
    return Finding(faults, proven, unobserved=[caveat] if unloaded else [])


def _fate(suite: Suite, test: TestResult) -> str | None:
    """It is "broken" too if it only lacked a name, or the runner did not live to finish it."""
    result = suite.fate(test)
    if result and result.red and _MISSING_NAME.search(result.detail):
        return "broken"
    if result and result.outcome != "unrun":
        return result.outcome
    died = any(check.problems and check.exit_code != 0 for check in suite.checks)
    return "broken" if died else None


def _bystanders(plan: ProofPlan, failing: Tests, excused: Tests) -> dict[str, None]:
    """An excused test may take with it a name that its old file imports, and so break the file.

    The file's other tests are let through if they are unedited, and only files of tests changed.
    """
    files = {test.file for test in excused}
    if not files.union(t.file for t in plan.after.tests.values()).issuperset(plan.reverted):
        return {}

    def stood_by(test: TestResult) -> bool:
        then, now = plan.written.fate(test), plan.after.tests.get(test.id)
        unloaded = then is not None and then.outcome == "broken" and test.file in files
        green = test.passed and now is not None and now.passed
        return unloaded and green and not plan.revision.is_edited(test, test)

    return dict.fromkeys(test.id for test in failing if stood_by(test))
