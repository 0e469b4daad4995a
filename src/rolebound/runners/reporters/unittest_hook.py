"""Has unittest write a result for each test. It comes after `python_report.py`.

Whatever starts the tests, it hands a suite a result object. So the outermost run of a suite is
the run, and that object's methods are told every outcome, even from Django's parallel workers.
"""

import atexit
import functools
import os
import re
import sys
import traceback
import unittest
from os.path import isfile, realpath, relpath
from typing import TYPE_CHECKING, Any, Callable, Iterator, NamedTuple  # noqa: UP035

if TYPE_CHECKING:
    from .python_report import ReportFile, is_asked, parts_of

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "xfailed",
}
FIXTURE = re.compile(r"(setUp|tearDown)(?:Class|Module) \((.+)\)")


class Process:
    """Kept here as well as in the environment, which a test may put back."""

    is_busy = False
    has_reported = False


class Name(NamedTuple):
    id: str
    file: str


# Naming tests as pytest does.


class Namer:
    def __init__(self, root: str) -> None:
        self.root = root
        self.folder = os.getcwd()  # A test may move, and a module's path may be relative.
        self.paths: dict[str, str] = {}

    def test(self, test: Any) -> Name:
        if stands_for_a_module(test):
            return self.unloaded(getattr(test, "rolebound_name", test._testMethodName))
        if hasattr(test, "_dt_test"):
            doctest = test._dt_test
            file = self.path(doctest.filename or doctest.name)
            return Name(f"{file}::{doctest.name}", file)
        if hasattr(test, "_testFunc"):
            module, names = getattr(test._testFunc, "__module__", ""), [test.id()]
        else:
            module = type(test).__module__
            holders = type(test).__qualname__.rpartition("<locals>.")[2].split(".")
            names = [*holders, getattr(test, "_testMethodName", None) or own_id(test)]
        file = self.module(module)
        return Name("::".join([file, *names]), file)

    def module(self, name: str) -> str:
        path = getattr(sys.modules.get(name), "__file__", None)
        return self.path(path) if path else name.replace(".", "/") + ".py"

    def unloaded(self, dotted: str) -> Name:
        """The file that could not be imported, or the name in it that was not found."""
        parts = dotted.split(".")
        for length in range(len(parts), 0, -1):
            module = ".".join(parts[:length])
            path = self.find(parts[:length])
            is_loaded = module in sys.modules
            if path and not (is_loaded and path.endswith("__init__.py") and module != dotted):
                file = self.path(path)
                return Name("::".join([file, *parts[length:]]) if is_loaded else file, file)
        file = "/".join(parts) + ".py"
        return Name(file, file)

    def find(self, parts: "list[str]") -> str:
        stems = [os.path.join(self.folder, entry, *parts) for entry in sys.path]
        paths = [stem + suffix for stem in stems for suffix in ("/__init__.py", ".py")]
        return next(filter(isfile, paths), "")

    def path(self, path: str) -> str:
        if path not in self.paths:
            full = realpath(os.path.join(self.folder, path))
            _, is_installed, within = full.rpartition("/site-packages/")
            is_ours = full.startswith(self.root + os.sep)
            local = relpath(full, self.root) if is_ours else full
            self.paths[path] = within if is_installed else local
        return self.paths[path]


def stands_for_a_module(test: Any) -> bool:
    """Whether the loader made it up, for a module that failed or was skipped on import."""
    return type(test).__module__ == "unittest.loader"


def own_id(test: Any) -> str:
    try:
        return str(test.id())
    except Exception:
        return type(test).__name__


def cases(test: Any) -> Iterator[Any]:
    if isinstance(test, unittest.BaseTestSuite):
        for member in test:
            yield from cases(member)
    elif test is not None:  # A suite forgets the tests that it has run.
        yield test


def describe(error: Any) -> str:
    """A traceback as unittest shows it, without unittest's own frames."""
    try:
        kind, value, trace = error
        frames = [f for f in traceback.walk_tb(trace) if "__unittest" not in f[0].f_globals]
        stack = traceback.StackSummary.extract(iter(frames)).format()
        message = "".join(traceback.format_exception_only(kind, value))
    except Exception:  # Other runners pass other things.
        return str(error)
    # Only the end is kept, and a long diff must not push out the line that says what is wrong.
    return "".join(stack) + shortened(message).rstrip()


def shortened(message: str) -> str:
    return message if len(message) < 1000 else f"{message[:500]}\n...\n{message[-500:]}"


# Running.


