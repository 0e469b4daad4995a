"""`go test`. A test's id is `FILE::TestName`, and a subtest's `FILE::TestName/sub`.

A shim records each `go test` command, and the verbose output of each package's test binary.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from attrs import Factory, define, frozen

from rolebound.runners import Report, Request, Response, Runner, TestResult, _shims
from rolebound.runners._results import DETAIL, TestOutcome, merge
from rolebound.runners._shims import Record
from rolebound.runners.languages.go import GO

_OUTCOMES: dict[str, TestOutcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
# These may follow output that did not end its line.
_TURN = re.compile(r"=== (RUN|PAUSE|CONT|NAME) +(\S*)$")
_ENDED = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(\d.*\)$")
_FUNCTION = re.compile(rb"(?m)^func\s+((?:Test|Example|Fuzz)[^\s(]*)\s*\(")
_NOT_BUILT = re.compile(r"(?m)^FAIL\s+(\S+) \[(build|setup) failed\]")
_MODULE = re.compile(r'(?m)^\s*module\s+"?([^\s"]+)')


def ask(request: Request) -> None:
    if not any(path.endswith("_test.go") for path in request.files):
        return
    _shims.install(request, "go", "go-test")
    named = [re.search(r"_test\.go::(\w+)", name) for name in request.only]
    if named and all(named):
        names = sorted({match[1] for match in named if match})
        request.env["ROLEBOUND_GO_RUN"] = f"^({'|'.join(names)})$"


def read(response: Response) -> Iterator[Report]:
    commands = _shims.records(response, "go/commands").values()
    runs = _shims.records(response, "go/packages").values()
    if not commands and not runs:
        return
    reports = [_read_run(_package(response, run.get("folder", "")), run) for run in runs]
    tests = [test for report in reports for test in report.tests]
    if "rerun-fails" in response.script:  # For gotestsum, a test's last attempt stands.
        tests = list({test.id: test for test in tests}.values())
    for command in commands or [{"out": response.stdout, "err": response.stderr}]:
        tests += _not_built(response, command)
    if reports or tests:
        yield Report(tuple(tests), tuple(p for report in reports for p in report.problems))


@frozen
class _Package:
    folder: str
    homes: Mapping[str, str]
    """The file of each test function."""

    def result(self, name: str, outcome: TestOutcome, detail: str = "") -> TestResult:
        file = self.homes.get(name.partition("/")[0], "")
        return TestResult(f"{file or self.folder}::{name}", outcome, file, detail)

    def broken(self, detail: str) -> list[TestResult]:
        places = sorted({*self.homes.values()}) or [self.folder]
        return [TestResult(place, "broken", place, detail[:DETAIL]) for place in places]


def _package(response: Response, folder: str) -> _Package:
    folder = _shims.local(response, folder)
    tests = (path for path in response.files if path.endswith("_test.go"))
    files = sorted(path for path in tests if (posixpath.dirname(path) or ".") == folder)
    sources = response.read(files)
    homes: dict[str, str] = {}
    for path in files:
        for name in _FUNCTION.findall(sources.get(path, b"")):
            homes.setdefault(name.decode(errors="replace"), path)
    return _Package(folder, homes)


@define
class _Log:
    """What a test binary printed with -test.v."""

    outcomes: dict[str, TestOutcome] = Factory(dict)
    said: dict[str, list[str]] = Factory(dict)
    running: str = ""
    verdict: str = ""
    """PASS or FAIL, if the binary reached its end."""

    def read(self, line: str) -> None:
        if turn := _TURN.search(line):
            self.running, self.verdict = turn[2], ""
            if turn[1] == "RUN" and self.outcomes.get(turn[2]) != "failed":
                self.outcomes[turn[2]] = "unrun"
        elif (ended := _ENDED.search(line)) and ended[2] in self.outcomes:
            self._end(ended[2], _OUTCOMES[ended[1]])
        elif line in ("PASS", "FAIL"):
            self.running, self.verdict = "", line
        else:
            self.said.setdefault(self.running, []).append(line)

    def _end(self, name: str, outcome: TestOutcome) -> None:
        if self.outcomes[name] != "failed":  # With -count, one failure is enough.
            self.outcomes[name] = outcome
        # An example's output and a panic follow the line that says that the test failed.
        self.running = name if outcome == "failed" else ""

    def blame_the_running_test(self) -> None:
        for name in self.outcomes:
            if f"{self.running}/".startswith(f"{name}/"):
                self.outcomes[name] = "failed"

    def detail(self, name: str) -> str:
        """What a test said, or else what its failed subtests did."""
        failed = (n for n, outcome in self.outcomes.items() if outcome == "failed")
        inner = (n for n in failed if n.startswith(f"{name}/"))
        lines = self.said.get(name) or [line for n in inner for line in self.said.get(n, ())]
        text = "\n".join(line.removeprefix("    ") for line in lines)
        before_the_stacks = re.split(r"\n+goroutine \d+ .*\[", text)[0]
        return before_the_stacks.strip()[-DETAIL:]


def _read_log(text: str, *, exited_well: bool) -> _Log:
    log = _Log()
    for line in re.sub("[\x0e\x0f\x16]", "", text).splitlines():  # The marks of `go test -json`.
        log.read(line)
    if log.verdict == "PASS":
        # Any failure was that of a test which a test ran, as those of test libraries do.
        log.outcomes = {n: o for n, o in log.outcomes.items() if o in ("passed", "skipped")}
    elif not log.verdict and not exited_well:
        log.blame_the_running_test()
    return log


def _read_run(package: _Package, run: Record) -> Report:
    status = _shims.status(run)
    first = _read_log(_shims.output(run), exited_well=status == 0)
    if status and not first.outcomes and not first.verdict:
        return Report(tuple(package.broken(first.detail(""))))
    more = (text for suffix, text in run.items() if suffix.startswith("more"))
    logs = [first, *(_read_log(text, exited_well=False) for text in more)]
    tests = {name: package.result(name, "unrun") for name in run.get("list", "").split()}
    for log in logs:
        for name, outcome in log.outcomes.items():
            detail = log.detail(name) if outcome == "failed" else ""
            tests[name] = package.result(name, outcome, detail)
    results = list(tests.values())
    if (status or first.verdict == "FAIL") and not any(test.red for test in results):
        results.append(package.result("TestMain", "failed", first.detail("")))
    return Report(tuple(results), _problems(package, results, ended=bool(first.verdict or status)))


def _problems(package: _Package, tests: list[TestResult], *, ended: bool) -> tuple[str, ...]:
    which = "the root package" if package.folder == "." else package.folder
    if unrun := sum(test.outcome == "unrun" for test in tests):
        return (f"the test binary of {which} stopped with {unrun} of its tests not run",)
    return () if ended else (f"the test binary of {which} exited before its tests had ended",)


def _not_built(response: Response, command: Record) -> list[TestResult]:
    """A result for each test file of the packages that did not compile."""
    text = "".join(map(_without_json, _shims.output(command).splitlines(keepends=True)))
    failures = dict(_NOT_BUILT.findall(text))
    errors = _compiler_errors(text)
    every_error = "\n".join(errors.values()) or text.strip()
    results = []
    for import_path in failures:
        package = _package(response, _folder_of(response, import_path))
        results += package.broken(errors.get(import_path) or every_error)
    # Go stops before it runs anything if it cannot load a package, or its module.
    if _shims.status(command) and "ran" not in command and "build" not in failures.values():
        folder = _shims.local(response, command.get("folder", ""))
        results.append(TestResult(folder, "broken", "", every_error[:DETAIL]))
    return list(merge(results).values())


def _without_json(line: str) -> str:
    if line.startswith('{"'):
        with suppress(ValueError, RecursionError):
            return str(json.loads(line).get("Output", ""))
    return line


def _compiler_errors(text: str) -> dict[str, str]:
    """By import path. Each package's follow a line such as `# shop_test [shop.test]`."""
    errors: dict[str, str] = {}
    for name, lines in re.findall(r"(?m)^# \[?([^\s\]]+).*\n((?:(?:\S+:\d+|\t|vet: ).*\n)+)", text):
        name = name.removesuffix("_test")
        errors[name] = f"{errors.get(name, '')}\n{lines}".strip()
    return errors


def _folder_of(response: Response, import_path: str) -> str:
    manifests = [path for path in response.files if posixpath.basename(path) == "go.mod"]
    folders = []
    for path, data in response.read(manifests).items():
        module = _MODULE.search(data.decode(errors="replace"))
        if module and f"{import_path}/".startswith(f"{module[1]}/"):
            within = import_path.removeprefix(module[1]).lstrip("/")
            folders.append((len(module[1]), posixpath.join(posixpath.dirname(path), within)))
    return max(folders)[1] if folders else import_path


RUNNER = Runner(
    name="go",
    command=r"\bgo\)? test\b|\bgotestsum\b|\$[({]GO\w*[)}] test\b",
    ask=ask,
    read=read,
    test_files="*_test.go **/testdata/ *.golden",
    settings="**/go.env",
    languages=GO,
    missing_name=(
        r"\bundefined: |\bundefined \(type |\bunknown field |is not in (std|GOROOT)"
        r"|no required module provides|no non-test Go files"
    ),
)
