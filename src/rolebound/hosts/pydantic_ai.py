"""Pydantic AI: one capability that holds an agent to a run, or each conversation to its own."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NoReturn

from rolebound._core.tools import Tool as RoleTool
from rolebound._engine.async_run import AsyncRun
from rolebound._engine.conversations import Conversations
from rolebound._engine.payloads import refusing
from rolebound._engine.run import Arguments, Run
from rolebound.errors import RunError
from rolebound.hosts._binding import Binding, Bindings, Descriptions
from rolebound.hosts._extras import needs_extra

with needs_extra("pydantic-ai", python=(3, 11)):
    from pydantic import ValidationError
    from pydantic_ai import DeferredToolRequests, ModelRequestNode, RunContext, Tool
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.exceptions import (
        CallDeferred,
        SkipModelRequest,
        ToolFailed,
        UsageLimitExceeded,
    )
    from pydantic_ai.messages import (
        ModelRequest,
        ModelResponse,
        TextContent,
        TextPart,
        ToolCallPart,
        UserContent,
        UserPromptPart,
    )
    from pydantic_ai.toolsets import AbstractToolset, FunctionToolset
    from pydantic_ai.usage import UsageLimits
    from pydantic_core import to_jsonable_python
    from pydantic_graph import End

    from rolebound.hosts._pydantic_ai_tools import Reporting, can_defer, end_paused_calls

__all__ = ["RoleCapability"]

_VETO = "rolebound.veto"


class RoleCapability(AbstractCapability[Any]):
    """Holds a Pydantic AI agent to a run.

    It adds the role's tools and briefing, refuses what the run does not permit, and vetoes an early
    stop. If the agent's `output_type` lists `DeferredToolRequests`, a question is deferred, and so
    is a call that waits for approval.

    Decide with `run.decide`, and go on with `DeferredToolResults`: a question takes the reply's
    text in `calls`, and a call takes True in `approvals`. Without that output type the model is
    told to stop; decide, and run the agent again with its history.

    Pass `usage_limits`, since the default of 50 requests fails a longer run. Refusals and vetoes
    spend none of the agent's retries. `run_stream` takes the first output as final, so an early
    stop there fails the run: use `iter`. The role's schemas are not strict, so do not force strict
    mode on a role that takes a mapping or a free value.

    Args:
        run: A `Run`, an `AsyncRun` that has been opened, or `Conversations`, in which a run is
            found by the agent's `conversation_id`.
        describe: What your own tools do, by name, such as `{"save": writes("path")}`.
        only_open_tools: Show the model only the tools that are open in the run's state.

    Raises:
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
        RoleError: When the agent runs, it lacks a tool that the role names, or has one that the
            role would have to judge and cannot.
    """

    def __init__(
        self,
        run: Run | AsyncRun | Conversations,
        describe: Descriptions | None = None,
        *,
        only_open_tools: bool = False,
    ) -> None:
        self._runs, self._only_open = Bindings(run, describe), only_open_tools
        self._found = self._runs.only

    @property
    def _bound(self) -> Binding:
        if self._found is None:
            raise RunError("A conversation's run is known only while the agent runs.")
        return self._found

    async def for_run(self, ctx: RunContext[Any]) -> RoleCapability:
        if self._runs.only:
            return self
        own = copy(self)
        own._found = await self._runs.afind(ctx.conversation_id)
        return own

    def get_ordering(self) -> CapabilityOrdering | None:
        # So that nothing edits a call's arguments once they are judged.
        return CapabilityOrdering(position="innermost") if self._runs.named else None

    def get_instructions(self) -> Callable[[], Awaitable[str]]:
        async def briefing() -> str:
            return await self._bound.aio.briefing()

        return briefing

    def get_toolset(self) -> FunctionToolset[Any]:
        return FunctionToolset([self._tool(tool) for tool in self._runs.tools.values()])

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any] | None:
        return Reporting(toolset, self._found) if self._found and self._runs.named else None

    def _tool(self, tool: RoleTool) -> Tool[Any]:
        async def call(context: RunContext[Any], arguments: Arguments) -> str:
            reply = await self._bound.aio.call(tool.name, arguments)
            if not reply.ok:
                raise ToolFailed(reply.text)
            if self._bound.waiting and can_defer(context):
                raise CallDeferred(self._bound.question())
            return reply.text

        # Sequential, so that a `finish` cannot overtake the write beside it.
        return Tool.from_schema(
            call, tool.name, tool.description, tool.schema, takes_ctx=True, sequential=True
        )

    async def before_run(self, ctx: RunContext[Any]) -> None:
        for id, prompt in _newly_said(ctx):
            await self._bound.aio.hear(_words(prompt), id=id)

    async def on_run_error(self, ctx: RunContext[Any], *, error: BaseException) -> NoReturn:
        # It is not lifted here: it is all that bounds the cost of an agent that only reads, and one
        # that the user chose looks the same.
        is_default = ctx.usage_limits == UsageLimits()
        if isinstance(error, UsageLimitExceeded) and is_default and self._runs.role.workspace:
            raise UsageLimitExceeded(
                f"Pydantic AI stopped the agent after {ctx.usage.requests} model requests. That is "
                "its default limit, and no budget of the role's. Work on files often needs more: "
                "run the agent with usage_limits=UsageLimits(request_limit=500)."
            ) from error
        raise error

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: object, args: Any
    ) -> Any:
        # Unparsed, so that a mistake meets the run's refusal and spends no retry.
        return {"arguments": args} if call.tool_name in self._runs.tools else args

    async def on_tool_validate_error(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: object, args: Any, error: Any
    ) -> Any:
        if call.tool_name in self._runs.named and isinstance(error, ValidationError):
            fault = refusing(error.json(include_url=False, include_input=False))
            permit = await self._bound.abegin(call.tool_name, args, call.tool_call_id, fault)
            if not permit.ok:
                raise ToolFailed(permit.text)
            # The run only observes, so the framework answers as it would with no role.
            await self._bound.aio.end_call(permit.ticket, str(error), "not_run")
        raise error

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: object, args: Any
    ) -> Any:
        if call.tool_name not in self._runs.tools and call.tool_name not in self._runs.named:
            reply = await self._bound.ajudge(call.tool_name, to_jsonable_python(args, fallback=str))
            if not reply.ok:
                raise ToolFailed(reply.text)
        return args

    async def before_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        bound, given = self._bound, request_context.model_request_parameters
        external = (tool.name for tool in given.function_tools if tool.kind == "external")
        bound.refuse_unseen([*external, *(tool.kind for tool in given.native_tools)])
        if bound.named:
            await end_paused_calls(bound, request_context.messages[-1])
        if not bound.grant_turn():
            standing = await bound.aio.may_stop()
            raise SkipModelRequest(ModelResponse([TextPart(standing.text)]))
        if self._only_open:
            # Hidden from the model alone, so that a call of a closed tool still meets its refusal.
            offered = [tool for tool in given.function_tools if bound.run.offers(tool.name)]
            request_context.model_request_parameters = replace(given, function_tools=offered)
        return request_context

    async def after_node_run(self, ctx: RunContext[Any], *, node: object, result: Any) -> Any:
        # Not `ModelRetry`, which would spend the agent's output retries: one, by default.
        if isinstance(result, End) and not isinstance(result.data.output, DeferredToolRequests):
            stop = await self._bound.aio.try_stop()
            if not stop.ok:
                veto = ModelRequest([UserPromptPart(stop.text)], metadata={_VETO: True})
                return ModelRequestNode(veto)
        return result


def _newly_said(ctx: RunContext[Any]) -> Iterator[tuple[str, str | Sequence[UserContent]]]:
    """The prompt, or else the message that ends the history, which is where a UI puts it."""
    last = ctx.messages[-1] if ctx.messages else None
    if ctx.prompt is not None:
        yield f"{ctx.run_id}.0", ctx.prompt
    elif isinstance(last, ModelRequest) and _is_the_users(last):
        prompts = (part for part in last.parts if isinstance(part, UserPromptPart))
        for number, part in enumerate(prompts):
            yield f"{last.run_id or part.timestamp.isoformat()}.{number}", part.content


def _is_the_users(message: ModelRequest) -> bool:
    """A veto, and what a tool adds to its result, have the form of a user's prompt too."""
    answers_a_call = any(hasattr(part, "tool_call_id") for part in message.parts)
    return not answers_a_call and _VETO not in (message.metadata or ())


def _words(prompt: str | Sequence[UserContent]) -> str:
    parts = [prompt] if isinstance(prompt, str) else prompt
    texts = (part.content if isinstance(part, TextContent) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))