class Run:
    """One run of a suite."""

    def __init__(self, report: "ReportFile") -> None:
        self.report = report
        self.namer = Namer(report.root)
        self.classes: dict[Name, str] = {}  # Of each collected test, with its module's name.
        self.by_own_id: dict[str, Name] = {}
        self.started: set[Name] = set()
        self.ended: set[Name] = set()
        self.subtests: dict[Name, tuple[str, str]] = {}
        self.before_start: dict[str, tuple[str, str]] = {}

    def collect(self, suite: Any) -> None:
        self.prepare(suite)
        for test in cases(suite):
            name = self.namer.test(test)
            self.classes[name] = f"{type(test).__module__}.{type(test).__qualname__}"
            self.by_own_id[own_id(test)] = name
        self.report.say(collected=[name.id for name in self.classes])

    def prepare(self, suite: Any) -> None:
        """Drop the tests that are not wanted, and let no failure hide the other results."""
        if not isinstance(suite, unittest.BaseTestSuite):
            return
        if getattr(suite, "failfast", False):  # Django's parallel suite tells its workers.
            vars(suite)["failfast"] = False
        if self.report.only and hasattr(suite, "_tests"):
            suite._tests = [test for test in suite._tests if self.wants(test)]
        for member in suite:
            self.prepare(member)

    def wants(self, test: Any) -> bool:
        is_case = isinstance(test, unittest.TestCase) and not stands_for_a_module(test)
        return not is_case or self.report.wants(*self.namer.test(test))

    def listeners(self) -> "dict[str, Callable[..., None]]":
        """What to do when each method of the result object is called."""
        listeners: dict[str, Callable[..., None]] = {
            method: functools.partial(self.on_outcome, method) for method in OUTCOMES
        }
        listeners.update(startTest=self.on_start, addSubTest=self.on_subtest, stopTest=self.on_stop)
        return listeners

    def name(self, test: Any) -> Name:
        name = self.namer.test(test)
        # A result from another process comes with a stand-in that has only the test's own id.
        return name if name in self.classes else self.by_own_id.get(own_id(test), name)

    def on_start(self, test: Any) -> None:
        self.started.add(self.name(test))

    def on_outcome(self, method: str, test: Any, cause: Any = None, *_: Any) -> None:
        outcome, detail = OUTCOMES[method], ""
        if method == "addUnexpectedSuccess":
            detail = "It was expected to fail, and passed."
        elif cause is not None:
            detail = str(cause) if outcome == "skipped" else describe(cause)
        fixture = FIXTURE.fullmatch(own_id(test))
        if fixture:
            self.on_fixture(fixture.group(1), fixture.group(2), outcome, detail)
        elif hasattr(test, "test_case") and hasattr(test, "params") and outcome == "skipped":
            self.subtests.setdefault(self.name(test.test_case), (outcome, detail))
        elif stands_for_a_module(test) and outcome == "failed":
            self.end(self.name(test), "broken", detail)
        else:
            self.on_own_outcome(self.name(test), outcome, detail)

    def on_own_outcome(self, name: Name, outcome: str, detail: str) -> None:
        if name not in self.started and name in self.classes and outcome != "passed":
            # Django's parallel workers put what setUpClass raised down to one test of the class.
            self.before_start[self.classes[name]] = (outcome, detail)
        self.end(name, outcome, detail)

    def on_fixture(self, step: str, holder: str, outcome: str, detail: str) -> None:
        """As in pytest, a set-up counts for each of its tests, and a tear-down for the last."""
        names = [n for n, c in self.classes.items() if holder in (c, c.rpartition(".")[0])]
        if step == "tearDown":
            names = [name for name in names if name in self.ended][-1:]
        for name in names or [Name(holder, "")]:
            self.end(name, outcome, detail)

    def on_subtest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is None:
            self.subtests[self.name(test)] = ("passed", "")
        else:
            self.end(self.name(test), "failed", f"{subtest}\n{describe(error)}")
            self.report.say(failed_subtest_of=[self.name(test).id])

    def on_stop(self, test: Any) -> None:
        name = self.name(test)
        # unittest gives no outcome to a test that skipped a subtest.
        if name in self.subtests and name not in self.ended:
            self.end(name, *self.subtests[name])

    def end(self, name: Name, outcome: str, detail: str) -> None:
        self.ended.add(name)
        self.report.result(name.id, outcome, name.file, detail)

    def finish(self) -> None:
        for name, holder in self.classes.items():
            if name not in self.ended and holder in self.before_start:
                self.end(name, *self.before_start[holder])
        hooks = set(self.report.project_files(parts_of("unittest", "doctest", "builtins")))
        self.report.say(hooks=sorted(hooks), end="")


