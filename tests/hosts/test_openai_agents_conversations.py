"""Tool policies in the OpenAI Agents SDK."""

import asyncio
from contextlib import ExitStack, closing

import pytest

pytest.importorskip("agents")

from agents import (
    Agent,
    FunctionTool,
    RunHooks,
    Runner,
    RunState,
    SQLiteSession,
    ToolGuardrailFunctionOutput,
    WebSearchTool,
    function_tool,
    tool_input_guardrail,
)

from rolebound import Conversations, RoleError, Run, RunError
from rolebound.hosts.openai_agents import RoleRunner
from tests.hosts.conformance import Call, Model, refusals
from tests.hosts.conversations import CANCEL, FIND, LOOK, REFUND, ConversationConformance, Shop
from tests.hosts.journals import calls_made, heard, history
from tests.hosts.test_openai_agents import scripted, streamed
from tests.support.shop import support

THREAD = {"run_config": {"group_id": "t1"}}


class Served:
    """Each thread has a session. A pause is saved as text, as for another process."""

    def __init__(self, conversations, model, tools, stack):
        agent = Agent("support", model=scripted(model), tools=list(map(function_tool, tools)))
        self._runner, self._conversations = RoleRunner(conversations, agent), conversations
        self._sessions = {t: stack.enter_context(closing(SQLiteSession(t))) for t in ("t1", "t2")}
        self._paused = {}

    def run(self, input, **options):
        return self._runner.run_sync(input, **options)

    def say(self, thread, input):
        result = self.run(input, session=self._sessions[thread])
        if result.interruptions:
            self._paused[thread] = result.to_state().to_string()

    def decide(self, thread, decision):
        fields = dict(decision)
        assert self._conversations.get(thread).decide(fields.pop("decision"), fields)
        saved = self._paused.pop(thread)
        self.say(thread, asyncio.run(RunState.from_string(self._runner.agent, saved)))


class TestRoleRunner(ConversationConformance):
    @pytest.fixture(autouse=True)
    def _sessions(self):
        with ExitStack() as self.stack:
            yield

    def serve(self, conversations, model, tools):
        return Served(conversations, model, tools, self.stack)


class Streamed(Served):
    def run(self, input, **options):
        return streamed(self._runner, input, **options)[0]


class TestStreamed(TestRoleRunner):
    def serve(self, conversations, model, tools):
        return Streamed(conversations, model, tools, self.stack)


class Desk:
    """The shop's agent, with some of its tools replaced, and its one thread's run."""

    def __init__(self, *turns, role=None, tools=(), only_open_tools=False, **settings):
        self.shop, self.model = Shop(), Model(*turns)
        own = {
            f.__name__: function_tool(f, **settings.get(f.__name__, {})) for f in self.shop.tools
        }
        own |= {tool.name: tool for tool in tools}
        agent = Agent("support", model=scripted(self.model), tools=list(own.values()))
        self.conversations = Conversations(role or support(), "memory:")
        self.runner = RoleRunner(self.conversations, agent, only_open_tools=only_open_tools)
        self.run = self.conversations.get("t1")

    def say(self, input="Hello.", **options):
        return self.runner.run_sync(input, **THREAD | options)


def approved(result):
    state = result.to_state()
    for item in result.interruptions:
        state.approve(item)
    return state


def test_a_call_is_judged_with_its_defaults_and_coercions():
    @function_tool(strict_mode=False)
    def refund(order_id: int, cents: int = 100) -> str:
        return "Refunded."

    desk = Desk(FIND, *(Call("refund", {"order_id": id}) for id in (1, "1", "x")), tools=[refund])
    desk.say()
    assert calls_made(desk.run)[1:] == [("refund", {"order_id": 1, "cents": 100})]
    assert refusals(desk.run) == ["at_most_1_per_order_id", "bad_arguments"]


