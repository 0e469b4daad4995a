"""The one seam through which a run is watched: for logs, progress, coverage and mutation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from attrs import frozen

from rolebound._core.events import Event, Moved
from rolebound._core.guards import Guard, Unmet
from rolebound._core.machine import AskGuard
from rolebound._core.moves import Move
from rolebound._core.view import BaseRunView

Milestone = Literal["started", "resumed", "suspended", "ended"]


@frozen
class Progress:
    """What a long step is doing. Subscribers get it; the journal does not.

    Attributes:
        text: Such as the command that is running.
        seconds: How long it has taken so far.
    """

    text: str
    seconds: float = 0.0


class Observer:
    """Override what you want to hear of. Each method is called on the thread of the step."""

    def reached(self, run: BaseRunView, milestone: Milestone) -> None:
        """This process has started, resumed, suspended or closed the run.

        "ended" is told when the run is closed, which may be later than the move that ends it.
        """

    def journalled(self, run: BaseRunView, event: Event) -> None:
        """An event was added, by this process or by another."""

    def moved(self, run: BaseRunView, move: Move, event: Moved) -> None:
        """This process has taken a move."""

    def refused(self, run: BaseRunView, action: str, unmet: Sequence[Unmet]) -> None:
        """This process has refused an action, a decision, a host's tool or a stop."""

    def progressed(self, run: BaseRunView, progress: Progress) -> None:
        """A long step is still at work."""

    def failed(self, run: BaseRunView, what: str, **details: str) -> None:
        """The engine has dealt with the exception that is being handled now."""

    def asking(self, run: BaseRunView, guard: Guard, ask: AskGuard) -> Sequence[Unmet]:
        """Surrounds the asking of a guard. What it returns is the guard's answer."""
        return ask(guard)
