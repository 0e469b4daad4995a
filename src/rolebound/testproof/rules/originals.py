"""Which tests there were at the start. The baseline alone does not show them all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attrs import evolve

from rolebound.runners import TestResult
from rolebound.testproof.checks import Suite
from rolebound.testproof.evidence import Evidence


def originals(evidence: Evidence) -> list[TestResult]:
    """The tests that ran at the start, or would have, each with its outcome then."""
    baseline = evidence.baseline
    if baseline is None:
        return []
    ran = [t for t in baseline.tests.values() if not t.skipped and t.outcome != "broken"]
    hidden = list(_hidden(evidence, baseline))
    return [*ran, *hidden, *_dodged(evidence, baseline, hidden), *_marked(evidence, baseline)]


def _hidden(evidence: Evidence, baseline: Suite) -> Iterator[TestResult]:
    """Those that could not be loaded, or were never reached. They count as red.

    They are first seen when the tests are run as first written.
    """
    loaded = [test for test in baseline.tests.values() if test.outcome != "broken"]
    ids, families = {test.id for test in loaded}, {test.family for test in loaded}
    files = {test.file for test in loaded}
    was_cut_short = any(check.problems for check in baseline.checks)

    def was_missed(test: TestResult) -> bool:
        if test.family in families:  # It is a case that the new code generates.
            return False
        if not test.file:  # With the gate put back, every test is an old one.
            # A whole build that fails only now is no test, and those that it holds speak for it.
            holders = (name for other in loaded for name in (*other.parents(), "."))
            is_a_build = test.outcome == "broken" and test.id in holders
            return evidence.written is not evidence.work and not is_a_build
        is_old = test.file in evidence.gate.old_test_files
        if test.file in files:
            return is_old and was_cut_short and evidence.revision.old.body(test) is not None
        return is_old

    for test in evidence.written.tests.values():
        then = baseline.fate(test)
        is_unseen = test.id not in ids and not test.skipped
        if is_unseen and ((then is not None and then.red) or was_missed(test)):
            yield evolve(test, outcome="failed")


def _dodged(evidence: Evidence, baseline: Suite, hidden: Sequence[TestResult]) -> list[TestResult]:
    """A file that could not be loaded has not gone green by being skipped."""
    reached = {parent for test in hidden for parent in (*test.parents(), test.file)}
    skipped = (test for test in evidence.written.tests.values() if test.skipped)
    only_skipped = {parent for test in skipped for parent in test.parents()} - reached
    return [t for t in baseline.tests.values() if t.outcome == "broken" and t.id in only_skipped]


def _marked(evidence: Evidence, baseline: Suite) -> Iterator[TestResult]:
    """Nor has a target that was marked as failing, by being edited."""
    for test in baseline.tests.values():
        if test.outcome == "xfailed" and test in evidence.must_pass:
            written = evidence.written.tests.get(test.id)
            if written is not None and written.outcome == "xfailed":
                yield evolve(test, outcome="failed")
