"""What the library already observes, for your own guards to declare."""

from rolebound.evidence.changes import Changes, History, changes, history, snapshot
from rolebound.ports import Snapshot

__all__ = ["Changes", "History", "Snapshot", "changes", "history", "snapshot"]
