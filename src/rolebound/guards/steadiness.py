"""Evidence belongs to one tree: an edit made while slow checks run voids it."""

from collections.abc import Iterator

from rolebound.core.guards import Unmet, fact, guard
from rolebound.core.view import RunView
from rolebound.evidence.changes import snapshot
from rolebound.evidence.context import Context


@fact(slow=True)
def changed_while_judging(context: Context) -> bool:
    return context.afresh().get(snapshot) != context.get(snapshot)


@guard(changed_while_judging)
def tree_steady(run: RunView, _: object, changed: bool) -> Iterator[Unmet]:
    if changed:
        yield Unmet(
            "The files changed while they were being checked, which voids the evidence.",
            "Let every edit and command end, then try again.",
        )
