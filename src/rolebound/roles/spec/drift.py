"""The guards that notice a change to the work or its environment since the review."""

from __future__ import annotations

from collections.abc import Iterator

from rolebound import RunView, Unmet, guard
from rolebound.facts import Changes
from rolebound.roles.spec.actions import Voided
from rolebound.roles.spec.environment import Environment, environment
from rolebound.roles.spec.records.strict_json import Finding
from rolebound.roles.spec.reviews import review_faults
from rolebound.roles.spec.submission import Submission
from rolebound.roles.spec.terms import latest
from rolebound.roles.spec.work import Work, own_changes, unpermitted, work
from rolebound.text import listing

_VOID = "The review is void. Submit the work again."


def _differences(run: RunView, prepared: Work, changed: Changes) -> list[str]:
    """The files that are not as they were when the work was submitted."""
    files = set(prepared.files) ^ set(latest(run, Submission).files)
    strays = set(unpermitted(run, changed.paths))
    return sorted({file.path for file in files} | strays | set(prepared.irregular))


@guard(work, own_changes, review_faults, raises=Voided, name="work_as_reviewed")
def work_as_reviewed(
    run: RunView, _: object, prepared: Work, changed: Changes, faults: tuple[Finding, ...]
) -> Iterator[Unmet]:
    """Any change after the review voids it."""
    if paths := _differences(run, prepared, changed):
        yield Unmet(f"Changed since the review: {listing(paths)}.", _VOID, {"paths": paths})
    if faults:
        yield Unmet(f"The review no longer holds: {faults[0]}", _VOID)


@guard(environment, raises=Voided, name="environment_as_reviewed")
def environment_as_reviewed(run: RunView, _: object, found: Environment) -> Iterator[Unmet]:
    reviewed = latest(run, Submission).environment
    if found != reviewed:
        now, then = ({*each.programs, *each.consulted} for each in (found, reviewed))
        moved = sorted({file.path for file in now ^ then if file})
        yield Unmet(f"Changed since the review: {listing(moved) or 'the platform'}.", _VOID)


@guard(work, own_changes, name="accepted_work_is_in_place")
def accepted_work_is_in_place(
    run: RunView, _: object, prepared: Work, changed: Changes
) -> Iterator[Unmet]:
    others = run.disowned - {file.path for file in latest(run, Submission).files}
    if paths := [path for path in _differences(run, prepared, changed) if path not in others]:
        yield Unmet(
            f"Changed since the work was reviewed: {listing(paths)}.",
            "Put a prepared file back from its copy in the work snapshot. Disown any other.",
            {"paths": paths},
        )
