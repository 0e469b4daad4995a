"""What is paid on each of the host's own tool calls."""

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

_IMPORTS = "import attrs, cattrs, structlog, transitions"


def measure(options):
    size = options.size
    repo = repositories.generated(options.scratch, 30)
    with start(repo=repo) as run:
        converse(run, size.hook_events - len(run.events))
        yield _hook(repo, len(run.events), size.rounds, options.scratch)
        yield _judging("with git and SQLite", run, size)
        with mock.patch.object(subprocess, "Popen", wraps=subprocess.Popen) as popen:
            _judge(run, size.batch)
        started = popen.call_count
        yield Row("Processes that `judge_tool` starts", str(started), "none", not started)
    yield _judging("in memory", start(), size)


def _judge(run, calls):
    for number in range(calls):
        reply = run.judge_tool("write_file", {"path": repositories.path_of(number)})
    require(reply.ok, reply.text)


def _judging(where, run, size):
    def turn(work):
        return timed(work, run, size.batch) / size.batch

    times = interleave({work: partial(turn, work) for work in (_judge, converse)}, size.rounds)
    return against(f"`judge_tool` against a step, {where}", *times.values(), 1)


def _hook(repo, events, rounds, scratch):
    # Both sides get compiled bytecode, as they would after an install.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(scratch / "pyc")}
    env["CLAUDE_PROJECT_DIR"] = str(repo)
    call = partial(subprocess.check_output, cwd=repo, env=env, text=True)
    program = shutil.which("rolebound", path=os.path.dirname(sys.executable))

    def hook(path):
        event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo)}
        event |= {"tool_name": "Write", "tool_input": {"file_path": str(repo / path)}}
        return json.loads(call([program, "hook", "claude"], input=json.dumps(event)))

    turns = {
        "hook": partial(timed, lambda: require(hook("shop/new.py") == {}, "the hook objected")),
        "imports": partial(timed, call, [sys.executable, "-c", _IMPORTS]),
    }
    times = interleave(turns, rounds)
    require("write_in_scope" in str(hook("elsewhere.py")), "the hook did not find the run")
    work = f"A hook's whole process at {events} events, against importing the dependencies"
    return against(work, *times.values(), 1.5)
