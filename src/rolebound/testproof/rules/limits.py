"""A sentence for each way in which the proof is weaker than it could be."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from rolebound._text import listing
from rolebound.testproof.checks import CheckResult, left_out
from rolebound.testproof.evidence import Evidence
from rolebound.testproof.proof import GUARD_OF, Proof


def of(found: Proof, evidence: Evidence, guards: Collection[str]) -> Iterator[str]:
    """`guards` names those that the role has."""
    if found.checks:
        yield from _of_the_checks(found, evidence)
        yield from _of_the_checkout(evidence)
        yield from _of_the_baseline(evidence)
    elif not evidence.brief.held_out_checks:
        yield "The brief has no checks, so the work is unproven."
    yield from found.unobserved
    for fault in found.faults:
        if (name := GUARD_OF[fault.kind]) not in guards:
            tests = f": {listing(fault.tests)}" if fault.tests else ""
            yield f"The role does not have the guard {name}, which this work does not meet{tests}."


def lacking(evidence: Evidence) -> Iterator[str]:
    """What the checks were not given, and may have needed."""
    if files := left_out(evidence.work):
        yield files
    if evidence.withheld:
        yield (
            "These variables were withheld from the checks, and the project mentions them: "
            f"{listing(evidence.withheld)}. Tests may have been skipped or have failed for lack of "
            "them. The host can pass them on with allow_env (--allow-env)."
        )


def _of_the_checks(found: Proof, evidence: Evidence) -> Iterator[str]:
    passed = all(GUARD_OF[fault.kind] != "checks_pass" for fault in found.faults)
    for check in evidence.work.checks:
        yield from _of_one_check(check, passed=passed)
    if own := evidence.gate.own_scripts:
        yield f"The checks name files that the worker itself wrote: {listing(own)}."
    if unread := sorted(evidence.diff.paths.intersection(evidence.revision.new.unread)):
        yield f"These could not be parsed, so their assertions were not read: {listing(unread)}."


def _of_one_check(check: CheckResult, *, passed: bool) -> Iterator[str]:
    if not check.reported and not check.linted:
        yield f"`{check.command}` gave no results per test, so only its exit code counts."
    if passed and check.findings and check.exit_code:
        files = listing(dict.fromkeys(finding.file for finding in check.findings), 5)
        yield f"`{check.command}` still fails on {len(check.findings)} known findings, in {files}."
    if passed and check.red and check.exit_code:
        yield f"`{check.command}` fails on known failures, which may hide its later steps."


def _of_the_checkout(evidence: Evidence) -> Iterator[str]:
    if evidence.brief.in_place:
        yield (
            "The checks ran in place, which is a weaker proof: they may have used files outside "
            "the tree, and the tests were not run as first written."
        )
    elif shared := evidence.brief.shared_paths:
        yield f"The checks used these where they are, and could change them: {listing(shared)}."
    yield from lacking(evidence)


def _of_the_baseline(evidence: Evidence) -> Iterator[str]:
    if evidence.baseline is None:
        yield "The files changed before the checks had run, so there is no baseline."
    elif cut := [check.command for check in evidence.baseline.checks if check.problems]:
        yield f"At the start, these did not give a whole set of results: {listing(cut)}."
    if changed := evidence.linked_changes:
        yield f"Ignored files that the checks use changed during the run: {listing(changed)}."
