"""What the hooks need to know of one coding agent."""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rolebound.hosts._hooks.events import Answer, HookEvent, Kind

Payload = Mapping[str, Any]


class Dialect(NamedTuple):
    name: str
    """As in `rolebound hook NAME`."""
    title: str
    read: Callable[[Payload], HookEvent | None]
    """None for an event that is known and needs no answer. Raises ValueError for an unknown one."""
    write: Callable[[HookEvent, Answer], dict[str, Any]]
    files: tuple[str, ...]
    """The project's files that can switch its hooks on or off, from the project's root."""
    max_vetoes: int | None = None
    """How many stops in a row the client lets a hook veto. None is no limit."""
    max_context: int | None = None
    """How many characters of context reach the agent whole. None is no limit."""
    sender: Callable[[Payload], str | None] | None = None
    """For hook files that other clients load too: which of them sent this, if one did."""
    farewell_code: int = 0
    """The exit code at which the client shows standard error when a session ends."""
    was_denied: Callable[[HookEvent, str], bool] | None = None
    """Whether the client is known to have denied the earlier call with this id."""
    announce: Callable[[str], dict[str, Any]] | None = None
    """For a client that takes a notice only as a line of its own, before the answer."""
    judges_batch_first: bool = False
    """It runs none of a turn's calls until all are judged, so none can wait for another."""

    def project_folder(self) -> str:
        """Empty if the client does not say."""
        return os.environ.get(f"{self.name.upper()}_PROJECT_DIR", "")


TIME_LIMIT = 60
"""The seconds that a hook is installed with. Past them, a client lets the action through."""
STOP_TIME_LIMIT = 600
"""The same for a stop, at which the assistant's checks run."""


def time_limit(kind: Kind) -> int:
    return STOP_TIME_LIMIT if kind == "stop" else TIME_LIMIT
