"""Awaiting a user's `async def` from a step, which is always on a thread that may block.

Under `AsyncRun` it is awaited on the caller's event loop, to which the application's clients and
pools may be bound. Otherwise it borrows an idle loop. That is kept open, since a client's
connections belong to the loop that made them: calls made one after another share one loop.
"""

from __future__ import annotations

import atexit
import inspect
import os
from collections import defaultdict
from collections.abc import Awaitable, Coroutine
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")

callers_loop: ContextVar[AbstractEventLoop | None] = ContextVar("callers_loop", default=None)

_idle_loops: defaultdict[int, list[AbstractEventLoop]] = defaultdict(list)
"""By process id, since a forked child must not use its parent's."""


def awaited(result: Any) -> Any:
    """The result itself, or if it is awaitable, what it comes to."""
    while inspect.isawaitable(result):
        result = _wait_for(result)
    return result


def _wait_for(awaitable: Awaitable[T]) -> T:
    import asyncio  # These are slow to import, and most roles never need them.
    from concurrent.futures import ThreadPoolExecutor

    async def wait() -> T:
        callers_loop.set(None)  # What it calls must not wait for the loop that it is blocking.
        return await awaitable

    if (loop := callers_loop.get()) is not None:
        return asyncio.run_coroutine_threadsafe(wait(), loop).result()
    with ThreadPoolExecutor(1) as thread:  # This thread may have a running loop already.
        return thread.submit(copy_context().run, _run_on_idle_loop, wait()).result()


def _run_on_idle_loop(work: Coroutine[Any, Any, T]) -> T:
    import asyncio

    idle = _idle_loops[os.getpid()]
    try:
        loop = idle.pop()
    except IndexError:
        loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    try:
        return loop.run_until_complete(work)
    finally:
        idle.append(loop)


@atexit.register
def _close_idle_loops() -> None:
    for loop in _idle_loops.pop(os.getpid(), ()):
        loop.close()
