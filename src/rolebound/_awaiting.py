"""Awaiting a user's `async def` from a step, which is always on a thread that may block.

Under `AsyncRun` it is awaited on the caller's event loop, to which the application's clients and
pools may be bound. Otherwise it gets a loop of its own.
"""

from __future__ import annotations

import inspect
from collections.abc import Awaitable
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")

callers_loop: ContextVar[AbstractEventLoop | None] = ContextVar("callers_loop", default=None)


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
        return thread.submit(copy_context().run, lambda: asyncio.run(wait())).result()
