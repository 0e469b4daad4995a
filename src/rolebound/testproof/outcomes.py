"""Pure comparisons of results: at the start, on the work, and with the tests as first written."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from attrs import evolve, frozen

from rolebound._text import clip
from rolebound.runners import TestResult
from rolebound.runners._results import Names
from rolebound.testproof.checks import CheckResult, Suite
from rolebound.testproof.proof import Fault, FaultKind
from rolebound.testproof.run_checks import failure


@frozen
class Start:
    """The baseline, and what the brief makes of it."""

    suite: Suite | None
    known: Names
    must_pass: Names

    def was_red(self, test: TestResult) -> bool:
        fate = self.suite.fate(test) if self.suite else None
        return fate is not None and fate.red

    def may_stay_red(self, test: TestResult) -> bool:
        if test in self.must_pass:
            return False
        if self.suite is None:  # With no baseline, only a test's own name can excuse it.
            return test in self.known and not self.known.has_path("any other")
        return test in self.known and self.was_red(test)

    def checks(self, suite: Suite) -> Sequence[CheckResult | None]:
        return self.suite.checks if self.suite else [None] * len(suite.checks)


def fault(kind: FaultKind, tests: Sequence[TestResult]) -> Iterator[Fault]:
    if tests:
        yield Fault(kind, tuple(test.id for test in tests), failure(tests))


def failures(start: Start, after: Suite, permitted: Names) -> Iterator[Fault]:
    """Why the checks do not pass on the work."""
    for was, check in zip(start.checks(after), after.checks, strict=True):
        if trouble := _trouble(start, was, check, permitted):
            output = "" if check.red else failure([check.as_test()])
            yield Fault("check", (), f"`{clip(check.command, 200)}`: {trouble}.{output}")
    red = [test for test in after.tests.values() if test.red and not start.may_stay_red(test)]
    yield from fault("still_red", [test for test in red if start.was_red(test)])
    yield from fault("red", [test for test in red if not start.was_red(test)])


def _trouble(start: Start, was: CheckResult | None, check: CheckResult, permitted: Names) -> str:
    if check.problems:
        return "; ".join(check.problems)
    if was and was.reported and not check.reported and check.as_test() not in permitted:
        return (
            f"it gave no report on its tests, as it did at the start (exit code {check.exit_code})"
        )
    if check.exit_code == 0:
        return ""
    if not check.red:
        if not check.reported and start.may_stay_red(check.as_test()):
            return ""
        already = ", and was red at the start too" if was and not was.green else ""
        return f"it exited with code {check.exit_code}{already}"
    # Known failures explain the code that they gave at the start. Some runners exit with a count.
    if was and was.red and all(map(start.may_stay_red, check.red)):
        counts = was.exit_code == len(was.red) and check.exit_code == len(check.red)
        if check.exit_code != was.exit_code and not counts and not was.problems:
            return f"it exited with code {check.exit_code}, which the known failures do not explain"
    return ""


def unmet_targets(names: Sequence[str], start: Start, after: Suite) -> Iterator[Fault]:
    """The names in `must_pass` that no passing test answers to. Red ones are refused already."""
    tests = [*after.tests.values(), *(check.as_test() for check in after.checks)]
    targets = [test for test in tests if test in start.must_pass]

    def unmet(name: str) -> bool:
        named = Names([name])
        return all(test.skipped for test in targets if test in named)

    if missing := tuple(filter(unmet, names)):
        yield Fault("must_pass", missing)


def originals(start: Start, written: Suite, is_old: Callable[[str], bool]) -> list[TestResult]:
    """The tests that ran at the start, or would have.

    Those in a file that could not be loaded, or was never reached, are first seen in `written`,
    and count as red.
    """
    before = start.suite.tests.values() if start.suite else ()
    ran = [test for test in before if not test.skipped and test.outcome != "broken"]
    seen = {test.file for test in before if test.outcome != "broken"}
    loaded = {test.id for test in before if test.outcome != "broken"}
    unseen = (t for t in written.tests.values() if t.id not in loaded and not t.skipped)
    hidden = [
        evolve(test, outcome="failed")
        for test in (unseen if start.suite else ())
        if start.was_red(test) or (test.file not in seen and is_old(test.file))
    ]
    # A file that could not be loaded has not gone green by being skipped.
    reached = {parent for test in hidden for parent in test.parents()}
    skipped = {
        parent for test in written.tests.values() if test.skipped for parent in test.parents()
    }
    dodged = [
        t for t in before if t.outcome == "broken" and t.id in skipped and t.id not in reached
    ]
    # Nor has a target that was marked as failing, by being edited.
    marked = [
        evolve(test, outcome="failed")
        for test in before
        if test.outcome == "xfailed"
        and test in start.must_pass
        and written.tests.get(test.id) == test
    ]
    return [*ran, *hidden, *dodged, *marked]


def not_passing(
    tests: Sequence[TestResult], written: Suite, is_source: Callable[[str], bool]
) -> list[TestResult]:
    """Those of the original tests that do not pass as first written, with the way they failed."""

    def group(test: TestResult) -> str:
        return test.family if test.family != test.id else test.file

    # With the same test code, another id comes from the source or from chance: a parameter, say.
    old = {test.id for test in tests}
    spare = Counter(group(t) for t in written.tests.values() if t.passed and t.id not in old)
    stopped = (check.output for check in written.checks if check.problems or not check.tests)
    cause = next(stopped, "") if not written.green else ""
    failing = []
    for test in tests:
        fate = written.fate(test)
        if fate is None and spare[group(test)] > 0:
            spare[group(test)] -= 1
        elif fate is None and test.passed and is_source(test.file):
            pass  # A doctest left with its function. The suite's size accounts for it.
        elif fate is None or not fate.passed:
            why = fate.detail or f"It was {fate.outcome}." if fate else cause or "It did not run."
            failing.append(evolve(test, detail=why))
    return failing
