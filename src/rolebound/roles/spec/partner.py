"""The partner's run in paired validation, which is read only once both runs are recorded."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from rolebound import Context, RunView, ToolUse, Unmet, effect, fact, guard, stored_as
from rolebound.roles.spec.brief import within
from rolebound.roles.spec.comparison import Entrant, Results, write_results
from rolebound.roles.spec.project import note_given, refuse
from rolebound.roles.spec.records.graph import Actor, Graph, Record, entry, fingerprints, load
from rolebound.roles.spec.records.reviews import objections
from rolebound.roles.spec.records.rules import compare
from rolebound.roles.spec.records.strict_json import Finding
from rolebound.roles.spec.records.writer import first_revision
from rolebound.roles.spec.reviews import ReviewOutcome
from rolebound.roles.spec.run_record import AttemptReport
from rolebound.roles.spec.terms import Terms, latest, writer
from rolebound.text import listing


@frozen
class Partner:
    faults: tuple[Finding, ...]
    entrant: Entrant | None = None
    specification: str = ""
    reviewer: Actor | None = None


@stored_as("shared_paths")
@frozen
class SharedPaths:
    """Paths at which the two runs wrote different bytes. One graph of records can hold only one."""

    paths: tuple[str, ...]


@guard(name="keeps_to_own_workspace")
def keeps_to_own_workspace(run: RunView, use: ToolUse) -> Iterator[Unmet]:
    if not run.brief.partner or any(len(results.entrants) > 1 for results in run.notes(Results)):
        return
    partner = Path(run.brief.partner)
    for path in use.paths:
        place = Path(os.path.normpath(os.path.join(run.root, path)))
        # A search of any folder above it would read it too.
        if place.is_relative_to(partner) or partner.is_relative_to(place):
            yield Unmet(
                f"{path} holds the other worker's code and results.",
                "Work from the specification alone.",
                {"paths": [path]},
            )


def _read_run(context: Context, path: str) -> Graph:
    brief = context.run.brief
    return load(brief.partner, entry(within(brief.partner, path), "run"), external=brief.external)


@fact(name="offered_graph")
def offered_graph(context: Context) -> Graph:
    return _read_run(context, context.action.record)


@fact(name="partner_graph")
def partner_graph(context: Context) -> Graph:
    """The partner's run. If we wrote other bytes at one of its paths, the revision with copies."""
    graph = context.get(offered_graph)
    if graph.findings or not _clashes(context, graph):
        return graph
    return _read_run(context, first_revision(context.action.record))


def _clashes(context: Context, graph: Graph) -> list[str]:
    """Its files that cannot be copied here: the path holds another."""
    ours = fingerprints(context.workspace.root, graph.files)
    return [path for path, file in ours.items() if graph.files[path] != file]


@fact(name="partner")
def partner(context: Context) -> Partner:
    graph = context.get(partner_graph)
    if graph.findings:
        return Partner(graph.findings)
    record = next(iter(graph.records.values()))
    if not record.frozen:
        return Partner((record.finding("missing-run", "/lifecycle", "It is a draft."),))
    work, inputs = (graph.files[record[f"{key}_snapshot_ref"]["path"]] for key in ("work", "input"))
    results = tuple(record["check_results"])
    return Partner(
        tuple(_faults(context, graph, record)),
        Entrant(graph.files[record.path], record.author, work, inputs, results),
        record["spec_snapshot_ref"]["sha256"],
        graph[record["pre_execution_review_ref"]].author,
    )


def _faults(context: Context, graph: Graph, record: Record) -> Iterator[Finding]:
    yield from _review_faults(graph, record)
    yield from _result_faults(context, record)
    if clashes := _clashes(context, graph):
        yield record.finding("digest-mismatch", "", f"These differ here: {listing(clashes)}.")


def _review_faults(graph: Graph, record: Record) -> Iterator[Finding]:
    review = graph[record["pre_execution_review_ref"]]
    yield from objections(graph, review)
    if (review["phase"], review["snapshot_ref"]) != ("pre_execution", record["work_snapshot_ref"]):
        yield review.finding("missing-pre-execution-review", "", "It is not of the partner's work.")
    if record["worker"] not in (review["workers"] or ()):
        yield review.finding("association-mismatch", "/content/workers", "It omits the partner.")


def _result_faults(context: Context, record: Record) -> Iterator[Finding]:
    terms = latest(context.run, Terms)
    results = {each["check_id"]: each for each in record["check_results"]}
    # An attempt can pass every check and still have failed. It then lists no output in place.
    absent = sorted(set(terms.outputs) - context.get(offered_graph).files.keys())
    if absent and all(each["outcome"] == "pass" for each in results.values()):
        message = f"It does not have these outputs in place: {listing(absent)}."
        yield record.finding("missing-comparison-coverage", "/content/output_snapshot_ref", message)
    for check in terms.checks:
        told = results.get(check.id)
        outcome = told and compare(told["observed"], check.expected, check.rule)[0]
        if not told or (told["outcome"] == "pass" and outcome != "pass"):
            message = f"The check {check.id} is missing, or does not pass as it claims."
            yield record.finding("check-not-passing", "/content/check_results", message)


@guard(partner, name="partner_run_is_sound")
def partner_run_is_sound(run: RunView, _: object, other: Partner) -> Iterator[Unmet]:
    yield from refuse(other.faults, "Give the run record of the partner's reviewed attempt.")


@guard(partner, name="same_specification_and_inputs")
def same_specification_and_inputs(run: RunView, _: object, other: Partner) -> Iterator[Unmet]:
    if other.entrant and other.entrant.inputs != latest(run, AttemptReport).entrant.inputs:
        yield Unmet(
            "The runs do not have the same saved input snapshot. Sharing a seed is not enough.",
            "Generate the fixtures once, by an approved procedure, and give both runs those bytes.",
        )
    if other.entrant and other.specification != latest(run, Terms).specification.sha256:
        yield Unmet("The runs have different specifications.", "Give both one project record.")


@guard(partner, name="separate_contexts")
def separate_contexts(run: RunView, _: object, other: Partner) -> Iterator[Unmet]:
    if not (other.entrant and other.reviewer):
        return
    workers = {
        latest(run, AttemptReport).entrant.worker.context_id,
        other.entrant.worker.context_id,
    }
    reviewers = {latest(run, ReviewOutcome).reviewer.context_id, other.reviewer.context_id}
    if len(workers) < 2 or workers & reviewers:
        yield Unmet(
            "One context wrote both implementations, or wrote one and reviewed the other.",
            "Pair this run with one by an independent worker.",
        )


@effect(repeatable=True, name="compare_with_partner")
def compare_with_partner(context: Context) -> str:
    graph, other, write = context.get(partner_graph), context.get(partner), writer(context)
    assert other.entrant  # its run is sound
    note_given(context, graph)
    for file in graph.files.values():
        write.copy(graph.root, file, file.path)
    if paths := _clashes(context, context.get(offered_graph)):
        context.note(SharedPaths(tuple(paths)))
    results = write_results(context, latest(context.run, AttemptReport).entrant, other.entrant)
    return " ".join(results.problems) or "Both runs are correct, and they agree."


@guard(name="they_agree")
def they_agree(run: RunView, _: object) -> bool:
    return not latest(run, Results).problems
