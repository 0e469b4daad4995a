"""The OpenAI Agents SDK: a runner that holds an agent to a run, or each thread to its own."""

from __future__ import annotations

import inspect
import json
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any, TypeVar

from rolebound._core.names import name_of
from rolebound._engine.async_run import AsyncRun
from rolebound._engine.conversations import Conversations
from rolebound._engine.run import Run
from rolebound.errors import RunError
from rolebound.hosts._binding import DECIDED, Bindings, Descriptions
from rolebound.hosts._event_loop import run_on_threads_loop
from rolebound.hosts._extras import needs_extra
from rolebound.hosts._strict import strict_schema
from rolebound.hosts.plain import RoleTools

with needs_extra("openai-agents"):
    from agents import (
        Agent,
        FunctionTool,
        RunConfig,
        Runner,
        RunResult,
        RunResultStreaming,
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

    from rolebound.hosts._openai_stream import RoleStream
    from rolebound.hosts._openai_tools import Reported, Visit

__all__ = ["RoleRunner", "RoleStream"]

_Input = str | list[TResponseInputItem] | RunState[Any]
_Result = RunResult | RunResultStreaming
R = TypeVar("R", RunResult, RunResultStreaming)
_MAX_TURNS = 500  # The SDK's ten would fail nearly any work on files.
_KEEP_HISTORY = ("session", "conversation_id", "previous_response_id", "auto_previous_response_id")


class RoleRunner:
    """Use it in place of `Runner`, to hold an agent to a run.

    The agent gains the role's tools and briefing, its function tools are judged, and it is run
    again if it stops early.

    Function tools run one at a time, with a question last in its turn. An unknown tool's name is an
    error for the model, and not an exception. The role's tools have the strict schemas of
    `RoleTools`. For a role on files, `max_turns` defaults to 500.

    Decide with `run.decide`: the SDK's `state.approve` alone approves and answers nothing, and a
    tool with its own `needs_approval` needs both. A request for permission, such as to extend the
    scope, ends the call without an interruption. In another process, go on from `await
    RunState.from_string(runner.agent, saved)`.

    MCP servers, hosted tools and handoffs cannot be judged, so under a tool policy an agent that
    has them needs `other_tools="allow"`.

    Args:
        run: A `Run`, an `AsyncRun` that has been opened, or `Conversations`, in which a run is
            found by the `session`, the `conversation_id` or the run config's `group_id`.
        agent: Your agent. It is cloned, and not changed.
        describe: What your own tools do, by name, such as `{"save": writes("path")}`.
        only_open_tools: Show the model only the function tools that are open in the run's state.

    Raises:
        RunError: One of the agent's tools has the name of one of the role's.
        RoleError: The agent lacks a function tool that the role names, or can call something that
            the role would have to refuse and cannot.
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
    """

    def __init__(
        self,
        run: Run | AsyncRun | Conversations,
        agent: Agent[Any],
        describe: Descriptions | None = None,
        *,
        only_open_tools: bool = False,
    ) -> None:
        self._runs, self._original = Bindings(run, describe), agent
        self._runs.refuse_unseen(_unseen(agent))
        self._runs.require_tools(tool.name for tool in agent.tools)
        self._questions = {name_of(m.on) for m in run.role.moves if m.opens and not m.when}
        own_approvals = {t.name for t in agent.tools if getattr(t, "needs_approval", False)}
        self._paused_by_us = self._runs.confirmed - own_approvals
        self._standing = Visit(self._runs.only, {}) if self._runs.only else None
        self._current = ContextVar("rolebound_visit", default=self._standing)
        role_tools = [
            FunctionTool(
                tool.name,
                tool.description,
                strict_schema(deepcopy(tool.schema), all_required=True),
                self._invoke,
                needs_approval=tool.name in self._questions,
            )
            for tool in run.role.tools()
        ]
        tools = [*map(self._guarded, agent.tools), *role_tools]
        for tool in tools if only_open_tools else ():
            if isinstance(tool, FunctionTool):
                tool.is_enabled = partial(self._is_open, tool.name, tool.is_enabled)
        behavior = agent.tool_use_behavior
        self.agent = agent.clone(
            instructions=self._instructions,
            tools=tools,
            tool_use_behavior=self._after_tools if behavior == "run_llm_again" else behavior,
        )
        """The agent as it is run. `RunState.from_string` needs it."""

    async def run(self, input: _Input | _Result, **options: Any) -> RunResult:
        """Like `Runner.run`, until the agent replies, or the run ends or waits.

        A question, or a call that waits for approval, is among the `interruptions`. Once the
        coordinator has decided, pass the result or its state back in to go on.

        Args:
            input: What `Runner.run` takes, or an earlier result to go on from.
            **options: Passed on to `Runner.run`.

        Returns:
            The result of the last `Runner.run`.

        Raises:
            RunError: The runner has `Conversations`, and the options name no thread.
        """
        async for result in self._rounds(Runner.run, input, options):
            last = result
        return last

    def run_sync(self, input: _Input | _Result, **options: Any) -> RunResult:
        """Like `run`, for a caller that has no event loop.

        Args:
            input: What `Runner.run` takes, or an earlier result to go on from.
            **options: Passed on to `Runner.run`.

        Returns:
            The result of the last `Runner.run`.

        Raises:
            RuntimeError: An event loop is running in this thread.
        """
        return run_on_threads_loop(partial(self.run, input, **options))

    def run_streamed(self, input: _Input | _Result, **options: Any) -> RoleStream:
        """Like `run`, with the SDK's events as they come.

        Args:
            input: What `Runner.run_streamed` takes, or an earlier result to go on from.
            **options: Passed on to `Runner.run_streamed`.

        Returns:
            The stream. The agent runs while you iterate over its `stream_events()`.
        """

        async def start(*arguments: Any, **options: Any) -> RunResultStreaming:
            return Runner.run_streamed(*arguments, **options)

        return RoleStream(self._rounds(start, input, options))

    def _visit(self) -> Visit:
        if (visit := self._current.get()) is None:
            raise RunError("Run this agent through its RoleRunner, which finds the thread's run.")
        return visit

    @contextmanager
    def _visiting(self, visit: Visit) -> Iterator[None]:
        token = self._current.set(visit)
        try:
            yield
        finally:
            self._current.reset(token)

    async def _rounds(
        self, start: Callable[..., Awaitable[R]], given: _Input | _Result, options: dict[str, Any]
    ) -> AsyncGenerator[R, None]:
        """Start the agent as often as it takes. Ask for a result only when the last is whole."""
        options["run_config"] = _in_order(options.get("run_config"))
        if self._runs.role.workspace:
            options.setdefault("max_turns", _MAX_TURNS)
        bound = await self._runs.afind(None if self._runs.only else _thread_id(options))
        for id, message in _newly_said(given, options):
            await bound.aio.hear(message, id=id)
        if isinstance(given, _Result):
            done = given
            given = done.to_state() if done.interruptions else _continuation(done, DECIDED, options)
        visit = Visit(bound, self._standing.replies if self._standing else {})
        input: _Input | None = given
        try:
            while input is not None:
                with self._visiting(visit):
                    visit.resume(input.get_interruptions() if isinstance(input, RunState) else [])
                    asked = self._release(input) if isinstance(input, RunState) else set()
                    result = await start(self.agent, input, **options)
                yield result
                with self._visiting(visit):
                    input = await self._next_input(result, asked, options)
        finally:
            await visit.drop_permit()

    async def _next_input(
        self, result: _Result, asked: set[str | None], options: dict[str, Any]
    ) -> _Input | None:
        """None if the agent may stop, or has to wait."""
        visit = self._visit()
        await visit.drop_permit()
        questions = self._questions_in(result.interruptions)
        await self._put(questions, asked)
        ours = [*questions, *filter(self._awaits_nobody, result.interruptions)]
        if visit.bound.waiting or len(ours) < len(result.interruptions):
            return None
        if ours:
            return result.to_state()
        stop = await visit.bound.aio.try_stop()
        return None if stop.ok else _continuation(result, stop.text, options)

    def _questions_in(self, interruptions: list[ToolApprovalItem]) -> list[ToolApprovalItem]:
        return [item for item in interruptions if item.name in self._questions]

    async def _put(self, questions: list[ToolApprovalItem], asked: set[str | None]) -> None:
        """Put each new question to the run. Keep the reply to any that does not make it wait."""
        visit = self._visit()
        for item in questions:
            if item.call_id not in asked:
                tools = RoleTools(visit.bound.run, strict=True)
                reply = await tools.acall(str(item.name), item.arguments)
                if not (reply.ok and visit.bound.waiting):
                    visit.replies[item.call_id] = reply.text

    def _awaits_nobody(self, item: ToolApprovalItem) -> bool:
        """Whether a call was paused for confirmation alone, and has no request open."""
        return item.name in self._paused_by_us and not self._visit().awaits_approval(item.call_id)

    def _release(self, state: RunState[Any]) -> set[str | None]:
        """Let go on whatever need not wait. Gives the ids of the questions that were put."""
        questions = self._questions_in(state.get_interruptions())
        if not self._visit().bound.waiting:
            for item in questions:
                state.approve(item)
        # The call then meets its ruling. A rejection that the host gave the SDK stands.
        for item in filter(self._awaits_nobody, state.get_interruptions()):
            if state._context and state._context.is_tool_approved(*_named(item)) is None:
                state.approve(item)
        return {item.call_id for item in questions}

    async def _invoke(self, context: ToolContext[Any], arguments: str) -> str:
        visit = self._visit()
        await visit.drop_permit()
        visit.turn_is_under_way()
        if context.tool_name not in self._questions:
            tools = RoleTools(visit.bound.run, strict=True)
            return (await tools.acall(context.tool_name, arguments)).text
        # It was put when it interrupted. An approval is no answer: only a decision is.
        if visit.bound.waiting:
            return (await visit.bound.aio.may_stop()).text
        return visit.replies.pop(context.tool_call_id, DECIDED)

    async def _instructions(self, context: Any, _: Agent[Any]) -> str:
        own = await self._original.get_system_prompt(context)
        return f"{own or ''}\n\n{await self._visit().bound.aio.briefing()}".lstrip()

    async def _is_open(self, name: str, is_enabled: Any, context: Any, agent: object) -> bool:
        if not self._visit().offers(name):
            return False
        answer = is_enabled(context, agent) if callable(is_enabled) else is_enabled
        return bool(await answer if inspect.isawaitable(answer) else answer)

    def _guarded(self, tool: Any) -> Any:
        if not isinstance(tool, FunctionTool):
            return tool
        reported = None
        if tool.name in self._runs.named:
            reported = Reported(tool, self._visit, confirmed=tool.name in self._runs.confirmed)
        tool = reported.tool if reported else copy(tool)
        guardrail = ToolInputGuardrail[Any](partial(self._judge, reported), "rolebound")
        tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), guardrail]
        return tool

    async def _judge(
        self, reported: Reported | None, data: ToolInputGuardrailData
    ) -> ToolGuardrailFunctionOutput:
        call, bound = data.context, self._visit().bound
        self._visit().turn_is_under_way()
        reply = await (
            reported.judge(call) if reported else bound.ajudge(call.tool_name, call.tool_arguments)
        )
        if reply.ok:
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content(reply.text)

    async def _after_tools(self, *_: object) -> ToolsToFinalOutputResult:
        bound = self._visit().bound
        if bound.grant_turn():
            return ToolsToFinalOutputResult(is_final_output=False)
        return ToolsToFinalOutputResult(True, (await bound.aio.may_stop()).text)


