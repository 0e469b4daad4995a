"""Gathering the proof: the fewest runs of the checks that settle whether the tests pass."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping

from attrs import evolve, frozen

from rolebound._codec import structure, to_json, unstructure
from rolebound._text import listing
from rolebound.core.guards import fact
from rolebound.core.names import stored_as
from rolebound.evidence.changes import judged_trees
from rolebound.evidence.checks import Candidate, tally
from rolebound.evidence.checks_bench import linked
from rolebound.evidence.context import Context
from rolebound.evidence.reports import Names
from rolebound.guards.tests import as_written, outcomes, strength
from rolebound.guards.tests.inquiry import Inquiry
from rolebound.guards.tests.running import left_out
from rolebound.guards.tests.scripts import TOOLING
from rolebound.guards.tests.verdict import Fault, FaultKind, Proof

GUARD_OF: Mapping[FaultKind, str] = {
    "check": "checks_pass",
    "still_red": "checks_pass",
    "red": "checks_pass",
    "must_pass": "checks_pass",
    "red_as_written": "old_tests_pass",
    "broken_as_written": "old_tests_pass",
    "check_as_written": "old_tests_pass",
    "loosened": "changes_proven",
    "removed": "changes_proven",
    "shrunk": "suite_not_weakened",
    "gutted": "suite_not_weakened",
    "held_out": "held_out_checks_pass",
    "held_out_spent": "held_out_checks_pass",
}
"""The guard that refuses each kind of fault."""


@stored_as("proved")
@frozen
class Proved:
    """A proof was gathered, and is on the run's shelf."""

    digest: str


@stored_as("held_out_failed")
@frozen
class HeldOutFailed:
    tree: str


@fact(slow=True, name="proof")
def proof(context: Context) -> Proof:
    """A stage is skipped only if the move is sure to be refused without it."""
    inquiry = Inquiry(context)
    found = Proof(tree=inquiry.trees.after, checks=tuple(inquiry.brief.commands()))
    if found.checks:
        found = _with_results(found, inquiry)
    if found.checks and not _enforced(found.faults, context):
        found = _with_the_gate(found, inquiry)
    if inquiry.brief.held_out_checks and not _enforced(found.faults, context):
        found = _with_held_out_checks(found, inquiry)
    limits = (*_blind_spots(found, inquiry), *found.unobserved, *_unenforced(found, context))
    found = evolve(found, unobserved=limits)
    context.note(Proved(context.keep(to_json(unstructure(found)).encode())))
    return found


def last_proof(context: Context) -> Proof | None:
    """The latest proof, unless the tree has changed since. Runs nothing."""
    for note in context.run.notes(Proved, last=1):
        found = structure(json.loads(context.fetch(note.digest)), Proof)
        if found.tree == context.get(judged_trees).after:
            return found
    return None


def _enforced(faults: Iterable[Fault], context: Context) -> list[Fault]:
    """The faults whose guard the role still has."""
    return [fault for fault in faults if GUARD_OF[fault.kind] in context.run.role.guards]


def _unenforced(found: Proof, context: Context) -> Iterator[str]:
    for fault in found.faults:
        if (name := GUARD_OF[fault.kind]) not in context.run.role.guards:
            tests = f": {listing(fault.tests)}" if fault.tests else ""
            yield f"The role does not have the guard {name}, which this work does not meet{tests}."


def _with_results(found: Proof, inquiry: Inquiry) -> Proof:
    start, after = inquiry.start, inquiry.after
    faults = tuple(outcomes.failures(start, after, Names(inquiry.leave)))
    faults = faults or tuple(outcomes.unmet_targets(inquiry.brief.must_pass, start, after))
    if faults and (lacking := left_out(after)):
        faults = (*faults[:-1], evolve(faults[-1], detail=f"{faults[-1].detail}\n{lacking}"))
    now = [*after.tests.values(), *(c.as_test() for c in after.checks if not c.reported)]
    return evolve(
        found,
        faults=faults,
        before=tally(start.suite.tests.values()) if start.suite else "",
        after=tally(after.tests.values()),
        went_green=tuple(test.id for test in now if test.passed and start.was_red(test)),
        still_red=tuple(test.id for test in now if test.red and start.may_stay_red(test)),
        born_skipped=tuple(t.id for t in now if t.skipped and not (start.suite or after).fate(t)),
        gate_files=inquiry.changed,
    )


