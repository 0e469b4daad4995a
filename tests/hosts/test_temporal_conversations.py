"""Tool policies in workflows on the real dev server. Each message is an execution of its own."""

import asyncio
import uuid
from contextlib import AsyncExitStack, ExitStack
from datetime import timedelta
from functools import wraps

import pytest

from rolebound import RoleError
from tests.hosts.conversations import FIND, REFUND, ConversationConformance
from tests.hosts.journals import calls_made, heard
from tests.support.servers import service

pytest.importorskip("temporalio")
from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.worker import (
    ActivityInboundInterceptor,
    Interceptor,
    UnsandboxedWorkflowRunner,
    Worker,
)

from rolebound.hosts.temporal import WorkflowRun, activities

pytestmark = pytest.mark.slow

ONCE = {
    "start_to_close_timeout": timedelta(minutes=1),
    "retry_policy": RetryPolicy(maximum_attempts=1),
}
SOON = {"retry_policy": RetryPolicy(initial_interval=timedelta(milliseconds=10))}


def as_activity(function):
    @wraps(function)
    async def call(**arguments):
        return await workflow.execute_activity("tool", args=[function.__name__, arguments], **ONCE)

    return call


@workflow.defn
class Reply:
    desk = None

    @workflow.run
    async def run(self, text: str) -> None:
        conversations = self.desk.conversations
        options = {"budget": conversations._options["budget"], "activity_options": SOON}
        functions = {name: as_activity(tool) for name, tool in self.desk.tools.items()}
        async with WorkflowRun(conversations.role, functions=functions, **options) as run:
            await run.hear(text)
            told = []
            while await run.workers_turn():
                told.append(await run.briefing())
                if not (calls := await workflow.execute_activity("model", told, **ONCE)):
                    return
                made = (run.call(name, arguments) for name, arguments in calls)
                replies = await asyncio.gather(*made, return_exceptions=True)
                told = [str(getattr(reply, "text", reply)) for reply in replies]


class Served:
    def __init__(self, conversations, model, tools, runner):
        self.conversations, self.tools = conversations, {tool.__name__: tool for tool in tools}
        self._model, self._runner, self._queue = model, runner, uuid.uuid4().hex
        self._stack, self._handles = AsyncExitStack(), {}

    async def open(self, interceptors):
        @activity.defn(name="model")
        async def model(told: list[str]) -> list:
            self._model.hear(*told)
            turn = self._model.turn()
            return [] if isinstance(turn, str) else [(call.name, call.json) for call in turn]

        @activity.defn(name="tool")
        async def tool(name: str, arguments: dict) -> str:
            return self.tools[name](**arguments)

        Reply.desk, self._client = self, await Client.connect(service("TEMPORAL"))
        steps = activities(self.conversations.role, store=self.conversations.store)
        worker = Worker(
            self._client,
            task_queue=self._queue,
            activities=[model, tool, *steps],
            workflows=[Reply],
            workflow_runner=UnsandboxedWorkflowRunner(),
            workflow_failure_exception_types=[RoleError],
            interceptors=interceptors,
        )
        await self._stack.enter_async_context(worker)

    async def close(self):
        for handle in self._handles.values():
            if (await handle.describe()).close_time is None:
                await handle.terminate()
        await self._stack.aclose()

    def say(self, thread, text):
        start = self._client.start_workflow(
            "Reply", text, id=self._queue + thread, task_queue=self._queue
        )
        self._handles[thread] = self._runner.run(start)
        self._runner.run(self._until_quiet(thread))

    def decide(self, thread, decision):
        fields = dict(decision)
        update = self._handles[thread].execute_update(
            "decide", args=[fields.pop("decision"), fields]
        )
        assert self._runner.run(update)["ok"]
        self._runner.run(self._until_quiet(thread))

    async def _until_quiet(self, thread):
        """Until the workflow has ended, or waits for a person."""
        result, run = asyncio.ensure_future(self._handles[thread].result()), self.get(thread)
        while not (await asyncio.wait([result], timeout=0.05))[0]:
            if any(not request.event.action.startswith("unanswered") for request in run.requests):
                result.cancel()
                return
        try:
            result.result()
        except Exception as error:
            raise RuntimeError(str(error.cause)) from RuntimeError(error.cause.type)

    def get(self, thread):
        """Workflow ids are the server's, so each test's threads have a prefix."""
        return type(self.conversations).get(self.conversations, self._queue + thread)


class LosingEachFirstReply(Interceptor):
    def intercept_activity(self, next):
        class Losing(ActivityInboundInterceptor):
            async def execute_activity(self, input):
                reply, info = await super().execute_activity(input), activity.info()
                if info.activity_type.startswith("rolebound") and info.attempt == 1:
                    raise ConnectionError("The reply was lost.")
                return reply

        return Losing(next)


class TestWorkflow(ConversationConformance):
    @pytest.fixture(autouse=True)
    def _open(self):
        service("TEMPORAL")
        self.interceptors = []
        with ExitStack() as self.stack:
            yield

    def serve(self, conversations, model, tools):
        runner = self.stack.enter_context(asyncio.Runner())
        served = Served(conversations, model, tools, runner)
        runner.run(served.open(self.interceptors))
        self.stack.callback(lambda: runner.run(served.close()))
        conversations.get = served.get
        return served

    def test_a_step_that_is_tried_again_is_taken_once(self):
        self.interceptors = [LosingEachFirstReply()]
        run = self.begin(FIND, REFUND)
        self.agent.say("t1", "Refund W1.")
        assert (self.shop.writes, len(calls_made(run)), heard(run)) == (["refund W1"], 2, 1)
        assert not run.requests
