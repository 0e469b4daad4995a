"""A check, and what running it showed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

from attrs import Attribute, field, frozen, validators

from rolebound._core.brief import not_blank
from rolebound._core.names import stored_as
from rolebound._text import listing
from rolebound.runners import Finding, TestResult
from rolebound.runners._results import merge

STDOUT = "-"

Purpose = Literal[
    "start",
    "work",
    "as first written",
    "old settings",
    "old data",
    "old code",
    "old file",
    "unsuppressed",
    "held out",
]


def _inside(_: object, attribute: Attribute[str | None], report: str | None) -> None:
    if report is not None and (not report or report.startswith("/") or ".." in report.split("/")):
        raise ValueError(f"report must be a path or a glob inside the workspace, not {report!r}")


@frozen
class Check:
    """A shell line that must pass. The usual test runners and linters report unasked."""

    command: str = field(validator=not_blank)
    report: str | None = field(default=None, kw_only=True, validator=_inside)
    """For other tools, the JUnit XML, TAP or SARIF that it writes: a path, a glob, or "-"."""
    timeout: float = field(default=1800, kw_only=True, validator=validators.gt(0))
    retries: int = field(default=0, kw_only=True, validator=validators.ge(0))
    """How often a failing run is repeated, for a flaky suite."""

    @classmethod
    def from_text(cls, command: str) -> Check:
        return cls(command)


@frozen
class Candidate:
    """What checks run on: a tree, with some files given other content."""

    tree: str
    patches: Mapping[str, bytes] = field(factory=dict)


@frozen
class Rewrite:
    """A file that a check wrote or deleted in its copy of the tree."""

    path: str
    is_new: bool = False
    digest: str = ""
    diff: str = field(default="", eq=False)


@frozen(kw_only=True)
class CheckResult:
    command: str
    exit_code: int | None
    seconds: float = 0.0
    reported: bool = False
    """Whether a runner reported on its tests. If not, the exit code is all that is known."""
    tests: tuple[TestResult, ...] = ()
    linted: bool = False
    """Whether a linter's results were read."""
    findings: tuple[Finding, ...] = ()
    exit_past_findings: int | None = 0
    """How it exited once its linters had been told to pass by the files with findings."""
    rewritten: tuple[Rewrite, ...] = ()
    problems: tuple[str, ...] = ()
    """Why this is no pass, whatever its tests did."""
    hooks: tuple[str, ...] = ()
    output: str = ""
    """The end of what it printed."""
    flaky: tuple[str, ...] = ()
    """What failed in an earlier attempt, and passed in this one."""
    left_out: tuple[str, ...] = ()
    """For each thing that the scratch copy lacked, its path and why."""

    @property
    def red(self) -> list[TestResult]:
        return [test for test in self.tests if test.red]

    @property
    def green(self) -> bool:
        return self.exit_code == 0 and not self.problems and not self.red

    @property
    def own_exit_code(self) -> int | None:
        """The exit code, less what findings account for."""
        return self.exit_past_findings if self.findings and self.exit_code else self.exit_code

    @property
    def fails_unexplained(self) -> bool:
        """Whether it fails, and no red test or finding shows why."""
        return self.own_exit_code != 0 and not self.red

    @property
    def stopped_early(self) -> bool:
        """Whether it failed without a whole set of results.

        Some reports leave out a file that cannot load, and so show no red test.
        """
        return bool(self.problems) or self.fails_unexplained or (not self.green and not self.tests)

    def as_test(self) -> TestResult:
        """The whole check as one test, whose id is its command."""
        return TestResult(self.command, "passed" if self.green else "failed", "", self.output)


@frozen
class Suite:
    """The results of all the checks on one candidate."""

    checks: tuple[CheckResult, ...] = ()

    @cached_property
    def tests(self) -> Mapping[str, TestResult]:
        return merge(test for check in self.checks for test in check.tests)

    @property
    def green(self) -> bool:
        return all(check.green for check in self.checks)

    def fate(self, test: TestResult) -> TestResult | None:
        """This suite's result for a test, or for the file or group that kept it from running."""
        found = (self.tests.get(name) for name in (*test.parents(), test.file, "."))
        whole = (check.as_test() for check in self.checks if check.command == test.id)
        holders = (r for r in found if r and (r.id == test.id or not r.passed))
        return next(holders, None) or next(whole, None)


@stored_as("check_run")
@frozen(kw_only=True)
class CheckRun:
    """One attempt at one check, as the journal records it. `run.notes(CheckRun)` lists them.

    Attributes:
        command: Its shell line. That of a held-out check is withheld.
        exit_code: None if it gave none.
        seconds: How long it took.
        purpose: What it ran on: "start"; "work"; the work with the gate "as first written", or with
            its "old settings" or "old data"; the "old code" with the changed tests, or with
            each in its "old file"; the work "unsuppressed"; or "held out".
        tree: The tree that it ran on.
        summary: Such as "4 passed, 1 failed; exit code 1".
        result: The key of its full results on the run's shelf. Their form is internal.
    """

    command: str
    exit_code: int | None
    seconds: float
    purpose: Purpose
    tree: str
    summary: str
    result: str


def tally(tests: Iterable[TestResult]) -> str:
    """Such as "4 passed, 1 failed"."""
    outcomes = [test.outcome for test in tests]
    words = {"broken": "could not be loaded", "unrun": "did not run", "xfailed": "failed as marked"}
    return ", ".join(
        f"{outcomes.count(outcome)} {words.get(outcome, outcome)}"
        for outcome in ("passed", "failed", "broken", "unrun", "skipped", "xfailed")
        if outcome in outcomes
    )


def summary(result: CheckResult) -> str:
    count = len(result.findings)
    findings = [f"{count} finding{'s' * (count > 1)}"] if count else []
    ending = [] if result.exit_code is None else [f"exit code {result.exit_code}"]
    return "; ".join(filter(None, [tally(result.tests), *findings, *ending, *result.problems]))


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
        "an ignored or untracked path, whoever set the checks can list it in shared_paths."
    )
