"""Which of the old tests do not pass as first written, and what excuses each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from rolebound._text import listing
from rolebound.runners import TestResult
from rolebound.testproof.checks import CheckResult
from rolebound.testproof.evidence import Evidence
from rolebound.testproof.gate.file_names import is_settings, is_test_file
from rolebound.testproof.proof import Fault, FaultKind, fault
from rolebound.testproof.rules import findings
from rolebound.testproof.rules.originals import originals
from rolebound.testproof.sources.bodies import is_source

Tests = Sequence[TestResult]


@frozen
class Standing:
    """Where the old tests stand. Each carries its outcome at the start, and its failure since.

    A whole check counts as one test.

    Attributes:
        waived: Those that the brief or the coordinator permits to change.
        declared: Those that the worker declared, and whose new forms are yet to be judged.
        unexcused: The rest.
        faults: The refusals for those.
        caveats: What was let through on weaker evidence.
    """

    waived: Tests
    declared: Tests
    unexcused: Tests
    faults: Sequence[Fault]
    caveats: Sequence[str]


def standing(evidence: Evidence) -> Standing:
    tests = _failing_tests(evidence)
    checks = _failing_checks(evidence, tests)
    waived = [test for test in (*tests, *checks) if test in evidence.permitted]
    spared = {t.id: t for t in bystanders(evidence) if _passes_with_old_data(evidence, t)}
    owed = [test for test in tests if test not in evidence.permitted and test.id not in spared]
    declared = {test.id: test for test in owed if test.passed and evidence.is_declared(test)}
    owed = [test for test in owed if test.id not in declared]
    owed_checks = [check for check in checks if check not in evidence.permitted]
    broken: FaultKind = "needs_new_settings" if _only_settings(evidence) else "broken_as_written"
    faults = [
        *fault("check_as_written", owed_checks),
        *fault("red_as_written", [test for test in owed if not test.passed]),
        *fault(broken, [test for test in owed if test.passed]),
    ]
    caveat = (
        f"These are unedited and pass, but could not be run as first written: {listing(spared)}."
    )
    caveats = [caveat] if spared else []
    return Standing(waived, [*declared.values()], [*owed, *owed_checks], faults, caveats)


def _only_settings(evidence: Evidence) -> bool:
    """Whether nothing else that was put back can have changed an old test's result."""
    gate = evidence.gate
    others = {*gate.put_back} - {*gate.settings}
    may_matter = others & gate.edited_in_place or any(map(is_settings, others))
    return bool(gate.settings) and not may_matter


def bystanders(evidence: Evidence) -> list[TestResult]:
    """The unedited tests that pass on the work, and whose old form cannot even be run on it.

    One renamed function is enough to keep a whole file, or a whole package, from loading. And a
    test inside a source file cannot be put back once its code has moved to another.
    """

    # A test that moved may have taken its data along, and then cannot be given the old.
    old_parts = evidence.gate.edited_in_place & evidence.gate.test_parts
    may_have_moved = all(map(is_source, old_parts))

    def stood_by(test: TestResult) -> bool:
        now = evidence.moved_to(test) if may_have_moved else evidence.work.tests.get(test.id)
        if now is None or not now.passed or not _could_not_run(evidence, test):
            return False
        untouched = evidence.revision.is_untouched(test, now)
        if untouched is None:
            return bool(now.file) and now.file not in evidence.diff.paths
        return untouched

    failing = _failing_tests(evidence)
    return [test for test in failing if test not in evidence.permitted and stood_by(test)]


def _passes_with_old_data(evidence: Evidence, test: TestResult) -> bool:
    if (suite := evidence.runs.get("old data")) is None:
        return True
    result = suite.fate(evidence.moved_to(test) or test)
    return result is not None and result.passed


def _could_not_run(evidence: Evidence, test: TestResult) -> bool:
    if result := evidence.written.fate(test):
        return result.outcome in ("broken", "unrun")
    is_cut_short = any(check.stopped_early for check in evidence.written.checks)
    return is_cut_short or test.file in evidence.gate.mixed_files


def _failing_tests(evidence: Evidence) -> list[TestResult]:
    def stays_red(test: TestResult) -> bool:
        now, written = evidence.on_the_work(test), evidence.written.fate(test)
        if written is not None and evidence.is_worse(written):
            return False
        return now is not None and now.red and not test.passed and evidence.may_stay_red(now)

    tests = originals(evidence)
    failing = list(_not_passing(evidence, tests))
    if evidence.brief.in_place:  # The old tests cannot be run, so only the source can tell.
        edited = (test for test in tests if evidence.revision.is_edited(test, test))
        failing = [test for test in (*failing, *edited) if not test.passed]
    return [test for test in failing if not stays_red(test)]


