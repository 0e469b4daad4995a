"""What is paid on each of the host's own tool calls, and at a stop."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from functools import partial
from unittest import mock

from benchmarks.compare import repositories
from benchmarks.compare.timing import Row, against, interleave, require, timed
from benchmarks.compare.work import converse, start

_SETTINGS = 'role = "assistant"\nchecks = ["false"]\n'


def measure(options):
    size = options.size
    repo = repositories.generated(options.scratch, 30)
    yield from _under_the_assistant(Client(_copy(repo, "assisted"), options.scratch), size.rounds)
    client = Client(_copy(repo, "started"), options.scratch)
    with start(repo=client.repo) as run:
        for events in (10, size.hook_events):
            converse(run, max(2, events + 1 - len(run.events)))  # It takes steps in pairs.
            yield from _under_a_run(client, len(run.events), size.rounds)
        yield _judging("with git and SQLite", run, size)
        with mock.patch.object(subprocess, "Popen", wraps=subprocess.Popen) as popen:
            _judge(run, size.batch)
        started = popen.call_count
        yield Row("Processes that `judge_tool` starts", str(started))
    yield _judging("in memory", start(), size)


def _judge(run, calls):
    for number in range(calls):
        reply = run.judge_tool("write_file", {"path": repositories.path_of(number)})
    require(reply.ok, reply.text)


def _judging(where, run, size):
    def turn(work):
        return timed(work, run, size.batch) / size.batch

    times = interleave({work: partial(turn, work) for work in (_judge, converse)}, size.rounds)
    return against(f"`judge_tool` against a step, {where}", *times.values())


class Client:
    """It starts the installed program for each event, as Claude Code does."""

    def __init__(self, repo, scratch):
        self.repo, self._numbers = repo, itertools.count()
        # Both sides get compiled bytecode, as they would after an install.
        env = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(scratch / "pyc")}
        env |= {"CLAUDE_PROJECT_DIR": str(repo), "XDG_STATE_HOME": str(scratch / "state")}
        self.run = partial(subprocess.check_output, cwd=repo, env=os.environ | env, text=True)
        self._program = shutil.which("rolebound", path=os.path.dirname(sys.executable))

    def send(self, name, **fields):
        event = {"hook_event_name": name, "session_id": "s", "cwd": str(self.repo), **fields}
        return json.loads(self.run([self._program, "hook", "claude"], input=json.dumps(event)))

    def passes(self, name, **fields):
        require((answer := self.send(name, **fields)) == {}, f"the hook said {answer}")

    def call(self, tool, path=None, event="PreToolUse"):
        """With no path, it names a file that no call has named before."""
        path = self.repo / (path or f"shop/new{next(self._numbers)}.py")
        given = {"command": f"cat {path}"} if tool == "Bash" else {"file_path": str(path)}
        self.passes(event, tool_name=tool, tool_input=given)

    def refusal(self, path):
        given = {"file_path": str(self.repo / path)}
        return str(self.send("PreToolUse", tool_name="Write", tool_input=given))

    def start_python(self):
        self.run([sys.executable, "-c", "pass"])

    def against_python(self, works, rounds):
        turns = {name: partial(timed, work) for name, work in works.items()}
        times = interleave(turns | {"python": partial(timed, self.start_python)}, rounds)
        for name in works:
            work = f"A hook {name}, against `python -c pass`"
            yield against(work, times[name], times["python"])


def _copy(repo, name):
    copy = shutil.copytree(repo, repo.with_name(name), symlinks=True)
    repositories.settle(copy)
    return copy


def _under_the_assistant(client, rounds):
    (client.repo / "rolebound.toml").write_text(_SETTINGS)
    repositories.git(client.repo, "add", ".")
    repositories.git(client.repo, "commit", "-m", "Use the assistant")
    repositories.settle(client.repo)
    prompt = partial(client.passes, "UserPromptSubmit", prompt="Explain the shop.")
    prompt()
    works = {
        "that allows a write, under the assistant": partial(client.call, "Write"),
        "that allows a command, under the assistant": partial(client.call, "Bash"),
        "after a write, under the assistant": partial(client.call, "Write", event="PostToolUse"),
    }
    yield from client.against_python(works, rounds)
    require("has not permitted" in client.refusal("rolebound.toml"), "no assistant answered")
    yield from _turns_that_change_nothing(client, prompt, rounds)
    prompt()
    (client.repo / "shop/new.py").write_text("x = 1\n")
    require("UNPROVEN" in str(client.send("Stop")), "a stop missed a change")


def _turns_that_change_nothing(client, prompt, rounds):
    def turn():
        return timed(prompt), timed(client.passes, "Stop")

    def floor():
        return timed(client.start_python), timed(client.run, ["git", "status"])

    client.passes("Stop")
    times = interleave({"turn": turn, "floor": floor}, rounds)
    prompts, stops = zip(*times["turn"], strict=True)
    pythons, both = [python for python, _ in times["floor"]], [*map(sum, times["floor"])]
    work = "A stop in a turn that changed nothing, against `python -c pass` and `git status`"
    yield against(work, stops, both)
    yield against("That turn's prompt, against `python -c pass`", prompts, pythons)


def _under_a_run(client, events, rounds):
    client.send("UserPromptSubmit", prompt="Go on.")
    client.call("Write", "shop/edited.py")
    where = f"in a run of {events:,} events"
    works = {
        f"that allows a read, {where}": partial(client.call, "Read"),
        f"that allows a command, {where}": partial(client.call, "Bash"),
        f"that allows a file's later writes, {where}": partial(
            client.call, "Write", "shop/edited.py"
        ),
        f"that allows a file's first write, {where}": partial(client.call, "Write"),
        f"after a write, {where}": partial(client.call, "Write", event="PostToolUse"),
    }
    yield from client.against_python(works, rounds)
    require("write_in_scope" in client.refusal("elsewhere.py"), "the hook did not find the run")
