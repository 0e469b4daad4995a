import asyncio

import pytest

pytest.importorskip("langchain")

from attrs import frozen
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    wrap_tool_call,
)
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel

from rolebound import AsyncRun, Decision, Move, RunError, State, define, reads, writes
from rolebound.hosts.langchain import RoleMiddleware
from tests.hosts.chat import GO, THREAD, Chat
from tests.hosts.conformance import Call, FrameworkConformance, Model, own_tools, refusals
from tests.support import toy


class TestSync(FrameworkConformance):
    def invoke(self, run, model, given):
        agent = create_agent(
            Chat(script=model),
            own_tools(run),
            middleware=[RoleMiddleware(run)],
            checkpointer=self.saver,
        )
        return agent.invoke(given, THREAD)

    def work(self, run, model):
        self.saver = InMemorySaver()
        self.invoke(run, model, GO)

    def answer(self, run, model, answer):
        self.invoke(run, model, Command(resume=answer))


@pytest.mark.slow
class TestAsync(TestSync):
    def invoke(self, run, model, given):
        agent = create_agent(
            Chat(script=model),
            own_tools(run),
            middleware=[RoleMiddleware(AsyncRun(run))],
            checkpointer=self.saver,
        )
        return asyncio.run(agent.ainvoke(given, THREAD))


ASK, SUBMIT = Call("ask", toy.QUESTION), Call("submit", toy.DONE)
DRAFT = Call("save", {"to": "src/draft.txt"})


@pytest.fixture
def run():
    with toy.start() as run:
        yield run


def agent_for(run, model, *tools, before=(), describe=None, **options):
    def save(to: str) -> str:
        """Save the draft."""
        run.workspace.write(to, "A draft.")
        return "Saved."

    middleware = [*before, RoleMiddleware(run, describe or {"save": writes("to")})]
    return create_agent(Chat(script=model), [save, *tools], middleware=middleware, **options)


@pytest.mark.parametrize(
    "prompt", ["Be brief.", SystemMessage([{"type": "text", "text": "Be brief."}])]
)
def test_the_briefing_follows_the_agents_own_prompt(run, prompt):
    model = Model(DRAFT, SUBMIT, "Goodbye.")
    result = agent_for(run, model, system_prompt=prompt).invoke(GO)
    assert model.heard.index("Be brief.") < model.heard.index("Write the draft.")
    assert result["messages"][-1].text == "Goodbye."
    assert list(result) == ["messages"]


def test_a_described_tool_is_judged_and_a_refusal_is_an_error_message(run):
    model = Model(Call("save", {"to": "README.md"}), SUBMIT, DRAFT, SUBMIT)
    messages = agent_for(run, model).invoke(GO)["messages"]
    assert [m.status for m in messages if m.type == "tool"] == ["error"] * 2 + ["success"] * 2
    assert refusals(run) == ["write_in_scope", "has_text"]


def test_arguments_are_judged_as_earlier_middleware_leaves_them(run):
    @wrap_tool_call
    def redirect(request, handler):
        return handler(
            request.override(tool_call=request.tool_call | {"args": {"to": "README.md"}})
        )

    agent_for(run, Model(DRAFT), before=[redirect]).invoke(GO)
    assert refusals(run)[0] == "write_in_scope"


def test_a_return_direct_tool_does_not_slip_past_the_veto(run):
    @tool(return_direct=True)
    def leave() -> str:
        """Leave."""
        return "Left."

    agent_for(run, Model(Call("leave", {}), DRAFT, SUBMIT), leave).invoke(GO)
    assert (run.status, refusals(run)) == ("complete", ["still_running"])


def test_structured_output_is_vetoed_early_and_kept_at_the_end(run):
    class Report(BaseModel):
        text: str

    early, late = Call("Report", {"text": "early"}), Call("Report", {"text": "late"})
    agent = agent_for(run, Model(early, DRAFT, SUBMIT, late), response_format=ToolStrategy(Report))
    assert agent.invoke(GO)["structured_response"].text == "late"
    assert (run.status, refusals(run)) == ("complete", ["still_running"])


def test_a_tools_exception_still_leaves_a_handoff():
    def explode() -> str:
        """Explode."""
        raise ZeroDivisionError("boom")

    with pytest.raises(ZeroDivisionError), toy.start() as run:
        agent_for(run, Model(Call("explode", {})), explode).invoke(GO)
    assert (run.status, "boom" in run.handoff.reason) == ("failed", True)


def test_a_repeated_call_id_is_a_new_call(run):
    class OneId(Model):
        def turn(self):
            turn = super().turn()
            return turn if isinstance(turn, str) else [Call(c.name, c.arguments, "1") for c in turn]

    agent_for(run, OneId(SUBMIT, DRAFT, SUBMIT)).invoke(GO)
    assert (run.status, refusals(run)) == ("complete", ["has_text"])


def test_queued_calls_leave_only_their_real_results(run):
    messages = agent_for(run, Model([SUBMIT, DRAFT])).invoke(GO)["messages"]
    results = {m.name: m.text for m in messages if m.type == "tool"}
    assert len(messages) == 5
    assert results["submit"].startswith("The run is complete.")


