"""Writes a result for each test. This file is copied to wherever the checks run.

It is loaded by the project's own Python and pytest, however old, and so imports only the standard
library and pytest, and keeps to the syntax of Python 3.6.
"""

import json
import os
import sys
import tempfile
from types import FunctionType
from typing import Any, Iterator  # noqa: UP035

import pytest

REPORTS, ROOT, ONLY = "ROLEBOUND_REPORTS", "ROLEBOUND_ROOT", "ROLEBOUND_ONLY"
NO_TESTS_RUN = ("help", "version", "collectonly", "markers", "showfixtures", "cacheshow")
RUNNER_MODULES = ("_pytest", "pytest", "pluggy", "unittest", "doctest", "builtins")

# A test may patch these where they live.
write, dumps, relpath = os.write, json.JSONEncoder().encode, os.path.relpath


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    # The report begins before any of the project's code can end the process.
    if os.environ.get(REPORTS):
        early_config.pluginmanager.register(Reporter(), "rolebound-reporter")


class Reporter:
    def __init__(self) -> None:
        self.root = os.path.realpath(os.environ[ROOT])
        self.rootdir = self.root
        self.only = os.environ.get(ONLY)
        self.hidden: dict[str, str] = {}
        self.hooks: set[str] = set()
        self.fd, self.path = tempfile.mkstemp(".jsonl", "pytest-", os.environ[REPORTS])
        self.say(start=True)

    def say(self, **line: Any) -> None:
        if self.path:
            write(self.fd, (dumps(line) + "\n").encode())

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        option = config.option
        # An xdist worker's results reach the controller, which reports them.
        if hasattr(config, "workerinput") or any(getattr(option, o, None) for o in NO_TESTS_RUN):
            os.unlink(self.path)
            self.path = ""
        self.rootdir = os.path.realpath(str(getattr(config, "rootpath", None) or config.rootdir))
        # One failure must not hide the other results.
        option.continue_on_collection_errors = True
        option.maxfail = 0
        option.stepwise = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        # A pytest that the suite itself starts is not ours. xdist has started its workers by now.
        self.hidden = {name: os.environ.pop(name, "") for name in (REPORTS, "PYTEST_PLUGINS")}
        others = [name for name in self.hidden["PYTEST_PLUGINS"].split(",") if name != __name__]
        if any(others):
            os.environ["PYTEST_PLUGINS"] = ",".join(others)

    def pytest_collection_modifyitems(self, items: Any) -> None:
        if self.only:
            with open(self.only, encoding="utf-8") as file:
                names = json.load(file)
            items[:] = [
                item
                for item in items
                if any(name in item.nodeid or name in self.file(item.location[0]) for name in names)
            ]

    def pytest_collection_finish(self, session: Any) -> None:
        self.say(collected=[item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Any) -> None:
        self.say(collected=list(ids))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.result(report, "broken" if report.failed else "skipped", report.fspath)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Iterator[None]:
        raised = call.excinfo
        outcome: Any = yield
        raised = raised or call.excinfo
        if raised and not outcome.excinfo:
            outcome.get_result().rolebound_raised = raised.exconly()

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed or (report.passed and hasattr(report, "rolebound_raised")):
            self.result(report, "failed", report.location[0])
        elif hasattr(report, "context"):
            pass  # A subtest that did not fail says nothing of the whole test.
        elif report.skipped:
            outcome = "xfailed" if hasattr(report, "wasxfail") else "skipped"
            self.result(report, outcome, report.location[0])
        elif report.passed and report.when == "call":
            self.result(report, "passed", report.location[0])

    def result(self, report: Any, outcome: str, path: str) -> None:
        detail = ""
        if outcome in ("failed", "broken"):
            detail = report.longreprtext or getattr(report, "rolebound_raised", "")
        self.say(
            id=report.nodeid or ".", outcome=outcome, file=self.file(path), detail=detail[-1500:]
        )

    def file(self, path: str) -> str:
        return relpath(os.path.join(self.rootdir, path), self.root)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.hooks.update(getattr(node, "workeroutput", {}).get("rolebound_hooks", ()))

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        hooks = sorted(self.hooks.union(self.runner_parts(session.config.pluginmanager)))
        getattr(session.config, "workeroutput", {})["rolebound_hooks"] = hooks
        if self.only and exitstatus == 5:
            session.exitstatus = 0  # The named tests may be in a later command of the same check.
        stopped = {2: "was interrupted", 3: "had an internal error", 4: "was called wrongly"}
        self.say(hooks=hooks, end=f"pytest {stopped[exitstatus]}" if exitstatus in stopped else "")

    def runner_parts(self, manager: Any) -> Iterator[str]:
        """The project's files whose code is a hook of pytest, or has replaced a part of it."""
        parts = [
            getattr(hook.function, "__func__", hook.function)
            for caller in vars(manager.hook).values()
            for hook in getattr(caller, "get_hookimpls", list)()
        ]
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in RUNNER_MODULES:
                for value in list(getattr(module, "__dict__", {}).values()):
                    parts += vars(value).values() if issubclass(type(value), type) else [value]
        wrappers = (classmethod, staticmethod)
        for part in parts:
            function = part.fget if type(part) is property else part
            function = part.__func__ if type(part) in wrappers else function
            if type(function) is FunctionType and function.__code__.co_filename.endswith(".py"):
                path = function.__code__.co_filename
                if path.startswith(self.root + os.sep) and "site-packages" not in path:
                    yield relpath(path, self.root)

    def pytest_unconfigure(self) -> None:
        os.close(self.fd)
        os.environ.update(self.hidden)  # A script may call pytest.main again.
