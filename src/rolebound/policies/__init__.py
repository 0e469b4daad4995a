"""The rules that roles share, each as one value for a role to list in `policies`.

`define` lists them all, unless it is given `scoped=False`. The proof that the tests pass is
`rolebound.proof.policy`.
"""

from rolebound.policies._one_tree import one_tree
from rolebound.policies._others import disowning, others_work
from rolebound.policies._others.restore import set_work_aside
from rolebound.policies._questions import ruling_moves
from rolebound.policies._scope import scope

__all__ = ["disowning", "one_tree", "others_work", "ruling_moves", "scope", "set_work_aside"]
