"""The proof that the checks pass. Its public names are in `rolebound.proof`.

An exit code of 0 shows little, since a test that was skipped, deleted or edited gives the same. So
the library runs the brief's checks itself, in scratch checkouts, and compares results per test and
per finding. It always runs them on the starting tree, which gives the *baseline*, and on the work.
If the work changed the *gate*, the files that decide whether the checks pass, it runs them again
with the gate as it was.

There are three steps, and `evidence` is the value that they share:

1. `plan` says which run is needed next. It is pure.
2. `run` makes that run and adds its results to the evidence, until the plan is satisfied. All the
   I/O is here and below it: `baselines` finds the start's results, `check_runner` runs no tree
   twice, and `shell` runs one check.
3. `rules` turn the evidence into a `Proof`, which lists every fault. They are pure too.

`observe` reads the rest of the evidence from the workspace, through `gate` and `sources`.
`guards` word the faults as refusals, `report` puts the proof in the handoff, and `policy` gives a
role all of these. `results` and `queries` are what a role's own code may ask. What is known of any
one tool is in `rolebound.runners`.
"""

from rolebound.testproof.brief import CheckedBrief
from rolebound.testproof.change_tests import ChangeTests
from rolebound.testproof.gate.file_names import is_test_file
from rolebound.testproof.guards import GUARDS
from rolebound.testproof.policy import moves
from rolebound.testproof.proof import Proof
from rolebound.testproof.run import last_proof
from rolebound.testproof.run_checks import RunChecks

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
