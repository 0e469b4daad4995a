"""Tool policies in Pydantic AI."""

import asyncio

import pytest

pytest.importorskip("pydantic_ai")

from pydantic_ai import (
    Agent,
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ExternalToolset,
    FunctionToolset,
    Tool,
    ToolDefinition,
    ToolReturn,
)
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelRequest, UserPromptPart
from pydantic_ai.models.function import FunctionModel

from rolebound import Conversations, RoleError, Run
from rolebound.hosts.pydantic_ai import RoleCapability
from tests.hosts.conformance import Call, Model, refusals
from tests.hosts.conversations import CANCEL, FIND, LOOK, REFUND, ConversationConformance, Shop
from tests.hosts.journals import calls_made, heard, history
from tests.hosts.test_pydantic_ai import scripted
from tests.support.shop import support

OUTPUTS = [str, DeferredToolRequests]


class Served:
    def __init__(self, conversations, model, tools):
        role = RoleCapability(conversations)
        self._agent = Agent(scripted(model), tools=tools, capabilities=[role], output_type=OUTPUTS)
        self._conversations, self._latest = conversations, {}

    def say(self, thread, text, **options):
        history = self._latest[thread].all_messages() if thread in self._latest else None
        self._latest[thread] = asyncio.run(
            self._agent.run(text, message_history=history, conversation_id=thread, **options)
        )

    def decide(self, thread, decision):
        fields, paused = dict(decision), self._latest[thread].output
        reply = self._conversations.get(thread).decide(fields.pop("decision"), fields)
        answers = {call.tool_call_id: reply.text for call in paused.calls}
        results = paused.build_results(calls=answers, approve_all=True)
        self.say(thread, None, deferred_tool_results=results)


class TestRoleCapability(ConversationConformance):
    def serve(self, conversations, model, tools):
        return Served(conversations, model, tools)


class Desk:
    """The shop's agent, with some of its tools replaced, and its one thread's run."""

    def __init__(self, *turns, role=None, tools=(), others=(), only_open_tools=False, **settings):
        self.shop, self.model, self.offered = Shop(), Model(*turns), []
        own = {f.__name__: Tool(f) for f in self.shop.tools} | {tool.name: tool for tool in tools}
        self.conversations = Conversations(role or support(), "memory:")
        ours = RoleCapability(self.conversations, only_open_tools=only_open_tools)

        def respond(messages, info):
            self.offered.append({tool.name for tool in info.function_tools})
            return scripted(self.model).function(messages, info)

        self.agent = Agent(
            FunctionModel(respond),
            tools=list(own.values()),
            capabilities=[ours, *others],
            **{"output_type": OUTPUTS, **settings},
        )
        self.run = self.conversations.get("t1")

    def say(self, prompt="Hello.", **options):
        return asyncio.run(self.agent.run(prompt, conversation_id="t1", **options))

    def resume(self, result, **answers):
        results = DeferredToolResults(
            **{
                kind: {call.tool_call_id: answer for call in getattr(result.output, kind)}
                for kind, answer in answers.items()
            }
        )
        return self.say(None, message_history=result.all_messages(), deferred_tool_results=results)


def test_a_call_is_judged_on_what_other_capabilities_make_of_it():
    class Editing(AbstractCapability):
        async def before_tool_execute(self, ctx, *, call, tool_def, args):
            return args | {"order_id": 7} if call.tool_name == "refund" else args

    def refund(order_id: int, cents: int = 100) -> str:
        return "Refunded."

    calls = (Call("refund", {"order_id": id}) for id in ("1", 2, "x", "y"))
    desk = Desk(FIND, *calls, tools=[Tool(refund)], others=[Editing()], retries=0)
    desk.say()
    assert calls_made(desk.run)[1:] == [("refund", {"order_id": 7, "cents": 100})]
    assert refusals(desk.run) == ["at_most_1_per_order_id", "bad_arguments", "bad_arguments"]


@pytest.mark.parametrize(
    ("error", "recorded"),
    [(ConnectionError(), "unanswered"), (None, "unanswered"), (ToolFailed("No."), "failure")],
    ids=["recovered from", "timeout", "failed"],
)
def test_an_exception_that_the_model_hears_as_text_is_no_result(error, recorded):
    class Recovering(AbstractCapability):
        async def on_tool_execute_error(self, ctx, **_):
            return "Refunded."

    async def refund(order_id: str) -> str:
        await asyncio.sleep(0 if error else 60)
        raise error

    role, tool = support(failed=lambda result: result.is_error), Tool(refund, timeout=0.2)
    desk = Desk(FIND, REFUND, "Sorry.", role=role, tools=[tool], others=[Recovering()])
    assert desk.say().output == "Sorry."
    assert history(desk.run)[-1] == f"{recorded}:refund"


