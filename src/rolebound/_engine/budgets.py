"""Telling when a run has spent its budget."""

from __future__ import annotations

from collections.abc import Callable

from rolebound._core.budget import Budget
from rolebound._core.status import Status
from rolebound._core.view import BaseRunView


def spent_budget(run: BaseRunView, budget: Budget, clock: Callable[[], float]) -> str | None:
    """A sentence that says which budget has run out, if any has."""
    if run.status is not Status.RUNNING or run.started.observe_only:
        return None
    stall = run.stalls.get("worker")
    if stall and budget.refusals is not None and stall.count >= budget.refusals:
        how = "on an unchanged tree" if run.started.root else "with no progress"
        return f"The worker was refused {stall.count} times {how}."
    if budget.refused_calls is not None and run.calls.refused_lately >= budget.refused_calls:
        return f"{run.calls.refused_lately} calls were refused since the user last spoke."
    if budget.steps is not None and run.steps >= budget.steps:
        return f"The budget of {budget.steps} steps is spent."
    if budget.seconds is not None and run.seconds_running(clock()) > budget.seconds:
        return f"The time budget of {budget.seconds:g} seconds is spent."
    return None
