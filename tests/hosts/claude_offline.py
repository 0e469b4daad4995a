"""The real client against a scripted model on loopback. test_claude_client.py runs this file."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from unittest.mock import patch

import claude_agent_sdk as sdk
import pytest

from rolebound.hosts.claude_sdk import bind
from tests.cli.support import Project
from tests.hosts import conformance
from tests.hosts.conformance import ASK, COMMIT, FINISH, FIX, STRAY, Call, Model, refusals
from tests.hosts.conversations import Shop
from tests.support.repos import sh

assert os.environ.get("ROLEBOUND_TEST_OFFLINE"), "Run this through test_claude_client.py."

CLIENT = Path(sdk.__file__).parent / "_bundled" / "claude"
EXAMPLE = Path(__file__).parents[2] / "examples" / "claude_agent.py"
SHOP = [function.__name__ for function in Shop().tools]
SUBAGENTS_TASK = "Lend a hand."
OFF = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING"]


def as_claudes(call, repo):
    given = call.arguments
    if call.name == "write_file":
        return "Write", {"file_path": str(repo / given["path"]), "content": given["text"]}
    if call.name == "shell":
        return "Bash", given
    server = "shop" if call.name in SHOP else "rolebound"
    return call.name if call.name[0].isupper() else f"mcp__{server}__{call.name}", given


def stream(turn, repo):
    """One reply of the Messages API, as server-sent events."""
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": os.urandom(8).hex(), "role": "assistant", "model": "m", "content": []}
    yield "message_start", {"message": message | {"type": "message", "usage": usage}}
    for index, part in enumerate([turn] if isinstance(turn, str) else turn):
        if isinstance(part, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            name, arguments = as_claudes(part, repo)
            block = {"type": "tool_use", "id": part.id, "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        yield "content_block_start", {"index": index, "content_block": block}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    reason = "end_turn" if isinstance(turn, str) else "tool_use"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


@contextmanager
def serving(model, repo, subagent=None):
    """Point the client at the model, and raise afterwards whatever the model raised.

    A `subagent` is a second model, for the conversation that begins with `SUBAGENTS_TASK`.
    """
    errors = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                if errors:
                    raise errors[0]
                turn = "A title."
                if request.get("tools"):
                    is_subagent = SUBAGENTS_TASK in json.dumps(request["messages"][0])
                    asked = subagent if is_subagent else model
                    asked.last_request = json.dumps(request["messages"])
                    asked.hear(asked.last_request)
                    turn = asked.turn()
            except Exception as error:
                errors.append(error)
                return self.send_error(400)
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for kind, data in stream(turn, repo):
                self.wfile.write(
                    f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n".encode()
                )
            return None

        def log_message(self, *_):
            pass

    (home := repo.parent / "home").mkdir(exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        env = dict.fromkeys([*OFF, "DISABLE_AUTOUPDATER"], "1") | {
            "HOME": str(home),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
        }
        try:
            with patch.dict(os.environ, env):
                yield
        finally:
            server.shutdown()
    if errors:
        raise errors[0]


class ClaudeCodeCase(conformance.HostCase):
    @pytest.fixture(autouse=True)
    def _installed(self, _repository):
        self.project = Project(self.repo)
        self.project.ok("install", "claude")
        sh(self.repo, "git add -A; git commit -qm 'Install rolebound'")

    def claude(self, model, prompt="Do your assignment.", *flags, subagent=None, env=()):
        allowed = ["--permission-mode", "default", "--allowedTools", "Write,Bash,mcp__rolebound"]
        with serving(model, self.repo, subagent):
            return subprocess.run(
                [CLIENT, "-p", prompt, *flags, *allowed],
                cwd=self.repo,
                env=os.environ | dict(env),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=200,
            )

    def begin(self, **fields):
        brief = conformance.BRIEF | {"checks": ["grep -q mended shop/price.py"]} | fields
        self.project.ok("start", "-", "--handoff-dir", self.out, stdin=json.dumps(brief).encode())


class TestClaudeCode(ClaudeCodeCase, conformance.HostConformance):
    def work(self, run, model):
        self.claude(model)

    def test_it_is_refused_a_write_vetoed_on_stopping_and_then_completes(self):
        self.begin()
        model = Model(STRAY, FIX, "All done!", COMMIT, FINISH, STRAY)
        self.claude(model)
        for lesson in ("Outside the scope: README.md", "Stopping was refused", "[not_permitted]"):
            assert lesson in model.last_request
        assert model.last_request.count("# Assignment") == 1
        assert self.handoff()["status"] == "complete"
        assert self.read("README.md") == conformance.FILES["README.md"]

    def test_the_sessions_end_closes_a_run_that_no_host_owns(self):
        self.begin()
        with pytest.raises(conformance.OutageError):
            self.claude(Model(FIX, conformance.OutageError()))
        assert "The session ended" in (self.out / "handoff.md").read_text()
        assert sh(self.repo, "git status --porcelain") == ""

    def test_a_question_outlives_its_session_and_compaction(self):
        self.begin()
        self.claude(Model(FIX, Call("shell", {"command": "rolebound decide grant"}), ASK))
        self.claude(Model(then="A summary."), "/compact", "--continue")
        self.project.ok("decide", "answer", "text=Round it down.", "--by", "maintainer")
        self.claude(model := Model(COMMIT, FINISH), "Go on.", "--continue")
        assert "A summary." in model.last_request
        assert "Round it down." in model.last_request
        assert self.handoff()["status"] == "complete"

    def test_a_subagent_is_held_to_the_same_run(self):
        task = {"description": "Help", "prompt": "Edit.", "run_in_background": False}
        run = self.play(Model(Call("Agent", task), STRAY, "I could not.", FIX, COMMIT, FINISH))
        assert (run.status, refusals(run)) == ("complete", ["write_in_scope"])

    def test_with_no_run_it_works_as_usual(self):
        self.claude(model := Model(STRAY))
        assert (self.read("README.md"), model.turns_taken) == ("Mine now.\n", 2)


class TestAgentSDK(conformance.HostConformance):
    def work(self, run, model, prompts=("Do your assignment.",), **own):
        async def converse():
            options = sdk.ClaudeAgentOptions(allowed_tools=["Write", "Bash"], **own)
            async with sdk.ClaudeSDKClient(bind(run, options)) as client:
                for prompt in prompts:
                    await client.query(prompt)
                    async for _ in client.receive_response():
                        pass

        with serving(model, self.repo):
            asyncio.run(converse())

    def test_the_users_own_hooks_are_kept(self):
        seen = []

        async def note(event, *_):
            seen.append(event["tool_name"])
            return {}

        with self.start() as run:
            hooks = {"PreToolUse": [sdk.HookMatcher(hooks=[note])]}
            self.work(run, model := Model(FIX, COMMIT, FINISH), hooks=hooks)
        assert (run.status, seen[0]) == ("complete", "Write")
        assert model.last_request.count("# Assignment") == 1

    def test_the_briefing_comes_again_after_compaction(self):
        with self.start() as run:
            model = Model(ASK, then="A summary.")
            self.work(run, model, ["Work.", "/compact", "Where are we?"])
        assert model.last_request.count("# Assignment") == 2

    def test_the_example_completes(self):
        with serving(Model(FIX, "Done.", COMMIT, FINISH), self.repo):
            said = sh(self.repo, f"{sys.executable} {EXAMPLE} Mend 'grep mended shop/price.py'")
        assert said.endswith("The run is complete.")
