"""The proof that the tests pass, for any role.

Give the role a `CheckedBrief`, and list `policy(…)` in its policies.
"""

from collections.abc import Iterable

from rolebound._core.moves import Move
from rolebound._core.policy import Policy
from rolebound.policies._questions import WAITING
from rolebound.testproof.brief import CheckedBrief
from rolebound.testproof.change_tests import (
    ChangeTests,
    asks_permission,
    change_allowed,
    names_passing_tests,
    needs_the_coordinator,
)
from rolebound.testproof.checks import Check, CheckRun
from rolebound.testproof.gate import is_test_file
from rolebound.testproof.proof import Proof
from rolebound.testproof.report import report
from rolebound.testproof.rules import GUARDS
from rolebound.testproof.run_checks import RunChecks, recorded, results, run_checks, take_baseline
from rolebound.testproof.stages import last_proof, proof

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
    "policy",
    "proof",
    "recorded",
    "report",
    "results",
    "take_baseline",
]


def moves(source: str | Iterable[str], waiting: str = WAITING) -> list[Move]:
    """The tools `run_checks` and `change_tests`, offered in these states."""
    rules = [change_allowed, names_passing_tests]
    asks = needs_the_coordinator
    return [
        Move(source, RunChecks, effect=run_checks),
        Move(source, ChangeTests, waiting, when=asks_permission, opens=True),
        Move(source, ChangeTests, waiting, when=asks, guards=rules, opens=True),
        Move(source, ChangeTests, guards=rules),
    ]


def policy(states: str | Iterable[str]) -> Policy:
    """The work is complete only if its brief's checks are seen to pass.

    Args:
        states: Where the worker has the tools `run_checks` and `change_tests`.
    """
    return Policy(
        name="test_proof",
        moves=moves(states),
        guards_last=GUARDS,
        defaults={"test_changes": "report"},
        reports=[report],
    )
