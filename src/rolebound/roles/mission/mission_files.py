"""The mission's plan, state and validators belong to the runner, not to the worker."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from rolebound import Context, Policy, RunView, Section, ToolUse, Unmet, fact, guard
from rolebound.facts import disownable
from rolebound.roles.mission.advice import NOT_YOURS
from rolebound.roles.mission.reader import fingerprints
from rolebound.text import listing


@fact(name="mission_edits")
def mission_edits(context: Context) -> tuple[str, ...]:
    brief = context.run.brief
    if brief.mission_dir is None:
        return ()
    now, then = fingerprints(Path(brief.mission_dir)), brief.mission_files
    edited = {
        context.workspace.locate(os.path.join(brief.mission_dir, name))
        for name in {*now, *then}
        if now.get(name) != then.get(name)
    }
    return tuple(sorted(edited - context.run.disowned))


@fact(name="disownable_here")
def disownable_here(context: Context) -> tuple[str, ...]:
    return (*disownable.gather(context), *context.get(mission_edits))


@fact(name="mission_place")
def mission_place(context: Context) -> str | None:
    folder = context.run.brief.mission_dir
    return context.workspace.locate(folder) if folder else None


@guard(mission_edits, name="mission_intact")
def mission_intact(run: RunView, _: object, edited: tuple[str, ...]) -> Iterator[Unmet]:
    """Never edit or run the mission's own files or its milestone validators."""
    if edited:
        yield Unmet(
            f"The mission's own files have changed: {listing(edited)}.",
            f"Undo any edit that you made there. {NOT_YOURS}",
            {"paths": edited},
        )


@guard(mission_place, name="keeps_off_the_runner")
def keeps_off_the_runner(run: RunView, use: ToolUse, mission: str | None) -> Iterator[Unmet]:
    """Never write in the mission's directory, or read its validators."""
    if mission is None or mission == ".":  # The whole workspace cannot be out of bounds.
        return
    validators = f"{mission}/skills/validator-"
    theirs = [
        path
        for path in (path.replace(os.sep, "/") for path in use.paths)
        if path.startswith(validators)
        or (use.access == "write" and PurePosixPath(path).is_relative_to(mission))
    ]
    if theirs:
        yield Unmet(
            f"This is the mission's own file: {listing(theirs)}.",
            "Leave it alone. finish or give_up writes your handoff.",
            {"paths": theirs},
        )


def report_mission(context: Context) -> Iterator[Section]:
    lines = [f"{name} changed during the run." for name in context.get(mission_edits)]
    yield Section("Mission files", tuple(lines), "risk")


policy = Policy(
    name="mission_files",
    guards_last=[mission_intact],
    tool_guards=[keeps_off_the_runner],
    facts={disownable: disownable_here},
    reports=[report_mission],
)
