"""Other people's work: it is saved once seen, left as it is, and never taken for the worker's."""

from rolebound.core.moves import ANY_LIVE, Move
from rolebound.guards.others.disowning import Disown, disownable, note_disowned
from rolebound.guards.others.protection import (
    CANNOT_UNDO,
    Harm,
    Wiped,
    harm,
    others_work_kept,
    others_work_untouched,
    write_spares_others,
)
from rolebound.guards.others.report import report_others
from rolebound.guards.others.restoring import Restored, restore_wiped, set_work_aside
from rolebound.guards.others.upstream import subject

__all__ = [
    "CANNOT_UNDO",
    "OTHERS_MOVES",
    "Disown",
    "Harm",
    "Restored",
    "Wiped",
    "disownable",
    "harm",
    "note_disowned",
    "others_work_kept",
    "others_work_untouched",
    "report_others",
    "restore_wiped",
    "set_work_aside",
    "subject",
    "write_spares_others",
]

OTHERS_MOVES = (
    Move(ANY_LIVE, Wiped, effect=restore_wiped),
    Move(ANY_LIVE, Disown, effect=note_disowned),
)
