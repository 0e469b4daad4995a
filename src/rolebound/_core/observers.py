"""The one seam through which a run is watched: for logs, traces, coverage and mutation."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

from attrs import define, field, frozen

from rolebound._core.events import Event, Moved
from rolebound._core.guards import Guard, Unmet
from rolebound._core.machine import AskGuard
from rolebound._core.moves import Move
from rolebound._core.replies import Reply
from rolebound._core.view import BaseRunView

Milestone = Literal["started", "resumed", "suspended", "ended"]


@frozen
class Progress:
    """What a long step is doing. Subscribers get it; the journal does not.

    Attributes:
        text: Such as the command that is running.
        seconds: How long it has taken so far.
        run_id: The run whose step it is.
    """

    text: str
    seconds: float = 0.0
    run_id: str = field(default="", kw_only=True, eq=False)


@define
class Activity:
    """Something that takes time in this process. Its outcome is filled in before it ends.

    Attributes:
        kind: A "run" is a run's `with` block, a "call" is the judging of a host's tool, and a
            "result" is the taking in of what that gave.
        name: The role, action or tool; or for a check, what subscribers are told.
        content: The arguments or the result, as they were given.
        call_id: The host's id for the call.
        reply: How a step or a call was answered.
        exit_code: How a check ended, unless it was killed.
    """

    kind: Literal["run", "step", "dry_run", "call", "result", "check"]
    name: str
    content: object = None
    call_id: str = ""
    reply: Reply | None = None
    exit_code: int | None = None


class Observer:
    """Override what you want to hear of. Each method is called on the thread of the step."""

    def reached(self, run: BaseRunView, milestone: Milestone) -> None:
        """This process has started, resumed, suspended or closed the run.

        "ended" is told when the run is closed, which may be later than the move that ends it.
        """

    def journalled(self, run: BaseRunView, event: Event) -> None:
        """An event was added, by this process or by another."""

    def appended(self, run: BaseRunView, event: Event) -> None:
        """It was this process that added the event."""

    def during(self, run: BaseRunView, activity: Activity) -> AbstractContextManager[object]:
        """Surrounds an activity. It must let exceptions through."""
        return nullcontext()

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
