import asyncio
from pathlib import Path

import pytest

pytest.importorskip("pydantic_ai")

from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    UsageLimitExceeded,
    UsageLimits,
)
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from rolebound import AsyncRun, writes
from rolebound.hosts.pydantic_ai import RoleCapability
from tests.hosts.conformance import Call, FrameworkConformance, Model, own_tools, refusals
from tests.support import toy


def scripted(model):
    def respond(messages, info):
        model.hear(info.instructions, *(getattr(p, "content", "") for p in messages[-1].parts))
        turn = model.turn()
        if isinstance(turn, str):
            return ModelResponse([TextPart(turn)])
        return ModelResponse([ToolCallPart(c.name, c.json, c.id) for c in turn])

    return FunctionModel(respond)


@pytest.mark.slow
class TestRoleCapability(FrameworkConformance):
    def agent(self, run, model):
        return Agent(
            scripted(model),
            tools=own_tools(run),
            output_type=[str, DeferredToolRequests],
            capabilities=[RoleCapability(AsyncRun(run))],
        )

    def work(self, run, model):
        self.result = asyncio.run(self.agent(run, model).run("Go."))

    def answer(self, run, model, answer):
        ((call_id, question),) = self.result.output.metadata.items()
        assert question["requests"][0]["arguments"]["choice"] == "Up or down?"
        results = DeferredToolResults(calls={call_id: run.decide("answer", answer).text})
        history = self.result.all_messages()
        self.agent(run, model).run_sync(message_history=history, deferred_tool_results=results)


ASK, SUBMIT = Call("ask", toy.QUESTION), Call("submit", toy.DONE)
DRAFT = Call("save", {"to": "src/draft.txt"})


@pytest.fixture
def run():
    with toy.start() as run:
        yield run


def agent_for(run, model, **options):
    def save(to: Path) -> str:
        run.workspace.write(str(to), "A draft.")
        return "Saved."

    capability = RoleCapability(run, {"save": writes("to")})
    return Agent(scripted(model), tools=[save], capabilities=[capability], **options)


def test_refusals_spend_none_of_the_agents_retries(run):
    stray = Call("save", {"to": "README.md"})
    model = Model(stray, stray, "Done.", "Done.", SUBMIT, SUBMIT, DRAFT, SUBMIT, "Goodbye.")
    assert agent_for(run, model, retries=0).run_sync("Go.").output == "Goodbye."
    assert refusals(run) == ["write_in_scope"] * 2 + ["still_running"] * 2 + ["has_text"] * 2


@pytest.mark.filterwarnings("ignore:This run is about to make model request")
def test_the_handoff_explains_the_default_limit_on_requests_and_its_advice_works():
    turns = [*[DRAFT] * 51, SUBMIT]
    with pytest.raises(UsageLimitExceeded), toy.start() as run:
        agent_for(run, Model(*turns)).run_sync("Go.")
    assert "after 50 model requests. That is its default limit" in run.handoff.reason
    assert "usage_limits=UsageLimits(request_limit=500)" in run.handoff.reason

    with toy.start() as run:
        agent_for(run, Model(*turns)).run_sync("Go.", usage_limits=UsageLimits(request_limit=500))
    assert run.status == "complete"


def test_a_limit_of_your_own_is_not_called_the_default(run):
    with pytest.raises(UsageLimitExceeded, match=r"^The next request would exceed"):
        agent_for(run, Model(then=DRAFT)).run_sync("Go.", usage_limits=UsageLimits(request_limit=2))


def test_structured_output_is_vetoed_early_and_kept_at_the_end(run):
    class Report(BaseModel):
        text: str

    early, late = (Call("final_result", {"text": text}) for text in ("early", "late"))
    result = agent_for(run, Model(early, DRAFT, SUBMIT, late), output_type=Report).run_sync("Go.")
    assert (result.output.text, refusals(run)) == ("late", ["still_running"])


def test_the_veto_holds_when_the_graph_is_iterated(run):
    async def iterate():
        async with agent_for(run, Model("Done.", DRAFT, SUBMIT)).iter("Go.") as nodes:
            async for _ in nodes:
                pass

    asyncio.run(iterate())
    assert (run.status, refusals(run)) == ("complete", ["still_running"])


def test_run_stream_takes_the_first_output_so_an_early_stop_fails_the_run():
    async def words(messages, info):
        yield "Done."

    async def stream(run):
        agent = Agent(FunctionModel(stream_function=words), capabilities=[RoleCapability(run)])
        async with agent.run_stream("Go.") as result:
            return await result.get_output()

    with toy.start() as run:
        assert asyncio.run(stream(run)) == "Done."
    assert run.status == "failed"


def test_an_agent_that_cannot_defer_stops_at_a_question(run):
    agent = agent_for(run, Model(ASK, "I have asked.", DRAFT, SUBMIT))
    result = agent.run_sync("Go.")
    assert (result.output, run.status) == ("I have asked.", "waiting")
    agent.run_sync(run.decide("answer", toy.ANSWER).text, message_history=result.all_messages())
    assert run.status == "complete"
