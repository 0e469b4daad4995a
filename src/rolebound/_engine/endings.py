"""The end of a run is decided once, and journalled in the move that ends it.

That move holds the snapshot that was judged and, unless there is work to wind up first, the whole
handoff. However long it then takes to close the run, and whatever happens to the files meanwhile,
nothing is judged or observed a second time.
"""

from __future__ import annotations

from contextlib import suppress

from attrs import evolve, frozen

from rolebound._codec import structure, unstructure
from rolebound._core.events import Data, Moved
from rolebound._core.status import Status
from rolebound._engine import handoffs
from rolebound._text import listing
from rolebound._work.changes import changes, snapshot
from rolebound._work.context import Context
from rolebound._work.view import RunView
from rolebound.errors import WorkspaceError
from rolebound.ports import Snapshot

_LOOKS = 2
"""A passing fault should not cost the run its one chance to record how it ended."""


@frozen
class Ending:
    snapshot: Snapshot | None = None
    """None if the files could not be seen."""
    handoff: Data | None = None
    """None if the work has yet to be wound up."""


def with_snapshot(context: Context, move: Moved) -> Moved:
    """The ending move, with the files as its guards saw them."""
    for attempt in range(_LOOKS):
        try:
            seen = (context.afresh() if attempt else context).get(snapshot)
            return evolve(move, ending=unstructure(Ending(seen)))
        except Exception:
            context._failed_at("ending_unobserved")
    return evolve(move, ending=unstructure(Ending()))


def with_handoff(context: Context, move: Moved, *doubts: str) -> Moved:
    """The ending move, with the handoff that follows from it if nothing else has to happen."""
    if needs_winding_up(context.run, move):
        return move
    ending = structure(move.ending, Ending)
    ended = context_at_snapshot(context._after(move), ending.snapshot)
    handoff = unstructure(handoffs.draft(ended, *doubts))
    return evolve(move, ending=unstructure(evolve(ending, handoff=handoff)))


def after_effect(context: Context, move: Moved) -> Moved:
    """The same for a move with an effect, which may have committed or changed what was judged."""
    judged, later = structure(move.ending, Ending).snapshot, context.afresh()
    if judged is None:
        return with_handoff(context, with_snapshot(later, move))
    try:
        now = later.get(snapshot)
        unjudged = _unjudged(later, judged, now)
        own = sorted(unjudged.intersection(later.get(changes).paths))
    except Exception:
        context._failed_at("ending_unobserved")
        return with_handoff(context, move)
    if not unjudged:
        return with_handoff(context, with_snapshot(later, move))
    doubt = f"Changed after the work was judged, and no part of it: {listing(own, 50)}."
    return with_handoff(context, move, *([doubt] if own else []))


def ending_of(context: Context) -> Ending:
    """What the journal says of how the run ended."""
    move = context.run.ending
    assert move is not None
    if move.ending is not None:
        return structure(move.ending, Ending)
    return Ending(_judged_in_format_1(context, move))


def needs_winding_up(run: RunView, move: Moved) -> bool:
    is_unfinished = move.status != Status.COMPLETE and not run.started.observe_only
    return is_unfinished and bool(run.role._wind_ups)


def context_at_snapshot(context: Context, seen: Snapshot | None) -> Context:
    """A context whose facts follow from this snapshot, if there is one."""
    return context._knowing(snapshot, seen) if seen else context.afresh()


def _unjudged(context: Context, judged: Snapshot, now: Snapshot) -> set[str]:
    """Paths whose content, on disk or newly committed, is not what was judged."""
    committed = context.changed_paths(judged.head_tree, now.head_tree)
    unlike_commit = context.changed_paths(judged.tree, now.head_tree) if committed else set()
    return context.changed_paths(judged.tree, now.tree) | (committed & unlike_commit)


def _judged_in_format_1(context: Context, move: Moved) -> Snapshot | None:
    """Format 1 recorded the tree and the commit that guards saw, but not the commit's own tree."""
    if not move.tree:
        return None
    tree, _, head = move.tree.partition(" ")
    known = [context.run.origin.snapshot]
    if "head_tree" in (recorded := (move.facts or {}).get("snapshot", ())):
        known.append(structure(recorded, Snapshot))
    else:
        with suppress(WorkspaceError):
            known.append(context.get(snapshot))
    for seen in known:
        if str(seen.head) == head:
            return Snapshot(tree=tree, head=seen.head, head_tree=seen.head_tree)
    return Snapshot(tree=tree, head=head, head_tree=tree)
