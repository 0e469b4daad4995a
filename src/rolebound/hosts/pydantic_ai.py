"""Pydantic AI: one capability that holds an agent to a run."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from rolebound._core.tools import Tool as RoleTool
from rolebound._engine.async_run import AsyncRun
from rolebound._engine.run import Arguments, Run
from rolebound.hosts._binding import Binding, Descriptions
from rolebound.hosts._extras import needs_extra

with needs_extra("pydantic-ai", python=(3, 11)):
    from pydantic_ai import DeferredToolRequests, ModelRequestNode, RunContext, Tool
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import CallDeferred, SkipModelRequest, ToolFailed
    from pydantic_ai.messages import (
        ModelRequest,
        ModelResponse,
        TextPart,
        ToolCallPart,
        UserPromptPart,
    )
    from pydantic_ai.toolsets import FunctionToolset
    from pydantic_core import to_jsonable_python
    from pydantic_graph import End

__all__ = ["RoleCapability"]


class RoleCapability(AbstractCapability[Any]):
    """Holds a Pydantic AI agent to a run.

    It adds the role's tools and briefing, refuses what the run does not permit, and vetoes an early
    stop. If the agent's `output_type` lists `DeferredToolRequests`, a question is deferred.

    Args:
        run: A `Run`, or an `AsyncRun` that has been opened.
        describe: What your own tools do, by name, such as `{"save": writes("path")}`.

    Raises:
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
    """

    def __init__(self, run: Run | AsyncRun, describe: Descriptions | None = None) -> None:
        self._bound = Binding(run, describe)

    def get_instructions(self) -> Callable[[], Awaitable[str]]:
        return self._bound.aio.briefing

    def get_toolset(self) -> FunctionToolset[Any]:
        return FunctionToolset([self._tool(tool) for tool in self._bound.tools.values()])

    def _tool(self, tool: RoleTool) -> Tool[Any]:
        async def call(context: RunContext[Any], arguments: Arguments) -> str:
            reply = await self._bound.aio.call(tool.name, arguments)
            if not reply.ok:
                raise ToolFailed(reply.text)
            if self._bound.waiting and _can_defer(context):
                raise CallDeferred(self._bound.question())
            return reply.text

        # Sequential, so that a `finish` cannot overtake the write beside it.
        return Tool.from_schema(
            call, tool.name, tool.description, tool.schema, takes_ctx=True, sequential=True
        )

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: object, args: Any
    ) -> Any:
        # Unparsed, so that a mistake meets the run's refusal and spends no retry.
        return {"arguments": args} if call.tool_name in self._bound.tools else args

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: object, args: Any
    ) -> Any:
        if call.tool_name not in self._bound.tools:
            reply = await self._bound.ajudge(call.tool_name, to_jsonable_python(args, fallback=str))
            if not reply.ok:
                raise ToolFailed(reply.text)
        return args

    async def before_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        if not self._bound.grant_turn():
            standing = await self._bound.aio.may_stop()
            raise SkipModelRequest(ModelResponse([TextPart(standing.text)]))
        return request_context

    async def after_node_run(self, ctx: RunContext[Any], *, node: object, result: Any) -> Any:
        # Not `ModelRetry`, which would spend the agent's output retries: one, by default.
        if isinstance(result, End) and not isinstance(result.data.output, DeferredToolRequests):
            stop = await self._bound.aio.try_stop()
            if not stop.ok:
                return ModelRequestNode(ModelRequest([UserPromptPart(stop.text)]))
        return result


def _can_defer(context: RunContext[Any]) -> bool:
    outputs = context.agent.output_type if context.agent else None
    return isinstance(outputs, list | tuple) and DeferredToolRequests in outputs
