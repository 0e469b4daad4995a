"""The proof as a policy: its tools, its guards and its part of the handoff."""

from collections.abc import Iterable

from rolebound._core.moves import ANY_LIVE, Move
from rolebound._core.policy import Policy
from rolebound.policies._questions import WAITING
from rolebound.testproof import no_change
from rolebound.testproof.change_tests import (
    ChangeTests,
    asks_permission,
    change_allowed,
    names_passing_tests,
    needs_the_coordinator,
)
from rolebound.testproof.guards import GUARDS
from rolebound.testproof.report import report
from rolebound.testproof.run_checks import RunChecks, run_checks


def policy(states: str | Iterable[str]) -> Policy:
    """The work is complete only if its brief's checks are seen to pass.

    Args:
        states: Where the worker has the tools `run_checks` and `change_tests`.

    Returns:
        A policy for a role whose brief is a `CheckedBrief`.
    """
    return Policy(
        name="test_proof",
        moves=[*moves(states), Move(ANY_LIVE, no_change.AllowNoChange)],
        guards_last=GUARDS,
        defaults={"test_changes": "report"},
        reports=[report, no_change.report],
    )


def moves(source: str | Iterable[str], waiting: str = WAITING) -> list[Move]:
    """The tools `run_checks` and `change_tests`. `policy` includes them.

    Args:
        source: The states in which the worker has them.
        waiting: The state in which a request to change tests awaits the coordinator.

    Returns:
        Their moves.
    """
    rules = [change_allowed, names_passing_tests]
    return [
        Move(source, RunChecks, effect=run_checks),
        Move(source, ChangeTests, waiting, when=asks_permission, opens=True),
        Move(source, ChangeTests, waiting, when=needs_the_coordinator, guards=rules, opens=True),
        Move(source, ChangeTests, guards=rules),
    ]
