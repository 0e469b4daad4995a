"""The user's acceptance, which must name exactly the results that were reviewed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rolebound import Context, RunView, Unmet, fact, guard
from rolebound.roles.spec.comparison import Results
from rolebound.roles.spec.project import offered_path, project_link, read_records, refuse
from rolebound.roles.spec.records.graph import Record, entry
from rolebound.roles.spec.records.strict_json import Finding
from rolebound.roles.spec.reviews import ReviewOutcome
from rolebound.roles.spec.terms import Terms, latest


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
        "results_review_ref": latest(run, ReviewOutcome).record.ref,
    }


@fact(name="acceptance_misfits")
def acceptance_misfits(context: Context) -> tuple[Finding, ...]:
    path = offered_path(context)
    graph = read_records(context, project_link(context.run), entry(path, "acceptance"))
    return graph.findings or tuple(_misfits(context.run, graph.records[path]))


def _misfits(run: RunView, record: Record) -> Iterator[Finding]:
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
