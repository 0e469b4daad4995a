"""Whether a review can be relied on: independent, complete, and passing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rolebound.roles.spec.records.graph import Actor, Graph, Record
from rolebound.roles.spec.records.strict import Finding

MAX_CONTINUATIONS = 64


def passes(review: Record) -> bool:
    return review.frozen and review["outcome"] == "pass" and not review["findings"]


def objections(graph: Graph, review: Record) -> list[Finding]:
    """Why a review authorises nothing. Empty if it is sound and passes."""
    found = list(flaws(graph, review))
    if review.frozen and not passes(review):
        message = f"Its outcome is {review['outcome']}, with {len(review['findings'])} findings."
        found.append(review.finding("review-not-passing", "/content/outcome", message))
    return found


def authors(graph: Graph, snapshot: str) -> list[Actor]:
    """Whoever wrote a snapshot or any record that it reaches."""
    return sorted({graph.records[p].author for p in graph.reach(snapshot) if p in graph.records})


def flaws(graph: Graph, review: Record, depth: int = 0) -> Iterator[Finding]:
    """What is wrong with a review as a review, whatever its outcome."""
    if not review.frozen or not graph[review["snapshot_ref"]].frozen:
        yield review.finding("review-not-passing", "/lifecycle", "It or its snapshot is a draft.")
        return
    listed = [Actor(**actor) for actor in review["artifact_authors"]]
    actual = authors(graph, review["snapshot_ref"]["path"])
    involved = [*listed, *actual, *(Actor(**actor) for actor in review["workers"])]
    if (context := review.author.context_id) in {actor.context_id for actor in involved}:
        message = f"The reviewer, {context}, is an author of what it reviews, or a worker."
        yield review.finding("review-not-independent", "/content/reviewer", message)
    if missing := [f"{a.session_id}/{a.context_id}" for a in actual if a not in listed]:
        message = f"It leaves out authors of what it reviews: {', '.join(missing)}."
        yield review.finding("association-mismatch", "/content/artifact_authors", message)
    if "coverage" in review.content:
        for message in _gaps(graph, review):
            yield review.finding("review-coverage-missing", "/content/coverage", message)
    if "continuation" in review.content:
        for message in _breaks(graph, review, depth):
            yield review.finding("review-baseline-invalid", "/content/continuation", message)


def _paths(item: Mapping[str, Any]) -> set[str]:
    return {ref["path"] for ref in item["input_refs"] + item["dependency_refs"]}


def _gaps(graph: Graph, review: Record) -> Iterator[str]:
    scope = graph.reach(review["snapshot_ref"]["path"])
    snapshots = {record.path for record in graph.of_kind("snapshot")}
    checks = {
        (step.path, check["id"])
        for step in graph.of_kind("step", scope)
        for check in step["checks"] or ()
        if check
    }
    files_left, checks_left = scope - snapshots, set(checks)
    for item in review["coverage"]:
        paths, name = _paths(item), f"Item {item['id']}"
        own = {(step, id) for step, id in checks if step in paths and id in item["check_ids"]}
        files_left -= paths
        checks_left -= own
        for path in sorted(paths - scope):
            yield f"{name} lists {path}, which is not under review."
        for path in sorted(graph.reach(*paths) - snapshots - paths):
            yield f"{name} leaves out {path}, which its records reach."
        for id in sorted(set(item["check_ids"]) - {id for _, id in own}):
            yield f"{name} lists the check {id} without its step."
        if review["outcome"] == "pass" and item["outcome"] != "pass":
            yield f"{name} does not pass."
    yield from (f"No item covers {path}." for path in sorted(files_left))
    yield from (f"No item covers the check {id}." for _, id in sorted(checks_left))


def _breaks(graph: Graph, review: Record, depth: int) -> Iterator[str]:
    continuation = review["continuation"]
    baseline = graph[continuation["baseline_review_ref"]]
    if (
        depth >= MAX_CONTINUATIONS
        or any(flaws(graph, baseline, depth + 1))
        or not all("coverage" in each.content for each in (review, baseline))
        or baseline["phase"] != review["phase"]
        or baseline["outcome"] == "unable_to_determine"
        or baseline.path in graph.reach(review["snapshot_ref"]["path"])
    ):
        yield "The baseline must be a sound review of this phase, with coverage, outside the scope."
        return
    now, before = ({item["id"]: item for item in each["coverage"]} for each in (review, baseline))
    reused = continuation["reused_coverage_ids"]
    for id in reused:
        if id not in now or id not in before or not _reusable(now[id], before[id]):
            yield f"Item {id} is not the same as a passing item of the baseline."
    fresh = {id for id, item in now.items() if item["outcome"] == "pass" and id not in reused}
    resolved = {
        (resolution["code"], resolution["path"])
        for resolution in continuation["finding_resolutions"]
        if set(resolution["coverage_ids"]) <= fresh
        for id in resolution["coverage_ids"]
        if id in before and resolution["path"] in {"", *_paths(before[id])}
    }
    for finding in baseline["findings"] if review["outcome"] == "pass" else ():
        if (finding["code"], finding["path"]) not in resolved:
            yield f"No fresh passing item resolves the baseline's finding {finding['code']}."


def _reusable(now: Mapping[str, Any], before: Mapping[str, Any]) -> bool:
    return now["outcome"] == before["outcome"] == "pass" and all(
        sorted(map(str, now[key])) == sorted(map(str, before[key]))
        for key in ("input_refs", "dependency_refs", "check_ids")
    )
