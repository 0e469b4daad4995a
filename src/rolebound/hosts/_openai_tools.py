"""Running an OpenAI agent's function tools between `begin_call` and `end_call`.

The SDK meets a call three times: it asks whether to pause, runs the input guardrails, and invokes
the tool. The first to need a verdict begins the call, and the others find its permit in the visit.
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

from agents import FunctionTool, ToolApprovalItem
from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
from agents.function_schema import function_schema
from agents.tool import (
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from rolebound._core.calls import Confirmation
from rolebound._core.replies import Reply
from rolebound._engine.payloads import Validate
from rolebound._engine.run import Arguments
from rolebound._engine.tool_calls import Permit
from rolebound.hosts._binding import Binding


class Visit:
    """What one call of `RoleRunner.run` has to remember. Its tools run one at a time."""

    def __init__(self, bound: Binding, replies: dict[str | None, str]) -> None:
        self.bound, self.replies = bound, replies
        self._offered: dict[str, bool] = {}
        self._held: tuple[str, Permit] | None = None

    def resume(self, interruptions: list[ToolApprovalItem]) -> None:
        self._offered = {str(item.name): True for item in interruptions}

    def offers(self, name: str) -> bool:
        """Fixed for a turn, since the SDK raises if a tool closes once it has been offered."""
        if name not in self._offered:
            self._offered[name] = self.bound.run.offers(name)
        return self._offered[name]

    def turn_is_under_way(self) -> None:
        self._offered = {}

    def awaits_approval(self, call_id: str | None) -> bool:
        calls = (request.action for request in self.bound.run.requests)
        return any(isinstance(call, Confirmation) and call.id == call_id for call in calls)

    async def permit(
        self, name: str, arguments: Arguments, call_id: str, validate: Validate | None
    ) -> Permit:
        if self._held is None or self._held[0] != call_id:
            await self.drop_permit()
            self._held = call_id, await self.bound.abegin(name, arguments, call_id, validate)
        return self._held[1]

    def use_permit(self) -> None:
        self._held = None

    async def drop_permit(self) -> None:
        """Something else, such as a guardrail or a hook, kept the tool from running."""
        held, self._held = self._held, None
        if held:
            await self.bound.aio.end_call(held[1].ticket, "The host did not run it.", "not_run")


class Reported:
    """One of the tools that the role names. `tool` is the copy of it that the agent runs."""

    def __init__(self, own: FunctionTool, visit: Callable[[], Visit], *, confirmed: bool) -> None:
        self._own, self._visit, self._confirmed = own, visit, confirmed
        self._validate = _validator(own)
        # The SDK turns an exception into text, which could not be told from a result.
        self._raising = set_function_tool_failure_error_function(copy(own), None)
        self._raising.timeout_seconds = None
        self._words_errors = hasattr(own.on_invoke_tool, "__agents_bind_function_tool__")
        self.tool = copy(own)
        self.tool.on_invoke_tool = self._invoke
        if confirmed or callable(own.needs_approval):
            self.tool.needs_approval = self._needs_approval

    async def judge(self, context: ToolContext[Any]) -> Reply:
        permit = await self._permit(context.tool_arguments, context.tool_call_id)
        if permit.request:  # Guardrails can be set to run before the pause, which must still come.
            return Reply(True, "")
        if not permit.ok:
            self._visit().use_permit()
        return permit

    async def _permit(self, arguments: Arguments, call_id: str) -> Permit:
        return await self._visit().permit(self._own.name, arguments, call_id, self._validate)

    async def _needs_approval(self, context: Any, arguments: dict[str, Any], call_id: str) -> bool:
        if self._confirmed and not (permit := await self._permit(arguments, call_id)).ok:
            return permit.request is not None
        return await self._needs_hosts_approval(context, arguments, call_id)

    async def _needs_hosts_approval(
        self, context: Any, arguments: dict[str, Any], call_id: str
    ) -> bool:
        ask = self._own.needs_approval
        if not callable(ask):
            return ask
        try:  # As in the SDK, a callback is not trusted with arguments that validation changes.
            if self._validate and repr(dict(self._validate(arguments))) != repr(arguments):
                return True
        except ValueError:
            return True
        answer = ask(context, arguments, call_id)
        return bool(await answer if inspect.isawaitable(answer) else answer)

    async def _invoke(self, context: ToolContext[Any], arguments: str) -> Any:
        visit = self._visit()
        permit, run = await self._permit(arguments, context.tool_call_id), visit.bound.aio
        visit.use_permit()
        if not permit.ok:
            return permit.text
        try:
            result = await invoke_function_tool(
                function_tool=self._raising, context=context, arguments=arguments
            )
        except BaseException as error:
            await run.end_call(permit.ticket, error, "raised")
            if self._words_errors and isinstance(error, Exception):
                text = await maybe_invoke_function_tool_failure_error_function(
                    function_tool=self._own, context=context, error=error
                )
                if text is not None:
                    return text
            raise
        await run.end_call(permit.ticket, result, "paused" if _is_paused(context) else "returned")
        return result


def _validator(tool: FunctionTool) -> Validate | None:
    """None for a tool that is not a decorated function, and so reads the model's JSON itself."""
    if (function := getattr(tool, "__wrapped__", None)) is None:
        return None
    model = function_schema(
        function if inspect.isroutine(function) else function.__call__,
        name_override=tool.name,
        use_docstring_info=False,
        strict_json_schema=False,
    ).params_pydantic_model

    def validate(arguments: dict[str, Any]) -> Mapping[str, Any]:
        return dict(model.model_validate_json(json.dumps(arguments)))

    return validate


def _is_paused(context: ToolContext[Any]) -> bool:
    """Whether the tool is an agent, which has stopped at an interruption of its own."""
    scope, call = get_agent_tool_state_scope(context), context.tool_call
    nested = peek_agent_tool_run_result(call, scope_id=scope) if call else None
    return bool(nested and nested.interruptions)