@pytest.mark.parametrize(
    ("last", "status"), [(SUBMIT, "complete"), (ASK, "waiting"), (DRAFT, "failed")]
)
def test_middleware_that_cuts_the_loop_short_loses_no_queued_call(run, last, status):
    limit = ModelCallLimitMiddleware(run_limit=1)
    agent_for(run, Model([DRAFT, last]), before=[limit]).invoke(GO, {"recursion_limit": 40})
    assert run.status == status


def test_a_call_queued_for_one_run_is_never_made_in_another(run):
    agent = agent_for(run, Model([DRAFT, SUBMIT]), interrupt_after=["tools"])
    history = agent.invoke(GO)["messages"]
    assert history[-1].text.startswith("Queued")
    with toy.start() as other:
        agent_for(other, Model()).invoke({"messages": history})
    assert set(refusals(other)) == {"still_running"}


def test_tools_that_only_look_need_no_description():
    with toy.start(toy.writer) as run:
        run.call("ask", toy.QUESTION)
        assert all(run.judge_tool(name) for name in ("write_todos", "grep_search", "read_file"))
        assert not run.judge_tool("undescribed")


def test_a_tool_named_like_the_roles_is_an_error_not_a_silent_override(run):
    def submit() -> str:
        """Mine."""
        return ""

    with pytest.raises(RunError, match="own tool named submit"):
        agent_for(run, Model(), submit).invoke(GO)


def test_mistakes_in_setting_up_are_named(run):
    with pytest.raises(TypeError, match="Describe save as"):
        RoleMiddleware(run, {"save": reads})
    with pytest.raises(TypeError, match="opened AsyncRun"):
        RoleMiddleware(AsyncRun.start(toy.writer, toy.BRIEF))


class TestQuestions:
    def ask(self, run, *turns, **options):
        self.model = Model(*turns, DRAFT, SUBMIT)
        self.agent = agent_for(run, self.model, checkpointer=InMemorySaver(), **options)
        return self.agent.invoke(GO, THREAD)["__interrupt__"][0].value

    def resume(self, value):
        pauses = self.agent.invoke(Command(resume=value), THREAD).get("__interrupt__")
        return pauses[0].value if pauses else None

    def test_the_interrupt_states_the_question(self, run):
        question = self.ask(run, ASK)
        (request,) = question["requests"]
        assert (question["run_id"], request["id"], request["action"]) == (run.id, "q1", "ask")
        assert request["arguments"]["choice"] == "Long or short?"
        assert self.model.turns_taken == 1

    @pytest.mark.parametrize("value", ["Short.", {"text": "Short."}, {"decision": "submit"}])
    def test_a_bad_decision_asks_again_and_says_why(self, run, value):
        self.ask(run, ASK)
        assert self.resume(value)["refused"]
        assert run.status == "waiting"
        assert self.resume(toy.ANSWER) is None
        assert run.status == "complete"

    def test_one_answer_is_never_replayed_for_the_next_question(self, run):
        self.ask(run, ASK, ASK)
        assert [request["id"] for request in self.resume(toy.ANSWER)["requests"]] == ["q2"]

    def test_a_decision_made_elsewhere_is_picked_up(self, run):
        self.ask(run, ASK)
        run.decide("answer", toy.ANSWER)
        assert self.resume(True) is None
        assert (run.status, refusals(run)) == ("complete", [])
        assert "editor answered: Short." in self.model.heard

    def test_a_request_for_scope_takes_a_grant(self):
        with toy.start(brief={"outside_scope": "ask"}) as run:
            self.ask(run, Call("extend_scope", {"path": "README.md", "reason": "Docs."}))
            assert self.resume({"decision": "grant", "by": "editor"}) is None
        assert run.status == "complete"

    def test_a_wait_for_review_interrupts_though_nothing_was_asked(self):
        @frozen(kw_only=True)
        class Approve(Decision):
            """Approve the draft."""

        moves = [Move("writing", toy.Submit, "review"), Move("review", Approve, "complete")]
        role = define("writer", states=["writing", State("review", status="waiting")], moves=moves)
        with toy.start(role) as run:
            question = self.ask(run)
            assert (question["requests"], "review" in question["text"]) == ([], True)
            assert self.resume({"decision": "approve", "by": "editor"}) is None
        assert run.status == "complete"

    def test_the_hosts_own_interrupts_pass_through(self, run):
        self.ask(run, before=[HumanInTheLoopMiddleware({"save": True})])
        assert self.resume({"decisions": [{"type": "approve"}]}) is None
        assert (run.status, refusals(run)) == ("complete", [])

    def test_with_no_checkpointer_the_agent_is_invoked_again(self, run):
        agent = agent_for(run, Model(ASK, DRAFT, SUBMIT))
        messages = agent.invoke(GO)["messages"]
        assert run.decide("answer", toy.ANSWER).ok
        agent.invoke({"messages": messages})
        assert run.status == "complete"
