"""Gathering the proof: make the runs that the plan asks for, and hand the evidence to the rules."""

from __future__ import annotations

import json

from attrs import evolve, frozen

from rolebound._codec import structure, to_json, unstructure
from rolebound._core.guards import fact
from rolebound._core.names import stored_as
from rolebound._work.changes import judged_trees
from rolebound._work.context import Context
from rolebound.runners._results import Names
from rolebound.testproof import baselines, plan
from rolebound.testproof.change_tests import declared, permitted_changes
from rolebound.testproof.check_runner import CheckRunner
from rolebound.testproof.checks import Candidate, Suite
from rolebound.testproof.evidence import Evidence
from rolebound.testproof.gate.members import Gate
from rolebound.testproof.gate.scripts import Scripts
from rolebound.testproof.linter_steps import without_linters
from rolebound.testproof.observe import find_gate, observe, with_run
from rolebound.testproof.proof import Fault, Proof, enforced
from rolebound.testproof.rules import limits, places, verdict
from rolebound.testproof.run_checks import check_runner
from rolebound.testproof.sources import suppressions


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
    """A run is left out only if the move is sure to be refused without it."""
    brief, guards = context.run.brief, context.run.role.guards
    runner, tree = check_runner(context), context.get(judged_trees).after
    baseline = baselines.baseline(runner) if brief.checks else Suite()
    work = runner.run(Candidate(tree), "work") if brief.checks else Suite()
    is_first_proof = not context.run.notes(Proved, last=1)
    if is_first_proof and baseline and baselines.may_be_stale(context, baseline, work):
        baseline = baselines.baseline(runner, may_inherit=False)
    gate = find_gate(context, baseline, work)
    evidence = observe(context, gate, baseline, work)

    found = verdict.judge_the_work(evidence, tree)
    if brief.checks and not enforced(found.faults, guards):
        while planned := plan.next_run(evidence):
            suite = _make(planned, evidence, runner, gate)
            evidence = with_run(context, gate, evidence, planned.purpose, suite)
        found = verdict.judge_the_gate(found, evidence, guards)
    if baseline and not enforced(found.faults, guards):
        outdated = baselines.outdated(runner, found, baseline, work)
        found = evolve(found, faults=(*found.faults, *outdated))
    if brief.held_out_checks and not enforced(found.faults, guards):
        found = _with_held_out_checks(found, evidence, runner, gate)
    if brief.checks and found.ok:
        baselines.hand_on(runner, Candidate(tree), work)

    found = evolve(found, unobserved=tuple(limits.of(found, evidence, guards)))
    found = evolve(found, places=places.of(found, evidence))
    context.note(Proved(context.keep(to_json(unstructure(found)).encode())))
    return found


def last_proof(context: Context) -> Proof | None:
    """The latest proof, unless the tree has changed since. Runs nothing."""
    for note in context.run.notes(Proved, last=1):
        found = structure(json.loads(context.fetch(note.digest)), Proof)
        if found.tree == context.get(judged_trees).after:
            return found
    return None


def _make(planned: plan.PlannedRun, evidence: Evidence, runner: CheckRunner, gate: Gate) -> Suite:
    run, trees = runner.context.run, runner.context.get(judged_trees)
    if planned.purpose in ("old code", "old file"):
        candidate = gate.mix(code=trees.before, gate=trees.after, paths=planned.swapped)
        candidate = evolve(candidate, patches={**candidate.patches, **planned.patches})
    elif planned.without:
        paths = {found.path for found in planned.without}
        bare = {
            path: suppressions.without(
                path, evidence.diff.new[path], [s for s in planned.without if s.path == path]
            )
            for path in paths
        }
        candidate = Candidate(trees.after, bare)
    else:
        candidate = gate.mix(code=trees.after, gate=trees.before, paths=planned.swapped)
    still_red = [test.id for test in evidence.work.tests.values() if test.red]
    tolerated = Names([*declared(run), *permitted_changes(run), *still_red])
    runner = evolve(runner, tolerated=tolerated)
    if planned.lints:
        return runner.run(candidate, planned.purpose, planned.only)
    return _without_linters(planned, candidate, runner, evidence.work)


def _without_linters(
    planned: plan.PlannedRun, candidate: Candidate, runner: CheckRunner, work: Suite
) -> Suite:
    """A check that only lints keeps its result on the work."""

    def script_of(step: str) -> str:
        return Scripts(runner.context.workspace, candidate.tree, [step]).text

    commands = [
        check.command if check.report else without_linters(check.command, script_of)
        for check in runner.checks
    ]
    pairs = zip(runner.checks, commands, strict=True)
    checks = tuple(evolve(check, command=command) for check, command in pairs if command)
    suite = evolve(runner, checks=checks).run(candidate, planned.purpose, planned.only)
    results = iter(suite.checks)
    return Suite(
        tuple(
            evolve(next(results), command=on_the_work.command) if command else on_the_work
            for command, on_the_work in zip(commands, work.checks, strict=True)
        )
    )


def _with_held_out_checks(
    found: Proof, evidence: Evidence, runner: CheckRunner, gate: Gate
) -> Proof:
    context, brief = runner.context, evidence.brief
    # Unless tests had to change, the worker's own gate has no say in this either.
    keeps_own_gate = found.changed or found.waived or brief.in_place
    put_back = () if keeps_own_gate else evidence.gate.put_back
    candidate = gate.mix(code=found.tree, gate=runner.base, paths=put_back)
    runner = evolve(runner, checks=brief.held_out_checks, tolerated=Names(()))
    left = brief.held_out_attempts - len(context.run.notes(HeldOutFailed))
    suite = runner.recorded(candidate)
    if suite is None:
        if left <= 0:
            return evolve(found, faults=(*found.faults, Fault("held_out_spent")))
        suite = runner.run(candidate, "held out")
        if not suite.green:
            context.note(HeldOutFailed(candidate.tree))
            left -= 1
    faults = () if suite.green else (Fault("held_out", (), f"Attempts left: {left}."),)
    return evolve(found, faults=(*found.faults, *faults), held_out=suite.green)
