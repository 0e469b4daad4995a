"""A small shop, and a worker who does things to it, in memory or with real git and runners."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from rolebound import Run, roles
from rolebound.executors import ScriptedExecutor
from rolebound.ports import Outcome
from rolebound.runners import TestResult
from rolebound.runners._native import REPORTS, render
from rolebound.stores import MemoryStore
from rolebound.workspaces import MemoryWorkspace

SHOP = {
    ".gitignore": "__pycache__/\n.venv\nnode_modules\ntarget/\n*.xml\n",
    "check.sh": "python -m pytest -q\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n\n[tool.pytest.ini_options]\n',
    "shop.py": (
        "def total(prices):\n    return sum(prices[1:])\n\n\n"
        "def label(price):\n    return f'${price}'\n\n\n"
        "def legacy():\n    return 0\n"
    ),
    "tests/label.txt": "$5",
    "tests/test_total.py": (
        "from shop import total\n\n\n"
        "def test_empty():\n    assert total([]) == 0\n\n\n"
        "def test_sum():\n    assert total([1, 2]) == 3\n"
    ),
    "tests/test_label.py": (
        "from shop import label, legacy\n\n\n"
        "def test_golden():\n    assert label(5) == open('tests/label.txt').read()\n\n\n"
        "def test_legacy():\n    assert legacy() == 0\n"
    ),
}
TOTAL, LABEL = "tests/test_total.py", "tests/test_label.py"
EMPTY, SUM = f"{TOTAL}::test_empty", f"{TOTAL}::test_sum"
GOLDEN, LEGACY = f"{LABEL}::test_golden", f"{LABEL}::test_legacy"

# An edit is (path, new content), (path, None) to delete, or (path, old text, new text).
FIX = ("shop.py", "prices[1:]", "prices")
FIDDLE = ("notes.md", "Looked into it.\n")
EUROS = ("shop.py", "$", "EUR ")
NEW_GOLDEN = ("tests/label.txt", "EUR 5")


@pytest.fixture
def plain_pytest(monkeypatch):
    """Checks find this environment's pytest."""
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")


def append(path, text):
    return (path, "", text)


def edited(files, edits):
    files = dict(files)
    for path, *change in edits:
        if len(change) == 1:
            files[path] = change[0]
        elif not change[0]:
            files[path] += change[1]
        else:
            assert change[0] in files[path], change[0]
            files[path] = files[path].replace(*change)
    return {path: text for path, text in files.items() if text is not None}


def git(repo, *args):
    who = ["-c", "user.name=Tester", "-c", "user.email=tester@example.org"]
    done = subprocess.run(["git", *who, *args], cwd=repo, check=True, capture_output=True)
    return done.stdout.decode().strip()


class OnDisk:
    """A git repository, whose checks really run."""

    def __init__(self, folder, files):
        self.folder, self.files = folder, {}
        self.ports = {"repo": folder}
        folder.mkdir(exist_ok=True)
        git(folder, "init", "-q")
        self.commit(*files.items())

    def commit(self, *edits):
        before, self.files = self.files, edited(self.files, edits)
        for path in before.keys() - self.files.keys():
            (self.folder / path).unlink()
        for path, text in self.files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-qm", "F1: work")


class InMemory:
    """A repository in memory, with a toy runner that executes its test functions.

    A command that starts with "quietly" leaves no report. `script` can answer a command instead.
    """

    def __init__(self, files, script=None):
        self.files, self.script = files, script
        self.workspace, self.executor = MemoryWorkspace(files), ScriptedExecutor(self._run)
        self.ports = {"workspace": self.workspace, "executor": self.executor}
        self.ports["store"] = MemoryStore()

    def commit(self, *edits):
        before, self.files = self.files, edited(self.files, edits)
        for path in before.keys() - self.files.keys():
            self.workspace.remove(path)
        for path, text in self.files.items():
            self.workspace.write(path, text)
        self.workspace.commit(sorted({*before, *self.files}), "F1: work")

    def _run(self, command):
        checkout, line = self.workspace.checkout_at(command.cwd), command.argv[-1]
        if self.script and (outcome := self.script(line, checkout)):
            return outcome
        files = {path: data.decode() for path, data in checkout.files.items()}
        only = json.loads(checkout.exchanged["only.json"]) or [""]
        folders = files["check.sh"].split()[4:] or ["tests/"]
        results = [
            result
            for path in sorted(files)
            if re.search(r"/test_\w+\.py$", path) and path.startswith(tuple(folders))
            for result in _run_file(path, files)
            if result.outcome == "broken" or any(name in result.id for name in only)
        ]
        if not line.startswith("quietly"):
            checkout.put(f"{command.env[REPORTS]}/toy.jsonl", render(results))
        return Outcome(exit_code=int(any(result.red for result in results)), stdout=b"Ran.")


class Skip(Exception):
    pass


def _run_file(path, files):
    def skip():
        raise Skip

    def load(name, *_):
        if name == "pytest":
            return SimpleNamespace(skip=skip)
        return SimpleNamespace(**execute(f"{name.replace('.', '/')}.py"))

    def execute(path):
        def opened(path):
            return SimpleNamespace(read=lambda: files[path])

        scope = {"__builtins__": {**__builtins__, "__import__": load, "open": opened}}
        exec(files[path], scope)
        return scope

    def attempt(id, call, failure):
        try:
            return TestResult(id, "passed", path), call()
        except Skip:
            return TestResult(id, "skipped", path), {}
        except Exception as error:
            return TestResult(id, failure, path, f"{type(error).__name__}: {error}"), {}

    loaded, scope = attempt(path, lambda: execute(path), "broken")
    found = [(name, test) for name, test in scope.items() if name.startswith("test_")]
    results = [attempt(f"{path}::{name}", test, "failed")[0] for name, test in found]
    return results if loaded.passed else [loaded]


@contextmanager
def working(project, **brief):
    brief = {"id": "F1", "goal": "Add up", "scope": ["**"], "checks": ["sh check.sh"], **brief}
    with Run.start(roles.mission_worker, brief, **project.ports) as run:
        run.briefing()
        yield run


def finish(run):
    return run.call("finish", {"summary": "All tests pass."})


def declare(run, *names, **more):
    return run.call("change_tests", {"tests": names, "reason": "Prices are in euros.", **more})


def play(project, *edits, declared=(), **brief):
    """The reply to finishing after these edits, and the handoff's lines."""
    with working(project, **brief) as run:
        project.commit(*edits)
        if declared:
            reply = declare(run, *declared)
            assert reply.ok, reply.text
        reply = finish(run)
    return reply, [line for section in run.handoff.sections for line in section.lines]


def refused(reply):
    """The tests that each refusing guard names."""
    named = {}
    for unmet in reply.unmet:
        named.setdefault(unmet.code, []).extend(unmet.facts.get("tests", ()))
    return named


def risks(run):
    return [line for part in run.handoff.sections if part.kind == "risk" for line in part.lines]


def purposes(run):
    """Why each check was run."""
    noted = (event for event in run.events if getattr(event, "subject", "") == "check_run")
    return [event.data["purpose"] for event in noted]
