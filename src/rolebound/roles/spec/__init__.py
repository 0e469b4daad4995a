"""The spec worker: one fully specified step of a Vibe2Spec project.

`role` declares the states and moves, and `actions` what triggers them. A step flows like this:

1. The `brief` names a project record. `project` reads it and all that it links to.
2. `begin` checks the `preconditions` and journals the step's `terms`. If a choice is missing, the
   worker asks, and `answers` puts a new project record in force.
3. The worker writes code, and calls `submit`. `work` judges the files, `plan` the settings and
   commands, and `environment` finds the programs. `passed_values` and `use_sites` hold the settings
   against the commands and the files. `submission` preserves them all. To change a finished step,
   the worker proposes an `amendment` instead, which ends the run.
4. Someone else reviews the submission, and `reviews` takes that record in.
5. `execute` checks for `drift` since the review, and makes one `attempt`. Its `run_record` holds
   the `observations`. A failed attempt goes back to 3.
6. `comparison` writes the results, in a paired step together with those of the `partner`.
7. The results are reviewed too, and the user's `acceptance` completes the run.

While a run is in one of the waiting `states`, its `handoff` says which record it needs. The record
format itself is in `records`.
"""

from rolebound.roles.spec.actions import (
    Accept,
    Answer,
    Begin,
    Call,
    Edit,
    Execute,
    Observation,
    Pair,
    ProposeReopening,
    Review,
    Setting,
    Submit,
)
from rolebound.roles.spec.brief import SpecBrief
from rolebound.roles.spec.handoff import SpecHandoff
from rolebound.roles.spec.records.graph import Actor

__all__ = [
    "Accept",
    "Actor",
    "Answer",
    "Begin",
    "Call",
    "Edit",
    "Execute",
    "Observation",
    "Pair",
    "ProposeReopening",
    "Review",
    "Setting",
    "SpecBrief",
    "SpecHandoff",
    "Submit",
]
