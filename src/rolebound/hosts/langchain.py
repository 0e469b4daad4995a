"""LangChain: one middleware that holds a `create_agent` agent to a run."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Annotated, Any
from uuid import uuid4

from rolebound._core.replies import Reply
from rolebound._engine.async_run import AsyncRun
from rolebound._engine.run import Run
from rolebound._work.host_tools import HostTool
from rolebound.hosts._binding import DECIDED, Binding, Descriptions
from rolebound.hosts._extras import needs_extra

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, hook_config
    from langchain.agents.middleware.types import PrivateStateAttr, ToolCallRequest
    from langchain_core.messages import (
        AIMessage,
        AnyMessage,
        HumanMessage,
        SystemMessage,
        ToolCall,
        ToolMessage,
    )
    from langchain_core.runnables import RunnableConfig, RunnableLambda
    from langchain_core.tools import BaseTool, ToolException
    from langgraph.types import interrupt
    from typing_extensions import NotRequired

__all__ = ["RoleMiddleware", "ToolGuard"]

_Update = dict[str, Any] | None
_QUEUED = "Queued: it runs when the other calls of this turn are done."


class _State(AgentState[Any]):
    rolebound_question: NotRequired[Annotated[dict[str, Any] | None, PrivateStateAttr]]


class ToolGuard(AgentMiddleware[Any, Any]):
    """Refuses the tool calls that a run does not permit, and nothing more. For subagents.

    Args:
        run: A `Run`, or an `AsyncRun` that has been opened.
        describe: What your own tools do, by name, such as `{"save": writes("path")}`.

    Raises:
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
    """

    def __init__(self, run: Run | AsyncRun, describe: Descriptions | None = None) -> None:
        self._bound = Binding(run, describe)

    @property
    def name(self) -> str:
        return "rolebound"

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        call = request.tool_call
        reply = self._bound.run.judge_tool(*self._use(call))
        return handler(request) if reply.ok else _message(call, reply)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        call = request.tool_call
        reply = await self._bound.aio.judge_tool(*self._use(call))
        return await handler(request) if reply.ok else _message(call, reply)

    def _use(self, call: ToolCall) -> tuple[str, Mapping[str, Any], HostTool | None]:
        return call["name"], call["args"], self._bound.described.get(call["name"])


class RoleMiddleware(ToolGuard):
    """Holds a `create_agent` agent to a run.

    It adds the role's tools and briefing, refuses what the run does not permit, vetoes an early
    stop, and turns a question into an interrupt.

    List it last, so that it judges arguments as other middleware leaves them. It is the `with`
    block of `Run.start` that leaves a handoff when the agent raises.

    Args:
        run: A `Run`, or an `AsyncRun` that has been opened.
        describe: What your own tools do, by name, such as `{"save": writes("path")}`.

    Raises:
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
    """

    state_schema = _State

    def __init__(self, run: Run | AsyncRun, describe: Descriptions | None = None) -> None:
        super().__init__(run, describe)
        self._tools = {
            name: _RoleTool(
                name=name, description=tool.description, args_schema=tool.schema, to=self._bound.aio
            )
            for name, tool in self._bound.tools.items()
        }
        self.tools = list(self._tools.values())

    # The briefing is made afresh for each call, so it outlives any trimming of the history.

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]
    ) -> Any:
        return handler(self._briefed(request, self._bound.run.briefing()))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        return await handler(self._briefed(request, await self._bound.aio.briefing()))

    def _briefed(self, request: ModelRequest[Any], briefing: str) -> ModelRequest[Any]:
        self._bound.refuse_name_clashes(
            tool.name
            for tool in request.tools
            if isinstance(tool, BaseTool) and not isinstance(tool, _RoleTool)
        )
        system = request.system_message or SystemMessage("")
        content = (
            f"{system.content}\n\n{briefing}".lstrip()
            if isinstance(system.content, str)
            else [*system.content, {"type": "text", "text": briefing}]
        )
        return request.override(system_message=system.model_copy(update={"content": content}))

    # The calls of one turn run at once, so a `finish` could overtake the write beside it. The
    # role's calls are therefore queued, and made in order before the model's next turn.

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        if request.tool_call["name"] in self._tools:
            return self._queue(request) or handler(request)
        return super().wrap_tool_call(request, handler)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        if request.tool_call["name"] in self._tools:
            return self._queue(request) or await handler(request)
        return await super().awrap_tool_call(request, handler)

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: Any, runtime: Any) -> _Update:
        return self._next_turn(self._make_pending_calls(state))

    @hook_config(can_jump_to=["end"])
    async def abefore_model(self, state: Any, runtime: Any) -> _Update:
        call = self._bound.aio.call
        return self._next_turn(
            [
                _message(c, await call(c["name"], c["args"]), id)
                for c, id in self._pending_calls(state)
            ]
        )

    def _queue(self, request: ToolCallRequest) -> ToolMessage | None:
        call, (turn, _) = request.tool_call, _last_turn(request.state["messages"])
        if len(turn.tool_calls) < 2:
            return None
        queued = _message(call, Reply(True, _QUEUED), str(uuid4()))
        queued.artifact = {**call, "queued_for": self._bound.run.id}
        return queued

    def _is_queued(self, message: AnyMessage) -> bool:
        artifact = getattr(message, "artifact", None)
        return isinstance(artifact, Mapping) and artifact.get("queued_for") == self._bound.run.id

    def _make_pending_calls(self, state: Any) -> list[ToolMessage]:
        call = self._bound.run.call
        return [_message(c, call(c["name"], c["args"]), id) for c, id in self._pending_calls(state)]

    def _pending_calls(self, state: Any) -> list[tuple[Mapping[str, Any], str | None]]:
        """The role's calls that are queued or are not JSON, each with the message to replace."""
        turn, results = _last_turn(state["messages"])
        answered = {result.tool_call_id for result in results}
        unparsed = [call for call in turn.invalid_tool_calls if call["id"] not in answered]
        return [
            *((m.artifact, m.id) for m in state["messages"] if self._is_queued(m)),
            *((call, None) for call in unparsed if call["id"] and call["name"] in self._tools),
        ]

    def _next_turn(self, results: list[ToolMessage]) -> _Update:
        update: dict[str, Any] = {"messages": results} if results else {}
        if self._bound.waiting:
            return update | {"jump_to": "end", "rolebound_question": self._bound.question()}
        return (update or None) if self._bound.grant_turn() else update | {"jump_to": "end"}

    # Every way out of the loop passes here, `return_direct` and structured output too.

    @hook_config(can_jump_to=["model"])
    def after_agent(  # type: ignore[override]
        self, state: Any, runtime: Any, config: RunnableConfig
    ) -> _Update:
        if question := state.get("rolebound_question"):
            return self._pause(question)
        if results := self._make_pending_calls(state):
            return {"jump_to": "model", "messages": results}
        if self._bound.waiting:
            return {"jump_to": "model", "rolebound_question": self._bound.question()}
        stop = self._bound.run.try_stop()
        return None if stop.ok else {"jump_to": "model", "messages": [HumanMessage(stop.text)]}

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(  # type: ignore[override]
        self, state: Any, runtime: Any, config: RunnableConfig
    ) -> _Update:
        # On a thread, with the config that `interrupt` cannot find by itself on Python 3.10.
        step = RunnableLambda[None, _Update](
            lambda _: self.after_agent(state, runtime, config), name="rolebound"
        )
        return await step.ainvoke(None, config)

    def _pause(self, question: dict[str, Any]) -> _Update:
        """Resuming runs this again from the top, so it holds one interrupt and no worker's move."""
        given, text = interrupt(question), DECIDED
        if self._bound.waiting and self._bound.question()["requests"] == question["requests"]:
            fields = dict(given) if isinstance(given, Mapping) else {}
            text = self._bound.run.decide(str(fields.pop("decision", "answer")), fields).text
        messages = [] if self._bound.waiting else [HumanMessage(text)]
        return {"jump_to": "model", "rolebound_question": None, "messages": messages}


class _RoleTool(BaseTool):
    """Its schema is plain JSON Schema, which LangChain leaves for the run to check."""

    to: AsyncRun
    handle_tool_error: bool = True

    def _run(self, /, **arguments: Any) -> str:
        return _text(self.to.sync.call(self.name, arguments))

    async def _arun(self, /, **arguments: Any) -> str:
        return _text(await self.to.call(self.name, arguments))


def _text(reply: Reply) -> str:
    if not reply.ok:
        raise ToolException(reply.text)
    return reply.text


def _message(call: Mapping[str, Any], reply: Reply, id: str | None = None) -> ToolMessage:
    status = "success" if reply.ok else "error"
    return ToolMessage(reply.text, tool_call_id=call["id"], name=call["name"], status=status, id=id)


def _last_turn(messages: Sequence[AnyMessage]) -> tuple[AIMessage, list[ToolMessage]]:
    """The model's latest message, and the results of its calls."""
    results: list[ToolMessage] = []
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return message, results[::-1]
        if isinstance(message, ToolMessage):
            results.append(message)
    return AIMessage(""), []
