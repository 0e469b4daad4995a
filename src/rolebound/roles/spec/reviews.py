"""The reviews of the prepared work and of the results, which someone else writes."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import frozen

from rolebound import Context, RunView, Unmet, effect, fact, guard, stored_as
from rolebound.roles.spec.comparison import Results
from rolebound.roles.spec.project import (
    note_given,
    offered_path,
    project_link,
    read_records,
    refuse,
)
from rolebound.roles.spec.records.graph import Actor, File, Graph, Record, entry, fingerprints
from rolebound.roles.spec.records.reviews import flaws, passes
from rolebound.roles.spec.records.strict_json import Finding
from rolebound.roles.spec.states import AWAITING_RESULTS_REVIEW, AWAITING_REVIEW
from rolebound.roles.spec.submission import Submission
from rolebound.roles.spec.terms import latest, worker
from rolebound.text import clip


@stored_as("verdict")
@frozen
class ReviewOutcome:
    """A review that the run took in."""

    record: File
    reviewer: Actor
    passed: bool
    summary: str


@frozen
class ReviewRequest:
    """What a reviewer is asked to review."""

    phase: str
    snapshot: File
    workers: tuple[Actor, ...]


def review_request(run: RunView) -> ReviewRequest | None:
    if run.state == AWAITING_REVIEW:
        return ReviewRequest("pre_execution", latest(run, Submission).snapshot, (worker(run),))
    if run.state == AWAITING_RESULTS_REVIEW:
        results = latest(run, Results)
        return ReviewRequest("results", results.snapshot, tuple(e.worker for e in results.entrants))
    return None


@fact(name="review_graph")
def review_graph(context: Context) -> Graph:
    return read_records(context, project_link(context.run), entry(offered_path(context), "review"))


@fact(name="review_misfits")
def review_misfits(context: Context) -> tuple[Finding, ...]:
    """Why the record that is handed in is not the review that was asked for."""
    graph, path, wanted = (
        context.get(review_graph),
        offered_path(context),
        review_request(context.run),
    )
    assert wanted  # a review is taken only where one is awaited
    return graph.findings or (*_misfits(graph.records[path], wanted), *_path_clashes(context, path))


def _misfits(review: Record, wanted: ReviewRequest) -> Iterator[Finding]:
    for key, value in (("phase", wanted.phase), ("snapshot_ref", wanted.snapshot.ref)):
        if review[key] != value:
            yield review.finding("association-mismatch", f"/content/{key}", f"Expected {value}.")
    listed = [Actor(**actor) for actor in review["workers"] or () if actor]
    for actor in wanted.workers:
        if actor not in listed:
            message = f"It leaves out the worker {actor.session_id}/{actor.context_id}."
            yield review.finding("association-mismatch", "/content/workers", message)


def _path_clashes(context: Context, path: str) -> Iterator[Finding]:
    """Both runs' records end in one graph, and by then it is too late to rename one."""
    partner = context.run.brief.partner
    if partner and context.run.state == AWAITING_REVIEW and fingerprints(partner, [path]):
        message = "The partner's workspace has a record at this path. Give the review another id."
        yield Finding("duplicate-identity", path, "/id", message)


@fact(name="review_flaws")
def review_flaws(context: Context) -> tuple[Finding, ...]:
    """Why it cannot be relied on, whatever its outcome."""
    graph = context.get(review_graph)
    return () if graph.findings else tuple(flaws(graph, graph.records[offered_path(context)]))


@fact(name="review_passes")
def review_passes(context: Context) -> bool:
    review = context.get(review_graph).records.get(offered_path(context))
    return bool(review and passes(review))


@fact(name="review_faults")
def review_faults(context: Context) -> tuple[Finding, ...]:
    """What has changed under the last review since it was taken in."""
    return read_records(
        context, entry(latest(context.run, ReviewOutcome).record, "review")
    ).findings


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
    context.note(ReviewOutcome(graph.files[review.path], review.author, passes(review), summary))
    return clip(summary, 4000)
