"""Agent worker roles as state machines with guarded transitions.

A run is complete only when the library has seen that it is, and every run ends in a true handoff.
"""

from typing import TYPE_CHECKING

from rolebound._lazy import lazy

if TYPE_CHECKING:
    from rolebound import executors, guards, policies, roles, stores, workspaces
    from rolebound._core.actions import Action, Briefed, Decision, Ruling, Signal, Stopped
    from rolebound._core.budget import Budget
    from rolebound._core.calls import Call, Result, UserMessage, call_of, failure_of, result_of
    from rolebound._core.guards import Guard, Unmet, effect, fact, guard
    from rolebound._core.handoff import Section
    from rolebound._core.memory import memory
    from rolebound._core.moves import Move, State
    from rolebound._core.names import stored_as
    from rolebound._core.observers import Progress
    from rolebound._core.policy import Policy
    from rolebound._core.replies import Reply
    from rolebound._core.status import Status
    from rolebound._engine.async_run import AsyncRun
    from rolebound._engine.conversations import Conversations
    from rolebound._engine.prune import prune
    from rolebound._engine.records import RunRecord, list_runs, read_run
    from rolebound._engine.run import Run
    from rolebound._engine.tool_calls import Permit
    from rolebound._verify import verify
    from rolebound._work.brief import Brief
    from rolebound._work.context import Context, Unresolved
    from rolebound._work.conversation import ConversationBrief
    from rolebound._work.handoff import Handoff
    from rolebound._work.host_tools import ToolUse, executes, reads, writes
    from rolebound._work.role import Role
    from rolebound._work.view import RunView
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
    from rolebound.policies._define import define
    from rolebound.testproof.checks import Check

# Nothing is imported until it is used, since a hook's process loads this file on every tool call.
_EXPORTS = {
    "._core.actions": ["Action", "Briefed", "Decision", "Ruling", "Signal", "Stopped"],
    "._core.budget": ["Budget"],
    "._core.calls": ["Call", "Result", "UserMessage", "call_of", "failure_of", "result_of"],
    "._core.guards": ["Guard", "Unmet", "effect", "fact", "guard"],
    "._core.handoff": ["Section"],
    "._core.memory": ["memory"],
    "._core.moves": ["Move", "State"],
    "._core.names": ["stored_as"],
    "._core.observers": ["Progress"],
    "._core.policy": ["Policy"],
    "._core.replies": ["Reply"],
    "._core.status": ["Status"],
    "._engine.async_run": ["AsyncRun"],
    "._engine.conversations": ["Conversations"],
    "._engine.prune": ["prune"],
    "._engine.records": ["RunRecord", "list_runs", "read_run"],
    "._engine.run": ["Run"],
    "._engine.tool_calls": ["Permit"],
    "._verify": ["verify"],
    "._work.brief": ["Brief"],
    "._work.context": ["Context", "Unresolved"],
    "._work.conversation": ["ConversationBrief"],
    "._work.handoff": ["Handoff"],
    "._work.host_tools": ["ToolUse", "executes", "reads", "writes"],
    "._work.role": ["Role"],
    "._work.view": ["RunView"],
    ".errors": [
        "BriefError", "ConflictError", "ExecutorError", "HandoffError", "RoleboundError",
        "RoleError", "RunError", "StoreError", "WorkspaceError",
    ],
    ".policies._define": ["define"],
    ".testproof.checks": ["Check"],
}  # fmt: skip
__getattr__ = lazy(
    __name__,
    {name: module for module, names in _EXPORTS.items() for name in names},
    modules=["errors", "executors", "guards", "policies", "ports", "roles", "stores", "workspaces"],
)

__all__ = [  # noqa: RUF022
    # Running a role
    "Run", "AsyncRun", "verify", "prune", "Reply", "Unmet", "Status", "Handoff", "Progress",
    "Brief", "Check", "Budget", "reads", "writes", "executes",
    "roles", "stores", "executors", "workspaces",
    # Reading stored runs
    "read_run", "list_runs", "RunRecord",
    # Defining one
    "define", "Role", "State", "Move", "Action", "Decision", "Ruling", "Signal", "Briefed",
    "Stopped", "guard", "Guard", "fact", "effect", "stored_as", "RunView", "Context", "ToolUse",
    "Section", "Unresolved", "Policy", "policies",
    # Governing the host's own tools
    "call_of", "result_of", "failure_of", "UserMessage", "Call", "Result", "memory", "guards",
    "Conversations", "ConversationBrief", "Permit",
    # Errors
    "RoleboundError", "BriefError", "RoleError", "RunError", "HandoffError",
    "WorkspaceError", "ExecutorError", "StoreError", "ConflictError",
]  # fmt: skip


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
