"""Other people's work: it is saved once seen, left as it is, and never taken for the worker's."""

from rolebound._core.moves import ANY_LIVE, Move
from rolebound._core.policy import Policy
from rolebound.policies._others.disown import Disown, note_disowned
from rolebound.policies._others.protection import (
    Wiped,
    others_work_kept,
    others_work_untouched,
    write_spares_others,
)
from rolebound.policies._others.report import report_others
from rolebound.policies._others.restore import restore_wiped

others_work = Policy(
    name="others_work",
    moves=[Move(ANY_LIVE, Wiped, effect=restore_wiped)],
    guards_first=[others_work_kept, others_work_untouched],
    tool_guards=[write_spares_others],
    echoes={write_spares_others: others_work_untouched},
    reports=[report_others],
    wind_up=restore_wiped,
)
"""Files that were uncommitted at the start stay as they were, and are restored if wiped."""

disowning = Policy(name="disowning", moves=[Move(ANY_LIVE, Disown, effect=note_disowned)])
"""The coordinator may say, with `disown`, that a change is not the worker's."""
