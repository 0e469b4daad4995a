"""The proof that the tests pass. Its public names are in `rolebound.proof`.

An exit code of 0 shows little, since a test that was skipped, deleted or edited gives the same. So
the library runs the brief's checks itself, in scratch checkouts, and compares results per test:

1. On the starting tree. This is the *baseline*: which tests there were, and which were red.
2. On the work. Every test must pass, but for known failures.
3. On the work with the *gate* as it was, if the work changed it. The gate is the files that decide
   whether the checks pass: tests, their data, and the runner's settings. Every old test must pass.
4. For tests that the worker declared with `change_tests`, on the old code, where each new form must
   fail. A test that the brief or the coordinator permits to change needs no such proof.
5. The held-out checks, which the worker cannot see.

`plan` makes each run when it is first needed, through `check_runner`, which keeps the results so
that no tree is run twice. `stages` compares them into one `Proof`, which lists every fault. The
guards in `rules` word the faults as refusals, `report` puts the proof in the handoff, and `policy`
gives a role all of these. `results` and `queries` are what a role's own code may ask.
"""

from rolebound.testproof.brief import CheckedBrief
from rolebound.testproof.change_tests import ChangeTests
from rolebound.testproof.gate import is_test_file
from rolebound.testproof.policy import moves
from rolebound.testproof.proof import Proof
from rolebound.testproof.rules import GUARDS
from rolebound.testproof.run_checks import RunChecks
from rolebound.testproof.stages import last_proof

__all__ = [
    "GUARDS",
    "ChangeTests",
    "CheckedBrief",
    "Proof",
    "RunChecks",
    "is_test_file",
    "last_proof",
    "moves",
]
