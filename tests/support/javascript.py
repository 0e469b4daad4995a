"""Running JavaScript's real tools once, and reading what they report."""

import os
import subprocess
from pathlib import Path

import pytest

from rolebound.runners import Request, Response
from rolebound.runners._registry import installed
from rolebound.runners._results import merge
from rolebound.runners._session import ask, hear
from tests.support.programs import IN_CI

MODULES = os.environ.get("NODE_MODULES", "")
needs_modules = pytest.mark.skipif(not (MODULES or IN_CI), reason="needs scripts/toolchains")


class Folder:
    """A project in a plain folder, as much of a checkout as runners need."""

    def __init__(self, parent, files):
        self.folder, self.exchange = str(parent / "the shop"), str(parent / "the exchange")
        for path, text in files.items():
            self.put(f"{self.folder}/{path}", text.encode())
        if MODULES:
            Path(self.folder, "node_modules").symlink_to(MODULES)

    def put(self, path, data):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(data)

    def take(self, pattern, limit):
        paths = list(Path("/").glob(pattern.lstrip("/")))
        found = {str(path): path.read_bytes() for path in paths}
        for path in paths:
            path.unlink()
        return found

    def run(self, command, only=(), script=""):
        """Sets `tests`, `outcomes`, `problems`, `tools`, `exit_code` and `output`."""
        inherited = {**os.environ, "PATH": f"{MODULES}/.bin:{os.environ['PATH']}", "CI": "false"}
        request = Request(self, inherited, only, f"{command}\n{script}")
        ask(installed(), request)
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=inherited | request.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        response = Response(self, lambda paths: {}, done.returncode, done.stdout, done.stderr)
        reports = hear(installed(), response)
        self.tests = merge(test for report in reports for test in report.tests)
        self.outcomes = {id: test.outcome for id, test in self.tests.items()}
        self.problems = [problem for report in reports for problem in report.problems]
        self.tools = {report.tool for report in reports}
        self.exit_code, self.output = done.returncode, done.stdout + done.stderr
        return self
