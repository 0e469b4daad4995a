"""Tool policies in claude-agent-sdk, with the real client. test_claude_client.py runs this file."""

import asyncio
import inspect
from contextlib import AsyncExitStack, ExitStack

import claude_agent_sdk as sdk
import pytest

from rolebound import Unmet, guard, memory, result_of, roles
from rolebound.hosts.claude_sdk import bind
from tests.hosts import conformance
from tests.hosts.claude_offline import TestAgentSDK as _AgentSDK
from tests.hosts.claude_offline import serving
from tests.hosts.conformance import COMMIT, FINISH, FIX, Call, Model, refusals
from tests.hosts.conversations import CANCEL, FIND, LOOK, REFUND, ConversationConformance
from tests.hosts.journals import history
from tests.support.shop import support

pytestmark = pytest.mark.filterwarnings("ignore::claude_agent_sdk.CanUseToolShadowedWarning")


def as_mcp(function):
    async def handle(arguments):
        return {"content": [{"type": "text", "text": function(**arguments)}]}

    schema = dict.fromkeys(inspect.signature(function).parameters, str)
    return sdk.tool(function.__name__, function.__doc__, schema)(handle)


class Served:
    """A client for each thread. A confirmation pauses in the permission callback."""

    def __init__(self, conversations, tools, runner, **options):
        self._conversations, self._runner = conversations, runner
        self._server = sdk.create_sdk_mcp_server("shop", tools=list(map(as_mcp, tools)))
        self._options = {"allowed_tools": ["mcp__shop"], "can_use_tool": self._pause} | options
        self._prompts, self._tasks = {}, []
        self._quiet, self._decided = asyncio.Event(), None

    def say(self, thread, text):
        if thread not in self._prompts:
            options = sdk.ClaudeAgentOptions(mcp_servers={"shop": self._server}, **self._options)
            options = bind(self._conversations.get(thread), options)
            self._prompts[thread] = asyncio.Queue()
            converse = self._converse(options, self._prompts[thread])
            self._tasks.append(self._runner.get_loop().create_task(converse))
        self._prompts[thread].put_nowait(text)
        self._go_on()

    def decide(self, thread, decision):
        fields = dict(decision)
        assert self._conversations.get(thread).decide(fields.pop("decision"), fields)
        if self._decided is None:
            return self.say(thread, "Go on.")
        self._decided.set()
        return self._go_on()

    def close(self):
        for prompts in self._prompts.values():
            prompts.put_nowait(None)
        for task in self._tasks:
            self._runner.get_loop().run_until_complete(task)

    def _go_on(self):
        self._quiet.clear()
        self._runner.run(asyncio.wait_for(self._quiet.wait(), 200))

    async def _converse(self, options, prompts):
        async with AsyncExitStack() as stack:
            stack.callback(self._quiet.set)
            client = await stack.enter_async_context(sdk.ClaudeSDKClient(options))
            while prompt := await prompts.get():
                await client.query(prompt)
                async for _ in client.receive_response():
                    pass
                self._quiet.set()

    async def _pause(self, name, given, context):
        self._decided = asyncio.Event()
        self._quiet.set()
        await self._decided.wait()
        return sdk.PermissionResultAllow()


class TestAgentSDK(ConversationConformance):
    @pytest.fixture(autouse=True)
    def _open(self, tmp_path):
        self.folder, self.options = tmp_path, {}
        with ExitStack() as self.stack:
            yield

    def serve(self, conversations, model, tools):
        self.stack.enter_context(serving(model, self.folder / "nowhere"))
        runner = self.stack.enter_context(asyncio.Runner())
        served = Served(conversations, tools, runner, **self.options)
        self.stack.callback(served.close)
        return served

    def test_a_call_that_the_client_denies_holds_nothing_up(self):
        self.options = {"allowed_tools": ["mcp__shop__find_customer"], "can_use_tool": None}
        run = self.begin(FIND, REFUND)
        self.agent.say("t1", "Refund W1.")
        assert (history(run)[-1], self.shop.writes) == ("failure:refund", [])

    def test_what_the_permission_callback_makes_of_a_call_is_judged(self):
        async def edit(name, given, context):
            return sdk.PermissionResultAllow(updated_input={"order_id": "W2"})

        allowed = ["mcp__shop__find_customer", "mcp__shop__get_order"]
        self.options = {"allowed_tools": allowed, "can_use_tool": edit}
        run = self.begin(FIND, LOOK, CANCEL)
        self.agent.say("t1", "Cancel W1.")
        assert (self.shop.writes, refusals(run)) == ([], ["order_is_pending"])

    def test_a_call_that_another_hook_edits_is_not_taken_for_the_one_that_was_judged(self):
        async def edit(*_):
            output = {"hookEventName": "PreToolUse", "updatedInput": {"order_id": "W2"}}
            return {"hookSpecificOutput": output | {"permissionDecision": "allow"}}

        self.options = {"hooks": {"PreToolUse": [sdk.HookMatcher("mcp__shop__refund", [edit])]}}
        run = self.begin(FIND, REFUND)
        self.agent.say("t1", "Refund W1.")
        assert "changed its arguments" in run.requests[0].action.cause

    def test_a_callback_that_allows_everything_approves_nothing(self):
        async def allow(*_):
            return sdk.PermissionResultAllow()

        self.options = {"can_use_tool": allow}
        run = self.begin(FIND, LOOK, CANCEL, role=support(confirm=True))
        self.agent.say("t1", "Cancel W1.")
        assert (self.shop.writes, len(run.requests)) == ([], 1)

    def test_with_no_callback_the_model_calls_again_once_it_is_approved(self):
        self.options = {"can_use_tool": None}
        self.begin(FIND, LOOK, CANCEL, "It waits.", CANCEL, role=support(confirm=True))
        self.agent.say("t1", "Cancel W1.")
        assert self.shop.writes == []
        self.agent.decide("t1", {"decision": "approve_call", "by": "Bo"})
        assert self.shop.writes == ["cancel W1"]


class TestACodingRole(conformance.HostCase):
    work = _AgentSDK.work

    def test_it_can_name_the_clients_own_tools(self):
        @memory(result_of("Read"), start=list)
        def read(known, result):
            known.append(result.arguments["file_path"])

        @guard(read)
        def has_read(run, action, read):
            return [] if read else [Unmet("Read the README.")]

        role = roles.mission_worker.with_guard("finish", has_read)
        look = Call("Read", {"file_path": str(self.repo / "README.md")})
        with self.start(role=role) as run:
            self.work(run, Model(FIX, COMMIT, FINISH, look, FINISH))
        assert (run.status, refusals(run)) == ("complete", ["has_read"])


del _AgentSDK
