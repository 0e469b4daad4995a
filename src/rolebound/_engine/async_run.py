"""`AsyncRun`: the same engine, off the event loop."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import copy_context
from functools import cache, partial
from threading import Event as Flag
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from rolebound._awaiting import callers_loop
from rolebound._core.actions import Action, Decision, Trigger
from rolebound._core.events import Event
from rolebound._core.replies import Reply
from rolebound._core.status import Status
from rolebound._core.tools import Tool
from rolebound._core.view import Taken
from rolebound._engine import tool_calls
from rolebound._engine.host_news import Outcome
from rolebound._engine.observers import Subscriber
from rolebound._engine.payloads import Validate
from rolebound._engine.run import Arguments, OnError, Run
from rolebound._engine.tool_calls import Permit
from rolebound._work.brief import Brief
from rolebound._work.handoff import Handoff
from rolebound._work.host_tools import HostTool
from rolebound._work.role import Role
from rolebound.ports import Store, Workspace

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from rolebound._engine.connect import PortOptions, StartOptions

T = TypeVar("T")

_MOST_THREADS = 64


class AsyncRun:
    """`Run` for an event loop. Each method takes, returns and raises what `Run`'s does.

    Steps run on a thread. Cancelling a call stops its command, and waits for the step to settle.

    Args:
        run: The run to wrap. `start`, `resume` and `retry` make one for you.
    """

    def __init__(self, run: Run) -> None:
        self.sync = run
        """The same run, for code that is not async."""
        self._blocks: list[ExitStack] = []

    @staticmethod
    def start(
        role: Role,
        brief: Brief | Mapping[str, Any] | None = None,
        *,
        on_error: OnError = "fail",
        **options: Unpack[StartOptions],
    ) -> Opening:
        """As `Run.start`. Await the result, or enter it with `async with`."""
        return Opening(partial(Run.start, role, brief, on_error=on_error, **options))

    @staticmethod
    def resume(
        role: Role,
        run_id: str,
        *,
        take_over: bool = False,
        upgrade: bool = False,
        on_error: OnError = "fail",
        **options: Unpack[PortOptions],
    ) -> Opening:
        """As `Run.resume`. Await the result, or enter it with `async with`."""
        resume = partial(
            Run.resume, take_over=take_over, upgrade=upgrade, on_error=on_error, **options
        )
        return Opening(partial(resume, role, run_id))

    @staticmethod
    def retry(
        role: Role,
        earlier_run_id: str,
        *,
        on_error: OnError = "fail",
        **options: Unpack[StartOptions],
    ) -> Opening:
        """As `Run.retry`. Await the result, or enter it with `async with`."""
        return Opening(partial(Run.retry, role, earlier_run_id, on_error=on_error, **options))

    async def briefing(self) -> str:
        """As `Run.briefing`."""
        return await off_loop(self.sync.briefing)

    def tools(self) -> tuple[Tool, ...]:
        """As `Run.tools`."""
        return self.sync.tools()

    async def call(self, action: str | Action, arguments: Arguments = None) -> Reply:
        """As `Run.call`."""
        return await _cancellable(partial(self.sync.call, action, arguments))

    async def judge_tool(
        self, name: str, arguments: Arguments = None, tool: HostTool | None = None
    ) -> Reply:
        """As `Run.judge_tool`."""
        return await off_loop(partial(self.sync.judge_tool, name, arguments, tool))

    async def begin_call(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        id: str = "",
        wait: float = 30,
        tool: HostTool | None = None,
        validate: Validate | None = None,
        detached: bool = False,
        key: str = "",
    ) -> Permit:
        """As `Run.begin_call`. It holds no thread while it waits."""
        asked = tool_calls.Asked(name, arguments, id, tool, validate, detached, key)
        with self.sync._engine.during(activity := asked.activity()):
            activity.reply = permit = await self._begin_after_waiting(asked, wait)
        return permit

    async def _begin_after_waiting(self, asked: tool_calls.Asked, wait: float) -> Permit:
        for pause in tool_calls.pauses(wait):
            with suppress(tool_calls.MustWaitError):
                return await self._begin(asked, can_wait=True)
            await asyncio.sleep(pause)
        return await self._begin(asked, can_wait=False)

    async def _begin(self, asked: tool_calls.Asked, *, can_wait: bool) -> Permit:
        permits: list[Permit] = []

        def begin() -> None:
            permits.append(tool_calls.begin(self.sync._engine, asked, can_wait=can_wait))

        try:
            await off_loop(begin)
        except asyncio.CancelledError:
            for permit in permits:  # It was allowed all the same, and nobody will run it.
                await self.end_call(permit.ticket, "It was cancelled.", "not_run")
            raise
        return permits[0]

    async def end_call(
        self, ticket: str, result: object = None, outcome: Outcome = "returned"
    ) -> None:
        """As `Run.end_call`."""
        await off_loop(partial(self.sync.end_call, ticket, result, outcome))

    async def hear(self, message: object, *, id: str = "") -> None:
        """As `Run.hear`."""
        await off_loop(partial(self.sync.hear, message, id=id))

    def offers(self, name: str) -> bool:
        """As `Run.offers`."""
        return self.sync.offers(name)

    async def may_stop(self) -> Reply:
        """As `Run.may_stop`."""
        return await off_loop(self.sync.may_stop)

    async def try_stop(self) -> Reply:
        """As `Run.try_stop`."""
        return await _cancellable(self.sync.try_stop)

    async def decide(self, decision: str | Decision, arguments: Arguments = None) -> Reply:
        """As `Run.decide`."""
        return await _cancellable(partial(self.sync.decide, decision, arguments))

    async def dry_run(
        self, action: str | Action | Decision, arguments: Arguments = None, *, slow: bool = True
    ) -> Reply:
        """As `Run.dry_run`."""
        return await _cancellable(partial(self.sync.dry_run, action, arguments, slow=slow))

    async def abort(self, reason: str, status: Literal["blocked", "failed"] = "failed") -> None:
        """As `Run.abort`."""
        await off_loop(partial(self.sync.abort, reason, status))

    def detach(self) -> None:
        """As `Run.detach`."""
        self.sync.detach()

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        """The subscriber is called on the step's thread, not on the event loop."""
        return self.sync.subscribe(subscriber)

    def diagram(self, format: Literal["mermaid", "dot"] = "mermaid") -> str:
        """As `Run.diagram`."""
        return self.sync.diagram(format)

    @property
    def id(self) -> str:
        return self.sync.id

    @property
    def role(self) -> Role:
        return self.sync.role

    @property
    def workspace(self) -> Workspace:
        return self.sync.workspace

    @property
    def store(self) -> Store:
        return self.sync.store

    @property
    def state(self) -> str:
        return self.sync.state

    @property
    def status(self) -> Status:
        return self.sync.status

    @property
    def requests(self) -> Sequence[Taken[Trigger]]:
        return self.sync.requests

    @property
    def events(self) -> Sequence[Event]:
        return self.sync.events

    @property
    def handoff(self) -> Handoff:
        return self.sync.handoff

    async def __aenter__(self) -> AsyncRun:
        self._blocks.append(self.sync._open_block())  # On the caller's task, whose context it sets.
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with self._blocks.pop() if self._blocks else ExitStack():
            await off_loop(partial(self.sync._exit, error))