def listen(result: Any, method: str, listener: Callable[..., None]) -> None:
    original = getattr(result, method)

    @functools.wraps(original)
    def both(*args: Any, **keywords: Any) -> Any:
        listener(*args, *keywords.values())
        return original(*args, **keywords)

    vars(result)[method] = both


def run_and_report(report: "ReportFile", original: Any, suite: Any, result: Any) -> Any:
    run = Run(report)
    run.collect(suite)
    listeners = {m: listener for m, listener in run.listeners().items() if hasattr(result, m)}
    own_methods = {method: vars(result)[method] for method in listeners if method in vars(result)}
    for method, listener in listeners.items():
        listen(result, method, listener)
    if getattr(result, "failfast", False):
        result.failfast = False
    try:
        returned = original(suite, result)
    finally:
        for method in listeners:
            vars(result).pop(method, None)
        vars(result).update(own_methods)
    if report.only and getattr(result, "testsRun", None) == 0:
        # To run nothing is an error, but the named tests may be in a later command of the check.
        result.testsRun = 1
    run.finish()
    return returned


def enter() -> "ReportFile":
    report = ReportFile("unittest")
    report.hide()
    Process.is_busy = True
    return report


def leave(report: "ReportFile") -> None:
    Process.is_busy = False
    Process.has_reported |= bool(report.path)
    report.close()


def is_a_result(result: Any) -> bool:
    """pytest passes itself in place of one, and has its own reporter."""
    is_pytest = hasattr(result, "nodeid")
    return hasattr(result, "addError") and hasattr(result, "__dict__") and not is_pytest


def reporting(original: Any) -> Any:
    @functools.wraps(original)
    def run(test: Any, *args: Any, **keywords: Any) -> Any:
        given = [*args, *keywords.values()]
        if Process.is_busy or not (is_asked() and len(given) == 1 and is_a_result(given[0])):
            return original(test, *args, **keywords)
        report = enter()
        try:
            return run_and_report(report, original, test, given[0])
        finally:
            leave(report)

    return run


# Loading. It has a report of its own, which is left only if the process ends there.


def loading(original: Any, dotted_name: Callable[..., str]) -> Any:
    @functools.wraps(original)
    def load(loader: Any, *args: Any, **keywords: Any) -> Any:
        dotted = dotted_name(*args, **keywords)
        if Process.is_busy or not is_asked():
            return labelled(original(loader, *args, **keywords), dotted)
        report = enter()
        try:
            suite = original(loader, *args, **keywords)
            report.withdraw()
            return labelled(suite, dotted)
        except BaseException:
            if dotted:
                report_broken(report, Namer(report.root).unloaded(dotted), sys.exc_info())
            else:
                report.say(end="unittest could not look for tests: " + repr(sys.exc_info()[1]))
            raise
        finally:
            leave(report)

    return load


def full_name(name: str, module: Any = None) -> str:
    return f"{module.__name__}.{name}" if hasattr(module, "__name__") else name


def labelled(suite: Any, dotted: str) -> Any:
    """The stand-in for a module that was asked for by name has only the last part of that name."""
    members: Any = getattr(suite, "_tests", [])
    if dotted and len(members) == 1 and stands_for_a_module(members[0]):
        members[0].rolebound_name = dotted
    return suite


def report_broken(report: "ReportFile", name: Name, error: Any) -> None:
    report.result(name.id, "broken", name.file, describe(error))
    report.say(end="unittest stopped at a module that it could not import")


def report_a_script_that_crashed(script: str) -> None:
    """A file of tests that is run as a script may never get as far as `unittest.main()`."""
    error = getattr(sys, "last_value", None)
    if error is None or Process.has_reported or not is_asked():
        return
    with open(script, "rb") as file:
        is_tests = re.search(rb"(?m)^\s*class .*TestCase", file.read())
    if is_tests:
        report = ReportFile("unittest")
        path = Namer(report.root).path(script)
        report_broken(report, Name(path, path), (type(error), error, error.__traceback__))
        report.close()


def install() -> None:
    entries: list[tuple[Any, str]] = [
        (unittest.BaseTestSuite, "__call__"),
        (unittest.BaseTestSuite, "run"),
        (unittest.TestSuite, "run"),
        (unittest.TestCase, "__call__"),
    ]
    for holder, method in entries:
        setattr(holder, method, reporting(getattr(holder, method)))
    loader: Any = unittest.TestLoader
    loader.discover = loading(loader.discover, lambda *args, **keywords: "")
    loader.loadTestsFromName = loading(loader.loadTestsFromName, full_name)
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    if script and isfile(script):
        atexit.register(report_a_script_that_crashed, realpath(script))


if __name__ == "rolebound_after_import":
    install()
