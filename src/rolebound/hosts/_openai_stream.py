"""The SDK's streams of one `RoleRunner.run_streamed`, joined into one."""

from __future__ import annotations

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Literal

from agents import RunResultStreaming, StreamEvent

from rolebound.errors import RunError


class RoleStream:
    """What `RoleRunner.run_streamed` returns. An agent that is sent back to work goes on in it.

    So it may show an answer that is then refused. Afterwards `result` has the final output or the
    interruptions, and can be passed back in. `cancel()` stops the agent, and leaves the run live.
    """

    def __init__(self, rounds: AsyncGenerator[RunResultStreaming, None]) -> None:
        self._rounds, self._is_cancelled = rounds, False
        self._result: RunResultStreaming | None = None

    @property
    def result(self) -> RunResultStreaming:
        """The SDK's latest result. Once the events end, it has the final output or interruptions.

        Raises:
            RunError: The agent has not started.
        """
        if self._result is None:
            raise RunError("There is no result yet. Iterate over stream_events() first.")
        return self._result

    async def stream_events(self) -> AsyncGenerator[StreamEvent, None]:
        """Run the agent, and yield the SDK's events. Closing this stops the agent."""
        if self._is_cancelled:
            return
        async with aclosing(self._rounds):
            async for result in self._rounds:
                self._result = result
                events: Any = result.stream_events()
                async with aclosing(events):
                    try:
                        async for event in events:
                            yield event
                    except GeneratorExit:  # Closing the SDK's stream would wait for the agent.
                        result.cancel()
                        raise
                if self._is_cancelled:
                    return

    def cancel(self, mode: Literal["immediate", "after_turn"] = "immediate") -> None:
        """Stop the agent. That is no attempt of the worker's to stop, so it is not vetoed.

        Args:
            mode: As for the SDK's `cancel`.
        """
        self._is_cancelled = True
        if self._result is not None:
            self._result.cancel(mode)