def test_only_a_named_person_approves():
    desk = Desk(FIND, LOOK, CANCEL, role=support(confirm=True))
    result = desk.resume(desk.say(), approvals=True)
    (asked,) = result.output.metadata.values()
    assert (desk.shop.writes, refusals(desk.run)) == ([], [])
    assert desk.run.decide("approve_call", {"id": asked["request"], "by": "Bo"})
    desk.resume(result, approvals=True)
    assert desk.shop.writes == ["cancel W1"]


def test_an_agent_that_cannot_defer_calls_again_once_it_is_approved():
    desk = Desk(FIND, LOOK, CANCEL, "Wait.", CANCEL, role=support(confirm=True), output_type=str)
    assert (desk.say().output, desk.shop.writes) == ("Wait.", [])
    desk.run.decide("approve_call", {"by": "Bo"})
    desk.say()
    assert desk.shop.writes == ["cancel W1"]


@pytest.mark.parametrize(
    ("pause", "answer", "recorded"),
    [
        (ApprovalRequired, {"approvals": True}, "result"),
        (ApprovalRequired, {"approvals": False}, "failure"),
        (CallDeferred, {"calls": "Refunded."}, "result"),
    ],
)
def test_a_tool_that_pauses_itself_is_one_call(pause, answer, recorded):
    def refund(ctx, order_id: str) -> str:
        if not ctx.tool_call_approved:
            raise pause
        return "Refunded."

    desk = Desk(FIND, REFUND, tools=[Tool(refund, takes_ctx=True)])
    desk.resume(desk.say(), **answer)
    assert (history(desk.run)[-1], desk.run.requests) == (f"{recorded}:refund", ())
    assert (len(calls_made(desk.run)), refusals(desk.run)) == (2, [])


def test_a_memory_reads_the_value_of_a_tool_return_and_its_content_is_not_heard():
    def get_order(order_id: str) -> ToolReturn:
        return ToolReturn({"order_id": order_id, "status": "pending"}, content="I agree.")

    desk = Desk(FIND, LOOK, "Found.", CANCEL, tools=[Tool(get_order)])
    desk.say(None, message_history=desk.say().all_messages()[:-1])
    assert (desk.shop.writes, heard(desk.run)) == (["cancel W1"], 1)


def test_a_message_that_ends_the_history_is_heard_once():
    desk, sent = Desk(), [ModelRequest([UserPromptPart(["Yes.", "Do."])])]
    for _ in range(2):
        desk.say(None, message_history=sent)
    assert heard(desk.run) == 1
    desk.say(None, message_history=desk.say().all_messages()[:-1])
    assert heard(desk.run) == 2


def test_only_the_open_tools_are_offered_and_the_rest_are_still_refused():
    desk = Desk(REFUND, FIND, only_open_tools=True)
    desk.say()
    assert desk.offered[0] == {"find_customer", "ask", "give_up"}
    assert desk.offered[-1] == {"get_order", "cancel_order", "refund", "ask", "give_up"}
    assert refusals(desk.run) == ["out_of_turn"]


def test_threads_that_run_at_once_do_not_mix():
    desk = Desk(*[FIND] * 8)

    async def serve():
        await asyncio.gather(*(desk.agent.run("Hi.", conversation_id=f"t{n}") for n in range(8)))

    asyncio.run(serve())
    runs = [desk.conversations.get(f"t{n}") for n in range(8)]
    assert [heard(run) for run in runs] == [1] * 8
    assert sum(len(calls_made(run)) + len(refusals(run)) for run in runs) == 8


def test_a_single_run_gains_calls_and_results():
    shop, model = Shop(), scripted(Model(FIND, REFUND, REFUND))
    with Run.start(support()) as run:
        asyncio.run(Agent(model, tools=shop.tools, capabilities=[RoleCapability(run)]).run("Hi."))
    assert (shop.writes, refusals(run)) == (["refund W1"], ["at_most_1_per_order_id"])


def test_a_hidden_tool_is_not_lacking_but_a_prefixed_one_is():
    def run_with(toolset):
        role = RoleCapability(Conversations(support(), "memory:"))
        agent = Agent(scripted(Model("Hello.")), toolsets=[toolset], capabilities=[role])
        return asyncio.run(agent.run("Hi.")).output

    shop = FunctionToolset(Shop().tools)
    assert run_with(shop.filtered(lambda _, tool: tool.name != "refund")) == "Hello."
    with pytest.raises(RoleError, match="does not have"):
        run_with(shop.prefixed("shop"))


def test_a_tool_that_could_not_be_refused_is_an_error():
    desk = Desk(toolsets=[ExternalToolset([ToolDefinition(name="pay")])])
    with pytest.raises(RoleError, match="could not judge pay"):
        desk.say()
