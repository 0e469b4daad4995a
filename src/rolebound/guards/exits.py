"""`define`: a role with the three guarded exits that every role shares."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from rolebound.core.actions import GiveUp, Halt
from rolebound.core.guards import guard
from rolebound.core.moves import ANY_LIVE, Move, State
from rolebound.core.names import name_of
from rolebound.core.role import Role
from rolebound.core.safeguards import Safeguards
from rolebound.core.status import Status
from rolebound.core.view import RunView
from rolebound.guards import choices, others, scope
from rolebound.guards.choices import WAITING, Answer, Ask, Deny, Grant, Permission
from rolebound.guards.steadiness import as_it_was_judged, tree_steady

_WAITING = State(WAITING, "Change nothing, and stop until it is answered.", status=Status.WAITING)
_BLOCKED = State("blocked", "It has ended: stop now.", status=Status.BLOCKED)
_FAILED = State("failed", "It has ended: stop now.", status=Status.FAILED)
_COMPLETE = State("complete", "The handoff is written: stop now.", status=Status.COMPLETE)

_SCOPED = Safeguards(
    first=(scope.in_scope, others.others_work_kept, others.others_work_untouched),
    after_slow=(tree_steady,),
    echoes={
        scope.write_in_scope: scope.in_scope,
        others.write_spares_others: others.others_work_untouched,
    },
)


@guard(name="says_blocked")
def says_blocked(run: RunView, action: GiveUp | Halt) -> bool:
    return action.status == "blocked"


def define(
    name: str,
    *,
    states: Iterable[State | str],
    moves: Iterable[Move],
    scoped: bool = True,
    **fields: Any,
) -> Role:
    """A role that can also ask, extend its scope and give up. Other fields are those of `Role`.

    It gains the states waiting, blocked and failed, and complete if it has no such state. If it is
    `scoped`, each move that completes it also holds the scope and other people's work. Where the
    role has its own moves on a shared action, they stand in place of the shared ones.
    """
    own_states = [State(state) if isinstance(state, str) else state for state in states]
    complete = [state.name for state in own_states if state.status is Status.COMPLETE]
    names = {state.name for state in own_states}
    shared_states = [_WAITING, _BLOCKED, _FAILED, *([] if complete else [_COMPLETE])]

    own = list(moves)
    shared = [Move(ANY_LIVE, Ask, WAITING, opens=True), *choices.ruling_moves(Answer)]
    reports = [*fields.pop("reports", ()), choices.report_requests]
    if scoped:
        fields.setdefault("safeguards", _SCOPED)
        shared += [*scope.EXTENSION_MOVES, *others.OTHERS_MOVES]
        reports += [scope.report_scope, others.report_others]
        fields["defaults"] = {"outside_scope": "report", **fields.get("defaults", {})}
        tool_guards = [scope.write_in_scope, others.write_spares_others]
        fields["tool_guards"] = [*fields.get("tool_guards", ()), *tool_guards]
        fields.setdefault("seals", [as_it_was_judged])
        fields.setdefault("wind_up", others.restore_wiped)
    requests = [move.on for move in (*own, *shared) if move.opens and isinstance(move.on, type)]
    if any(issubclass(kind, Permission) for kind in requests):
        shared += [*choices.ruling_moves(Grant), *choices.ruling_moves(Deny)]
    for kind in (GiveUp, Halt):
        shared += [
            Move(ANY_LIVE, kind, "blocked", when=says_blocked),
            Move(ANY_LIVE, kind, "failed"),
        ]

    replaced = {name_of(move.on) for move in own if isinstance(move.on, type)}
    return Role(
        name=name,
        states=(*own_states, *(state for state in shared_states if state.name not in names)),
        moves=(*own, *(move for move in shared if name_of(move.on) not in replaced)),
        reports=reports,
        **fields,
    )
