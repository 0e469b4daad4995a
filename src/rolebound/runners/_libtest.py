"""What Rust's test binaries printed, as the shim of `cargo` records it for cargo and for nextest.

A test's id is the root file of its target, then the name that the harness gives it:
`src/lib.rs::price::tests::adds`. Its `file` is the one that defines it, `src/price.rs`.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from attrs import frozen

from rolebound.runners import Report, Response, TestResult, _shims
from rolebound.runners._formats import uncoloured
from rolebound.runners._results import DETAIL, TestOutcome, numbered
from rolebound.runners._shims import Record

_OUTCOMES: dict[str, TestOutcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_STARTED = re.compile(r"(?m)^running \d+ tests?$")
_ENDED = re.compile(r"(?m)^test (.+?)(?: - should panic)? +\.\.\. (ok|FAILED|ignored)\b")
_TOTALS = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")
_LISTED = re.compile(r"(?m)^(.+): (?:test|bench|benchmark)$")
_DOCTEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_SAID = re.compile(r"(?ms)^---- ([^\n]+?)(?: stdout)? ----$(.*?)(?=^---- |^failures:$|\Z)")
_NOISE = re.compile(
    r"(?m)^(stack backtrace:(\n +.*)*|note: (run with `RUST_BACKTRACE|Some details are omitted).*"
    r"|running \d+ tests?|test result: .*|failures:(\n {4}.*)*|test .* \.\.\. FAILED)$"
)
_ERROR = re.compile(r"(?m)^error\b.*(?:\n(?!warning\b|error\b).+|\n\nCaused by:)*")


def read(response: Response, tool: str) -> Iterator[Report]:
    """A report for each command. `tool` is "test" or "nextest"."""
    binaries: dict[str, dict[str, dict[str, Record]]] = {}
    for path, record in _shims.records(response, f"cargo/{tool}/binaries").items():
        number, _, rest = path.partition("/")
        binary, _, name = rest.partition("/")
        binaries.setdefault(number, {}).setdefault(binary, {})[name] = record
    for number, command in _shims.records(response, f"cargo/{tool}/commands").items():
        root = _shims.local(response, posixpath.dirname(command.get("manifest", "")))
        reports = [_binary(response, root, found) for found in binaries.get(number, {}).values()]
        tests = [test for report in reports for test in report.tests]
        tests += _doctests(response, root, command)
        if _was_not_built(command, ran=bool(tests)):
            errors = "\n".join(_ERROR.findall(_shims.output(command)))
            tests.append(TestResult(root, "broken", "", errors[:DETAIL]))
        if reports or tests:
            yield Report(tuple(tests), tuple(p for report in reports for p in report.problems))


def _was_not_built(command: Record, *, ran: bool) -> bool:
    """Whether something that every test needs, such as the library, could not be built."""
    if "error: could not compile" in command.get("again", ""):
        return True
    found_nothing = "no tests to run" in _shims.output(command)
    return bool(_shims.status(command)) and not ran and not found_nothing


@frozen
class _Target:
    """The files that are compiled into one test binary."""

    root: str
    sources: Mapping[str, bytes]

    def result(self, name: str, outcome: TestOutcome, detail: str = "") -> TestResult:
        detail = _tidy(detail) if outcome == "failed" else ""
        return TestResult(f"{self.root}::{name}", outcome, self._file_of(name), detail)

    def broken(self, errors: str) -> list[TestResult]:
        holders = (p for p, text in self.sources.items() if re.search(rb"#\[\S*test\b", text))
        return [TestResult(path, "broken", path, errors) for path in sorted({self.root, *holders})]

    def _file_of(self, name: str) -> str:
        *modules, function = name.split("::")
        file = self._module_file(modules)
        # `#[path]` and `include!` put a module's code elsewhere.
        definition = re.compile(rb"\bfn\s+(r#)?%s\b" % re.escape(function.encode()))
        if definition.search(self.sources.get(file, b"")):
            return file
        homes = [path for path, text in self.sources.items() if definition.search(text)]
        return homes[0] if len(homes) == 1 else file

    def _module_file(self, modules: Sequence[str]) -> str:
        for depth in range(len(modules), 0, -1):
            stem = posixpath.join(posixpath.dirname(self.root), *modules[:depth]).replace("r#", "")
            for path in (f"{stem}.rs", f"{stem}/mod.rs"):
                if path in self.sources:
                    return path
        return self.root


def _target(response: Response, root: str, dependencies: str) -> _Target:
    """From rustc's list of what a binary was built from, which is a rule for make."""
    rule = dependencies.partition("\n")[0].partition(": ")[2]
    words = (word.replace("\\ ", " ") for word in re.split(r"(?<!\\) ", rule))
    paths = [_shims.local(response, root, word) for word in words]
    sources = {path for path in paths if path.endswith(".rs")}.intersection(response.files)
    return _Target(paths[0], response.read(sorted(sources)))


