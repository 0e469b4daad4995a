"""A small project, and the command line run on it: in this process, or in one of its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from rolebound.cli import main
from tests.support.repos import make_repo

SCRIPT = str(Path(sys.executable).with_name("rolebound"))
SETTINGS = '[tool.rolebound]\nscope = ["shop/**"]\nchecks = ["grep -q mended shop/price.py"]\n'
FILES = {"shop/price.py": "broken\n", "README.md": "A shop.\n", "pyproject.toml": SETTINGS}
START = ("start", "--id", "F1", "--goal", "Mend the price.", "--run-id", "r1")
ASK = ("call", "ask", "where=price", "choice=Up or down?", "consequence=A cent.", "options=up")

OWN_ROLE = """
from __future__ import annotations
from typing import Annotated
from attrs import frozen
from rolebound import Action, Move, define
from team.rules import says_please

print("Loading the role.")

@frozen
class Submit(Action):
    '''Hand it over.'''
    summary: Annotated[str, "What you wrote."]

writer = define("writer", states=["writing"], moves=[
    Move("writing", Submit, "complete", guards=[says_please]),
])
"""
OWN_RULES = """
from rolebound import guard

@guard
def says_please(run, action):
    '''Say please.'''
    return "please" in action.summary
"""


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def failed(self, *words, code=2):
        """It gave one line that holds these words, and no traceback."""
        assert (self.code, self.err.count("\n")) == (code, 1), self
        assert self.err.startswith("rolebound: ")
        for word in words:
            assert word in self.err, self


class Project:
    def __init__(self, folder):
        self.folder = folder

    @classmethod
    def make(cls, folder, files=()):
        return cls(make_repo(folder, FILES | dict(files)))

    def __call__(self, *words, stdin=b"", cwd="", env=()):
        out, err, before = io.StringIO(), io.StringIO(), os.getcwd()
        given = io.TextIOWrapper(io.BytesIO(stdin))
        os.chdir(self.folder / cwd)
        try:
            with (
                patch.object(sys, "stdin", given),
                patch.dict(os.environ, {"CLAUDE_PROJECT_DIR": "", **dict(env)}),
                redirect_stdout(out),
                redirect_stderr(err),
            ):
                code = main([str(word) for word in words])
        finally:
            os.chdir(before)
        return Done(code, out.getvalue(), err.getvalue())

    def ok(self, *words, **how):
        done = self(*words, **how)
        assert done.code == 0, done
        return done

    def process(self, *words, stdin="", program=(SCRIPT,)):
        done = subprocess.run(
            [*program, *words], cwd=self.folder, input=stdin, capture_output=True, text=True
        )
        return Done(done.returncode, done.stdout, done.stderr)

    def status(self, *words):
        return self.ok("status", "--json", *words).json

    def brief(self):
        return self.ok("log", "--json").json[0]["brief"]

    def write(self, path, content):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, path):
        return (self.folder / path).read_text()

    def complete(self):
        self.write("shop/price.py", "mended\n")
        self.ok("call", "commit", "message=Mend the price")
        return self.ok("call", "finish", "summary=Mended.")

    def event(self, name, **fields):
        return {"hook_event_name": name, "session_id": "s1", "cwd": str(self.folder), **fields}

    def hook(self, name, *, env=(), flags=(), **fields):
        event = json.dumps(self.event(name, **fields)).encode()
        done = self("hook", "claude", *flags, stdin=event, env=env)
        # At a session's end the client shows standard error, and only with exit code 2.
        assert done.code == (2 if name == "SessionEnd" and done.json else 0), done
        return done.json

    def use(self, tool, arguments, **fields):
        """Why the hook refuses this tool call; empty if it has no objection."""
        answer = self.hook("PreToolUse", tool_name=tool, tool_input=arguments, **fields)
        if answer == {}:
            return ""
        assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
        return answer["hookSpecificOutput"]["permissionDecisionReason"]
