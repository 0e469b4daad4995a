"""The proof that the tests pass, for a role of your own.

Give the role a `CheckedBrief`, put `GUARDS` on the move that completes it, and add `moves()` to its
moves and `report` to its reports.
"""

from rolebound.guards.tests import GUARDS, CheckedBrief, moves, report

__all__ = ["GUARDS", "CheckedBrief", "moves", "report"]
