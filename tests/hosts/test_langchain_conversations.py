"""Tool policies in LangChain, LangGraph and deepagents."""

import asyncio
from datetime import date
from decimal import Decimal
from threading import Barrier
from typing import Annotated
from uuid import uuid4

import pytest

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    SummarizationMiddleware,
    ToolRetryMiddleware,
    before_model,
    wrap_model_call,
)
from langchain.tools import InjectedState, ToolRuntime
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from pydantic import BaseModel, Field, field_validator

from rolebound import Conversations, Move, RoleError, Run, RunError, UserMessage, call_of, guards
from rolebound.hosts.langchain import RoleMiddleware, ToolGuard
from tests.hosts.chat import Chat
from tests.hosts.conformance import Call, Model, refusals
from tests.hosts.conversations import (
    APPROVE,
    CANCEL,
    FIND,
    LOOK,
    REFUND,
    ConversationConformance,
    Shop,
)
from tests.hosts.journals import calls_made, heard, history
from tests.support.shop import support


def thread(name="t1"):
    return {"configurable": {"thread_id": name}}


class Served:
    def __init__(self, agent):
        self.agent = agent

    def invoke(self, given, name):
        return self.agent.invoke(given, thread(name))

    def say(self, name, text):
        return self.invoke({"messages": [("user", text)]}, name)

    def decide(self, name, decision):
        return self.invoke(Command(resume=decision), name)


class ServedAsync(Served):
    def invoke(self, given, name):
        return asyncio.run(self.agent.ainvoke(given, thread(name)))


def build(conversations, model, tools, **options):
    middleware = [RoleMiddleware(conversations)]
    return create_agent(Chat(script=model), tools, middleware=middleware, **options)


class TestSync(ConversationConformance):
    def serve(self, conversations, model, tools):
        return Served(build(conversations, model, tools, checkpointer=InMemorySaver()))


class TestAsync(ConversationConformance):
    def serve(self, conversations, model, tools):
        return ServedAsync(build(conversations, model, tools, checkpointer=InMemorySaver()))


class TestAsANodeOfAGraph(ConversationConformance):
    def serve(self, conversations, model, tools):
        graph = StateGraph(MessagesState).add_node("support", build(conversations, model, tools))
        return Served(graph.add_edge(START, "support").compile(InMemorySaver()))


@pytest.mark.slow
class TestDeepAgent(ConversationConformance):
    def serve(self, conversations, model, tools, **options):
        pytest.importorskip("deepagents")
        from rolebound.hosts.deepagents import create_deep_agent

        chat, saver = Chat(script=model), InMemorySaver()
        return Served(create_deep_agent(conversations, chat, tools, checkpointer=saver, **options))

    def test_a_subagents_calls_count_and_its_task_is_not_the_users_word(self):
        task = Call("task", {"description": "Refund W1.", "subagent_type": "clerk"})
        shop, model = Shop(), Model(FIND, task, REFUND, REFUND, "Refunded.", "Done.")
        conversations = Conversations(support(Move("serving", call_of("task"))), "memory:")
        clerk = {"name": "clerk", "description": "Refunds.", "system_prompt": "Refund."}
        *others, refund, _ = shop.tools
        agent = self.serve(conversations, model, others, subagents=[clerk | {"tools": [refund]}])
        agent.say("t1", "Hello.")
        run = conversations.get("t1")
        assert (shop.writes, refusals(run)) == (["refund W1"], ["at_most_1_per_order_id"])
        assert heard(run) == 1


class Desk(Served):
    """The shop's agent, with some of its tools replaced, and its one thread's run."""

    def __init__(self, *turns, role=None, tools=(), before=(), saver=InMemorySaver, **options):
        self.shop, self.model = Shop(), Model(*turns)
        self.chat = Chat(script=self.model)
        own = {f.__name__: f for f in self.shop.tools} | {each.name: each for each in tools}
        conversations = Conversations(role or support(), "memory:")
        middleware = [*before, RoleMiddleware(conversations, **options)]
        self.agent = create_agent(
            self.chat, [*own.values()], middleware=middleware, checkpointer=saver()
        )
        self.run = conversations.get("t1")

    def say(self, text="Hello."):
        return super().say("t1", text)

    def decide(self, decision=APPROVE):
        return super().decide("t1", decision)


def answers_each_call_once(messages):
    calls = [call["id"] for m in messages if isinstance(m, AIMessage) for call in m.tool_calls]
    return sorted(calls) == sorted(m.tool_call_id for m in messages if isinstance(m, ToolMessage))


def test_a_role_and_a_store_are_all_that_it_needs(tmp_path):
    shop, store = Shop(), f"sqlite:///{tmp_path}/runs.db"
    for _ in range(2):  # The second has no memory of the first but the store.
        chat, middleware = Chat(script=Model(FIND, REFUND)), RoleMiddleware(support(), store=store)
        Served(create_agent(chat, shop.tools, middleware=[middleware])).say("t1", "Refund W1.")
    assert shop.writes == ["refund W1"]


