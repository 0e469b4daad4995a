"""The amendment: a worker's proposal to reopen a finished step, made before any edit.

Once approved, its `edits` are all the files that the step's next revision may add.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import count

from attrs import frozen

from rolebound import Context, RunView, Unmet, effect, guard, stored_as
from rolebound.roles.spec.actions import Edit, ProposeReopening, Submit
from rolebound.roles.spec.environment import named_paths
from rolebound.roles.spec.records.graph import File
from rolebound.roles.spec.records.shapes import is_path
from rolebound.roles.spec.terms import Accepted, Terms, latest, writer
from rolebound.roles.spec.work import Work, work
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


def _record_edits(context: Context, accepted: Accepted) -> Iterator[Edit]:
    """The next revision of each record that is sure to need one, unless the worker listed it."""
    proposal = context.action
    listed = {path for edit in proposal.edits for path in (edit.path, edit.replaces)}
    necessities = {
        **dict.fromkeys(accepted.contracts, "It names the step's revision."),
        **dict.fromkeys(proposal.superseded, "The decision is superseded."),
    }
    for path, necessity in necessities.items():
        following = _next_revision(context.workspace.root, path)
        if following and not listed & {path, following}:
            yield Edit(following, "The record's next revision.", necessity, replaces=path)


def _next_revision(root: str, path: str) -> str | None:
    """The first free path after `…/r1.json`. None for a record that is named in another way."""
    if not (named := re.fullmatch(r"(.*/r)(\d+)\.json", path)):
        return None
    later = (f"{named[1]}{revision}.json" for revision in count(int(named[2]) + 1))
    return next(each for each in later if not os.path.lexists(os.path.join(root, each)))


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
            for edit in (*proposal.edits, *_record_edits(context, accepted))
        ],
        "affected_step_ids": accepted.dependents,
        "superseded_decision_refs": [
            file.ref for file in accepted.decisions if file.path in proposal.superseded
        ],
    }
    record = writer(context).record("amendment", "amendment", content)
    context.note(Proposal(record))
    return f"The proposal is {record.path}."


def unamended(terms: Terms, prepared: Work) -> list[str]:
    """In a reopened step, the files in scope that are neither accepted nor in its amendment."""
    if terms.inventory is None:
        return []
    known = terms.closed | set(terms.inventory)
    return [file.path for file in prepared.files if file.path not in known]


@guard(work, name="runs_only_amended_work")
def runs_only_amended_work(run: RunView, plan: Submit, prepared: Work) -> Iterator[Unmet]:
    # `in_scope` sees only what this run changed, and a script may have been there before it.
    programs = {os.path.join(call.cwd, *call.argv[:1]) for call in plan.commands}
    named = {os.path.normpath(os.path.join(run.root, p)) for p in named_paths(plan) | programs}
    unlisted = unamended(latest(run, Terms), prepared)
    if paths := [path for path in unlisted if os.path.join(run.root, path) in named]:
        yield Unmet(
            f"A command names what the amendment does not list: {listing(paths)}.",
            "Use the paths in its edits, or ask for a wider amendment.",
            {"paths": paths},
        )
