"""What the library already observes, for your own guards to declare."""

from rolebound._work.changes import (
    Changes,
    History,
    Trees,
    changes,
    changes_since,
    history,
    judged_trees,
    snapshot,
    starting_point,
)
from rolebound.policies._others.disown import disownable
from rolebound.policies._scope import extensions, outside_scope
from rolebound.ports import Snapshot

__all__ = [
    "Changes",
    "History",
    "Snapshot",
    "Trees",
    "changes",
    "changes_since",
    "disownable",
    "extensions",
    "history",
    "judged_trees",
    "outside_scope",
    "snapshot",
    "starting_point",
]
