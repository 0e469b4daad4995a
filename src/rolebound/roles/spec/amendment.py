"""The amendment: a worker's proposal to reopen a finished step, made before any edit."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import frozen

from rolebound import Context, RunView, Unmet, effect, guard, stored_as
from rolebound.roles.spec.actions import ProposeReopening
from rolebound.roles.spec.records.graph import File
from rolebound.roles.spec.records.shapes import is_path
from rolebound.roles.spec.terms import Accepted, Terms, latest, writer
from rolebound.text import listing


@stored_as("proposal")
@frozen
class Proposal:
    record: File


def _finished(run: RunView) -> dict[str, Accepted]:
    return {each.step: each for each in latest(run, Terms).accepted if each.finished}


@guard(name="lists_all_that_is_affected")
def lists_all_that_is_affected(run: RunView, proposal: ProposeReopening) -> Iterator[Unmet]:
    if not (accepted := _finished(run).get(proposal.step)):
        finished = listing(_finished(run)) or "none"
        yield Unmet(f"{proposal.step} is not finished. These are: {finished}.", "Name one, or ask.")
        return
    yield from _unaccounted_products(proposal, accepted)
    yield from _unfit_edits(proposal, latest(run, Terms).closed)
    if unknown := set(proposal.superseded) - {file.path for file in accepted.decisions}:
        yield Unmet(f"No decision of that step: {listing(sorted(unknown))}.", "Give their paths.")


def _unaccounted_products(proposal: ProposeReopening, accepted: Accepted) -> Iterator[Unmet]:
    accounted = {edit.replaces for edit in proposal.edits} | set(proposal.unaffected)
    if left := [path for path in accepted.products if path not in accounted]:
        yield Unmet(
            f"Its scripts and outputs are not all accounted for: {listing(left, 50)}.",
            "Give each an edit that replaces it, or list it as unaffected.",
            {"paths": left},
        )


def _unfit_edits(proposal: ProposeReopening, closed: set[str]) -> Iterator[Unmet]:
    for edit in proposal.edits:
        described = edit.planned_change.strip() and edit.necessity.strip()
        if edit.path in closed or not is_path(edit.path) or not described:
            yield Unmet(
                f"The edit of {edit.path} cannot be proposed: accepted files are preserved.",
                "Give a new path for the replacement, the planned change and its necessity.",
            )


@effect(repeatable=True, name="write_amendment")
def write_amendment(context: Context) -> str:
    proposal, accepted = context.action, _finished(context.run)[context.action.step]
    content = {
        "step_id": accepted.step,
        "previous_acceptance_ref": accepted.acceptance.ref,
        "proposed_revision": accepted.revision + 1,
        "reason": proposal.reason,
        "blocking_requirement": proposal.blocking_requirement,
        "edits": [
            {
                "path": edit.path,
                "operation": "create",
                "planned_change": edit.planned_change
                + (f" (Replaces {edit.replaces}.)" if edit.replaces else ""),
                "necessity": edit.necessity,
            }
            for edit in proposal.edits
        ],
        "affected_step_ids": accepted.dependents,
        "superseded_decision_refs": [
            file.ref for file in accepted.decisions if file.path in proposal.superseded
        ],
    }
    record = writer(context).record("amendment", "amendment", content)
    context.note(Proposal(record))
    return f"The proposal is {record.path}."
