"""A declared test is excused only by its own new form, which must fail on the old code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from attrs import evolve, field, frozen

from rolebound._text import listing
from rolebound.runners import TestResult
from rolebound.runners._registry import installed
from rolebound.testproof.checks import Suite
from rolebound.testproof.evidence import Evidence
from rolebound.testproof.proof import Fault, fault
from rolebound.testproof.rules.originals import originals

Failure = Literal["failed", "unloaded"]
Failures = dict[TestResult, Failure | None]


@frozen
class Proved:
    """What became of the declared tests.

    Attributes:
        forms: For each one that is proved, its new form.
        faults: The refusals for the rest.
        caveats: What was let through on weaker evidence.
    """

    forms: Mapping[TestResult, TestResult] = field(factory=dict)
    faults: Sequence[Fault] = ()
    caveats: Sequence[str] = ()


def candidates(evidence: Evidence, declared: Sequence[TestResult]) -> list[TestResult]:
    """The passing tests of the work among which the new forms may be."""
    if not declared:
        return []
    # Another old test stands only for itself.
    taken = {test.id for test in originals(evidence)} - {test.id for test in declared}
    free = [test for test in evidence.work.tests.values() if test.passed and test.id not in taken]
    families = {test.family for test in declared}
    namesakes = [test for test in free if test.family in families]
    return namesakes if families == {test.family for test in namesakes} else free


def hindered(evidence: Evidence, declared: Sequence[TestResult]) -> dict[TestResult, TestResult]:
    """The new forms that may have failed on the old code only for their neighbours' sake.

    A new test of a new function keeps its whole file from loading there. That shows nothing of a
    test beside it whose old form ran and failed, so the new form is tried in its old file.
    """
    old_code = evidence.runs.get("old code", Suite())
    return {
        test: form
        for test, form in _forms(evidence, declared, _failures(evidence, declared)).items()
        if _ran(evidence.written, test)
        and not _ran(old_code, form)
        and evidence.revision.is_self_contained(test, form)
    }


def judge(evidence: Evidence, declared: Sequence[TestResult]) -> Proved:
    if not declared:
        return Proved()
    failures = _failures(evidence, declared)
    forms = _forms(evidence, declared, failures)
    if alone := evidence.runs.get("old file"):
        tried = {form.family for form in hindered(evidence, declared).values()}
        ran = (test for test in failures if test.family in tried and _ran(alone, test))
        failures |= {test: _failure(alone, test) for test in ran}
    unloaded = {form.family for form in forms.values() if failures[form] == "unloaded"}

    # Cases move about within a parametrised test, so it is enough that as many of them fail.
    unspent = Counter(_definition(evidence, test) for test in failures if failures[test])
    proved, unproved, loosened = {}, [], []
    for test, form in forms.items():
        unspent[_definition(evidence, form)] -= 1
        if unspent[_definition(evidence, form)] < 0:
            unproved.append(test)
        elif form.family in unloaded and _may_hide_a_break(evidence, test, form):
            loosened.append(test)  # A name that the old code lacks says nothing of what it checks.
        else:
            proved[test] = form

    removed = [test for test in declared if test not in forms]
    faults = [
        *fault("loosened", _without_details([*unproved, *loosened])),
        *fault("removed", _without_details(removed)),
    ]
    names = listing(sorted(unloaded))
    caveat = f"These fail on the old code only by a missing name or a crash: {names}."
    return Proved(proved, faults, [caveat] if unloaded else [])


def _may_hide_a_break(evidence: Evidence, test: TestResult, form: TestResult) -> bool:
    """It demands less, or it passes only by new set-up, which may put the old behaviour back."""
    revision = evidence.revision
    is_propped_up = _ran(evidence.written, test) and revision.only_gained_set_up(test, form)
    return is_propped_up or revision.is_looser(test, form)


def _failures(evidence: Evidence, declared: Sequence[TestResult]) -> Failures:
    """How each candidate fails on the old code. One in a new source file cannot be run there."""
    old_code, new_source = evidence.runs.get("old code", Suite()), evidence.gate.new_mixed_files
    return {
        test: "unloaded" if test.file in new_source else _failure(old_code, test)
        for test in candidates(evidence, declared)
    }


def _forms(
    evidence: Evidence, declared: Sequence[TestResult], failures: Failures
) -> dict[TestResult, TestResult]:
    failing_first = sorted(failures, key=lambda test: failures[test] is None)
    return evidence.revision.new_forms(declared, failing_first, originals(evidence))


def _ran(suite: Suite, test: TestResult) -> bool:
    result = suite.tests.get(test.id)
    return result is not None and result.outcome in ("passed", "failed")


def _failure(suite: Suite, test: TestResult) -> Failure | None:
    """How a test failed. It is "unloaded" too if it only lacked a name, or the runner died."""
    result = suite.fate(test)
    if result is None or result.outcome == "unrun":
        died = (check.stopped_early and check.exit_code != 0 for check in suite.checks)
        return "unloaded" if any(died) else None
    if not result.red:
        return None
    lacks_a_name = any(re.search(runner.missing_name, result.detail) for runner in installed())
    return "unloaded" if lacks_a_name or result.outcome == "broken" else "failed"


def _definition(evidence: Evidence, test: TestResult) -> str:
    """The written test that this one is a case of."""
    body = evidence.revision.new.body(test)
    return body.home if body else test.family


def _without_details(tests: Sequence[TestResult]) -> list[TestResult]:
    return [evolve(test, detail="") for test in tests]
