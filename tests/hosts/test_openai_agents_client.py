"""`RoleRunner` with OpenAI's own HTTP client, and a scripted model on loopback."""

import asyncio
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

pytest.importorskip("agents")

from agents import Agent, OpenAIChatCompletionsModel, Runner, RunState, set_tracing_disabled
from openai import AsyncOpenAI

from rolebound.hosts.openai_agents import RoleRunner
from tests.hosts.conformance import Call, Model
from tests.support import toy

set_tracing_disabled(True)


class Completions(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # The connection is kept, and it belongs to one event loop.

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        turn = self.server.model.turn()
        message = {"content": turn} if isinstance(turn, str) else {"tool_calls": as_calls(turn)}
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
        body = json.dumps({"id": "c", "object": "chat.completion", "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def as_calls(turn):
    return [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.json}}
        for call in turn
    ]


@pytest.fixture
def agent():
    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        server.model = Model(Call("ask", toy.QUESTION), Call("submit", toy.DONE), then="Goodbye.")
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        client = AsyncOpenAI(base_url=url, api_key="none", max_retries=0, timeout=60)
        yield Agent("writer", model=OpenAIChatCompletionsModel("scripted", client))
        asyncio.get_event_loop().run_until_complete(client.close())
        server.shutdown()


def test_one_client_serves_each_run_sync_and_the_sdks_own(agent):
    with toy.start() as run:
        runner = RoleRunner(run, agent)
        result = runner.run_sync("Go.")
        run.workspace.write("src/draft.txt", "A draft.")
        assert run.decide("answer", toy.ANSWER).ok
        saved = result.to_state().to_string()
        runner.run_sync(asyncio.run(RunState.from_string(runner.agent, saved)))
    assert run.status == "complete"
    assert Runner.run_sync(agent, "Anything else?").final_output == "Goodbye."


def test_run_sync_in_a_running_loop_says_what_to_call():
    async def call():
        with toy.start() as run, pytest.raises(RuntimeError, match="Await run"):
            RoleRunner(run, Agent("writer")).run_sync("Go.")

    asyncio.run(call())
