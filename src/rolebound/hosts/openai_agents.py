"""The OpenAI Agents SDK: a runner that holds an agent to a run."""

from __future__ import annotations

import asyncio
from copy import copy
from dataclasses import replace
from typing import Any

from rolebound._core.names import name_of
from rolebound._engine.async_run import AsyncRun
from rolebound._engine.run import Run
from rolebound.hosts._binding import DECIDED, Binding, Descriptions
from rolebound.hosts._extras import needs_extra
from rolebound.hosts.plain import RoleTools

with needs_extra("openai-agents"):
    from agents import (
        Agent,
        FunctionTool,
        RunConfig,
        Runner,
        RunResult,
        RunState,
        ToolApprovalItem,
        ToolExecutionConfig,
        ToolGuardrailFunctionOutput,
        ToolInputGuardrail,
        ToolInputGuardrailData,
        ToolsToFinalOutputResult,
        TResponseInputItem,
    )
    from agents.tool_context import ToolContext

__all__ = ["RoleRunner"]

_Input = str | list[TResponseInputItem] | RunState[Any]


class RoleRunner:
    """Use it in place of `Runner`, to hold an agent to a run.

    The agent gains the role's tools and briefing, its function tools are judged, and it is run
    again if it stops early.

    Args:
        run: A `Run`, or an `AsyncRun` that has been opened.
        agent: Your agent. It is cloned, and not changed.
        describe: What your own tools do, by name, such as `{"save": writes("path")}`.

    Raises:
        RunError: One of the agent's tools has the name of one of the role's.
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
    """

    def __init__(
        self, run: Run | AsyncRun, agent: Agent[Any], describe: Descriptions | None = None
    ) -> None:
        self._bound, self._tools = Binding(run, describe), RoleTools(run, strict=True)
        self._bound.refuse_name_clashes(tool.name for tool in agent.tools)
        self._original = agent
        self._questions = {name_of(m.on) for m in run.role.moves if m.opens and not m.when}
        self._replies: dict[str | None, str] = {}
        role_tools = [
            FunctionTool(
                tool["name"],
                tool["description"],
                tool["parameters"],
                self._invoke,
                needs_approval=tool["name"] in self._questions,
            )
            for tool in self._tools.openai_responses()
        ]
        behavior = agent.tool_use_behavior
        self.agent = agent.clone(
            instructions=self._instructions,
            tools=[*map(self._guarded, agent.tools), *role_tools],
            tool_use_behavior=self._after_tools if behavior == "run_llm_again" else behavior,
        )
        """The agent as it is run. `RunState.from_string` needs it."""

    async def run(self, input: _Input | RunResult, **options: Any) -> RunResult:
        """Like `Runner.run`, until the run ends or waits. A question is among the `interruptions`.

        Once the coordinator has decided, pass the result or its state back in to go on.

        Args:
            input: What `Runner.run` takes, or an earlier result to go on from.
            **options: Passed on to `Runner.run`.

        Returns:
            The result of the last `Runner.run`.
        """
        options["run_config"] = _in_order(options.get("run_config"))
        if isinstance(input, RunResult):
            done = input
            input = done.to_state() if done.interruptions else _continuation(done, DECIDED, options)
        while True:
            asked = self._release(input) if isinstance(input, RunState) else set()
            result = await Runner.run(self.agent, input, **options)
            questions = self._questions_in(result.interruptions)
            await self._put(questions, asked)
            if self._bound.waiting or len(questions) < len(result.interruptions):
                return result
            if questions:
                input = result.to_state()
            elif (stop := await self._bound.aio.try_stop()).ok:
                return result
            else:
                input = _continuation(result, stop.text, options)

    def run_sync(self, input: _Input | RunResult, **options: Any) -> RunResult:
        """Like `run`, for a caller that has no event loop.

        Args:
            input: What `Runner.run` takes, or an earlier result to go on from.
            **options: Passed on to `Runner.run`.

        Returns:
            The result of the last `Runner.run`.
        """
        return asyncio.run(self.run(input, **options))

    def _questions_in(self, interruptions: list[ToolApprovalItem]) -> list[ToolApprovalItem]:
        return [item for item in interruptions if item.name in self._questions]

    async def _put(self, questions: list[ToolApprovalItem], asked: set[str | None]) -> None:
        """Put each new question to the run. Keep the reply to any that does not make it wait."""
        for item in questions:
            if item.call_id not in asked:
                reply = await self._tools.acall(str(item.name), item.arguments)
                if not (reply.ok and self._bound.waiting):
                    self._replies[item.call_id] = reply.text

    def _release(self, state: RunState[Any]) -> set[str | None]:
        """Let the questions that were put return, unless the run still waits. Gives their ids."""
        questions = self._questions_in(state.get_interruptions())
        if not self._bound.waiting:
            for item in questions:
                state.approve(item)
        return {item.call_id for item in questions}

    async def _invoke(self, context: ToolContext[Any], arguments: str) -> str:
        if context.tool_name not in self._questions:
            return (await self._tools.acall(context.tool_name, arguments)).text
        # It was put when it interrupted. An approval is no answer: only a decision is.
        if self._bound.waiting:
            return (await self._bound.aio.may_stop()).text
        return self._replies.pop(context.tool_call_id, DECIDED)

    async def _instructions(self, context: Any, _: Agent[Any]) -> str:
        own = await self._original.get_system_prompt(context)
        return f"{own or ''}\n\n{await self._bound.aio.briefing()}".lstrip()

    def _guarded(self, tool: Any) -> Any:
        if isinstance(tool, FunctionTool):
            tool, guardrail = copy(tool), ToolInputGuardrail[Any](self._judge, "rolebound")
            tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), guardrail]
        return tool

    async def _judge(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        reply = await self._bound.ajudge(data.context.tool_name, data.context.tool_arguments)
        if reply.ok:
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content(reply.text)

    async def _after_tools(self, *_: object) -> ToolsToFinalOutputResult:
        if self._bound.grant_turn():
            return ToolsToFinalOutputResult(is_final_output=False)
        return ToolsToFinalOutputResult(True, (await self._bound.aio.may_stop()).text)


def _in_order(given: RunConfig | dict[str, Any] | None) -> RunConfig:
    """One call at a time, so that none overtakes another; and a wrong name is no exception."""
    config = given if isinstance(given, RunConfig) else RunConfig(**(given or {}))
    execution = config.tool_execution or ToolExecutionConfig()
    return replace(
        config,
        tool_execution=replace(execution, max_function_tool_concurrency=1),
        tool_not_found_behavior="return_error_to_model",
    )


def _continuation(result: RunResult, text: str, options: dict[str, Any]) -> _Input:
    """The input that goes on from a result, without repeating a history that is kept elsewhere."""
    if options.get("previous_response_id") or options.get("auto_previous_response_id"):
        options["previous_response_id"] = result.last_response_id
    elif options.get("session") is None and not options.get("conversation_id"):
        return [*result.to_input_list(), {"role": "user", "content": text}]
    return text
