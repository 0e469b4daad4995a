"""Gathering the proof: the fewest runs of the checks that settle whether the tests pass."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping

from attrs import evolve, frozen

from rolebound._codec import structure, to_json, unstructure
from rolebound._core.guards import fact
from rolebound._core.names import stored_as
from rolebound._text import listing
from rolebound._work.changes import judged_trees
from rolebound._work.context import Context
from rolebound.runners._results import Names
from rolebound.testproof import as_written, outcomes, strength
from rolebound.testproof.check_runner import linked
from rolebound.testproof.checks import Candidate, tally
from rolebound.testproof.plan import ProofPlan
from rolebound.testproof.proof import Fault, FaultKind, Proof
from rolebound.testproof.run_checks import left_out
from rolebound.testproof.scripts import TOOLING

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
    """A proof was gathered, and is in the run's blob store."""

    digest: str


@stored_as("held_out_failed")
@frozen
class HeldOutFailed:
    tree: str


@fact(slow=True, name="proof")
def proof(context: Context) -> Proof:
    """A stage is skipped only if the move is sure to be refused without it."""
    plan = ProofPlan(context)
    found = Proof(tree=plan.trees.after, checks=tuple(plan.brief.commands()))
    if found.checks:
        found = _with_results(found, plan)
    if found.checks and not _enforced(found.faults, context):
        found = _with_the_gate(found, plan)
    if plan.brief.held_out_checks and not _enforced(found.faults, context):
        found = _with_held_out_checks(found, plan)
    limits = (*_blind_spots(found, plan), *found.unobserved, *_unenforced(found, context))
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


def _with_results(found: Proof, plan: ProofPlan) -> Proof:
    start, after = plan.start, plan.after
    faults = tuple(outcomes.failures(start, after, Names(plan.permitted)))
    faults = faults or tuple(outcomes.unmet_targets(plan.brief.must_pass, start, after))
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
        gate_files=plan.changed,
    )


def _with_the_gate(found: Proof, plan: ProofPlan) -> Proof:
    finding, revision, after = as_written.judge(plan), plan.revision, plan.after
    if after.tests and plan.start.suite:
        before = [test for test in plan.originals if test.outcome != "broken"]
        now = [test for test in after.tests.values() if not test.skipped]
        # A known failure that still cannot be loaded has hidden its tests all along.
        before = [t for t in before if not ((fate := after.fate(t)) and fate.outcome == "broken")]
    else:  # Only the source can tell what tests there are.
        before, now = revision.old.tests(), revision.new.tests()
    enforced = _enforced(finding.faults, plan.context)
    refused = [id for fault in enforced for id in fault.tests]  # Once is enough.
    edits, faults = strength.compare(revision, before, now, Names([*plan.permitted, *refused]))
    checks = (*after.checks, *plan.written.checks)
    return evolve(
        found,
        faults=(*found.faults, *finding.faults, *faults),
        edits=edits,
        flaky=tuple(dict.fromkeys(id for check in checks for id in check.flaky)),
        changed=tuple(test.id for test in finding.changed),
        waived=(*(test.id for test in finding.waived), *plan.excused),
        unobserved=tuple(finding.unobserved),
    )


def _with_held_out_checks(found: Proof, plan: ProofPlan) -> Proof:
    context, brief = plan.context, plan.brief
    # Unless tests had to change, the worker's own gate has no say in this either.
    own_gate = found.changed or found.waived or brief.in_place
    candidate = Candidate(found.tree) if own_gate else plan.old_gate
    bench = evolve(plan.bench, checks=brief.held_out_checks, tolerated=Names(()))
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


def _blind_spots(found: Proof, plan: ProofPlan) -> Iterator[str]:
    """A sentence for each way in which the proof is weaker than it could be."""
    if found.checks:
        yield from _limits_of_the_checks(found, plan)
        yield from _limits_of_the_checkout(plan)
        yield from _limits_of_the_baseline(plan)
    elif not plan.brief.held_out_checks:
        yield "The brief has no checks, so the work is unproven."


def _limits_of_the_checks(found: Proof, plan: ProofPlan) -> Iterator[str]:
    passed = all(GUARD_OF[fault.kind] != "checks_pass" for fault in found.faults)
    for check in plan.after.checks:
        if not check.reported:
            yield f"`{check.command}` gave no results per test, so only its exit code counts."
        elif check.exit_code and passed:
            yield f"`{check.command}` fails on known failures, which may hide its later steps."
    yield from _scripts_by_the_worker(plan)


def _scripts_by_the_worker(plan: ProofPlan) -> Iterator[str]:
    changes = plan.workspace.diff(plan.trees.before, plan.trees.after)
    added = (c.path for c in changes if c.kind == "added" and TOOLING.search(c.path))
    if own := list(filter(plan.gate.is_awaited, added)):
        yield f"The checks name files that the worker itself wrote: {listing(own)}."


def _limits_of_the_checkout(plan: ProofPlan) -> Iterator[str]:
    if plan.brief.in_place:
        yield (
            "The checks ran in place, which is a weaker proof: they may have used files outside "
            "the tree, and the tests were not run as first written."
        )
    elif shared := plan.brief.shared_paths:
        yield f"The checks used these where they are, and could change them: {listing(shared)}."
    if lacking := left_out(plan.after):
        yield lacking


def _limits_of_the_baseline(plan: ProofPlan) -> Iterator[str]:
    if plan.start.suite is None:
        yield "The files changed before the checks had run, so there is no baseline."
    elif cut := [check.command for check in plan.start.suite.checks if check.problems]:
        yield f"At the start, these did not give a whole set of results: {listing(cut)}."
    then, now = plan.context.run.origin.linked, plan.context.get(linked)
    if moved := sorted(path for path in {*then, *now} if then.get(path) != now.get(path)):
        yield f"Ignored files that the checks use changed during the run: {listing(moved)}."