def _binary(response: Response, root: str, records: Mapping[str, Record]) -> Report:
    whole = records.get("whole", {})
    target = _target(response, root, whole.get("sources", ""))
    if "errors" in whole:
        return Report(tuple(target.broken(_compiler_errors(whole["errors"]))))
    status, text = _shims.status(whole), _shims.output(whole)
    if "out" in whole and not _STARTED.search(text):  # A harness of its own is one test.
        return Report((target.result("main", "passed" if status == 0 else "failed", text),))

    said = dict(_SAID.findall(text))
    outcomes = _outcomes(whole)
    for alone in (record for record in records.values() if "name" in record):
        name, printed = alone["name"].rstrip("\n"), _shims.output(alone)
        outcomes[name], said[name] = _outcome_alone(alone), printed
    tests = [target.result(name, outcomes[name], said.get(name, text)) for name in outcomes]
    if status and not any(test.red for test in tests):
        tests.append(target.result("main", "failed", text))
    return Report(tuple(tests), _problems(target, tests))


def _problems(target: _Target, tests: Sequence[TestResult]) -> tuple[str, ...]:
    unrun = sum(test.outcome == "unrun" for test in tests)
    problem = f"the test binary of {target.root} stopped with {unrun} of its tests not ended"
    return (problem,) if unrun else ()


def _outcomes(whole: Record) -> dict[str, TestOutcome]:
    text = whole.get("out", "")
    listed = _LISTED.findall(whole.get("list", ""))
    ended = {name: _OUTCOMES[word] for name, word in _ENDED.findall(text)}
    failures = _failures(text)
    totals = [*map(int, (_TOTALS.findall(text) or [()])[-1])]
    accounted = bool(totals) and sum(totals) == len(listed)
    accounted = accounted and totals[1] == len(failures.intersection(listed))

    outcomes: dict[str, TestOutcome] = {}
    for name in listed:
        outcomes[name] = "passed" if accounted else ended.get(name, "unrun")
    outcomes |= dict.fromkeys(_LISTED.findall(whole.get("ignored", "")), "skipped")
    outcomes |= {name: "skipped" for name in listed if ended.get(name) == "skipped"}
    outcomes |= {name: "failed" for name in listed if accounted and name in failures}
    return outcomes if "list" not in whole or listed else ended


def _failures(text: str) -> set[str]:
    lists = re.findall(r"(?m)^failures:\n((?: {4}.+\n)+)\ntest result: FAILED", text)
    return {line.strip() for line in lists[-1].splitlines()} if lists else set()


def _outcome_alone(record: Record) -> TestOutcome:
    text = _shims.output(record)
    if _shims.status(record) != 0:
        return "failed"
    if not (totals := _TOTALS.findall(text)):
        return "unrun" if _STARTED.search(text) else "passed"
    return "passed" if int(totals[-1][0]) else "skipped"


def _doctests(response: Response, root: str, command: Record) -> list[TestResult]:
    """Their ids hold no line number, so those of one item are counted from the top."""
    found: dict[tuple[str, int, str], tuple[TestOutcome, str]] = {}
    for text in (command.get("again", ""), command.get("out", "")):  # The visible run stands.
        said = dict(_SAID.findall(text))
        ended = [*_ENDED.findall(text), *((name, "FAILED") for name in _failures(text))]
        for name, word in ended:
            if match := _DOCTEST.match(name):
                place = (_shims.local(response, root, match[1]), int(match[3]), match[2])
                found[place] = (_OUTCOMES[word], _tidy(said.get(match[0], "")))
    tests = []
    for (file, _, item), (outcome, detail) in sorted(found.items()):
        name = f"{item} (doctest)".strip()
        tests.append(TestResult(f"{file}::{name}", outcome, file, detail))
    return list(numbered(tests))


def _compiler_errors(diagnostics: str) -> str:
    errors = []
    for line in diagnostics.splitlines():
        with suppress(ValueError, LookupError, TypeError):
            message = json.loads(line)
            if message["level"] == "error" and not message["message"].startswith("aborting due"):
                errors.append(uncoloured(message["rendered"]))
    return "".join(errors).strip()[:DETAIL]


def _tidy(text: str) -> str:
    return re.sub(r"\n{2,}", "\n", _NOISE.sub("", text)).strip()[-DETAIL:]