def _with_the_gate(found: Proof, inquiry: Inquiry) -> Proof:
    finding, revision, after = as_written.judge(inquiry), inquiry.revision, inquiry.after
    if after.tests and inquiry.start.suite:
        before = [test for test in inquiry.originals if test.outcome != "broken"]
        now = [test for test in after.tests.values() if not test.skipped]
        # A known failure that still cannot be loaded has hidden its tests all along.
        before = [t for t in before if not ((fate := after.fate(t)) and fate.outcome == "broken")]
    else:  # Only the source can tell what tests there are.
        before, now = revision.old.tests(), revision.new.tests()
    enforced = _enforced(finding.faults, inquiry.context)
    refused = [id for fault in enforced for id in fault.tests]  # Once is enough.
    edits, faults = strength.compare(revision, before, now, Names([*inquiry.leave, *refused]))
    checks = (*after.checks, *inquiry.written.checks)
    return evolve(
        found,
        faults=(*found.faults, *finding.faults, *faults),
        edits=edits,
        flaky=tuple(dict.fromkeys(id for check in checks for id in check.flaky)),
        changed=tuple(test.id for test in finding.changed),
        waived=(*(test.id for test in finding.waived), *inquiry.excused),
        unobserved=tuple(finding.unobserved),
    )


def _with_held_out_checks(found: Proof, inquiry: Inquiry) -> Proof:
    context, brief = inquiry.context, inquiry.brief
    # Unless tests had to change, the worker's own gate has no say in this either.
    own_gate = found.changed or found.waived or brief.in_place
    candidate = Candidate(found.tree) if own_gate else inquiry.old_gate
    bench = evolve(inquiry.bench, checks=brief.held_out_checks, tolerated=Names(()))
    left = brief.held_out_attempts - len(context.run.notes(HeldOutFailed))
    suite = bench.recorded(candidate)
    if suite is None:
        if left <= 0:
            return evolve(found, faults=(*found.faults, Fault("held_out_spent")))
        suite = bench.run(candidate, "held out")
        if not suite.green:
            context.note(HeldOutFailed(candidate.tree))
            left -= 1
    faults = () if suite.green else (Fault("held_out", (), f"Attempts left: {left}."),)
    return evolve(found, faults=(*found.faults, *faults), held_out=suite.green)


def _blind_spots(found: Proof, inquiry: Inquiry) -> Iterator[str]:
    if not found.checks:
        if not inquiry.brief.held_out_checks:
            yield "The brief has no checks, so the work is unproven."
        return
    passed = all(GUARD_OF[fault.kind] != "checks_pass" for fault in found.faults)
    for check in inquiry.after.checks:
        if not check.reported:
            yield f"`{check.command}` gave no results per test, so only its exit code counts."
        elif check.exit_code and passed:
            yield f"`{check.command}` fails on known failures, which may hide its later steps."
    changes = inquiry.workspace.diff(inquiry.trees.before, found.tree)
    added = (c.path for c in changes if c.kind == "added" and TOOLING.search(c.path))
    if own := list(filter(inquiry.gate.is_awaited, added)):
        yield f"The checks name files that the worker itself wrote: {listing(own)}."
    if inquiry.brief.in_place:
        yield (
            "The checks ran in place, which is a weaker proof: they may have used files outside "
            "the tree, and the tests were not run as first written."
        )
    elif shared := inquiry.brief.shared_paths:
        yield f"The checks used these where they are, and could change them: {listing(shared)}."
    if lacking := left_out(inquiry.after):
        yield lacking
    if inquiry.start.suite is None:
        yield "The files changed before the checks had run, so there is no baseline."
    elif cut := [check.command for check in inquiry.start.suite.checks if check.problems]:
        yield f"At the start, these did not give a whole set of results: {listing(cut)}."
    then, now = inquiry.context.run.origin.linked, inquiry.context.get(linked)
    if moved := sorted(path for path in {*then, *now} if then.get(path) != now.get(path)):
        yield f"Ignored files that the checks use changed during the run: {listing(moved)}."
