"""The proof that the tests pass, for a role of your own.

Give the role a `CheckedBrief`, and list `policy(…)` in its policies. `GUARDS`, `moves` and `report`
are that policy's parts, for a role that wants only some.

For rules of your own about tests, a guard declares the fact `results`. The functions here are for
facts, effects and handoffs that need to know more.
"""

from rolebound.testproof.brief import CheckedBrief
from rolebound.testproof.checks import CheckRun
from rolebound.testproof.gate.file_names import is_test_file
from rolebound.testproof.guards import GUARDS
from rolebound.testproof.no_change import may_change_nothing
from rolebound.testproof.policy import moves, policy
from rolebound.testproof.queries import (
    cannot_fail,
    last_results,
    lost_assertions,
    may_change,
    results,
    run_tests,
    went_green,
)
from rolebound.testproof.report import report
from rolebound.testproof.results import Results, TestResult
from rolebound.testproof.run_checks import take_baseline

__all__ = [  # noqa: RUF022
    # The policy and its parts
    "policy", "CheckedBrief", "GUARDS", "moves", "report", "take_baseline",
    # Results per test
    "results", "Results", "TestResult", "run_tests",
    # What has been observed already
    "last_results", "went_green", "CheckRun",
    # The tests' files and source
    "is_test_file", "may_change", "may_change_nothing", "cannot_fail", "lost_assertions",
]  # fmt: skip
