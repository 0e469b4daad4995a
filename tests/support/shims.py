"""Running a command in a folder as a check is run, and hearing what the runners made of it."""

import os
import re
import subprocess
from types import SimpleNamespace

from rolebound.runners import Request, Response
from rolebound.runners._formats import uncoloured
from rolebound.runners._registry import installed
from rolebound.runners._session import ask, hear
from rolebound.testproof.checks import CheckResult, Suite
from rolebound.workspaces._disk import DiskCheckout


class Project:
    def __init__(self, folder, files):
        self.folder, self.exchange, self.files = folder / "a project", folder / "an exchange", {}
        self.write(files)

    def write(self, files):
        self.files |= files
        for path, text in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)

    def plainly(self, command, env=()):
        argv, env = ["bash", "-o", "pipefail", "-c", command], {**os.environ, **dict(env)}
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        return subprocess.run(argv, cwd=self.folder, env=env, check=False, **options)

    def check(self, command, only=(), env=()):
        checkout = DiskCheckout(str(self.folder), str(self.exchange), {}, dict)
        request = Request(
            checkout, {**os.environ, **dict(env)}, only, command, files=tuple(self.files)
        )
        ask(installed(), request)
        done = self.plainly(command, {**dict(env), **request.env})
        request.clean_up()
        response = Response(
            checkout,
            lambda paths: {path: self.files[path].encode() for path in paths},
            exit_code=done.returncode,
            stdout=uncoloured(done.stdout),
            stderr=uncoloured(done.stderr),
            script=command,
            files=tuple(self.files),
        )
        reports = [report for report in hear(installed(), response) if report.findings is None]
        tests = tuple(test for report in reports for test in report.tests)
        suite = Suite((CheckResult(command=command, exit_code=done.returncode, tests=tests),))
        return SimpleNamespace(
            done=done,
            tests=suite.tests,
            fate=suite.fate,
            outcomes={id: test.outcome for id, test in suite.tests.items()},
            problems=[problem for report in reports for problem in report.problems],
        )


def seen(done):
    """What a person would see of a command, less its timings and its thread numbers."""
    streams = (
        re.sub(r" *\d+\.\d+s|\(cached\)| \(\d+\)", "", s) for s in (done.stdout, done.stderr)
    )
    return (done.returncode, *streams)