def test_mistakes_in_setting_up_are_named():
    with pytest.raises(RunError, match="Name a store"):
        RoleMiddleware(support())
    with pytest.raises(RunError, match="goes with a role"):
        RoleMiddleware(Run.start(support()), store="memory:")
    with pytest.raises(RunError, match="thread_id"):
        Desk(saver=lambda: None).agent.invoke({"messages": "Hello."})
    conversations = Conversations(support(), "memory:")
    with pytest.raises(RoleError, match="could not judge web_search"):
        Served(build(conversations, Model(), [*Shop().tools, {"type": "web_search"}])).say(1, "Hi.")


def test_a_tool_that_other_middleware_hides_can_be_declared():
    @wrap_model_call
    def select(request, handler):
        return handler(request.override(tools=[t for t in request.tools if t.name != "refund"]))

    assert Desk("Hello.", before=[select], hidden_tools=["refund"]).say()


def test_a_call_is_judged_as_the_tools_own_schema_leaves_it():
    class Refund(BaseModel):
        order_id: str
        amount: float = 1.5
        notes: list[str] = Field(default_factory=list)
        nonce: str = Field(default_factory=lambda: uuid4().hex)
        state: Annotated[dict, InjectedState]

        @field_validator("order_id")
        @classmethod
        def upper(cls, order_id):
            return order_id.upper()

    @tool(args_schema=Refund)
    def refund(order_id, amount, notes, nonce, state):
        """Refund an order."""
        return f"Refunded {order_id}, after {len(state['messages'])} messages."

    desk = Desk(FIND, Call("refund", {"order_id": "w1"}), REFUND, tools=[refund])
    desk.say()
    assert calls_made(desk.run)[1:] == [("refund", {"order_id": "W1", "amount": 1.5, "notes": []})]
    assert "Refunded W1, after 4" in desk.model.heard


def test_a_nested_argument_keeps_its_numbers_and_the_names_that_the_model_used():
    class Line(BaseModel):
        unit_price: Decimal = Field(alias="unitPrice")
        sold: dict[date, int]

    @tool
    def refund(order_id: str, line: Line):
        """Refund an order."""
        return "Refunded."

    given = {"order_id": "W1", "line": {"unitPrice": 12.5, "sold": {"2024-05-15": 2}}}
    desk = Desk(FIND, Call("refund", given), tools=[refund])
    desk.say()
    assert calls_made(desk.run)[1:] == [("refund", given)]


class Order(BaseModel):
    order_id: str
    status: str


PENDING = '{"order_id": "W1", "status": "pending"}'
RESULTS = {
    "a model": lambda _: Order(order_id="W1", status="pending"),
    "a dict with a date": lambda _: {"order_id": "W1", "status": "pending", "on": date.today()},
    "blocks": lambda _: [{"type": "text", "text": PENDING}],
    "a command": lambda id: Command(update={"messages": [ToolMessage(PENDING, tool_call_id=id)]}),
    "a command of dicts": lambda id: Command(
        update={"messages": [{"role": "tool", "content": PENDING, "tool_call_id": id}]}
    ),
}


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("form", RESULTS)
def test_a_memory_reads_a_result_in_any_form(form, is_async):
    def look(order_id: str, runtime: ToolRuntime, config: RunnableConfig):
        """Look an order up."""
        assert config["configurable"]["thread_id"] == "t1"
        return RESULTS[form](runtime.tool_call_id)

    async def alook(order_id: str, runtime: ToolRuntime, config: RunnableConfig):
        """Look an order up."""
        return look(order_id, runtime, config)

    desk = Desk(FIND, LOOK, CANCEL, tools=[tool("get_order")(alook if is_async else look)])
    (ServedAsync if is_async else Served)(desk.agent).say("t1", "Cancel W1.")
    assert desk.shop.writes == ["cancel W1"]


@pytest.mark.parametrize(("text", "recorded"), [("Error: no", "failure"), ("Oh", "unanswered")])
def test_an_error_that_the_model_hears_as_text_is_no_result(text, recorded):
    @tool
    def refund(order_id: str):
        """Refund an order."""
        raise ToolException(text)

    refund.handle_tool_error = True
    desk = Desk(FIND, REFUND, tools=[refund])
    desk.say()
    assert history(desk.run)[-1] == f"{recorded}:refund"


def test_middleware_that_retries_does_not_repeat_a_write():
    retry = ToolRetryMiddleware(initial_delay=0, jitter=False)
    desk = Desk(FIND, Call("refund", {"order_id": "slow"}), before=[retry])
    desk.say()
    assert desk.shop.writes == ["refund slow"]


