"""The proof that the tests pass, for any role.

Give the role a `CheckedBrief`, put `GUARDS` on the move that completes it, and add `moves()` to its
moves and `report` to its reports.
"""

from collections.abc import Iterable

from rolebound.core.moves import Move
from rolebound.evidence.checks import Check, CheckRun
from rolebound.guards.choices import WAITING
from rolebound.guards.tests import changing, running
from rolebound.guards.tests.brief import CheckedBrief
from rolebound.guards.tests.changing import ChangeTests
from rolebound.guards.tests.gate import is_test_file
from rolebound.guards.tests.proving import last_proof, proof
from rolebound.guards.tests.rules import GUARDS
from rolebound.guards.tests.running import RunChecks, recorded, results, take_baseline
from rolebound.guards.tests.sections import report
from rolebound.guards.tests.verdict import Proof

__all__ = [
    "GUARDS",
    "ChangeTests",
    "Check",
    "CheckRun",
    "CheckedBrief",
    "Proof",
    "RunChecks",
    "is_test_file",
    "last_proof",
    "moves",
    "proof",
    "recorded",
    "report",
    "results",
    "take_baseline",
]


def moves(source: str | Iterable[str], waiting: str = WAITING) -> list[Move]:
    """The tools `run_checks` and `change_tests`, offered in these states."""
    rules = [changing.change_allowed, changing.names_passing_tests]
    asks = changing.needs_the_coordinator
    return [
        Move(source, RunChecks, effect=running.run_checks),
        Move(source, ChangeTests, waiting, when=changing.asks_leave, opens=True),
        Move(source, ChangeTests, waiting, when=asks, guards=rules, opens=True),
        Move(source, ChangeTests, guards=rules),
    ]
