"""Making the handoff from what can be observed, and writing it down."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from attrs import evolve

from rolebound._codec import structure, unstructure
from rolebound._files import write_atomically
from rolebound._log import log, log_error
from rolebound._text import clip
from rolebound.core.actions import GiveUp, Halt
from rolebound.core.briefing import standing
from rolebound.core.events import Closed, Moved
from rolebound.core.handoff import Handoff, Section
from rolebound.core.status import Status
from rolebound.core.view import RunView
from rolebound.driver.effects import require_claim
from rolebound.driver.journal import Journal, OvertakenError
from rolebound.driver.judging import explain, scrub
from rolebound.errors import HandoffError, WorkspaceError
from rolebound.evidence.changes import changes, snapshot
from rolebound.evidence.context import Context, Unresolved

T = TypeVar("T")

_RECENT = 50


def close(journal: Journal, context: Context) -> None:
    """Finish an ended run. Every part can be repeated, so a crash here loses nothing."""
    run = context.run
    if run.role.wind_up and run.status is not Status.COMPLETE and not run.started.observe_only:
        try:
            require_claim(context)
            run.role.wind_up.perform(context)
        except Exception as error:
            log_error("run.effect_failed", run_id=run.run_id, effect=run.role.wind_up.name)
            context.note(Unresolved(f"The work may not be wound up: {explain(error)}"))
    journal.catch_up()  # Another process may be closing it too, and have saved the work.
    while run.handoff is None:
        turn, handoff = run.turn, draft(context.afresh())
        write(handoff, run.started.handoff_dir)
        try:
            journal.append(Closed(at=context.now(), handoff=unstructure(handoff)), turn)
            log("run.ended", run_id=run.run_id, role=run.role.name, status=run.status.value)
        except OvertakenError:
            write_final(run)
    try:
        context.workspace.release(run.run_id)
    except WorkspaceError:
        # The next start sees that this run has ended, and takes the claim.
        log_error("run.release_failed", run_id=run.run_id)


def draft(context: Context) -> Handoff:
    """The handoff as things stand. What cannot be observed is listed, and stops nothing."""
    run = context.run
    unresolved = [note.text for note in run.notes(Unresolved, last=_RECENT)]

    def attempt(observe: Callable[[], T], otherwise: T) -> T:
        try:
            return observe()
        except Exception as error:
            log_error("run.handoff_incomplete", run_id=run.run_id)
            unresolved.append(f"Part of this handoff could not be observed: {explain(error)}")
            return otherwise

    def completed(handoff: Handoff) -> Handoff:
        section = Section("Unresolved", tuple(dict.fromkeys(unresolved)), "risk")
        kept = tuple(part for part in (*handoff.sections, section) if part.lines)
        return evolve(handoff, sections=kept)

    now = attempt(lambda: context.get(snapshot), None)
    unresolved += now.uncovered if now else ()
    sections = [*_standing(run)]
    for report in run.role.reports:
        # A report that fails midway keeps the sections that it had given.
        attempt(lambda: sections.extend(report(context)), None)  # noqa: B023
    status, reason = _verdict(run)
    handoff = run.role.handoff(
        run_id=run.run_id,
        role=run.role.name,
        brief_id=run.brief.id,
        status=status,
        reason=reason,
        summary=_summary(run),
        provisional=not run.ended,
        observe_only=run.started.observe_only,
        head=now.head if now else None,
        files_changed=attempt(lambda: context.get(changes).paths, ()),
        sections=tuple(sections),
    )
    handoff = completed(attempt(lambda: handoff.observe(context), handoff))
    return structure(scrub(unstructure(handoff)), run.role.handoff)


def write(handoff: Handoff, folder: str | None) -> None:
    if folder is None:
        return
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, text in handoff.files().items():
            write_atomically(Path(folder, name), text.encode(errors="replace"))
    except OSError as error:
        raise _unwritable(folder, error) from error


def write_final(run: RunView) -> None:
    """Put back the handoff that another process closed the run with, if it did."""
    if run.handoff is not None:
        write(structure(run.handoff, run.role.handoff), run.started.handoff_dir)


def require_writable(folder: str) -> None:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise _unwritable(folder, error) from error


def _unwritable(folder: str, error: OSError) -> HandoffError:
    return HandoffError(f"The handoff folder {folder} cannot be written: {error.strerror}.")


def _verdict(run: RunView) -> tuple[Status, str]:
    last = run.last_move.action if run.last_move and run.ended else None
    if run.status is Status.WAITING:
        return Status.BLOCKED, f"{standing(run)} Resume run {run.run_id} to decide."
    if run.status is Status.RUNNING:
        cause = run.suspended_by or "If nothing replaces this handoff, its host died."
        return Status.FAILED, (
            f"Run {run.run_id} has not ended. {cause} This shows the run at its last move; "
            "resume it to go on, or to close it with all its work listed."
        )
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
    return sections
