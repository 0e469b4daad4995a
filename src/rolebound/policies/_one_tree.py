"""Evidence belongs to one tree: an edit made during or after the checks voids it."""

from collections.abc import Iterator

from rolebound._core.guards import Unmet, fact, guard
from rolebound._core.policy import Policy
from rolebound._work.changes import snapshot, version
from rolebound._work.context import Context
from rolebound._work.view import RunView


@fact(slow=True, name="changed_while_judging")
def changed_while_judging(context: Context) -> bool:
    return context.afresh().get(snapshot) != context.get(snapshot)


@guard(changed_while_judging, name="tree_steady")
def tree_steady(run: RunView, _: object, changed: bool) -> Iterator[Unmet]:
    if changed:
        yield Unmet(
            "The files changed while they were being checked.",
            "Wait for edits and commands to end, then try again.",
        )


@guard(version, name="as_it_was_judged")
def as_it_was_judged(run: RunView, _: object, now: str) -> Iterator[Unmet]:
    if now != run.judged_version:
        yield Unmet(
            "The files have changed since they were judged, which voids the evidence.",
            "Put them back as they were, or have the work handed over and judged again.",
        )


one_tree = Policy(name="one_tree", after_slow_guards=[tree_steady], seals=[as_it_was_judged])
"""Evidence belongs to one tree: an edit made during or after the checks voids it."""