def _not_passing(evidence: Evidence, tests: Tests) -> Iterator[TestResult]:
    """Those of the tests that do not pass as first written, with the way that they failed."""
    written = evidence.written
    absent = _Absences(evidence, tests)
    cause = next((check.output for check in written.checks if check.stopped_early), "")
    for test in tests:
        result = written.fate(test)
        if result is None and not absent.is_explained(test):
            yield evolve(test, detail=cause or "It did not run.")
        elif result is not None and not result.passed:
            yield evolve(test, detail=result.detail or f"It was {result.outcome}.")


class _Absences:
    """Why an old test may rightly have no result, though its code is as first written."""

    def __init__(self, evidence: Evidence, tests: Tests) -> None:
        self._evidence = evidence
        old = {test.id for test in tests}
        passed = [test for test in evidence.written.tests.values() if test.passed]
        self._new_ids = Counter(self._group(test) for test in passed if test.id not in old)
        self._families = {test.family for test in passed if test.family != test.id}
        self._is_whole = not any(check.problems for check in evidence.written.checks)

    def is_explained(self, test: TestResult) -> bool:
        """It uses up the explanation, so ask once for each test."""
        if self._new_ids[self._group(test)] > 0:  # Its id comes from the code, or from chance.
            self._new_ids[self._group(test)] -= 1
            return True
        # The suite's size accounts for a test that left with its function, and for a case that
        # the code no longer generates.
        follows_code = self._left_with_its_code(test) or test.family in self._families
        return test.passed and self._is_whole and follows_code

    def _left_with_its_code(self, test: TestResult) -> bool:
        """A doctest is not traced to its source, and so is taken to have."""
        is_inline = test.file in self._evidence.gate.mixed_files
        return is_inline and self._evidence.revision.has_lost_its_code(test) is not False

    @staticmethod
    def _group(test: TestResult) -> str:
        return test.family if test.family != test.id else test.file


def _failing_checks(evidence: Evidence, failing: Tests) -> list[TestResult]:
    """The checks that fail under the gate as it was, where no test's result shows it."""
    if evidence.baseline is None or evidence.written is evidence.work:
        return []
    shown = {test.id for test in failing}
    settings = evidence.runs.get("old settings", evidence.work)
    suites = (evidence.baseline, evidence.written, settings, evidence.work)
    failed = []
    for was, written, under_old_settings, now in zip(*(s.checks for s in suites), strict=True):
        is_shown = any(test.id in shown for test in (*was.tests, *written.tests))
        why = _fails_with_old_tests(evidence, written, now, is_shown=is_shown)
        if why is None and under_old_settings is not now:
            why = _fails_under_old_settings(evidence, was, under_old_settings)
        stays_red = not now.green and evidence.check_may_stay_red(now) and not now.findings
        if why is not None and not stays_red:
            failed.append(evolve(was.as_test(), detail=why))
    return failed


def _fails_with_old_tests(
    evidence: Evidence, written: CheckResult, now: CheckResult, *, is_shown: bool
) -> str | None:
    """Why, or None if it does not. What a linter or a coverage gate says of them is no matter."""
    updated = (r for r in written.rewritten if not r.is_new and _is_expected_output(r.path))
    if rewrite := next((r for r in updated if r not in now.rewritten), None):
        return f"It rewrote {rewrite.path}, which the old tests compare with.\n{rewrite.diff}"
    if is_shown or (not written.tests and evidence.gate.is_first_suite):
        return None
    if written.problems:
        return written.output
    if not written.tests and written.fails_unexplained:
        is_linter = not now.reported and _ran_elsewhere(evidence)
        return None if is_linter else written.output
    return None


def _fails_under_old_settings(
    evidence: Evidence, was: CheckResult, check: CheckResult
) -> str | None:
    if refused := next(findings.faults(evidence, was, check), None):
        return refused.detail
    if check.fails_unexplained and not evidence.gate.is_first_suite:
        # New tests may need new settings in order to start, and the old ones have been judged.
        return None if check.problems and check.reported else check.output
    return None


def _is_expected_output(path: str) -> bool:
    return is_test_file(path) and not is_source(path)


def _ran_elsewhere(evidence: Evidence) -> bool:
    """Whether another check ran all the old tests that were put back."""
    gate, ran = evidence.gate, {test.file for test in evidence.written.tests.values()}
    old_tests = gate.edited_in_place & gate.test_parts
    return bool(ran) and all(path in ran or is_settings(path) for path in old_tests)
