"""LangChain: one middleware that holds a `create_agent` agent to a run, or each thread to its own.

Theory of operation. LangChain runs the calls of one turn at once, so some are not made at first:

- The role's own are *queued*, or a `finish` could overtake the write beside it. They are made in
  order before the model's next turn.
- One of the agent's is *put off* if it must follow an earlier one, or waits for approval. Before
  the model's next turn it is sent to the tools again.

Every pause is one interrupt in `after_agent`. Resuming runs a node again with all the answers that
it ever had, so an interrupt beside a call could use one approval twice.
"""

from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import partial
from itertools import takewhile
from typing import Annotated, Any

from rolebound._core.replies import Reply
from rolebound._engine.async_run import AsyncRun, off_loop
from rolebound._engine.conversations import Conversations
from rolebound._engine.payloads import refusing
from rolebound._engine.run import Run
from rolebound._engine.tool_calls import Permit
from rolebound._work.role import Role
from rolebound.errors import RunError
from rolebound.hosts._binding import DECIDED, Binding, Descriptions
from rolebound.hosts._extras import needs_extra
from rolebound.ports import Store

with needs_extra("langchain"):
    from langchain.agents.middleware import AgentState, ModelRequest, hook_config
    from langchain.agents.middleware.types import PrivateStateAttr, ToolCallRequest
    from langchain_core.messages import (
        AIMessage,
        RemoveMessage,
        SystemMessage,
        ToolCall,
        ToolMessage,
    )
    from langchain_core.runnables import RunnableConfig, RunnableLambda
    from langchain_core.tools import BaseTool, ToolException
    from langgraph.types import interrupt
    from typing_extensions import NotRequired

    from rolebound.hosts import _langchain_gemini as gemini
    from rolebound.hosts import _langchain_messages as history
    from rolebound.hosts import _langchain_tracing as tracing
    from rolebound.hosts._langchain_guard import ToolGuard

__all__ = ["RoleMiddleware", "ToolGuard"]

_Update = dict[str, Any] | None
_QUEUED = Reply(True, "Queued: it runs when the other calls of this turn are done.")


class _State(AgentState[Any]):
    rolebound_question: NotRequired[Annotated[dict[str, Any] | None, PrivateStateAttr]]
    rolebound_had_final_turn: NotRequired[Annotated[bool, PrivateStateAttr]]
    rolebound_refusal_shown: NotRequired[Annotated[str | None, PrivateStateAttr]]


