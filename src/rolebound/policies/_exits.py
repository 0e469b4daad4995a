"""The ways out that every role has. Giving up is always allowed."""

from __future__ import annotations

from rolebound._core.actions import GiveUp, Halt
from rolebound._core.guards import guard
from rolebound._core.moves import ANY_LIVE, Move, State
from rolebound._core.policy import Policy
from rolebound._core.status import Status


@guard(name="says_blocked")
def says_blocked(run: object, action: GiveUp | Halt) -> bool:
    return action.status == "blocked"


def exit_moves(blocked: str = "blocked", failed: str = "failed") -> list[Move]:
    """The worker's `give_up` and the library's `halt`, from any live state to one of these."""
    return [
        move
        for kind in (GiveUp, Halt)
        for move in (Move(ANY_LIVE, kind, blocked, when=says_blocked), Move(ANY_LIVE, kind, failed))
    ]


exits = Policy(
    name="exits",
    states=[
        State("blocked", "It has ended: stop now.", status=Status.BLOCKED),
        State("failed", "It has ended: stop now.", status=Status.FAILED),
        State("complete", "The handoff is written: stop now.", status=Status.COMPLETE),
    ],
    moves=exit_moves(),
)
