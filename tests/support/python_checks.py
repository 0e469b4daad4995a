"""Running one real check in a scratch checkout, to see what its runners report."""

import os
import subprocess

from rolebound.executors import SubprocessExecutor
from rolebound.ports import Command
from rolebound.runners import Request, Response
from rolebound.runners._registry import installed
from rolebound.runners._results import merge
from rolebound.runners._session import ask, hear
from rolebound.workspaces import GitWorkspace
from tests.support.proof import OnDisk


class Checked:
    """A check that has run on the last commit of the repository in a folder."""

    def __init__(self, folder, command, only=(), runners=None):
        workspace, executor = GitWorkspace(folder), SubprocessExecutor()
        workspace.claim("run")
        tree = workspace.begin("run").snapshot.tree
        try:
            with workspace.checkout(tree) as checkout:
                inherited, files = executor.environment(), tuple(workspace.files(tree))
                request = Request(checkout, inherited, only, command, files=files)
                ask(runners or installed(), request)
                line = Command(argv=("bash", "-c", command), cwd=checkout.folder, env=request.env)
                outcome = executor.run(checkout.prepare(line, inherited))
                request.clean_up()
                self.reports = hear(installed(), Response(checkout, lambda paths: {}, 0, "", ""))
                self.output = (outcome.stdout + outcome.stderr).decode()
                self.output = self.output.replace(checkout.folder, "")
        finally:
            workspace.release("run")
        self.exit_code = outcome.exit_code
        self.tests = merge(test for report in self.reports for test in report.tests)
        self.outcomes = {id: test.outcome for id, test in self.tests.items()}
        self.problems = [problem for report in self.reports for problem in report.problems]


def check(folder, files, command, only=()):
    OnDisk(folder, files)
    return Checked(folder, command, only)


def run_by_hand(folder, command):
    """The exit code and output of a command that nothing has asked for a report."""
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(["bash", "-c", command], cwd=folder, env=env, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode().replace(str(folder), "")
