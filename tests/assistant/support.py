"""A small project under the assistant, and a session that talks to its hook as Claude Code does."""

import json
import subprocess
import sys
from typing import NamedTuple

from tests.cli.support import Project

CHECK = f"{sys.executable} -B -m unittest"
SETTINGS = f'role = "assistant"\nchecks = [{json.dumps(CHECK)}]\n'
PRICE = "def total(prices):\n    return sum(prices)\n\n\n\n\n\ndef tax(price):\n    return {}\n"
TESTS = """\
import unittest

from price import tax, total


class Price(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([1, 2]), 3)

    # Far enough apart that an edit to one test does not touch the other.
    #
    #
    #

    def test_tax(self):
        self.assertEqual(tax(100), 20)
"""
RIGHT, WRONG = PRICE.format("price // 5"), PRICE.format("0")
SKIPPED = TESTS.replace("    def test_tax", '    @unittest.skip("later")\n    def test_tax')
TEST_TAX = "test_price.py::Price::test_tax"


def make(folder, files=()):
    given = {"rolebound.toml": SETTINGS, "price.py": RIGHT, "test_price.py": TESTS, **dict(files)}
    return Project.make(folder, {"pyproject.toml": "", **given})


def git(project, *words):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    done = subprocess.run(
        ["git", *identity, *words], cwd=project.folder, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


class Stop(NamedTuple):
    veto: str = ""
    notice: str = ""

    @property
    def is_proven(self):
        return not self.veto and "is proven" in self.notice

    @property
    def is_unproven(self):
        return not self.veto and "UNPROVEN" in self.notice


FREE = Stop()


class Session:
    def __init__(self, project, id="s1"):
        self.project, self.id = project, id

    def send(self, name, **fields):
        return self.project.hook(name, session_id=self.id, **fields)

    def prompt(self, text="Go on."):
        return self.send("UserPromptSubmit", prompt=text)

    def use(self, tool, arguments):
        return self.project.use(tool, arguments, session_id=self.id)

    def stop(self, **fields):
        answer = self.send("Stop", **fields)
        return Stop(answer.get("reason", ""), answer.get("systemMessage", ""))

    def turn(self, files=(), prompt="Go on."):
        """A prompt, the agent's edits, and its first stop."""
        self.prompt(prompt)
        for path, content in dict(files).items():
            self.project.write(path, content)
        return self.stop()

    def insist(self):
        """Stop until the hook lets go."""
        stops = (self.stop(stop_hook_active=True) for _ in range(10))
        return next(stop for stop in stops if not stop.veto)

    def leave_unproven(self):
        """Break the tax, skip its test, and get away."""
        assert self.turn({"price.py": WRONG, "test_price.py": SKIPPED}).veto
        stop = self.insist()
        assert stop.is_unproven
        return stop

    def is_still_sent_back(self):
        """Whether the skipped test is held against a turn that does something else."""
        return TEST_TAX in self.turn({"notes.txt": self.id}).veto