@pytest.mark.parametrize(
    "settings",
    [{}, {"failure_error_function": lambda *_: "Error: sorry."}, {"timeout": 0.5}],
    ids=["default", "own words", "timeout"],
)
def test_an_exception_that_the_model_hears_as_text_is_no_result(settings):
    @function_tool(**settings)
    async def refund(order_id: str) -> str:
        await asyncio.sleep(60 * ("timeout" in settings))
        raise ConnectionError

    desk = Desk(FIND, REFUND, "Sorry.", tools=[refund])
    assert desk.say().final_output == "Sorry."
    assert history(desk.run)[-1] == "unanswered:refund"


def test_a_hand_made_tool_still_raises():
    async def refund(context, arguments):
        raise ConnectionError("No bank.")

    schema = {"type": "object", "properties": {"order_id": {"type": "string"}}}
    desk = Desk(FIND, REFUND, tools=[FunctionTool("refund", "", schema, refund)])
    with pytest.raises(Exception, match="No bank"):
        desk.say()
    assert history(desk.run)[-1] == "unanswered:refund"


def test_a_call_that_the_host_keeps_from_running_holds_nothing_up():
    class Failing(RunHooks):
        async def on_tool_start(self, context, agent, tool):
            if tool.name == "refund":
                raise ConnectionError("No log.")

    desk = Desk(FIND, REFUND, REFUND)
    with pytest.raises(Exception, match="No log"):
        desk.say(hooks=Failing())
    desk.say()
    assert (desk.shop.writes, desk.run.requests) == (["refund W1"], ())


def test_the_tools_own_guardrail_comes_first():
    no = tool_input_guardrail(lambda _: ToolGuardrailFunctionOutput.reject_content("No."))
    desk = Desk(FIND, REFUND, refund={"tool_input_guardrails": [no]})
    desk.say()
    assert [name for name, _ in calls_made(desk.run)] == ["find_customer"]


@pytest.mark.parametrize("early", [False, True], ids=["usual", "guardrails before approval"])
def test_only_a_named_person_approves(early):
    desk = Desk(FIND, LOOK, CANCEL, role=support(confirm=True))
    config = {"group_id": "t1", "tool_execution": {"pre_approval_tool_input_guardrails": early}}
    result = desk.say(desk.say(run_config=config), run_config=config)
    assert [item.name for item in result.interruptions] == ["cancel_order"]
    desk.say(approved(result))
    assert (desk.shop.writes, len(desk.run.requests)) == ([], 1)
    assert "cancel_order has not run. It waits for a person" in desk.model.heard


def test_a_rejection_given_to_the_sdk_outweighs_an_approval():
    desk = Desk(FIND, LOOK, CANCEL, role=support(confirm=True))
    state = desk.say().to_state()
    desk.run.decide("approve_call", {"by": "Bo"})
    state.reject(*state.get_interruptions())
    assert (desk.say(state).interruptions, desk.shop.writes) == ([], [])


def test_nobody_is_asked_to_approve_malformed_arguments():
    desk = Desk(FIND, LOOK, Call("cancel_order", "{W1"), role=support(confirm=True))
    assert (desk.say().interruptions, refusals(desk.run)) == ([], ["bad_arguments"])


def test_two_approved_calls_of_one_turn_both_run():
    other = [Call(name, {"order_id": "W2"}) for name in ("get_order", "cancel_order")]
    desk = Desk([FIND, LOOK, other[0], CANCEL, other[1]], role=support(confirm=True))
    result = desk.say()
    for request in desk.run.requests:
        assert desk.run.decide("approve_call", {"id": request.id, "by": "Bo"})
    assert not desk.say(result).interruptions
    assert (desk.shop.writes, refusals(desk.run)) == (["cancel W1", "cancel W2"], [])


