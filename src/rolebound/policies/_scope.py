"""Scope never grows silently: a change outside it is declared, granted or undone."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Iterator
from typing import Annotated

from attrs import frozen

from rolebound._core.guards import Unmet, fact, guard
from rolebound._core.handoff import Section
from rolebound._core.moves import ANY_RUNNING, Move
from rolebound._core.names import stored_as
from rolebound._core.policy import Policy
from rolebound._text import listing
from rolebound._work.changes import Changes, changes
from rolebound._work.context import Context
from rolebound._work.host_tools import ToolUse
from rolebound._work.patterns import is_under
from rolebound._work.view import RunView
from rolebound.policies._questions import WAITING, Permission, mode_is, permitted, recent

NOT_YOURS = "If a change is not yours, leave it and call ask: the coordinator can exclude it."


@stored_as("extend_scope")
@frozen
class ExtendScope(Permission):
    """Declare a needed change outside your scope. The handoff lists it."""

    path: Annotated[str, "One file or folder, never a pattern."]
    reason: str
    symbol: Annotated[str, "The function or class, if just one."] = ""

    def describe(self) -> str:
        place = f"{self.path}:{self.symbol}" if self.symbol else self.path
        return f"Extend the scope to {place}: {self.reason}"


def as_named(context: Context, path: str) -> str:
    """A workspace path that means the name itself, and not where a link there may lead."""
    name = posixpath.normpath(path).removeprefix(f"{context.workspace.root}/")
    return context.workspace.locate(path) if os.path.isabs(name) or name.startswith("../") else name


@fact(name="extensions")
def extensions(context: Context) -> tuple[str, ...]:
    """The file or folder of each `ExtendScope` that was permitted, in order."""
    taken = permitted(context.run, ExtendScope)
    return tuple(as_named(context, extension.action.path) for extension in taken)


@fact(name="named_path")
def named_path(context: Context) -> str:
    path = context.action.path
    return "" if "\0" in path else as_named(context, path)


def paths_outside(run: RunView, paths: Iterable[str], extended: tuple[str, ...]) -> list[str]:
    return [
        path
        for path in paths
        if not run.brief.in_scope(path) and not any(is_under(path, place) for place in extended)
    ]


@fact(name="outside_scope")
def outside_scope(context: Context) -> tuple[str, ...]:
    """The worker's changes that neither the scope nor an extension of it covers."""
    return tuple(paths_outside(context.run, context.get(changes).paths, context.get(extensions)))


@guard(changes, extensions, name="in_scope")
def in_scope(
    run: RunView, _: object, changed: Changes, extended: tuple[str, ...]
) -> Iterator[Unmet]:
    """Change only what is in scope, or what extend_scope has added to it."""
    if outside := paths_outside(run, changed.paths, extended):
        way_out = (
            "The scope may not be extended, so undo any edit of your own there."
            if run.brief.outside_scope == "forbid"
            else "If the work needs it, call extend_scope for each; if not, undo your own edit."
        )
        yield Unmet(
            f"Changed outside the scope: {listing(outside)}.",
            f"{way_out} {NOT_YOURS}",
            {"paths": outside},
        )


@guard(extensions, name="write_in_scope")
def write_in_scope(run: RunView, use: ToolUse, extended: tuple[str, ...]) -> Iterator[Unmet]:
    """Write only to files in scope, and never inside .git."""
    if use.access != "write":
        return
    never = [path for path in use.paths if os.path.isabs(path) or ".git" in path.split("/")]
    if outside := never or paths_outside(run, use.paths, extended):
        final = never or run.brief.outside_scope == "forbid"
        yield Unmet(
            f"Outside the scope: {listing(outside)}.",
            "Work within the scope, or ask."
            if final
            else "Call extend_scope first if you need it.",
            {"paths": outside},
        )


@guard(named_path, name="names_one_place")
def names_one_place(run: RunView, action: ExtendScope, path: str) -> Iterator[Unmet]:
    is_everything = posixpath.basename(path) in ("", ".", "..")
    if is_everything or os.path.isabs(path) or "*" in path or "?" in path:
        yield Unmet(
            f"{action.path} is not one file or folder within the workspace.",
            "Name each file or folder that you need, with no wildcard.",
            {"path": action.path},
        )


@guard(name="extension_allowed")
def extension_allowed(run: RunView, action: ExtendScope) -> Iterator[Unmet]:
    if run.brief.outside_scope == "forbid":
        yield Unmet(
            f"This assignment's scope may not be extended to {action.path} or anywhere else.",
            "Do the work within the scope, or give up as blocked and say what it needs.",
            {"path": action.path},
        )


def report_scope(context: Context) -> Iterator[Section]:
    run = context.run
    declared = [taken.action.describe() for taken in recent(run, permitted(run, ExtendScope))]
    yield Section("Scope extensions", tuple(declared), "issue")
    outside = context.get(outside_scope)
    lines = [f"{path} is changed, outside the scope, and was left as it is." for path in outside]
    yield Section("Outside the scope", tuple(lines), "risk")


scope = Policy(
    name="scope",
    moves=[
        Move(
            ANY_RUNNING,
            ExtendScope,
            WAITING,
            when=mode_is("outside_scope", "ask"),
            guards=[names_one_place],
            opens=True,
        ),
        Move(ANY_RUNNING, ExtendScope, guards=[names_one_place, extension_allowed]),
    ],
    guards_first=[in_scope],
    tool_guards=[write_in_scope],
    echoes={write_in_scope: in_scope},
    defaults={"outside_scope": "report"},
    reports=[report_scope],
)
"""A change outside the brief's scope is declared with `extend_scope`, granted, or undone."""
