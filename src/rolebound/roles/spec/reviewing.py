"""The two reviews and the acceptance. Each is a record that someone else wrote."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from rolebound._core.guards import Unmet, effect, fact, guard
from rolebound._core.names import stored_as
from rolebound._text import clip
from rolebound._work.context import Context
from rolebound._work.view import RunView
from rolebound.roles.spec.checking import note_given, offered_path, project_link, read, refuse
from rolebound.roles.spec.comparing import Results
from rolebound.roles.spec.records.graph import Actor, File, Graph, Record, entry, fingerprints
from rolebound.roles.spec.records.reviews import flaws, passes
from rolebound.roles.spec.records.strict import Finding
from rolebound.roles.spec.submitting import Submission
from rolebound.roles.spec.terms import Terms, latest, worker

AWAITING_REVIEW, AWAITING_RESULTS_REVIEW = "awaiting_review", "awaiting_results_review"


@stored_as("verdict")
@frozen
class Verdict:
    """A review that the run took in."""

    record: File
    reviewer: Actor
    passed: bool
    summary: str


@frozen
class Request:
    """What a reviewer is asked to review."""

    phase: str
    snapshot: File
    workers: tuple[Actor, ...]


def request(run: RunView) -> Request | None:
    if run.state == AWAITING_REVIEW:
        return Request("pre_execution", latest(run, Submission).snapshot, (worker(run),))
    if run.state == AWAITING_RESULTS_REVIEW:
        results = latest(run, Results)
        return Request("results", results.snapshot, tuple(e.worker for e in results.entrants))
    return None


@fact(name="review_graph")
def review_graph(context: Context) -> Graph:
    return read(context, project_link(context.run), entry(offered_path(context), "review"))


@fact(name="review_misfits")
def review_misfits(context: Context) -> tuple[Finding, ...]:
    graph, path, wanted = context.get(review_graph), offered_path(context), request(context.run)
    assert wanted  # a review is taken only where one is awaited
    return graph.findings or (*_misfits(graph.records[path], wanted), *_taken(context, path))


def _misfits(review: Record, wanted: Request) -> Iterator[Finding]:
    for key, value in (("phase", wanted.phase), ("snapshot_ref", wanted.snapshot.ref)):
        if review[key] != value:
            yield review.finding("association-mismatch", f"/content/{key}", f"Expected {value}.")
    listed = [Actor(**actor) for actor in review["workers"] or () if actor]
    for actor in wanted.workers:
        if actor not in listed:
            message = f"It leaves out the worker {actor.session_id}/{actor.context_id}."
            yield review.finding("association-mismatch", "/content/workers", message)


def _taken(context: Context, path: str) -> Iterator[Finding]:
    """Both runs' records end in one graph, and by then it is too late to rename one."""
    partner = context.run.brief.partner
    if partner and context.run.state == AWAITING_REVIEW and fingerprints(partner, [path]):
        message = "The partner's workspace has a record at this path. Give the review another id."
        yield Finding("duplicate-identity", path, "/id", message)


@fact(name="review_flaws")
def review_flaws(context: Context) -> tuple[Finding, ...]:
    graph = context.get(review_graph)
    return () if graph.findings else tuple(flaws(graph, graph.records[offered_path(context)]))


@fact(name="review_passes")
def review_passes(context: Context) -> bool:
    review = context.get(review_graph).records.get(offered_path(context))
    return bool(review and passes(review))


@fact(name="review_faults")
def review_faults(context: Context) -> tuple[Finding, ...]:
    """What has changed under the last review since it was taken in."""
    return read(context, entry(latest(context.run, Verdict).record, "review")).findings


@guard(review_misfits, name="reviews_this_snapshot")
def reviews_this_snapshot(run: RunView, _: object, found: tuple[Finding, ...]) -> Iterator[Unmet]:
    yield from refuse(found, "Give a review of the snapshot in the handoff's to_review.")


@guard(review_flaws, name="review_is_independent")
def review_is_independent(run: RunView, _: object, found: tuple[Finding, ...]) -> Iterator[Unmet]:
    yield from refuse(found, "Give a complete review, by neither an author nor a worker.")


@guard(review_passes, name="it_passes")
def it_passes(run: RunView, _: object, passed: bool) -> bool:
    return passed


@effect(repeatable=True, name="take_review")
def take_review(context: Context) -> str:
    graph = context.get(review_graph)
    review = graph.records[offered_path(context)]
    findings = "".join(f" [{f['code']}] {f['path']} {f['message']}" for f in review["findings"])
    summary = f"{review.path}, by {review.author.context_id}: {review['outcome']}.{findings}"
    note_given(context, graph)
    context.note(Verdict(graph.files[review.path], review.author, passes(review), summary))
    return clip(summary, 4000)


# Acceptance


def acceptance_links(run: RunView) -> dict[str, Any]:
    """All of the acceptance's content but the user's response."""
    terms, results = latest(run, Terms), latest(run, Results)
    return {
        "step_id": terms.step,
        "step_revision": terms.revision,
        "spec_snapshot_ref": terms.specification.ref,
        "work_snapshot_ref": results.work.ref,
        "run_refs": [entrant.record.ref for entrant in results.entrants],
        "comparison_refs": [file.ref for file in results.comparisons],
        "results_review_ref": latest(run, Verdict).record.ref,
    }


@fact(name="acceptance_misfits")
def acceptance_misfits(context: Context) -> tuple[Finding, ...]:
    path = offered_path(context)
    graph = read(context, project_link(context.run), entry(path, "acceptance"))
    return graph.findings or tuple(_unaccepted(context.run, graph.records[path]))


def _unaccepted(run: RunView, record: Record) -> Iterator[Finding]:
    if not record.frozen:
        yield record.finding("missing-acceptance", "/lifecycle", "It is a draft.")
        return
    workers = {entrant.worker.context_id for entrant in latest(run, Results).entrants}
    if workers & {record.author.context_id, record["response"]["session_id"]}:
        yield record.finding(
            "missing-acceptance", "/author", "A worker cannot accept its own work."
        )
    for key, value in acceptance_links(run).items():
        wanted, found = (sorted(v, key=str) if type(v) is list else v for v in (value, record[key]))
        if found != wanted:
            yield record.finding("association-mismatch", f"/content/{key}", f"Expected {value}.")


@guard(acceptance_misfits, name="accepts_these_results")
def accepts_these_results(run: RunView, _: object, found: tuple[Finding, ...]) -> Iterator[Unmet]:
    yield from refuse(found, "Give the user's acceptance of the handoff's to_accept.")