class RoleMiddleware(ToolGuard):
    """Holds a `create_agent` agent to a run, or each of its threads to a run of its own.

    It adds the role's tools and briefing, refuses what the run does not permit, and vetoes an early
    stop. A question, or a call that waits for approval, becomes an interrupt.

    List it last, so that it judges arguments as other middleware leaves them. It is the `with`
    block of `Run.start` that leaves a handoff when the agent raises.

    Middleware after it could change arguments that were judged, or retry a write unseen. The
    briefing follows your system prompt and is made afresh for each model call, so it outlives
    summarisation. The veto also holds for `return_direct` tools, structured output and middleware
    that ends the loop. If an interrupt of your own takes you out of the `with` block, call
    `run.detach()` first, or the run fails.

    An interrupt's value has `text`. For a question it has `run_id` and `requests`, and for a call
    `request`. Resume with a decision, whose `decision` defaults to "answer", or with True after
    deciding elsewhere. Give the request's `id`, or a decision that is sent late or twice goes to
    whichever is waiting by then. A refused decision interrupts again, with the reasons in
    `refused`. Resuming repeats no tool call. In another process, build the agent on
    `Run.resume(..., take_over=True)`. With no checkpointer, call `run.decide` and invoke the agent
    again with its messages.

    A call that must follow another of its turn first gets a placeholder, which a stream shows, and
    later its result under the same message id. Each call is reported to LangChain's callbacks, so a
    tracer shows refused and queued ones too. A refusal's codes are in its text and, but for a
    role's own tool that was called alone, in `response_metadata["rolebound_codes"]`.

    In a conversation, only the user's messages that end an input are heard, since earlier ones may
    be examples. If the user speaks while a call waits, the call is dropped, and its request stays
    open. A guarded call that is replayed from a checkpoint is refused as `already_made`. Use
    `durability="sync"`: if the model's turn is lost it makes a new call, which only your guards can
    refuse.

    The role's schemas are not strict. LangChain forces strict mode when an OpenAI model gives
    structured output by `ProviderStrategy`, so use `ToolStrategy` with a role that takes a mapping
    or a free value. Gemini is offered the strict forms of `RoleTools`, since LangChain's conversion
    for it empties a mapping. That is tested through its client, and not on a Gemini model.

    Args:
        run: A `Run`, or an `AsyncRun` that has been opened. Or `Conversations`, or a role with no
            workspace: then a run is found by the config's `thread_id`.
        describe: What your own tools do, by name, such as `{"save": writes("path")}`.
        store: With a role, where its conversations are kept: a store, or its URL.
        only_open_tools: Show the model only the tools that are open in the run's state.
        hidden_tools: Tools that the role names, and that earlier middleware may keep from the
            model. Any other that is missing is taken to be misspelt.

    Raises:
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
        RunError: There is a role and no `store`, or a `store` and no role.
        RoleError: When the agent runs, it lacks a tool that the role names, or has one of the
            provider's that the role would have to refuse and cannot.
    """

    state_schema = _State

    def __init__(
        self,
        run: Run | AsyncRun | Conversations | Role,
        describe: Descriptions | None = None,
        *,
        store: Store | str | None = None,
        only_open_tools: bool = False,
        hidden_tools: Collection[str] = (),
    ) -> None:
        if store is not None and not isinstance(run, Role):
            raise RunError("store= goes with a role. A run, or Conversations, has its own.")
        runs = Conversations(run, store) if isinstance(run, Role) else run  # type: ignore[arg-type]
        super().__init__(runs, describe)
        self._only_open, self._hidden = only_open_tools, set(hidden_tools)
        self._tools = {
            name: _RoleTool(name=name, description=tool.description, args_schema=tool.schema)
            for name, tool in self._runs.tools.items()
        }
        for tool in self._tools.values():
            tool.to = self._runs.only.aio if self._runs.only else None
        self.tools = list(self._tools.values())

    def before_agent(self, state: Any, runtime: Any) -> _Update:
        run = self._find(runtime).run
        for message in history.newly_said(state["messages"]):
            run.hear(message.text, id=message.id or "")
        return {"rolebound_question": None, "rolebound_had_final_turn": False}

    async def abefore_agent(self, state: Any, runtime: Any) -> _Update:
        return await off_loop(partial(self.before_agent, state, runtime))

    # The briefing is made afresh for each call, so it outlives any trimming of the history.

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]
    ) -> Any:
        request = self._briefed(request)
        if not gemini.serves(request):
            return handler(request)
        return gemini.marked(handler(gemini.with_strict_tools(request, self._runs.tools)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[Any]]
    ) -> Any:
        request = await off_loop(partial(self._briefed, request))
        if not gemini.serves(request):
            return await handler(request)
        return gemini.marked(await handler(gemini.with_strict_tools(request, self._runs.tools)))

    def _briefed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        self._check_tools(request.tools)
        run, system = self._find(request.runtime).run, request.system_message or SystemMessage("")
        content = (
            f"{system.content}\n\n{run.briefing()}".lstrip()
            if isinstance(system.content, str)
            else [*system.content, {"type": "text", "text": run.briefing()}]
        )
        request = request.override(system_message=system.model_copy(update={"content": content}))
        if not self._only_open:
            return request
        return request.override(tools=[t for t in request.tools if run.offers(_name_of(t))])

    def _check_tools(self, tools: list[BaseTool | dict[str, Any]]) -> None:
        self._runs.refuse_unseen(_name_of(tool) for tool in tools if isinstance(tool, dict))
        own = (t.name for t in tools if isinstance(t, BaseTool) and not isinstance(t, _RoleTool))
        self._runs.require_tools([*own, *(self._runs.named & self._hidden)])

    # The tools' turn

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        bound = self._find(request.runtime)
        if message := self._not_now(request, bound.run.id):
            return message
        if request.tool_call["name"] in self._tools:
            return handler(self._to_the_run(request, bound))
        return super().wrap_tool_call(request, handler)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        bound = await self._afind(request.runtime)
        if message := self._not_now(request, bound.run.id):
            return message
        if request.tool_call["name"] in self._tools:
            return await handler(self._to_the_run(request, bound))
        return await super().awrap_tool_call(request, handler)

    def _to_the_run(self, request: ToolCallRequest, bound: Binding) -> ToolCallRequest:
        call = self._as_meant(request.tool_call, request.state)
        tool = self._tools[call["name"]].model_copy(update={"to": bound.aio})
        return request.override(tool=tool, tool_call=call)

    def _as_meant(self, call: Any, state: Any) -> Any:
        """A call of one of the role's tools, with its arguments in the role's own form."""
        return gemini.as_meant(call, state["messages"], self._runs.tools[call["name"]])

    def _not_now(self, request: ToolCallRequest, run_id: str) -> ToolMessage | None:
        call, (turn, results) = request.tool_call, history.last_turn(request.state["messages"])
        if call["id"] in results:  # An older LangChain sends the whole turn to the tools again.
            return results[call["id"]]
        if call["name"] in self._tools and len(turn.tool_calls) > 1:
            return history.placeholder(call, _QUEUED, queued_for=run_id)
        earlier = takewhile(lambda other: other["id"] != call["id"], turn.tool_calls)
        unmade = (other["name"] for other in earlier if other["id"] not in results)
        is_the_turns = any(other["id"] == call["id"] for other in turn.tool_calls)
        if is_the_turns and any(self._runs.must_follow(call["name"], name) for name in unmade):
            text = f"{call['name']} has not run. It waits for an earlier call of this turn."
            return history.placeholder(call, Reply(False, text), put_off_for=run_id)
        return None

    def _in_place_of(self, call: ToolCall, permit: Permit, run_id: str) -> ToolMessage:
        if permit.request is None:
            return history.result(call, permit)
        return history.placeholder(call, permit, put_off_for=run_id, request=permit.request)

    # Between the tools' turn and the model's

    @hook_config(can_jump_to=["tools", "end"])
    def before_model(
        self, state: Any, runtime: Any, config: RunnableConfig | None = None
    ) -> _Update:
        bound = self._find(runtime)
        if update := self._take_up(bound, state):
            return update
        return self._next_turn(bound, state, self._make_pending_calls(bound, state, config))

    @hook_config(can_jump_to=["tools", "end"])
    async def abefore_model(
        self, state: Any, runtime: Any, config: RunnableConfig | None = None
    ) -> _Update:
        bound = await self._afind(runtime)
        if update := await off_loop(partial(self._take_up, bound, state)):
            return update
        results = [
            await tracing.atraced(call, config, partial(self._amake, bound, call, id))
            for call, id in self._pending_calls(bound, state)
        ]
        return await off_loop(partial(self._next_turn, bound, state, results))

    def _take_up(self, bound: Binding, state: Any) -> _Update:
        """Go on with the calls that were put off, unless the user has spoken since."""
        results, notices = history.latest_results(state["messages"])
        if not (put_off := history.marked(results, "put_off_for", bound.run.id)):
            return None
        for message in put_off:
            if bound.awaits(request := message.artifact.get("request")):
                return {"jump_to": "end", "rolebound_question": bound.question(request)}
        in_the_way = [RemoveMessage(str(message.id)) for message in (*put_off, *notices)]
        return {"jump_to": "tools", "messages": in_the_way}

    def _pending_calls(
        self, bound: Binding, state: Any
    ) -> list[tuple[Mapping[str, Any], str | None]]:
        """The calls that are queued or are not JSON, each with the message to replace."""
        turn, results = history.last_turn(state["messages"])
        queued = history.marked(state["messages"], "queued_for", bound.run.id)
        unparsed = [c for c in turn.invalid_tool_calls if c["id"] and c["id"] not in results]
        return [
            *((self._as_meant(message.artifact, state), message.id) for message in queued),
            *((c, None) for c in unparsed if c["name"] in {*self._tools, *self._runs.named}),
        ]

    def _make_pending_calls(
        self, bound: Binding, state: Any, config: RunnableConfig | None
    ) -> list[ToolMessage]:
        return [
            tracing.traced(call, config, partial(self._make, bound, call, id))
            for call, id in self._pending_calls(bound, state)
        ]

    def _make(self, bound: Binding, call: Mapping[str, Any], id: str | None) -> ToolMessage:
        if call["name"] in self._tools:
            return history.result(call, bound.run.call(call["name"], call["args"]), id)
        fault = "The arguments must be a JSON object."
        permit = bound.run.begin_call(call["name"], call["args"], validate=refusing(fault))
        bound.run.end_call(permit.ticket, outcome="not_run")  # It has one if the run only observes.
        return history.result(call, Reply(False, permit.text or fault, permit.unmet), id)

    async def _amake(self, bound: Binding, call: Mapping[str, Any], id: str | None) -> ToolMessage:
        if call["name"] in self._tools:  # Cancelling this stops a check that is running.
            return history.result(call, await bound.aio.call(call["name"], call["args"]), id)
        return await off_loop(partial(self._make, bound, call, id))

    def _next_turn(self, bound: Binding, state: Any, results: list[ToolMessage]) -> _Update:
        update: dict[str, Any] = {"messages": results} if results else {}
        if bound.waiting:
            return update | {"jump_to": "end", "rolebound_question": bound.question()}
        if bound.running:
            return update or None
        if not state.get("rolebound_had_final_turn"):
            return update | {"rolebound_had_final_turn": True}
        if self._runs.role.workspace is None:  # The user is owed a reply.
            update["messages"] = [*results, AIMessage(bound.run.may_stop().text)]
        return update | {"jump_to": "end"}

    # Every way out of the loop passes here, `return_direct` and structured output too.

    @hook_config(can_jump_to=["model", "tools"])
    def after_agent(  # type: ignore[override]
        self, state: Any, runtime: Any, config: RunnableConfig
    ) -> _Update:
        bound = self._find(runtime)
        if question := state.get("rolebound_question"):
            return self._pause(bound, question)
        if update := self._take_up(bound, state):
            return update if update["jump_to"] == "tools" else update | {"jump_to": "model"}
        if results := self._make_pending_calls(bound, state, config):
            return {"jump_to": "model", "messages": results}
        if bound.waiting:
            return {"jump_to": "model", "rolebound_question": bound.question()}
        refusal = history.unheard_refusal(state["messages"])
        if refusal and refusal != state.get("rolebound_refusal_shown"):  # It is no final answer.
            return {"jump_to": "model", "rolebound_refusal_shown": refusal}
        if (stop := bound.run.try_stop()).ok:
            return None
        return {"jump_to": "model", "messages": [history.from_the_host(stop.text)]}

    @hook_config(can_jump_to=["model", "tools"])
    async def aafter_agent(  # type: ignore[override]
        self, state: Any, runtime: Any, config: RunnableConfig
    ) -> _Update:
        # On a thread, with the config that `interrupt` cannot find by itself on Python 3.10.
        step = RunnableLambda[None, _Update](
            lambda _: self.after_agent(state, runtime, config), name="rolebound"
        )
        return await step.ainvoke(None, config)

    def _pause(self, bound: Binding, question: dict[str, Any]) -> _Update:
        """Resuming runs this again from the top, so it holds one interrupt and no worker's move."""
        given, text, request = interrupt(question), DECIDED, question.get("request")
        is_open = bound.awaits(request) if request else bound.waiting
        if is_open and bound.question(request)["requests"] == question["requests"]:
            # A decision that names another request, as a late one does, is never moved to this one.
            fields = {"id": request} if request else {}
            fields |= given if isinstance(given, Mapping) else {}
            text = bound.run.decide(str(fields.pop("decision", "answer")), fields).text
        messages = [] if request or bound.waiting else [history.from_the_host(text)]
        return {"jump_to": "model", "rolebound_question": None, "messages": messages}


class _RoleTool(BaseTool):
    """Its schema is plain JSON Schema, which LangChain leaves for the run to check."""

    to: AsyncRun | None = None
    handle_tool_error: bool = True

    def _run(self, /, **arguments: Any) -> str:
        return _text(self._the_run.sync.call(self.name, arguments))

    async def _arun(self, /, **arguments: Any) -> str:
        return _text(await self._the_run.call(self.name, arguments))

    @property
    def _the_run(self) -> AsyncRun:
        if self.to is None:
            raise RunError(f"Only the agent can call {self.name}, since it finds the thread's run.")
        return self.to


def _text(reply: Reply) -> str:
    if not reply.ok:
        raise ToolException(reply.text)
    return reply.text


def _name_of(tool: BaseTool | dict[str, Any]) -> str:
    if isinstance(tool, BaseTool):
        return tool.name
    return str(tool.get("function", tool).get("name") or tool.get("type") or next(iter(tool), ""))
