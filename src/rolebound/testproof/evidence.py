"""All that has been observed of one piece of work. It is a plain value: reading it runs nothing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from attrs import field, frozen

from rolebound.runners import TestResult
from rolebound.runners._results import Names
from rolebound.testproof.brief import CheckedBrief
from rolebound.testproof.cases import same_cases
from rolebound.testproof.checks import CheckResult, Purpose, Suite
from rolebound.testproof.sources.bodies import is_source
from rolebound.testproof.sources.revision import Revision
from rolebound.testproof.sources.suppressions import Suppression


@frozen(kw_only=True)
class Diff:
    """What the work changed.

    Attributes:
        paths: Every file that it added, changed or deleted.
        old: What those held at the start. One that is new, or too large to read, is not here.
        new: What they hold now.
        suppressions: Those that it added.
    """

    paths: frozenset[str] = frozenset()
    old: Mapping[str, bytes] = field(factory=dict)
    new: Mapping[str, bytes] = field(factory=dict)
    suppressions: tuple[Suppression, ...] = ()

    @cached_property
    def moved(self) -> Mapping[str, str]:
        """For each file that was moved with most of its lines, where it was."""
        gone = {
            path: {*data.splitlines()} for path, data in self.old.items() if path not in self.new
        }
        moved = {}
        for path in sorted(self.new.keys() - self.old.keys()):
            lines = {*self.new[path].splitlines()}
            origins = (old for old, had in gone.items() if 2 * len(had & lines) > len(had))
            if origin := next(origins, None):
                moved[path] = origin
                del gone[origin]
        return moved


@frozen(kw_only=True)
class GateChanges:
    """What the work did to the gate.

    Attributes:
        changed: The gate files that it changed.
        permitted: Those that the brief or the coordinator allows to change.
        put_back: Those that are put back to run the tests as first written.
        test_parts: Those that are tests, their helpers or their data, and not settings or scripts.
        samples: Those of them that are data which a check's own commands or scripts read.
        edited_in_place: The files among `put_back` that were there at the start.
        old_test_files: The files of known tests that were part of the gate at the start.
        mixed_files: Those of them that are source with tests inside.
        new_mixed_files: The source files with tests inside that the work added.
        is_first_suite: Whether the project had no tests, and the work only adds some.
        own_scripts: The scripts that a check names and the worker itself wrote.
    """

    changed: tuple[str, ...] = ()
    permitted: tuple[str, ...] = ()
    put_back: tuple[str, ...] = ()
    test_parts: frozenset[str] = frozenset()
    samples: frozenset[str] = frozenset()
    edited_in_place: frozenset[str] = frozenset()
    old_test_files: frozenset[str] = frozenset()
    mixed_files: frozenset[str] = frozenset()
    new_mixed_files: frozenset[str] = frozenset()
    is_first_suite: bool = False
    own_scripts: tuple[str, ...] = ()

    @property
    def settings(self) -> tuple[str, ...]:
        """The settings and scripts among `put_back`, with the data that those scripts judge by."""
        runners_own = self.test_parts - self.samples
        return tuple(path for path in self.put_back if path not in runners_own)


@frozen(kw_only=True)
class Evidence:
    """What the rules judge.

    Attributes:
        brief: The run's.
        declared: The names that the worker gave to `change_tests`.
        permitted: The names that the brief or the coordinator allows to change.
        baseline: None if the checks run in place, and the starting tree went unobserved.
        work: The results on the tree that is handed over.
        runs: The results of the further runs that have been made.
        diff: What the work changed.
        gate: What it did to the gate.
        revision: The tests' source, then and now.
        withheld: The variables that the checks were not given, and that the project mentions.
        linked_changes: The ignored files that checks use, and that changed during the run.
    """

    brief: CheckedBrief
    declared: Names = field(factory=lambda: Names(()))
    permitted: Names = field(factory=lambda: Names(()))
    baseline: Suite | None = None
    work: Suite = field(factory=Suite)
    runs: Mapping[Purpose, Suite] = field(factory=dict)
    diff: Diff = field(factory=Diff)
    gate: GateChanges = GateChanges()
    revision: Revision = field(factory=Revision)
    withheld: tuple[str, ...] = ()
    linked_changes: tuple[str, ...] = ()

    @property
    def written(self) -> Suite:
        """The results of the tests as first written, on the new code."""
        return self.runs.get("as first written", self.work)

    @property
    def lacks_written(self) -> bool:
        """Whether the tests have yet to be run as first written."""
        is_needed = bool(self.gate.put_back) and not self.brief.in_place
        return is_needed and "as first written" not in self.runs

    def beside_baseline(self, suite: Suite) -> Iterator[tuple[CheckResult | None, CheckResult]]:
        """Each check's result at the start, and in this suite."""
        before = self.baseline.checks if self.baseline else [None] * len(suite.checks)
        return zip(before, suite.checks, strict=True)

    def at_start(self, test: TestResult) -> TestResult | None:
        """What became at the start of a test of the work, whatever its id was then."""
        if self.baseline is None:
            return None
        return self.baseline.fate(self._same_cases.get(test.id, test))

    def on_the_work(self, test: TestResult) -> TestResult | None:
        """What became on the work of a test of the start, whatever its id is now."""
        return self.work.fate(self._later_cases.get(test.id, test))

    def moved_to(self, test: TestResult) -> TestResult | None:
        """The test of the work that a test of the start is, under its own id or another."""
        return self.work.tests.get(test.id) or self._renames.get(test.id)

    def is_declared(self, test: TestResult) -> bool:
        """Whether a test of the start may be excused by its new form, if that is proved."""
        finds_them = self.brief.test_changes == "prove"
        return test in self.declared or (finds_them and self._may_be_edited(test))

    def _may_be_edited(self, test: TestResult) -> bool:
        """Whether its file, its helpers or any test data changed. New set-up alone is no edit."""
        edited = self.gate.edited_in_place
        has_new_data = not all(map(is_source, edited & self.gate.test_parts))
        if test.file in self.diff.paths or has_new_data:
            return True
        return bool(edited) and not self.revision.is_untouched(test, self.moved_to(test) or test)

    def was_red(self, test: TestResult) -> bool:
        """Whether a test of the work was red at the start."""
        then = self.at_start(test)
        return then is not None and then.red

    def is_worse(self, test: TestResult) -> bool:
        """Whether a test fails in more of its subtests than it did at the start."""
        then = self.at_start(test)
        return then is not None and 0 < then.failed_subtests < test.failed_subtests

    def may_stay_red(self, test: TestResult) -> bool:
        """Whether a test of the work is a known failure."""
        if test in self.must_pass or self.is_worse(test):
            return False
        if self.baseline is None:  # With no baseline, only a test's own name can excuse it.
            return self.is_named_failure(test)
        as_it_was = self._same_cases.get(test.id, test)
        return as_it_was in self._known_failures and self.was_red(test)

    def check_may_stay_red(self, check: CheckResult) -> bool:
        """Any new failure could hide behind an old exit code, so the brief must name the check."""
        return self.is_named_failure(check.as_test()) and self.may_stay_red(check.as_test())

    def is_named_failure(self, test: TestResult) -> bool:
        """Whether `known_failures` covers it by a name, and not by "baseline" or a bare `*`."""
        return test in self._named_failures

    def is_known(self, name: str) -> bool:
        """Whether `known_failures` covers a check, a file or a linter's code."""
        return self._known_failures.has_path(name)

    @cached_property
    def must_pass(self) -> Names:
        return Names(self.brief.must_pass)

    @cached_property
    def _known_failures(self) -> Names:
        return self.brief.known()

    @cached_property
    def _named_failures(self) -> Names:
        known = self.brief.known_failures
        return Names(() if known == "baseline" else (name for name in known if name.strip("*/ ")))

    @cached_property
    def _same_cases(self) -> Mapping[str, TestResult]:
        before = self.baseline.tests.values() if self.baseline else ()
        return same_cases(before, self.work.tests.values(), self.diff.paths)

    @cached_property
    def _renames(self) -> Mapping[str, TestResult]:
        before, now = self.baseline.tests if self.baseline else {}, self.work.tests
        gone = [test for id, test in before.items() if id not in now]
        come = [test for id, test in now.items() if id not in before]
        return {test.id: became for test, became in self.revision.renames(gone, come).items()}

    @cached_property
    def _later_cases(self) -> Mapping[str, TestResult]:
        return {then.id: self.work.tests[id] for id, then in self._same_cases.items()}
