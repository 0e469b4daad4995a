"""The rules for a review that can be relied on: it is independent, complete, and passing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rolebound.roles.spec.records.graph import Actor, Graph, Record
from rolebound.roles.spec.records.strict_json import Finding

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
    yield from _authorship_flaws(graph, review)
    if "coverage" in review.content:
        for message in _coverage_gaps(graph, review):
            yield review.finding("review-coverage-missing", "/content/coverage", message)
    if "continuation" in review.content:
        for message in _continuation_faults(graph, review, depth):
            yield review.finding("review-baseline-invalid", "/content/continuation", message)


def _authorship_flaws(graph: Graph, review: Record) -> Iterator[Finding]:
    listed = [Actor(**actor) for actor in review["artifact_authors"]]
    actual = authors(graph, review["snapshot_ref"]["path"])
    involved = [*listed, *actual, *(Actor(**actor) for actor in review["workers"])]
    if (context := review.author.context_id) in {actor.context_id for actor in involved}:
        message = f"The reviewer, {context}, is an author of what it reviews, or a worker."
        yield review.finding("review-not-independent", "/content/reviewer", message)
    if missing := [f"{a.session_id}/{a.context_id}" for a in actual if a not in listed]:
        message = f"It leaves out authors of what it reviews: {', '.join(missing)}."
        yield review.finding("association-mismatch", "/content/artifact_authors", message)


# Coverage: a review may list items, each with the files and checks that it assessed.


def _paths(item: Mapping[str, Any]) -> set[str]:
    return {ref["path"] for ref in item["input_refs"] + item["dependency_refs"]}


def _coverage_gaps(graph: Graph, review: Record) -> Iterator[str]:
    scope = graph.reach(review["snapshot_ref"]["path"])
    snapshots = {record.path for record in graph.of_kind("snapshot")}
    checks = _checks_among(graph, scope)
    files_left, checks_left = scope - snapshots, set(checks)
    for item in review["coverage"]:
        paths = _paths(item)
        covered = {(step, id) for step, id in checks if step in paths and id in item["check_ids"]}
        files_left -= paths
        checks_left -= covered
        omitted = graph.reach(*paths) - snapshots - paths
        for gap in _item_gaps(review, item, paths - scope, omitted, covered):
            yield f"Item {item['id']} {gap}"
    yield from (f"No item covers {path}." for path in sorted(files_left))
    yield from (f"No item covers the check {id}." for _, id in sorted(checks_left))


def _checks_among(graph: Graph, paths: set[str]) -> set[tuple[str, str]]:
    """The checks of the steps among these files, each as its step's path and its own id."""
    return {
        (step.path, check["id"])
        for step in graph.of_kind("step", paths)
        for check in step["checks"] or ()
        if check
    }


def _item_gaps(
    review: Record,
    item: Mapping[str, Any],
    out_of_scope: set[str],
    omitted: set[str],
    covered: set[tuple[str, str]],
) -> Iterator[str]:
    for path in sorted(out_of_scope):
        yield f"lists {path}, which is not under review."
    for path in sorted(omitted):
        yield f"leaves out {path}, which its records reach."
    for id in sorted(set(item["check_ids"]) - {id for _, id in covered}):
        yield f"lists the check {id} without its step."
    if review["outcome"] == "pass" and item["outcome"] != "pass":
        yield "does not pass."


# Continuation: a review may reuse the passing items of an earlier one, its baseline.


def _continuation_faults(graph: Graph, review: Record, depth: int) -> Iterator[str]:
    baseline = graph[review["continuation"]["baseline_review_ref"]]
    if not _can_continue(graph, review, baseline, depth):
        yield "The baseline must be a sound review of this phase, with coverage, outside the scope."
        return
    now, before = _items_by_id(review), _items_by_id(baseline)
    for id in review["continuation"]["reused_coverage_ids"]:
        if id not in now or id not in before or not _reusable(now[id], before[id]):
            yield f"Item {id} is not the same as a passing item of the baseline."
    if review["outcome"] == "pass":
        resolved = _resolved_findings(review, baseline)
        for finding in baseline["findings"]:
            if (finding["code"], finding["path"]) not in resolved:
                yield f"No fresh passing item resolves the baseline's finding {finding['code']}."


def _can_continue(graph: Graph, review: Record, baseline: Record, depth: int) -> bool:
    return (
        depth < MAX_CONTINUATIONS
        and not any(flaws(graph, baseline, depth + 1))
        and all("coverage" in each.content for each in (review, baseline))
        and baseline["phase"] == review["phase"]
        and baseline["outcome"] != "unable_to_determine"
        and baseline.path not in graph.reach(review["snapshot_ref"]["path"])
    )


def _items_by_id(review: Record) -> dict[str, Mapping[str, Any]]:
    return {item["id"]: item for item in review["coverage"]}


def _resolved_findings(review: Record, baseline: Record) -> set[tuple[str, str]]:
    """The code and path of each of the baseline's findings that fresh passing items resolve."""
    continuation, before = review["continuation"], _items_by_id(baseline)
    passing = {item["id"] for item in review["coverage"] if item["outcome"] == "pass"}
    fresh = passing - set(continuation["reused_coverage_ids"])
    return {
        (resolution["code"], resolution["path"])
        for resolution in continuation["finding_resolutions"]
        if set(resolution["coverage_ids"]) <= fresh
        for id in resolution["coverage_ids"]
        if id in before and resolution["path"] in {"", *_paths(before[id])}
    }


def _reusable(now: Mapping[str, Any], before: Mapping[str, Any]) -> bool:
    return now["outcome"] == before["outcome"] == "pass" and all(
        sorted(map(str, now[key])) == sorted(map(str, before[key]))
        for key in ("input_refs", "dependency_refs", "check_ids")
    )
