"""What passes between a workflow and its activities. Temporal stores dataclasses as JSON."""

from dataclasses import dataclass, field
from typing import Any

ACTIVITY = "rolebound.step"


@dataclass(frozen=True)
class Request:
    role: str
    run_id: str
    repo: str
    method: str
    """The method of `Run` that it stands for."""
    arguments: dict[str, Any] = field(default_factory=dict)
    too_large: list[str] = field(default_factory=list)
    """The names of the arguments that Temporal could not carry."""


@dataclass(frozen=True)
class Response:
    reply: dict[str, Any]
    state: str
    status: str
    handoff: dict[str, Any] | None
    """The final one, once there is one."""
    requests: list[str] = field(default_factory=list)
    """The ids of the open ones."""