def test_a_call_that_is_replayed_from_a_checkpoint_is_not_made_again():
    role = support(Move("serving", call_of("wipe"), guards=[guards.after("find_customer")]))
    desk = Desk(FIND, Call("wipe", {}), "Done.", "Done.", Call("wipe", {}), role=role)
    desk.say()
    before = next(s for s in desk.agent.get_state_history(thread()) if s.next == ("tools",))
    desk.agent.invoke(None, before.config)
    assert (desk.shop.writes, refusals(desk.run)) == (["wipe"], ["already_made"])
    desk.say("Again.")
    assert desk.shop.writes == ["wipe", "wipe"]


def test_a_tool_that_pauses_itself_is_one_call():
    @tool
    def refund(order_id: str):
        """Refund an order."""
        return f"Refunded to {interrupt('Which card?')}."

    role = support(confirm=True).with_guard("refund", guards.after("find_customer"))
    desk = Desk(FIND, REFUND, tools=[refund], role=role)
    desk.say()
    desk.decide("the Visa")
    assert history(desk.run)[-3:] == ["unanswered:refund", "continued:refund", "result:refund"]
    assert "Refunded to the Visa" in desk.model.heard


def test_a_persons_edit_is_what_is_judged():
    desk = Desk(FIND, LOOK, CANCEL, before=[HumanInTheLoopMiddleware({"cancel_order": True})])
    desk.say()
    edit = {"name": "cancel_order", "args": {"order_id": "W2"}}
    desk.decide({"decisions": [{"type": "edit", "edited_action": edit}]})
    assert (desk.shop.writes, refusals(desk.run)) == ([], ["order_is_pending"])


def test_arguments_that_are_not_json_get_a_refusal():
    desk = Desk(FIND, Call("refund", '{"order_id": '), REFUND)
    desk.say()
    assert (desk.shop.writes, refusals(desk.run)) == (["refund W1"], ["bad_arguments"])


def test_look_ups_of_one_turn_run_at_once():
    both = Barrier(2, timeout=30)

    @tool
    def get_order(order_id: str):
        """Look an order up."""
        both.wait()
        return {"order_id": order_id, "status": "pending"}

    desk = Desk([FIND, LOOK, Call("get_order", {"order_id": "W2"}), CANCEL], tools=[get_order])
    messages = desk.say()["messages"]
    assert desk.shop.writes == ["cancel W1"]
    assert answers_each_call_once(messages)
    assert "has not run" not in desk.model.heard


def test_middleware_that_cuts_the_loop_short_loses_no_call():
    @before_model(can_jump_to=["end"])
    def one_turn(state, runtime):
        return {"jump_to": "end"} if len(state["messages"]) > 1 else None

    desk = Desk([FIND, LOOK, CANCEL], before=[one_turn], role=support(confirm=True))
    desk.say()
    desk.decide()
    assert desk.shop.writes == ["cancel W1"]


@pytest.mark.parametrize("limit", ["run_limit", "thread_limit"])
def test_a_limit_on_the_models_turns_loses_no_call(limit):
    before = [ModelCallLimitMiddleware(**{limit: 1})]
    desk = Desk([FIND, LOOK, CANCEL], before=before, role=support(confirm=True))
    assert desk.say()["__interrupt__"][0].value["request"] == "q1"
    assert answers_each_call_once(desk.decide()["messages"])
    assert desk.shop.writes == ["cancel W1"]


def test_the_refusal_of_a_tool_that_returns_directly_goes_to_the_model():
    @tool(return_direct=True)
    def refund(order_id: str):
        """Refund an order."""
        return "Refunded."

    desk = Desk(REFUND, FIND, REFUND, "Never said.", tools=[refund])
    assert desk.say()["messages"][-1].text == "Refunded."
    assert refusals(desk.run) == ["out_of_turn"]


def test_a_refusal_does_not_keep_alive_a_loop_that_other_middleware_ends():
    @before_model(can_jump_to=["end"])
    def one_turn(state, runtime):
        return {"jump_to": "end"} if len(state["messages"]) > 1 else None

    assert Desk(REFUND, before=[one_turn]).say()["messages"][-1].status == "error"


def test_a_summary_is_not_the_users_word():
    summarise = SummarizationMiddleware(
        Chat(script=Model("They want W1 refunded.")), trigger=("messages", 3), keep=("messages", 1)
    )
    earlier = [("user", "Hi."), ("assistant", "Shall I refund W1?"), ("user", "No.")]
    agent = create_agent(Chat(script=Model("Fine.")), middleware=[summarise])
    summary, said, _ = agent.invoke({"messages": earlier})["messages"]
    role = support().with_guard("refund", guards.came_from("order_id", UserMessage))
    desk = Desk(FIND, REFUND, role=role)
    desk.agent.invoke({"messages": [summary, said]}, thread())
    assert ("W1" in summary.text, heard(desk.run), desk.shop.writes) == (True, 1, [])


