"""Applying the rules, in the order in which the evidence for them is gathered."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from attrs import evolve

from rolebound.runners import TestResult
from rolebound.testproof.checks import tally
from rolebound.testproof.evidence import Evidence
from rolebound.testproof.proof import Proof, enforced
from rolebound.testproof.rules import (
    as_written,
    findings,
    leftovers,
    new_forms,
    old_and_new,
    passing,
    strength,
    warnings,
)


def judge_the_work(evidence: Evidence, tree: str) -> Proof:
    """What the baseline and the work's own results show."""
    baseline, work = evidence.baseline, evidence.work
    now = _results(evidence)
    # Until the old tests have been run, a test that is green may only have been edited.
    went_green = () if evidence.lacks_written else _went_green(evidence)
    return Proof(
        tree=tree,
        checks=tuple(evidence.brief.commands()),
        faults=(*leftovers.conflicts(evidence.diff), *passing.faults(evidence)),
        before=tally(baseline.tests.values()) if baseline else "",
        after=tally(work.tests.values()),
        went_green=tuple(went_green),
        still_red=tuple(test.id for test in now if test.red and evidence.may_stay_red(test)),
        born_skipped=tuple(
            t.id for t in now if t.skipped and baseline and not evidence.at_start(t)
        ),
        gate_files=evidence.gate.changed,
        flaky=_flaky(evidence),
        suppressions=tuple(map(str, evidence.diff.suppressions)),
        warnings=tuple(warnings.on_the_work(evidence)),
    )


def judge_the_gate(found: Proof, evidence: Evidence, guards: Collection[str]) -> Proof:
    """Add what the further runs show. `guards` names those that the role has."""
    standing = as_written.standing(evidence)
    proved = new_forms.judge(evidence, standing.declared)
    faults = (*standing.faults, *proved.faults, *findings.silenced(evidence))
    refused = {id for fault in enforced(faults, guards) for id in fault.tests}  # Once is enough.
    forms = {test.id: form for test, form in proved.forms.items()}
    edits, weakening = strength.judge(evidence, forms, refused)
    doctored = {test.id for test in standing.unexcused}
    found = evolve(
        found,
        faults=(*found.faults, *faults, *weakening),
        went_green=tuple(_went_green(evidence, but=doctored)),
        edits=edits,
        flaky=_flaky(evidence),
        changed=tuple(forms),
        waived=(*(test.id for test in standing.waived), *evidence.gate.permitted),
        unobserved=(*standing.caveats, *proved.caveats),
    )
    more = warnings.on_the_tests(evidence, found, proved.forms)
    diffs = old_and_new.diffs(evidence, found, forms)
    return evolve(found, warnings=(*found.warnings, *more), diffs=diffs)


def _results(evidence: Evidence) -> list[TestResult]:
    """The work's tests. A check that reports none counts as one."""
    work = evidence.work
    return [*work.tests.values(), *(check.as_test() for check in work.checks if not check.reported)]


def _went_green(evidence: Evidence, but: Collection[str] = ()) -> Iterator[str]:
    for test in _results(evidence):
        if test.passed and evidence.was_red(test) and {*test.parents(), test.file}.isdisjoint(but):
            yield test.id


def _flaky(evidence: Evidence) -> tuple[str, ...]:
    checks = (*evidence.work.checks, *evidence.written.checks)
    return tuple(dict.fromkeys(id for check in checks for id in check.flaky))
