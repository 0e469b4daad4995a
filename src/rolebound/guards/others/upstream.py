"""What the handoff says of commits that came from upstream, and of a change of branch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rolebound._text import clip, one_line
from rolebound.core.handoff import Section
from rolebound.evidence.changes import (
    lineage,
    snapshot,
    starting_point,
)
from rolebound.evidence.context import Context
from rolebound.guards.tests.brief import CheckedBrief
from rolebound.guards.tests.gate import Gate
from rolebound.ports import Commit

_MOST_LISTED = 50


def subject(commit: Commit) -> str:
    """A commit's short id and first line."""
    first_line = one_line(commit.message.strip().partition("\n")[0])
    return f'{commit.id[:12]} "{clip(first_line, 100)}"'


def report_upstream(context: Context) -> Iterator[Section]:
    yield Section("Branch", tuple(_change_of_branch(context)), "risk")
    found = context.get(lineage)
    if not found.upstream:
        return
    lines = list(map(subject, found.upstream[-_MOST_LISTED:]))
    if earlier := len(found.upstream) - len(lines):
        lines.insert(0, f"{earlier} earlier commits, and then:")
    yield Section("Commits from upstream", tuple(lines))
    risks = [
        f"Upstream changed {path}, which decides whether the checks pass. The work was judged "
        "against upstream's version."
        for path in _gate_changes(context)
    ]
    risks += [
        f"Upstream's changes to {path} conflict with the starting commit's. Where they do, the "
        "work was judged against upstream's."
        for path in found.conflicts
    ]
    yield Section("Upstream's changes", tuple(risks), "risk")


def _change_of_branch(context: Context) -> Iterator[str]:
    def named(branch: str) -> str:
        return f"branch {branch}" if branch else "a detached HEAD"

    then, now = context.run.origin.snapshot.branch, context.get(snapshot).branch
    if then is not None and now is not None and then != now:
        yield f"The run began on {named(then)}, and is on {named(now)}."


def _gate_changes(context: Context) -> Sequence[str]:
    brief = context.run.brief
    if not isinstance(brief, CheckedBrief):
        return ()
    commands = [*brief.commands(), *(check.command for check in brief.held_out_checks)]
    first, moved = context.run.origin.snapshot.head_tree, context.get(starting_point).head_tree
    return Gate(context.workspace, first, commands, brief.gate_files).changed(moved)
