"""Results per test, as a role's own guards see them.

These values are public, and journalled as facts. They hold less than the proof's own, so that those
are free to change.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from attrs import frozen

from rolebound import runners
from rolebound.runners._results import Names, TestOutcome
from rolebound.testproof import checks as inner
from rolebound.testproof.checks import failure

Outcome = Literal["passed", "failed", "error", "skipped", "unfinished"]

_INNER: Mapping[Outcome, TestOutcome] = {
    "passed": "passed",
    "failed": "failed",
    "error": "broken",
    "skipped": "skipped",
    "unfinished": "unrun",
}
_PUBLIC: Mapping[TestOutcome, Outcome] = {
    **{theirs: ours for ours, theirs in _INNER.items()},
    "xfailed": "skipped",
}


@frozen
class TestResult:
    """What became of one test.

    Attributes:
        id: The runner's id for it. For an error, that of the file or group.
        outcome: "passed"; "failed"; "error", for a file or group that could not be loaded, so that
            its tests are unknown; "skipped", which includes a test that failed as it was marked
            to; or "unfinished", if the runner found it but stopped before its end.
        file: Where it is defined, if the runner says.
        detail: The end of what the runner said of a failure or an error.
    """

    __test__ = False  # Not a test, whatever pytest makes of the name.

    id: str
    outcome: Outcome
    file: str = ""
    detail: str = ""

    @property
    def excerpt(self) -> str:
        """The last lines of `detail`, few enough to quote in a refusal."""
        return failure([inner_test(self)]).removeprefix("\n")


@frozen
class CheckResult:
    """What became of one check.

    Attributes:
        command: Its shell line.
        passed: Whether it ended with exit code 0, a whole report and no failure or error.
        tests: What its runner reported. Empty if only the exit code is known.
        output: The end of what it printed.
    """

    command: str
    passed: bool
    tests: tuple[TestResult, ...] = ()
    output: str = ""


@frozen
class Results:
    """What the brief's checks showed on one tree.

    Attributes:
        checks: In the order in which they ran. Each has its `command`, whether it `passed`, the
            `tests` that its runner reported, and the end of its `output`.
    """

    checks: tuple[CheckResult, ...] = ()

    @property
    def tests(self) -> tuple[TestResult, ...]:
        """Every test once. One that several checks ran has the worst of its outcomes."""
        return tuple(map(_public_test, self._suite.tests.values()))

    def named(self, name: str) -> tuple[TestResult, ...]:
        """Find what a name stands for.

        Args:
            name: A test's id or bare name; a function, class, file or folder that holds tests; a
                pattern with `*`; or a check's command, which stands for the check as one test.

        Returns:
            Those tests, or else the file or group that kept them from running, or else nothing.
        """
        suite, names = self._suite, Names([name])
        found = [c.as_test() for c in suite.checks if c.command.strip() == name.strip()]
        found = found or [test for test in suite.tests.values() if test in names]
        if not found and (holder := suite.fate(runners.TestResult(name, "passed"))):
            found = [holder]
        return tuple(map(_public_test, found))

    def passes(self, name: str) -> bool:
        """Whether a test of this name passed, and any others passed or were skipped.

        Args:
            name: As for `named`.
        """
        return {test.outcome for test in self.named(name)} - {"skipped"} == {"passed"}

    @cached_property
    def _suite(self) -> inner.Suite:
        return inner.Suite(tuple(map(_inner_check, self.checks)))


def public_results(suite: inner.Suite) -> Results:
    return Results(
        tuple(
            CheckResult(c.command, c.green, tuple(map(_public_test, c.tests)), c.output)
            for c in suite.checks
        )
    )


def _public_test(test: runners.TestResult) -> TestResult:
    return TestResult(test.id, _PUBLIC[test.outcome], test.file, test.detail)


def inner_test(test: TestResult) -> runners.TestResult:
    return runners.TestResult(test.id, _INNER[test.outcome], test.file, test.detail)


def _inner_check(check: CheckResult) -> inner.CheckResult:
    return inner.CheckResult(
        command=check.command,
        exit_code=0 if check.passed else 1,
        tests=tuple(map(inner_test, check.tests)),
        output=check.output,
    )
