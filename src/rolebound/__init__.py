"""Agent worker roles as state machines with guarded transitions.

A run is complete only when the library has seen that it is, and every run ends in a true handoff.
"""

from typing import TYPE_CHECKING

from rolebound import executors, roles, stores, workspaces
from rolebound._lazy import lazy
from rolebound.core.actions import Action, Briefed, Decision, Signal
from rolebound.core.brief import Brief
from rolebound.core.guards import Unmet, effect, fact, guard
from rolebound.core.handoff import Handoff, Section
from rolebound.core.moves import Move, State
from rolebound.core.names import stored_as
from rolebound.core.replies import Reply
from rolebound.core.role import Budget, Role
from rolebound.core.status import Status
from rolebound.core.tools import executes, reads, writes
from rolebound.core.view import RunView
from rolebound.errors import (
    BriefError,
    ConflictError,
    ExecutorError,
    HandoffError,
    RoleboundError,
    RoleError,
    RunError,
    StoreError,
    WorkspaceError,
)
from rolebound.evidence.context import Context, Progress
from rolebound.guards.exits import define
from rolebound.run import Run

if TYPE_CHECKING:
    from rolebound.async_run import AsyncRun
    from rolebound.driver.pruning import prune
    from rolebound.evidence.checks import Check
    from rolebound.verification import verify

__getattr__ = lazy(
    __name__,
    {
        "AsyncRun": ".async_run",
        "Check": ".evidence.checks",
        "prune": ".driver.pruning",
        "verify": ".verification",
    },
)

__all__ = [  # noqa: RUF022
    # Running a role
    "Run", "AsyncRun", "verify", "prune", "Reply", "Unmet", "Status", "Handoff", "Progress",
    "Brief", "Check", "Budget", "reads", "writes", "executes",
    "roles", "stores", "executors", "workspaces",
    # Defining one
    "define", "Role", "State", "Move", "Action", "Decision", "Signal", "Briefed",
    "guard", "fact", "effect", "stored_as", "RunView", "Context", "Section",
    # Errors
    "RoleboundError", "BriefError", "RoleError", "RunError", "HandoffError",
    "WorkspaceError", "ExecutorError", "StoreError", "ConflictError",
]  # fmt: skip
