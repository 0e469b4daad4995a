"""`ToolGuard`: judging each call of a LangChain agent's tools, and reporting what came of it."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.messages import ToolCall, ToolMessage

from rolebound._engine.async_run import AsyncRun
from rolebound._engine.conversations import Conversations
from rolebound._engine.run import Run
from rolebound._engine.tool_calls import Permit
from rolebound._work.host_tools import HostTool
from rolebound.errors import RunError
from rolebound.hosts import _langchain_messages as history
from rolebound.hosts import _langchain_tracing as tracing
from rolebound.hosts._binding import Binding, Bindings, Descriptions
from rolebound.hosts._langchain_tools import WatchedCall, outcome_of


class ToolGuard(AgentMiddleware[Any, Any]):
    """Judges and reports tool calls, and nothing more. For subagents, and a `ToolNode` of your own.

    Give a `ToolNode` its `wrap_tool_call`, and call `run.hear` and `run.briefing` yourself. There,
    the calls of one turn take turns in any order, and one that needs approval is refused until it
    has it.

    Args:
        run: A `Run`, an `AsyncRun` that has been opened, or `Conversations`, in which a run is
            found by the config's `thread_id`.
        describe: What your own tools do, by name, such as `{"save": writes("path")}`.

    Raises:
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
    """

    def __init__(
        self, run: Run | AsyncRun | Conversations, describe: Descriptions | None = None
    ) -> None:
        self._runs = Bindings(run, describe)

    @property
    def name(self) -> str:
        return "rolebound"

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        call, run = request.tool_call, self._find(request.runtime).run
        config = request.runtime.config
        name, arguments, tool = self._use(call)
        if name not in self._runs.named:
            reply = run.judge_tool(name, arguments, tool)
            if reply.ok:
                return handler(request)
            return tracing.refused(call, config, history.result(call, reply))
        watched = WatchedCall(request)
        permit = run.begin_call(
            name, arguments, tool=tool, validate=watched.validate, **_ids(request)
        )
        if not permit.ok:
            return tracing.refused(call, config, self._in_place_of(call, permit, run.id))
        try:
            answer = handler(watched.request)
        except BaseException as error:
            run.end_call(permit.ticket, *outcome_of(error))
            raise
        run.end_call(permit.ticket, *watched.outcome(answer))
        return answer

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        call, run = request.tool_call, (await self._afind(request.runtime)).aio
        config = request.runtime.config
        name, arguments, tool = self._use(call)
        if name not in self._runs.named:
            reply = await run.judge_tool(name, arguments, tool)
            if reply.ok:
                return await handler(request)
            return await tracing.arefused(call, config, history.result(call, reply))
        watched = WatchedCall(request)
        permit = await run.begin_call(
            name, arguments, tool=tool, validate=watched.validate, **_ids(request)
        )
        if not permit.ok:
            return await tracing.arefused(call, config, self._in_place_of(call, permit, run.id))
        try:
            answer = await handler(watched.request)
        except BaseException as error:
            await run.end_call(permit.ticket, *outcome_of(error))
            raise
        await run.end_call(permit.ticket, *watched.outcome(answer))
        return answer

    def _find(self, runtime: Any) -> Binding:
        return self._runs.find(self._thread_id(runtime))

    async def _afind(self, runtime: Any) -> Binding:
        return await self._runs.afind(self._thread_id(runtime))

    def _thread_id(self, runtime: Any) -> str | None:
        if self._runs.only:
            return None
        if (info := runtime.execution_info) is None or info.thread_id is None:
            raise RunError('Say which conversation this is: {"configurable": {"thread_id": …}}.')
        return str(info.thread_id)

    def _use(self, call: ToolCall) -> tuple[str, Mapping[str, Any], HostTool | None]:
        return call["name"], call["args"], self._runs.described.get(call["name"])

    def _in_place_of(self, call: ToolCall, permit: Permit, run_id: str) -> ToolMessage:
        return history.result(call, permit)


def _ids(request: ToolCallRequest) -> dict[str, Any]:
    """A call's id may come again in a later turn, but not under the same message."""
    state, call_id = request.state, request.tool_call["id"] or ""
    turn, _ = history.last_turn(state.get("messages", ()) if isinstance(state, Mapping) else ())
    return {"id": call_id, "key": f"{turn.id} {call_id}" if turn.id else ""}
