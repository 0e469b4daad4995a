"""Values over the 2 MiB that Temporal's server takes, on the real dev server."""

import asyncio
import uuid
from pathlib import Path

import pytest

from rolebound import Conversations, Move, Section, State, call_of, define, roles, stores
from tests.hosts.conformance import BRIEF, FILES
from tests.support.repos import make_repo
from tests.support.servers import service

pytest.importorskip("temporalio")
from temporalio import workflow
from temporalio.client import Client, WorkflowFailureError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from rolebound.hosts.temporal import WorkflowRun, activities
from rolebound.hosts.temporal._sizes import MAX_PAYLOAD

pytestmark = pytest.mark.slow

LARGE = "x" * 3_000_000
LARGE_AS_JSON = "語" * 400_000
clerk = define(
    "clerk",
    workspace=None,
    states=[State("serving", may_reply=True)],
    moves=[Move("serving", call_of("echo"))],
)


def many_lines(context):
    yield Section("Stock", tuple(f"{n:0999}" for n in range(int(context.run.brief.goal))))


wordy = define(
    "wordy",
    purpose=LARGE,
    workspace=None,
    states=[State("serving", may_reply=True)],
    moves=[Move("serving", call_of("echo"))],
    reports=[many_lines],
)


@workflow.defn
class Playing:
    script = None

    @workflow.run
    async def run(self) -> list:
        return await Playing.script()


def play(script, store=None):
    async def main():
        client, queue = await Client.connect(service("TEMPORAL")), uuid.uuid4().hex
        steps = activities(roles.mission_worker, clerk, wordy, store=store or stores.MemoryStore())
        code = {"workflows": [Playing], "workflow_runner": UnsandboxedWorkflowRunner()}
        async with Worker(client, task_queue=queue, activities=steps, **code):
            return await client.execute_workflow("Playing", id=queue, task_queue=queue)

    Playing.script = script
    return asyncio.run(asyncio.wait_for(main(), 120))


def codes(reply):
    return [reason.code for reason in reply.unmet]


@pytest.fixture
def repo(tmp_path):
    return str(make_repo(tmp_path / "repo", FILES))


def test_large_arguments_are_refused_and_a_large_write_is_judged_by_its_path(repo):
    async def script():
        async with WorkflowRun(roles.mission_worker, BRIEF, repo=repo) as run:
            await run.briefing()
            replies = [
                await run.call("finish", {"summary": LARGE}),
                await run.call("finish", {"summary": LARGE_AS_JSON}),
                await run.judge_tool("write_file", {"path": "shop/data", "text": LARGE}),
                await run.judge_tool("write_file", f'{{"path": "README.md", "text": "{LARGE}"}}'),
                await run.judge_tool("write_file", {"path": LARGE}),
            ]
            await run.abort(LARGE)
        return [*map(codes, replies), run.status.value]

    too_large = ["bad_arguments"]
    assert play(script) == [too_large, too_large, [], ["write_in_scope"], too_large, "failed"]


def test_a_large_result_reaches_the_model_and_a_large_call_does_not_run():
    echoed = []

    async def echo(text: str, times: int = 1) -> str:
        echoed.append(len(text))
        return text * times

    async def script():
        async with WorkflowRun(clerk, functions={"echo": echo}) as run:
            await run.hear(LARGE)
            refused = [await run.call("echo", {"text": text}) for text in (LARGE, LARGE_AS_JSON)]
            result = await run.call("echo", {"text": "x", "times": len(LARGE)})
        return [workflow.info().workflow_id, *map(codes, refused), result.text == LARGE]

    store = stores.MemoryStore()
    thread, *outcomes = play(script, store)
    assert (outcomes, echoed) == ([["bad_arguments"], ["bad_arguments"], True], [1])
    assert not Conversations(clerk, store).get(thread).requests


def test_a_long_summary_that_is_accepted_does_not_fail_the_workflow(repo):
    async def script():
        async with WorkflowRun(roles.mission_worker, BRIEF, repo=repo) as run:
            await run.briefing()
            await run.call("give_up", {"status": "blocked", "reason": "x" * 1_000_000})
        return [run.handoff.status.value]

    assert play(script) == ["blocked"]


def test_a_large_brief_fails_the_workflow(repo):
    async def script():
        async with WorkflowRun(roles.mission_worker, BRIEF | {"goal": LARGE}, repo=repo):
            return []

    with pytest.raises(WorkflowFailureError) as caught:
        play(script)
    assert caught.value.cause.type == "BriefError"


def test_the_manual_states_the_limit():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    assert f"| One value in a step on Temporal | {MAX_PAYLOAD:,} bytes |" in page


def test_a_large_reply_is_shortened():
    async def script():
        async with WorkflowRun(wordy, {"goal": "1"}) as run:
            briefing = await run.briefing()
        return [len(briefing) < MAX_PAYLOAD, "x […] x" in briefing]

    assert play(script) == [True, True]


def test_a_handoff_that_cannot_be_shortened_fails_the_workflow_and_says_where_it_is():
    async def script():
        async with WorkflowRun(wordy, {"goal": "3000"}) as run:
            await run.abort("Closing time.", "blocked")

    with pytest.raises(WorkflowFailureError) as failure:
        play(script)
    assert "the run is blocked" in str(failure.value.cause.cause)
