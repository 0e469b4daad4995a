"""A task that rightly needs no change can complete, on the brief's word or the coordinator's."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import frozen

from rolebound._core.actions import Decision
from rolebound._core.handoff import Section
from rolebound._core.names import stored_as
from rolebound._work.changes import changes
from rolebound._work.context import Context
from rolebound._work.view import RunView


@stored_as("allow_no_change")
@frozen(kw_only=True)
class AllowNoChange(Decision):
    """Let the run complete with no file changed. The checks must still pass."""

    def describe(self) -> str:
        return f"{self.by} allowed the run to complete with no change."


def may_change_nothing(run: RunView) -> bool:
    """Whether the brief or the coordinator lets the run complete with no file changed.

    Args:
        run: A run whose brief is a `CheckedBrief`.
    """
    return bool(run.brief.allow_no_change or run.taken(AllowNoChange))


def report(context: Context) -> Iterator[Section]:
    run = context.run
    if run.ended and may_change_nothing(run) and not context.get(changes).paths:
        who = next((taken.action.by for taken in run.taken(AllowNoChange)), "the brief")
        yield Section("No change", (f"No file was changed, which {who} allowed.",), "risk")