class Opening:
    """A run about to open: await it, or enter it with `async with`."""

    def __init__(self, open_run: Callable[[], Run]) -> None:
        self._open_run = open_run
        self._run: AsyncRun | None = None

    def __await__(self) -> Generator[Any, None, AsyncRun]:
        return self._opened().__await__()

    async def __aenter__(self) -> AsyncRun:
        return await (await self._opened()).__aenter__()

    async def _opened(self) -> AsyncRun:
        try:
            return await off_loop(self._open)
        except asyncio.CancelledError as error:
            # The run may have started all the same, and nobody else holds it.
            await self.__aexit__(type(error), error, None)
            raise

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._run:
            await self._run.__aexit__(kind, error, traceback)

    def _open(self) -> AsyncRun:
        self._run = AsyncRun(self._open_run())
        return self._run


async def _cancellable(step: Callable[..., Reply]) -> Reply:
    cancel = Flag()
    return await off_loop(partial(step, cancel=cancel), cancel)


async def off_loop(work: Callable[[], T], cancel: Flag | None = None) -> T:
    loop, context = asyncio.get_running_loop(), copy_context()
    context.run(callers_loop.set, loop)
    future = loop.run_in_executor(_threads(os.getpid()), context.run, work)
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        if cancel:
            cancel.set()
        await asyncio.wait([future])
        future.exception()
        raise


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """Not the loop's own: a step may wait for an async fact, which may need one of those."""
    return ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="rolebound")
