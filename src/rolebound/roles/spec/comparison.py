"""The comparison record that every unit needs, and the snapshot that goes to results review."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from attrs import asdict, frozen

from rolebound import Context, stored_as
from rolebound.roles.spec.actions import Submit
from rolebound.roles.spec.records.graph import Actor, File
from rolebound.roles.spec.records.rules import as_rule, compare, result
from rolebound.roles.spec.terms import Terms, Unit, latest, submitted_plan, writer


@frozen
class Entrant:
    """One of the runs in a comparison: ours, or the partner's."""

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
    """What goes to the results review."""

    snapshot: File
    work: File
    entrants: tuple[Entrant, ...]
    comparisons: tuple[File, ...]
    problems: tuple[str, ...]


def write_results(context: Context, *entrants: Entrant) -> Results:
    """Compare this run, and in a paired step its partner's, which comes second."""
    terms, write = latest(context.run, Terms), writer(context)
    plan = submitted_plan(context.run)
    contents = [
        _comparison(terms, plan, unit, entrants if unit.paired else entrants[:1])
        for unit in terms.units
    ]
    comparisons = [write.record("comparison", "comparison", content) for content in contents]
    problems = tuple(_problems(entrants, contents))
    work, *others = [entrant.work for entrant in entrants]
    if others:
        work = write.snapshot("work", "Both implementations.", [work, *others])
    files = [terms.specification, work, *comparisons, *(entrant.record for entrant in entrants)]
    snapshot = write.snapshot("results", f"The results of {terms.step}.", files)
    results = Results(snapshot, work, entrants, tuple(comparisons), problems)
    context.note(results)
    return results


def failures(results: Iterable[Mapping[str, Any]]) -> list[str]:
    """A line for each check that did not pass."""
    return [f"{r['check_id']}: {r['detail']}" for r in results if r["outcome"] != "pass"]


def _problems(entrants: Sequence[Entrant], contents: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for entrant in entrants:
        for failure in failures(entrant.results):
            yield f"{entrant.record.path}, {failure}"
    for content in contents:
        for failure in failures(content["pairwise_results"]):
            yield f"Compared directly, {failure}"


def _rules(terms: Terms, plan: Submit, unit: Unit) -> Iterator[dict[str, Any]]:
    """For each check, the rule against its expected value and the rule between the two runs."""
    approved = {check.id: check.rule for check in terms.checks}
    named = {each.check: terms.choice(each.pairwise) for each in plan.observations}
    for id in unit.checks:
        choice = named[id] if unit.paired else None
        yield {
            "check_id": id,
            "correctness_rule": as_rule(dict(approved[id])),
            "pairwise_rule": as_rule(choice.selection["value"]) if choice else None,
            "pairwise_decision_ref": choice.file.ref if choice else None,
        }


def _pairwise_result(
    check: str, rule: Mapping[str, Any], entrants: Sequence[Entrant]
) -> dict[str, Any]:
    left, right = (entrant.result(check)["observed"] for entrant in entrants)
    return result(check, {"left": left, "right": right}, compare(left, right, rule))


def _comparison(
    terms: Terms, plan: Submit, unit: Unit, entrants: Sequence[Entrant]
) -> dict[str, Any]:
    rules = list(_rules(terms, plan, unit))
    direct = [
        _pairwise_result(each["check_id"], each["pairwise_rule"], entrants)
        for each in rules
        if each["pairwise_rule"]
    ]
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
