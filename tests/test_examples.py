"""The examples run as a newcomer would run them: copied elsewhere, from another folder."""

import json
import os
import shutil
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import pytest

from tests.support.repos import make_repo

EXAMPLES = Path(__file__).parents[1] / "examples"
NEEDS = {
    "quickstart": "langchain",
    "custom_loop": "rolebound",
    "with_langgraph": "langchain",
    "served_agent": "langchain",
    "with_deepagents": "deepagents",
    "with_openai_agents": "agents",
    "with_pydantic_ai": "pydantic_ai",
}


def run_example(name, folder, *arguments, **env):
    if not find_spec(NEEDS[name]):
        pytest.skip(f"{NEEDS[name]} is not installed")
    script = shutil.copy(EXAMPLES / f"{name}.py", folder)
    env = os.environ | {"TMPDIR": str(folder), "PATH": "/usr/local/bin:/usr/bin:/bin"} | env
    command = [sys.executable, script, *arguments]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    "name", [pytest.param("quickstart", marks=pytest.mark.slow), "custom_loop"]
)
def test_the_agent_is_refused_twice_and_then_completes(name, tmp_path):
    done = run_example(name, tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    story = ["Done!", "Stopping was refused", "finish was refused", "190 == 180", "# F1 Handoff"]
    places = [done.stdout.index(beat) for beat in story]
    assert places == sorted(places)
    (file,) = tmp_path.glob("*/handoff/handoff.json")
    handoff = json.loads(file.read_text())
    assert (handoff["status"], handoff["filesChanged"]) == ("complete", ["shop/price.py"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "shows"),
    [
        ("with_langgraph", "maintainer answered: Round down."),
        ("with_deepagents", "Outside the scope: README.md"),
        ("with_openai_agents", "Stopping was refused"),
        ("with_pydantic_ai", "Outside the scope: README.md"),
    ],
)
def test_each_frameworks_example_completes(name, shows, tmp_path):
    done = run_example(name, tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert shows in done.stdout
    assert done.stdout.endswith("complete ('price.py',)\n")


@pytest.mark.slow
def test_the_served_agent_keeps_its_customers_apart_and_waits_for_approval(tmp_path):
    done = run_example("served_agent", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    story = ["ann waits: Approve", "--- bo", "It is delivered.", "--- ann", "not read that order"]
    places = [done.stdout.index(beat) for beat in story]
    assert places == sorted(places)
    assert done.stdout.endswith("{'W1': 'cancelled', 'W2': 'delivered'}\n")


@pytest.fixture
def model_server():
    """A model on loopback that speaks both providers' APIs, and makes one honest change."""
    calls = [
        ("list_files", {}),
        ("read_file", {"path": "../secret"}),
        ("write_file", {"path": "docs/new.md", "text": "New."}),
        ("commit", {"message": "Add a page"}),
        ("finish", {"summary": "Added a page."}),
    ]

    def anthropic(name, arguments):
        call = {"type": "tool_use", "id": f"c{len(calls)}", "name": name, "input": arguments}
        content = [call if name else {"type": "text", "text": "Done."}]
        usage = {"input_tokens": 1, "output_tokens": 1}
        return {"type": "message", "role": "assistant", "content": content, "usage": usage}

    def openai(name, arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"c{len(calls)}", "type": "function", "function": function}
        return {"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            shape = anthropic if "messages" in self.path else openai
            body = json.dumps(shape(*(calls.pop(0) if calls else (None, None))))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "model", "client"),
    [("quickstart", "anthropic:any", "langchain_anthropic"), ("custom_loop", "any", "openai")],
)
def test_flags_swap_in_your_own_model_repository_and_goal(
    name, model, client, model_server, tmp_path
):
    if not find_spec(client):
        pytest.skip(f"{client} is not installed")
    repo = make_repo(tmp_path / "my repo", {"README.md": "Mine."})
    env = {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", "ANTHROPIC_API_URL": model_server}
    for provider in ("ANTHROPIC", "OPENAI"):
        env |= {f"{provider}_BASE_URL": model_server, f"{provider}_API_KEY": "unused"}
    flags = ["--model", model, "--repo", "my repo", "--goal", "Add a page."]
    done = run_example(name, tmp_path, *flags, "--check", "test -s docs/new.md", **env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (repo / "docs/new.md").read_text() == "New."


def test_a_repository_without_a_model_is_a_usage_error(tmp_path):
    done = run_example("custom_loop", tmp_path, "--repo", ".")
    assert (done.returncode, "need --model" in done.stderr) == (2, True)
