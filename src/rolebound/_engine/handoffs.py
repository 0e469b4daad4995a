"""Making the handoff from what can be observed."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from attrs import evolve

from rolebound._codec import MalformedError, known_fields, structure, unstructure
from rolebound._core.actions import GiveUp, Halt
from rolebound._core.briefing import state_and_requests_text
from rolebound._core.events import Data, Moved
from rolebound._core.handoff import Section
from rolebound._core.status import Status
from rolebound._engine.definitions import report_upgrades
from rolebound._engine.guards import explain, scrub
from rolebound._text import clip
from rolebound._work.changes import changes, snapshot
from rolebound._work.context import Context, Unresolved
from rolebound._work.diff_size import count_lines
from rolebound._work.handoff import Handoff
from rolebound._work.role import Role
from rolebound._work.view import RunView

T = TypeVar("T")

_RECENT = 50


def draft(context: Context, *doubts: str) -> Handoff:
    """The handoff as things stand. What cannot be observed is listed, and stops nothing."""
    run = context.run
    unresolved = [*(note.text for note in run.notes(Unresolved, last=_RECENT)), *doubts]

    def attempt(observe: Callable[[], T], otherwise: T) -> T:
        try:
            return observe()
        except Exception as error:
            context._failed_at("handoff_incomplete")
            unresolved.append(f"Part of this handoff could not be observed: {explain(error)}")
            return otherwise

    def completed(handoff: Handoff) -> Handoff:
        section = Section("Unresolved", tuple(dict.fromkeys(unresolved)), "risk")
        kept = tuple(part for part in (*handoff.sections, section) if part.lines)
        return evolve(handoff, sections=kept)

    now = attempt(lambda: context.get(snapshot), None)
    unresolved += now.uncovered if now else ()
    sections = [*_standing(run), *report_upgrades(run)]
    for report in run.role.reports:
        # A report that fails midway keeps the sections that it had given.
        attempt(lambda: sections.extend(report(context)), None)  # noqa: B023
    status, reason = _how_it_ended(run) if run.ended else _if_it_ends_here(run)
    # Not for a provisional handoff, which is rewritten at every move.
    counts = attempt(lambda: count_lines(context), None) if run.ended else None
    added, removed = counts or (None, None)
    handoff = run.role.handoff(
        run_id=run.run_id,
        role=run.role.name,
        brief_id=run.brief.id,
        goal=run.brief.goal,
        status=status,
        reason=reason,
        summary=_summary(run),
        provisional=not run.ended,
        observe_only=run.started.observe_only,
        head=now.head if now else None,
        files_changed=attempt(lambda: context.get(changes).paths, ()),
        lines_added=added,
        lines_removed=removed,
        sections=tuple(sections),
    )
    handoff = completed(attempt(lambda: handoff.observe(context), handoff))
    return structure(scrub(unstructure(handoff)), run.role.handoff)


def stored(data: Data, role: Role) -> Handoff:
    """A journalled handoff, as far as today's definition of the role has fields for it."""
    try:
        return structure(known_fields(data, role.handoff), role.handoff)
    except MalformedError:
        return structure(known_fields(data, Handoff), Handoff)


def _if_it_ends_here(run: RunView) -> tuple[Status, str]:
    if run.status is Status.WAITING:
        return Status.BLOCKED, f"{state_and_requests_text(run)} Resume run {run.run_id} to decide."
    if run.may_reply and not run.suspended_by:
        return Status.BLOCKED, f"It is still open. {state_and_requests_text(run)}"
    cause = run.suspended_by or "If nothing replaces this handoff, its host died."
    cause += "" if run.last_move else " If its store does not list it, it never began."
    return Status.FAILED, (
        f"Run {run.run_id} has not ended. {cause} This shows the run at its last move; "
        "resume it to go on, or to close it with all its work listed."
    )


def _how_it_ended(run: RunView) -> tuple[Status, str]:
    last = run.last_move.action if run.last_move else None
    if isinstance(last, GiveUp):
        return run.status, f"The worker gave up: {last.reason}"
    if isinstance(last, Halt):
        return run.status, last.reason
    if last is None or run.status is not Status.COMPLETE:
        return run.status, f"The run ended in {run.state}: {last.describe() if last else ''}"
    if run.started.observe_only:
        return (
            Status.BLOCKED,
            "The worker finished, but the run was observe-only: no guard held it.",
        )
    return run.status, "Every guard was met."


def _summary(run: RunView) -> str:
    for kind in run.role.triggers.values():
        taken = run.taken(kind) if kind.party == "worker" else ()
        if taken and (summary := taken[-1].event.arguments.get("summary")):
            return str(summary)
    return ""


def _standing(run: RunView) -> list[Section]:
    sections = []
    if run.started.observe_only:
        lines = ["No guard was enforced. Each of these would have been refused:"]
        for event in run.waived if run.ended else run.waived[-_RECENT:]:
            reasons = event.waived if isinstance(event, Moved) else event.unmet
            lines += [f"{event.action} [{reason.code}] {reason.message}" for reason in reasons]
        shown = lines if run.waived else ["No guard was enforced. None would have refused."]
        sections.append(Section("Observe-only", tuple(shown), "risk"))
    if (refused := run.last_refusal) and run.status is not Status.COMPLETE:
        lines = [f"{refused.action} [{r.code}] {clip(r.message, 1000)}" for r in refused.unmet]
        sections.append(Section("Last refusal", tuple(lines), "undone"))
    if run.last_move and isinstance(last := run.last_move.action, GiveUp):
        sections.append(Section("Left undone, says the worker", last.left_undone, "undone"))
        sections.append(Section("Risks, says the worker", last.risks, "risk"))
    return sections
