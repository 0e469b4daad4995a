"""The five statuses that any state has one of."""

from enum import Enum


class Status(str, Enum):
    """Where a run stands, whatever its role calls the state."""

    RUNNING = "running"
    WAITING = "waiting"
    COMPLETE = "complete"
    BLOCKED = "blocked"
    FAILED = "failed"

    def __str__(self) -> str:
        return self.value


LIVE = frozenset({Status.RUNNING, Status.WAITING})
