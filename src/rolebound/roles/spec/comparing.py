"""The comparison record that every unit needs, and the snapshot that goes to results review."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import asdict, frozen

from rolebound._core.names import stored_as
from rolebound._work.context import Context
from rolebound.roles.spec.actions import Submit
from rolebound.roles.spec.records.compare import as_rule, compare, result
from rolebound.roles.spec.records.graph import Actor, File
from rolebound.roles.spec.terms import Terms, Unit, latest, writer


@frozen
class Entrant:
    """A run, as a comparison needs it."""

    record: File
    worker: Actor
    work: File
    inputs: File
    results: tuple[Mapping[str, Any], ...]

    def result(self, check: str) -> dict[str, Any]:
        found = next(each for each in self.results if each["check_id"] == check)
        return result(check, found["observed"], (found["outcome"], found["detail"]))


@stored_as("results")
@frozen
class Results:
    snapshot: File
    work: File
    entrants: tuple[Entrant, ...]
    comparisons: tuple[File, ...]
    problems: tuple[str, ...]


def write_results(context: Context, *entrants: Entrant) -> Results:
    """Compare this run, and in a paired step its partner's, which comes second."""
    terms, write = latest(context.run, Terms), writer(context)
    plan = context.run.taken(Submit)[-1].action
    contents = [
        _comparison(terms, plan, unit, entrants if unit.paired else entrants[:1])
        for unit in terms.units
    ]
    comparisons = [write.record("comparison", "comparison", content) for content in contents]
    problems = [
        f"{where}, {each['check_id']}: {each['detail']}"
        for where, results in [
            *((entrant.record.path, entrant.results) for entrant in entrants),
            *(("Compared directly", content["pairwise_results"]) for content in contents),
        ]
        for each in results
        if each["outcome"] != "pass"
    ]
    work, *others = [entrant.work for entrant in entrants]
    if others:
        work = write.snapshot("work", "Both implementations.", [work, *others])
    files = [terms.specification, work, *comparisons, *(entrant.record for entrant in entrants)]
    snapshot = write.snapshot("results", f"The results of {terms.step}.", files)
    results = Results(snapshot, work, entrants, tuple(comparisons), tuple(problems))
    context.note(results)
    return results


def _comparison(
    terms: Terms, plan: Submit, unit: Unit, entrants: Sequence[Entrant]
) -> dict[str, Any]:
    approved = {check.id: check.rule for check in terms.checks}
    named = {each.check: terms.choice(each.pairwise) for each in plan.observations}
    rules, direct = [], []
    for id in unit.checks:
        choice = named[id] if unit.paired else None
        rule = as_rule(choice.selection["value"]) if choice else None
        rules.append(
            {
                "check_id": id,
                "correctness_rule": as_rule(dict(approved[id])),
                "pairwise_rule": rule,
                "pairwise_decision_ref": choice.file.ref if choice else None,
            }
        )
        if rule:
            left, right = (entrant.result(id)["observed"] for entrant in entrants)
            direct.append(result(id, {"left": left, "right": right}, compare(left, right, rule)))
    return {
        "mode": "paired" if unit.paired else "single",
        "unit_ref": unit.file.ref,
        "input_snapshot_ref": entrants[0].inputs.ref,
        "run_refs": [entrant.record.ref for entrant in entrants],
        "worker_contexts": [asdict(entrant.worker) for entrant in entrants],
        "correctness_results": [
            {"run_ref": entrant.record.ref, "results": [entrant.result(id) for id in unit.checks]}
            for entrant in entrants
        ],
        "pairwise_results": direct,
        "rules": rules,
    }
