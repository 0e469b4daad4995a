"""Running a coroutine from sync code, on a loop that is kept for the next one.

An HTTP client's open connections belong to the loop that made them, so `asyncio.run`, which closes
its loop, works only once. The frameworks' own `run_sync` use the thread's loop, and so does this.
"""

import asyncio
import threading
import warnings
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_last_used = threading.local()  # An `asyncio.run` between two calls leaves the thread with no loop.


def run_on_threads_loop(work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    loop = _threads_loop()
    if loop.is_running():
        raise RuntimeError("run_sync cannot be called in a running event loop. Await run instead.")
    task = loop.create_task(work())
    try:
        return loop.run_until_complete(task)
    finally:
        if task.cancel():  # After Ctrl-C it would go on when the loop is next used.
            with suppress(asyncio.CancelledError):
                loop.run_until_complete(task)


def _threads_loop() -> asyncio.AbstractEventLoop:
    loop = getattr(_last_used, "loop", None)
    with warnings.catch_warnings(), suppress(RuntimeError):
        warnings.filterwarnings("ignore", "There is no current event loop", DeprecationWarning)
        loop = asyncio.get_event_loop()
    if loop is None or loop.is_closed():
        loop = asyncio.new_event_loop()
    if not loop.is_running():
        asyncio.set_event_loop(loop)
        _last_used.loop = loop
    return loop
