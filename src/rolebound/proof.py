"""The proof that the tests pass, for a role of your own.

Give the role a `CheckedBrief`, and list `policy(…)` in its policies. `GUARDS`, `moves` and `report`
are that policy's parts, for a role that wants only some.
"""

from rolebound.testproof import GUARDS, CheckedBrief, moves, policy, report

__all__ = ["GUARDS", "CheckedBrief", "moves", "policy", "report"]
