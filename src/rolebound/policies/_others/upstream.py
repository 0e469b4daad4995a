"""What the handoff says of commits that came from upstream, and of a change of branch."""

from __future__ import annotations

from collections.abc import Iterator

from rolebound._core.handoff import Section
from rolebound._work.changes import lineage, snapshot
from rolebound._work.context import Context

_MOST_LISTED = 50


def report_upstream(context: Context) -> Iterator[Section]:
    yield Section("Branch", tuple(_change_of_branch(context)), "risk")
    found = context.get(lineage)
    if not found.upstream:
        return
    lines = [commit.summary for commit in found.upstream[-_MOST_LISTED:]]
    if earlier := len(found.upstream) - len(lines):
        lines.insert(0, f"{earlier} earlier commits, and then:")
    yield Section("Commits from upstream", tuple(lines))
    risks = [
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
