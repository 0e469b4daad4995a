"""`define`: a role with the policies that nearly every role wants."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rolebound._core.budget import Budget
from rolebound._core.moves import Move, State
from rolebound._core.policy import Policy
from rolebound._work.role import Role
from rolebound.policies._exits import exits
from rolebound.policies._one_tree import one_tree
from rolebound.policies._others import disowning, others_work
from rolebound.policies._questions import questions, questions_in_words
from rolebound.policies._scope import scope
from rolebound.policies._tool_calls import tool_calls

_SCOPED = (questions, scope, others_work, disowning, one_tree, tool_calls, exits)
_UNSCOPED = (questions, tool_calls, exits)
_WITHOUT_FILES = (questions_in_words, tool_calls, exits)
# Real models make 15 calls in one turn, and one wrong turn must not end a conversation.
_CONVERSATION_BUDGET = Budget(refused_calls=30)


def define(
    name: str,
    *,
    states: Iterable[State | str],
    moves: Iterable[Move],
    policies: Iterable[Policy] = (),
    scoped: bool = True,
    **fields: Any,
) -> Role:
    """Build a role whose worker can also ask, extend its scope and give up.

    It gains the states waiting, blocked, failed and complete as it needs them. Where it has moves
    of its own on a policy's action, they stand in place of the policy's.

    Args:
        name: What the role is called.
        states: Its own states, or only their names. The first is where a run starts.
        moves: Its own moves.
        policies: What it shares with other roles, beyond the usual policies.
        scoped: Whether those include `scope`, `others_work`, `disowning` and `one_tree`. A role
            whose `workspace` is None has none of the four.
        **fields: Any other field of `Role`.

    Raises:
        RoleError: The definition is wrong. The message lists each mistake.
    """
    usual: tuple[Policy, ...] = _SCOPED if scoped else _UNSCOPED
    if not fields.get("workspace", "git"):
        usual = _WITHOUT_FILES
        fields.setdefault("budget", _CONVERSATION_BUDGET)
    return Role(
        name=name,
        states=[State(state) if isinstance(state, str) else state for state in states],
        moves=moves,
        policies=dict.fromkeys([*policies, *usual]),
        **fields,
    )
