"""The rules that roles share, each as one value for a role to list in `policies`.

`define` lists the usual ones. The proof that the tests pass is `rolebound.proof.policy`.
"""

from rolebound.policies._budgets import budgets
from rolebound.policies._one_tree import one_tree
from rolebound.policies._others import disowning, others_work
from rolebound.policies._others.restore import set_work_aside
from rolebound.policies._questions import questions, ruling_moves
from rolebound.policies._scope import scope
from rolebound.policies._tool_calls import tool_calls

__all__ = [
    "budgets",
    "disowning",
    "one_tree",
    "others_work",
    "questions",
    "ruling_moves",
    "scope",
    "set_work_aside",
    "tool_calls",
]