def test_only_the_open_tools_are_offered_and_the_rest_are_still_refused():
    desk = Desk(REFUND, "Who are you?", FIND, only_open_tools=True)
    desk.say()
    assert set(desk.chat.offered) == {"find_customer", "ask", "give_up"}
    assert refusals(desk.run) == ["out_of_turn"]
    desk.say()
    assert set(desk.chat.offered) == {"get_order", "cancel_order", "refund", "ask", "give_up"}


def test_only_the_words_that_end_the_input_are_heard():
    role = support().with_guard("refund", guards.came_from("order_id", UserMessage))
    desk = Desk(FIND, REFUND, role=role, saver=lambda: None)
    example = [("user", "Refund W1."), ("assistant", "Done."), ("user", "Hi."), ("user", "Help.")]
    desk.agent.invoke({"messages": example}, thread())
    assert (heard(desk.run), desk.shop.writes) == (2, [])


def test_an_ended_thread_still_gets_a_reply():
    desk = Desk(*[REFUND] * 9)
    desk.run.abort("Closed.")
    reply = desk.say()["messages"][-1]
    assert (reply.type, "failed" in reply.text, desk.model.turns_taken) == ("ai", True, 1)


def test_a_tool_node_of_ones_own_can_be_guarded():
    shop, conversations = Shop(), Conversations(support(), "memory:")
    chat, guard = Chat(script=Model(FIND, [REFUND, REFUND])), ToolGuard(conversations)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": chat.invoke(state["messages"])})
    graph.add_node("tools", ToolNode(shop.tools, wrap_tool_call=guard.wrap_tool_call))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition)
    Served(graph.add_edge("tools", "model").compile()).say("t1", "Refund W1.")
    assert shop.writes == ["refund W1"]


class TestConfirmation:
    def paused(self, *more, **options):
        self.desk = Desk([FIND, LOOK, CANCEL], *more, role=support(confirm=True), **options)
        return self.desk.say()

    def test_the_interrupt_states_the_call(self):
        result = self.paused()
        question = result["__interrupt__"][0].value
        assert question["text"] == 'Approve cancel_order(order_id="W1")?'
        assert question["requests"][0]["arguments"]["arguments"] == CANCEL.arguments
        assert answers_each_call_once(result["messages"])

    @pytest.mark.parametrize("value", ["yes", True, {"by": "Bo"}, {"decision": "approve_call"}])
    def test_only_a_named_persons_decision_approves(self, value):
        self.paused()
        assert self.desk.decide(value)["__interrupt__"][0].value["refused"]
        assert self.desk.shop.writes == []
        assert answers_each_call_once(self.desk.decide()["messages"])
        assert self.desk.shop.writes == ["cancel W1"]

    def test_a_decision_made_elsewhere_is_picked_up(self):
        self.paused()
        assert self.desk.run.decide("approve_call", {"by": "Bo"})
        self.desk.decide(True)
        assert self.desk.shop.writes == ["cancel W1"]

    def test_with_no_checkpointer_the_agent_is_invoked_again(self):
        messages = self.paused(saver=lambda: None)["messages"]
        assert self.desk.run.decide("approve_call", {"by": "Bo"})
        self.desk.agent.invoke({"messages": messages}, thread())
        assert self.desk.shop.writes == ["cancel W1"]

    def test_a_user_who_speaks_meanwhile_is_answered_and_the_call_is_not_made(self):
        self.paused("As you wish.")
        result = self.desk.say("Never mind.")
        assert ("__interrupt__" in result, result["messages"][-1].text) == (False, "As you wish.")
        assert answers_each_call_once(result["messages"])
        assert self.desk.shop.writes == []

    def test_each_call_needs_its_own_decision_though_an_older_request_is_open(self):
        other = [Call(name, {"order_id": "W2"}) for name in ("get_order", "cancel_order")]
        self.paused(other)
        assert self.desk.say("No, W2.")["__interrupt__"][0].value["request"] == "q2"
        self.desk.decide()
        assert self.desk.shop.writes == ["cancel W2"]

    def test_a_decision_that_is_sent_twice_does_not_approve_the_next_call(self):
        role = support(Move("serving", call_of("wipe"), confirm=True), confirm=True)
        desk, first = Desk([FIND, LOOK, CANCEL], Call("wipe", {}), role=role), {"id": "q1"}
        desk.say()
        desk.decide(APPROVE | first)
        question = desk.decide(APPROVE | first)["__interrupt__"][0].value
        assert (question["request"], bool(question["refused"])) == ("q2", True)
        assert desk.shop.writes == ["cancel W1"]
