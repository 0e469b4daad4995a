"""Running a Pydantic AI agent's tools between `begin_call` and `end_call`."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import DeferredToolRequests, RunContext
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ModelRetry, ToolFailed
from pydantic_ai.messages import ModelMessage, ToolReturn, ToolReturnPart
from pydantic_ai.toolsets import AbstractToolset, FunctionToolset, ToolsetTool, WrapperToolset

from rolebound._core.calls import Unanswered
from rolebound._engine.host_news import Outcome
from rolebound.hosts._binding import Binding


@dataclass
class Reporting(WrapperToolset[Any]):
    """It is inside every hook, so it sees the final arguments, and errors before they are text."""

    bound: Binding

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await super().get_tools(ctx)
        names = {*tools, *_withheld(self.wrapped, tools)}
        self.bound.require_tools(names - self.bound.tools.keys())
        return {
            name: _in_its_turn(tool) if name in self.bound.named else tool
            for name, tool in tools.items()
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if name not in self.bound.named:
            return await super().call_tool(name, tool_args, ctx, tool)
        permit = await self.bound.abegin(name, tool_args, ctx.tool_call_id or "")
        if permit.request and can_defer(ctx):
            raise ApprovalRequired(self.bound.question(permit.request))
        if not permit.ok:
            raise ToolFailed(permit.text)
        try:
            result = await super().call_tool(name, tool_args, ctx, tool)
        except BaseException as error:
            await self.bound.aio.end_call(permit.ticket, *_outcome(error))
            raise
        value = result.return_value if isinstance(result, ToolReturn) else result
        await self.bound.aio.end_call(permit.ticket, value)
        return result


async def end_paused_calls(bound: Binding, message: ModelMessage) -> None:
    """A tool that deferred itself may never run again: the application answers in its place."""
    answers = {p.tool_call_id: p for p in message.parts if isinstance(p, ToolReturnPart)}
    for call in (request.action for request in bound.run.requests):
        if isinstance(call, Unanswered) and call.paused and (answer := answers.get(call.id)):
            if answer.outcome == "success":
                await bound.aio.end_call(call.ticket, answer.content)
            elif answer.outcome == "denied":
                await bound.aio.end_call(call.ticket, answer.content, "not_run")


def can_defer(context: RunContext[Any]) -> bool:
    outputs = context.agent.output_type if context.agent else None
    return isinstance(outputs, list | tuple) and DeferredToolRequests in outputs


def _outcome(error: BaseException) -> tuple[object, Outcome]:
    if isinstance(error, ApprovalRequired | CallDeferred):
        return None, "paused"
    # The framework words a timeout as a retry, though the tool may have done its work.
    if isinstance(error, ModelRetry | ToolFailed) and not isinstance(
        error.__context__, TimeoutError
    ):
        return error.message, "error"
    return error, "raised"


def _in_its_turn(tool: ToolsetTool[Any]) -> ToolsetTool[Any]:
    return replace(tool, tool_def=replace(tool.tool_def, sequential=True))


def _withheld(toolset: AbstractToolset[Any], offered: Collection[str]) -> list[str]:
    """The functions that the agent has, and hides in this step. One with a prefix is not hidden."""
    leaves: list[AbstractToolset[Any]] = []
    toolset.apply(leaves.append)
    names = (name for leaf in leaves if isinstance(leaf, FunctionToolset) for name in leaf.tools)
    return [name for name in names if not any(other.endswith(f"_{name}") for other in offered)]