def test_a_decision_does_not_stand_in_for_the_tools_own_approval():
    own = {"needs_approval": True}
    desk = Desk(FIND, LOOK, CANCEL, role=support(confirm=True), cancel_order=own)
    result = desk.say()
    desk.run.decide("approve_call", {"by": "Bo"})
    result = desk.say(result)
    assert desk.shop.writes == []
    desk.say(approved(result))
    assert desk.shop.writes == ["cancel W1"]


def test_the_tools_own_approval_callback_is_asked_before_the_call_begins():
    async def is_large(context, arguments, call_id):
        return arguments["order_id"] == "W2"

    desk = Desk(
        FIND, REFUND, Call("refund", {"order_id": "W2"}), refund={"needs_approval": is_large}
    )
    result = desk.say()
    assert (desk.shop.writes, len(calls_made(desk.run))) == (["refund W1"], 2)
    desk.say(approved(result))
    assert desk.shop.writes == ["refund W1", "refund W2"]


def test_an_agent_as_a_tool_goes_on_with_the_same_call():
    pay = function_tool(lambda: "Paid.", name_override="pay", needs_approval=True)
    clerk = Agent("clerk", model=scripted(Model(Call("pay", {}), "Done.")), tools=[pay])
    tool = clerk.as_tool("find_customer", "Find them.")
    desk = Desk(Call("find_customer", {"input": "Ann"}), tools=[tool])
    result = desk.say()
    assert desk.run.state == "anonymous"
    desk.say(approved(result))
    assert desk.run.state == "serving"


def test_a_message_in_a_history_is_heard_once():
    desk = Desk(ConnectionError("No model."))
    first = [{"role": "user", "content": "Yes."}]
    with pytest.raises(ConnectionError):
        desk.say(first)
    result = desk.say(first)
    desk.say([*result.to_input_list(), *first])
    desk.say(result)
    assert heard(desk.run) == 2


def test_only_the_open_tools_are_offered():
    desk = Desk(FIND, LOOK, CANCEL, role=support(confirm=True), only_open_tools=True)
    result = desk.say()
    desk.run.decide("approve_call", {"by": "Bo"})
    desk.say(result)
    first, second, *_ = ({t.name for t in c.tools} for c in desk.runner.agent.model.calls)
    assert first == {"find_customer", "ask", "give_up"}
    assert second == {"get_order", "cancel_order", "refund", "ask", "give_up"}
    assert desk.shop.writes == ["cancel W1"]


def test_threads_that_run_at_once_do_not_mix():
    desk = Desk(*[FIND] * 8)

    async def serve():
        threads = ({"group_id": f"t{n}"} for n in range(8))
        await asyncio.gather(*(desk.runner.run("Hello.", run_config=each) for each in threads))

    asyncio.run(serve())
    assert [len(calls_made(desk.conversations.get(f"t{n}"))) for n in range(8)] == [1] * 8


def test_a_single_run_gains_calls_and_results():
    shop = Shop()
    tools = list(map(function_tool, shop.tools))
    agent = Agent("support", model=scripted(Model(FIND, REFUND, REFUND)), tools=tools)
    with Run.start(support()) as run:
        RoleRunner(run, agent).run_sync("Refund W1.")
    assert (shop.writes, refusals(run)) == (["refund W1"], ["at_most_1_per_order_id"])


def test_a_conversation_needs_a_thread_and_its_runner():
    runner = Desk().runner
    with pytest.raises(RunError, match="pass a session"):
        runner.run_sync("Hello.")
    with pytest.raises(RunError, match="through its RoleRunner"):
        asyncio.run(Runner.run(runner.agent, "Hello."))


@pytest.mark.parametrize(
    ("more", "named"),
    [({"tools": [WebSearchTool()]}, "web_search"), ({"handoffs": [Agent("b")]}, "to b")],
)
def test_what_could_not_be_refused_is_an_error(more, named):
    with pytest.raises(RoleError, match=f"could not judge .*{named}"):
        RoleRunner(Conversations(support(), "memory:"), Agent("support", **more))
