"""A pytest plugin that writes a result for each test. It comes after `python_report.py`."""

import os
from os.path import relpath
from typing import TYPE_CHECKING, Any, Iterator  # noqa: UP035

import pytest

if TYPE_CHECKING:
    from .python_report import DETAIL, ReportFile, is_asked, parts_of

NO_TESTS_RUN = ("help", "version", "collectonly", "markers", "showfixtures", "cacheshow")
RUNNER_MODULES = ("_pytest", "pytest", "pluggy", "unittest", "doctest", "builtins")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    # The report begins before any of the project's code can end the process.
    if is_asked():
        early_config.pluginmanager.register(Reporter(), "rolebound-reporter")


class Reporter:
    def __init__(self) -> None:
        self.report = ReportFile("pytest")
        self.rootdir = self.report.root
        self.hooks: set[str] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        option = config.option
        # An xdist worker's results reach the controller, which reports them.
        if hasattr(config, "workerinput") or any(getattr(option, o, None) for o in NO_TESTS_RUN):
            self.report.withdraw()
        self.rootdir = os.path.realpath(str(getattr(config, "rootpath", None) or config.rootdir))
        # One failure must not hide the other results.
        option.continue_on_collection_errors = True
        option.maxfail = 0
        option.stepwise = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        self.report.hide()  # Not sooner: xdist has started its workers only by now.

    def pytest_collection_modifyitems(self, items: Any) -> None:
        if self.report.only:
            items[:] = [i for i in items if self.report.wants(i.nodeid, self.file(i.location[0]))]

    def pytest_collection_finish(self, session: Any) -> None:
        self.report.say(collected=[item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Any) -> None:
        self.report.say(collected=list(ids))

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.result(report, "broken" if report.failed else "skipped", report.fspath)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Iterator[None]:
        raised = call.excinfo
        outcome: Any = yield
        raised = raised or call.excinfo
        if raised and not outcome.excinfo:
            outcome.get_result().rolebound_raised = describe(raised)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed or (report.passed and hasattr(report, "rolebound_raised")):
            self.result(report, "failed", report.location[0])
            if hasattr(report, "context"):
                self.report.say(failed_subtest_of=[report.nodeid])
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
            detail = failure(report)
        elif outcome != "passed":
            detail = reason_for_skipping(report)
        self.report.result(report.nodeid or ".", outcome, self.file(path), detail)

    def file(self, path: str) -> str:
        return relpath(os.path.join(self.rootdir, path), self.report.root)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.hooks.update(getattr(node, "workeroutput", {}).get("rolebound_hooks", ()))

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        hooks = sorted(self.hooks.union(self.runner_parts(session.config.pluginmanager)))
        getattr(session.config, "workeroutput", {})["rolebound_hooks"] = hooks
        if self.report.only and exitstatus == 5:
            session.exitstatus = 0  # The named tests may be in a later command of the same check.
        stopped = {2: "was interrupted", 3: "had an internal error", 4: "was called wrongly"}
        end = f"pytest {stopped[exitstatus]}" if exitstatus in stopped else ""
        self.report.say(hooks=hooks, end=end)

    def runner_parts(self, manager: Any) -> Iterator[str]:
        """The project's files whose code is a hook of pytest, or has replaced a part of it."""
        hooks = [
            getattr(hook.function, "__func__", hook.function)
            for caller in vars(manager.hook).values()
            for hook in getattr(caller, "get_hookimpls", list)()
        ]
        return self.report.project_files([*hooks, *parts_of(*RUNNER_MODULES)])

    def pytest_unconfigure(self) -> None:
        self.report.close()


def describe(raised: Any) -> str:
    try:
        return str(raised.exconly())
    except Exception:  # Some versions give a skipped subtest an exception that is only half made.
        return "an exception that pytest cannot show"


def failure(report: Any) -> str:
    """The end of the traceback. Where that lacks the exception, the exception too."""
    text: str = report.longreprtext[-DETAIL:]
    crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
    raised = crash or getattr(report, "rolebound_raised", "")
    # A long diff or the values of locals can push it out, and `--tb=no` leaves it out.
    headline = raised.partition("\n")[0][: DETAIL // 3]
    if headline in text:
        return text
    return f"{text[-(DETAIL // 2) :]}\n{raised[: DETAIL // 3]}".strip()


def reason_for_skipping(report: Any) -> str:
    if isinstance(report.longrepr, (tuple, list)):  # The file, the line and the reason.
        reason = str(report.longrepr[-1])
        return reason[len("Skipped: ") :] if reason.startswith("Skipped: ") else reason
    return str(getattr(report, "wasxfail", ""))
