import asyncio

import pytest

pytest.importorskip("agents")

from agents import (
    Agent,
    MaxTurnsExceeded,
    RunState,
    SQLiteSession,
    function_tool,
    set_tracing_disabled,
)
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from rolebound import AsyncRun, RunError, writes
from rolebound.hosts.openai_agents import RoleRunner
from tests.hosts.conformance import Call, FrameworkConformance, Model, own_tools, refusals
from tests.support import toy

set_tracing_disabled(True)


def scripted(model):
    def respond(call):
        items = call.input if isinstance(call.input, list) else [{"content": call.input}]
        model.hear(call.system_instructions, *(i.get("output") or i.get("content") for i in items))
        turn = model.turn()
        if isinstance(turn, str):
            return [assistant_message(turn, item_id=f"message_{model.turns_taken}")]
        return [function_call(c.name, c.json, call_id=c.id) for c in turn]

    return ScriptedModel([ModelStep.respond(respond) for _ in range(20)])


@pytest.mark.slow
class TestRoleRunner(FrameworkConformance):
    def runner(self, run, model):
        tools = [function_tool(tool) for tool in own_tools(run)]
        return RoleRunner(AsyncRun(run), Agent("worker", model=scripted(model), tools=tools))

    def work(self, run, model):
        self.result = self.runner(run, model).run_sync("Go.")

    def answer(self, run, model, answer):
        assert [item.name for item in self.result.interruptions] == ["ask"]
        saved, runner = self.result.to_state().to_string(), self.runner(run, model)
        assert run.decide("answer", answer).ok
        runner.run_sync(asyncio.run(RunState.from_string(runner.agent, saved)))


def streamed(runner, input, **options):
    """The result, and the names of the events about items."""

    async def read():
        stream = runner.run_streamed(input, **options)
        names = [event.name async for event in stream.stream_events() if hasattr(event, "item")]
        return stream.result, names

    return asyncio.run(read())


class TestStreamed(TestRoleRunner):
    def work(self, run, model):
        self.result, _ = streamed(self.runner(run, model), "Go.")

    def answer(self, run, model, answer):
        saved, runner = self.result.to_state().to_string(), self.runner(run, model)
        assert run.decide("answer", answer).ok
        streamed(runner, asyncio.run(RunState.from_string(runner.agent, saved)))


ASK, SUBMIT = Call("ask", toy.QUESTION), Call("submit", toy.DONE)
DRAFT = Call("save", {"to": "src/draft.txt"})


@pytest.fixture
def run():
    with toy.start(brief={"outside_scope": "ask"}) as run:
        yield run


def runner_for(run, model, approval=False, **options):
    @function_tool(needs_approval=approval)
    def save(to: str) -> str:
        """Save the draft."""
        run.workspace.write(to, "A draft.")
        return "Saved."

    agent = Agent("writer", model=scripted(model), tools=[save], **options)
    runner = RoleRunner(run, agent, {"save": writes("to")})
    assert (len(agent.tools), save.tool_input_guardrails) == (1, None)
    return runner


def test_the_agent_keeps_its_instructions_and_described_tools_are_judged(run):
    model = Model(Call("save", {"to": "README.md"}), DRAFT, SUBMIT, "Goodbye.")
    result = runner_for(run, model, instructions=lambda context, agent: "Be brief.").run_sync("Go.")
    assert model.heard.startswith("Be brief.")
    assert (result.final_output, refusals(run)) == ("Goodbye.", ["write_in_scope"])


def test_one_stream_goes_on_through_a_veto_and_another_after_a_question(run):
    runner = runner_for(run, Model("Done.", DRAFT, ASK, SUBMIT, "Goodbye."))
    result, names = streamed(runner, "Go.")
    assert names == ["message_output_created", "tool_called", "tool_output", "tool_called"]
    assert run.decide("answer", toy.ANSWER).ok
    result, _ = streamed(runner, result)
    assert (result.final_output, run.status) == ("Goodbye.", "complete")


@pytest.mark.parametrize("how", ["immediate", "after_turn", "closed"])
def test_a_stream_that_is_stopped_is_not_vetoed_and_goes_no_further(run, how):
    async def stop_at_the_first_call():
        stream = runner_for(run, Model(DRAFT, DRAFT, DRAFT, SUBMIT)).run_streamed("Go.")
        events = stream.stream_events()
        async for event in events:
            if getattr(event, "name", "") == "tool_called":
                await events.aclose() if how == "closed" else stream.cancel(how)

    asyncio.run(stop_at_the_first_call())
    assert (run.status, refusals(run)) == ("running", [])


def test_the_sdks_ten_turns_do_not_end_the_work_but_your_own_limit_does(run):
    with pytest.raises(MaxTurnsExceeded):
        runner_for(run, Model(then=DRAFT)).run_sync("Go.", max_turns=2)
    runner_for(run, Model(*[DRAFT] * 12, SUBMIT)).run_sync("Go.")
    assert run.status == "complete"


def test_stopping_at_a_tool_is_vetoed_too(run):
    runner_for(run, Model(DRAFT, SUBMIT), tool_use_behavior="stop_on_first_tool").run_sync("Go.")
    assert (run.status, refusals(run)) == ("complete", ["still_running"])


def test_a_veto_does_not_repeat_a_sessions_history(run):
    session = SQLiteSession("s")
    runner_for(run, Model("Done.", DRAFT, SUBMIT)).run_sync("Go.", session=session)
    said = [item.get("content") for item in asyncio.run(session.get_items())]
    session.close()
    assert (run.status, said.count("Go.")) == ("complete", 1)


def test_a_veto_goes_on_from_the_servers_latest_response(run):
    runner = runner_for(run, Model("Done.", DRAFT, SUBMIT))
    runner.run_sync("Go.", previous_response_id="earlier")
    second = runner.agent.model.calls[1]
    assert len(second.input) == 1
    assert second.previous_response_id not in (None, "earlier")


def test_only_a_decision_ends_the_wait(run):
    model = Model(ASK, DRAFT, "Waiting.", DRAFT, SUBMIT)
    runner = runner_for(run, model)
    result = runner.run_sync(runner.run_sync("Go."))
    assert (model.turns_taken, len(result.interruptions), refusals(run)) == (1, 1, [])

    state = result.to_state()
    state.approve(result.interruptions[0])
    result = runner.run_sync(state)
    assert (run.status, refusals(run)) == ("waiting", ["not_permitted"])

    run.decide("answer", toy.ANSWER)
    runner.run_sync(result)
    assert run.status == "complete"


def test_a_request_for_scope_ends_the_call_until_it_is_granted(run):
    extend = Call("extend_scope", {"path": "README.md", "reason": "Docs.", "symbol": None})
    runner = runner_for(run, Model(extend, "Waiting.", DRAFT, SUBMIT))
    result = runner.run_sync("Go.")
    assert run.decide("grant", {"by": "editor"}).ok
    runner.run_sync(result)
    assert (run.status, refusals(run)) == ("complete", [])


def test_the_hosts_own_approvals_pass_through(run):
    runner = runner_for(run, Model(DRAFT, SUBMIT), approval=True)
    result = runner.run_sync("Go.")
    state = result.to_state()
    state.approve(result.interruptions[0])
    runner.run_sync(state)
    assert (run.status, refusals(run)) == ("complete", [])


def test_a_tool_named_like_the_roles_is_an_error(run):
    tool = function_tool(lambda: "", name_override="submit")
    with pytest.raises(RunError, match="own tool named submit"):
        RoleRunner(run, Agent("writer", tools=[tool]))