def _named(item: ToolApprovalItem) -> tuple[str, str]:
    return str(item.name), str(item.call_id)


def _unseen(agent: Agent[Any]) -> Iterator[str]:
    """What the agent can call that passes no function tool's guardrail."""
    yield from (tool.name for tool in agent.tools if not isinstance(tool, FunctionTool))
    yield from (f"the tools of the MCP server {server.name}" for server in agent.mcp_servers)
    for other in agent.handoffs:
        if isinstance(other, Agent):
            yield from (tool.name for tool in other.tools)
        yield f"the handoff to {other.name if isinstance(other, Agent) else other.agent_name}"


def _thread_id(options: dict[str, Any]) -> object:
    session = getattr(options.get("session"), "session_id", None)
    if found := session or options.get("conversation_id") or options["run_config"].group_id:
        return found
    raise RunError(
        "Say which conversation this is: pass a session, a conversation_id, or a run_config with "
        "a group_id."
    )


def _newly_said(input: _Input | _Result, options: dict[str, Any]) -> list[tuple[str, object]]:
    """The user's messages that end the input. Earlier ones are history, and may be our vetoes."""
    if isinstance(input, _Result):
        return []
    if isinstance(input, str):
        return [("", input)]
    items: list[Any]
    if isinstance(input, RunState):
        items = [{"id": item.call_id} for item in input.get_interruptions()] + input.pending_input
    else:
        items = list(input)
    # Where the input holds the history, what leads up to a message tells it from every other.
    has_history = isinstance(input, RunState) or not any(options.get(o) for o in _KEEP_HISTORY)
    said: list[tuple[str, object]] = []
    while items and isinstance(last := items[-1], dict) and last.get("role") == "user":
        digest = sha256(json.dumps(items, default=str).encode()).hexdigest()[:32]
        said.insert(0, (last.get("id") or (digest if has_history else ""), last["content"]))
        items.pop()
    return said


def _in_order(given: RunConfig | dict[str, Any] | None) -> RunConfig:
    """One call at a time, so that none overtakes another; and a wrong name is no exception."""
    config = given if isinstance(given, RunConfig) else RunConfig(**(given or {}))
    execution = config.tool_execution or ToolExecutionConfig()
    return replace(
        config,
        tool_execution=replace(execution, max_function_tool_concurrency=1),
        tool_not_found_behavior="return_error_to_model",
    )


def _continuation(result: _Result, text: str, options: dict[str, Any]) -> _Input:
    """The input that goes on from a result, without repeating a history that is kept elsewhere."""
    if options.get("previous_response_id") or options.get("auto_previous_response_id"):
        options["previous_response_id"] = result.last_response_id
    elif options.get("session") is None and not options.get("conversation_id"):
        return [*result.to_input_list(), {"role": "user", "content": text}]
    return text
