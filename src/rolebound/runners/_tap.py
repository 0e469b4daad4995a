"""The Test Anything Protocol up to version 14, and several streams one after another.

Producers of earlier versions are loose about indents, ids and `#`. Those rules of version 14 that
they would break apply only to a stream that declares it.
"""

from __future__ import annotations

import re

from attrs import Factory, define, evolve

from rolebound.runners._results import DETAIL, BadReport, Report, TestOutcome, TestResult, numbered

_VERSION = re.compile(r"TAP version (\d{1,4})")
_POINT = re.compile(r"(not )?ok(?:\s+|$)(\d{1,12}\b)?\s*(?:-(?:\s+|$))?(.*)")
_PLAN = re.compile(r"1\.\.(\d{1,12})\s*(#.*)?")
_PRAGMA = re.compile(r"pragma ([+-])([\w-]+)")
_SUBTEST = re.compile(r"# Subtest(?:: (.*))?")
_ESCAPE = re.compile(r"\\([\\#])")
# These two are sought where each escape has been replaced by two NULs.
_DIRECTIVE = re.compile(r"(?i)(?<![^\s\0])#\s*(skip|todo)")
_ANY_DIRECTIVE = re.compile(r"(?i)(?<![^\s\0])#(?:\s*(skip|todo)|\s)")
_PROVE_FILE = re.compile(r"(\S+\.t) \.\.+")
# tape reports each assertion, and gives the title of its test in a comment before it.
_TAPE_TOTALS = re.compile(r"(?m)^# tests \d+\s+# pass  \d+")
_MAX_INDENT = 100


@define
class _Point:
    number: int | None
    name: str
    outcome: TestOutcome
    directive: str
    file: str
    said: list[str] = Factory(list)
    subtests: list[_Point] = Factory(list)

    def results(self, parent: str) -> list[TestResult]:
        """Subtests stand in for their parent, unless it failed for a reason of its own."""
        id = f"{parent}::{self.name}" if parent else self.name
        inner = [self._excused(r) for subtest in self.subtests for r in subtest.results(id)]
        failed = self.outcome == "failed"
        if inner and (not failed or any(result.red for result in inner)):
            return inner
        detail = "\n".join(self.said)[:DETAIL] if failed else ""
        return [*inner, TestResult(id, self.outcome, self.file, detail)]

    def _excused(self, inner: TestResult) -> TestResult:
        if self.directive == "skip":
            return evolve(inner, outcome="skipped", detail="")
        if self.directive == "todo" and inner.red:
            return evolve(inner, outcome="xfailed", detail="")
        return inner


@define
class _Document:
    """One stream, or one subtest."""

    indent: int = 0
    version: int = 0
    plan: int | None = None
    points: list[_Point] = Factory(list)
    ended: bool = False
    """Whether its plan came after its points."""
    strict: bool = False
    awaited: str | None = None
    """The name in the latest `# Subtest` comment."""

    def is_over_before(self, point: _Point) -> bool:
        return self.ended or (self.plan == len(self.points) and point.number == 1)

    def fault(self) -> str:
        """How its points depart from its plan."""
        if self.plan is None:
            return ""
        if self.plan != len(self.points):
            return f"planned {self.plan} tests and holds {len(self.points)}"
        numbers = [point.number or 0 for point in self.points]
        if outside := [number for number in numbers if not 1 <= number <= self.plan]:
            return f"has a test {outside[0]}, outside its plan 1..{self.plan}"
        if self.version >= 14 and len(set(numbers)) < len(numbers):
            return "gives two tests the same number"
        return ""


def read_tap(text: str) -> Report:
    lines = re.split(r"\r\n?|\n", text)
    reader = _Reader(is_tape=bool(_TAPE_TOTALS.search("\n".join(lines))))
    for line in lines:
        reader.read(line)
    return reader.report()


@define
class _Reader:
    is_tape: bool
    finished: list[_Document] = Factory(list)
    open: list[_Document] = Factory(lambda: [_Document()])
    """The current stream, and then its unfinished subtests, outermost first."""
    problems: list[str] = Factory(list)
    said: list[str] = Factory(list)
    """The diagnostics of the latest test point."""
    file: str = ""
    title: str = ""
    yaml_indent: int = 0
    """That of the block of diagnostics that is being read. 0 outside one."""

    @property
    def is_14(self) -> bool:
        return self.open[0].version >= 14

    def read(self, raw: str) -> None:
        line = raw.strip()
        indent = min(len(raw) - len(raw.lstrip()), _MAX_INDENT)
        if not line or self._read_yaml(line, indent):
            return
        if line.startswith("#"):
            self._read_comment(line, indent)
        elif line.lower().startswith("bail out!"):
            self.problems.append(f"the runner gave up: {_unescaped(line)[:200]}")
        elif (self.is_14 and indent % 4) or not self._read_statement(line, indent):
            within = [document for document in self.open if document.indent <= indent]
            if within[-1].strict:
                self.problems.append(f"the TAP report is strict, and this is not TAP: {line[:200]}")

    def report(self) -> Report:
        streams = [*self.finished, self.open[0]]
        if not self.problems and all(s.plan is None and not s.points for s in streams):
            raise BadReport("is neither JUnit XML nor TAP")
        problems = list(self.problems)
        for stream in streams:
            if stream.plan is None and (stream.points or stream.version):
                problems.append("the TAP report has no plan, so it may have been cut short")
            elif fault := stream.fault():
                problems.append(f"the TAP report {fault}")
        points = (point for stream in streams for point in stream.points)
        tests = numbered(result for point in points for result in point.results(point.file))
        return Report(tests, tuple(problems))

    def _read_yaml(self, line: str, indent: int) -> bool:
        if self.yaml_indent and indent >= self.yaml_indent:
            if line == "..." and indent == self.yaml_indent:
                self.yaml_indent = 0
            else:
                self.said.append(line)
            return True
        self.yaml_indent = indent if line == "---" else 0
        return bool(self.yaml_indent)

    def _read_comment(self, line: str, indent: int) -> None:
        if subtest := _SUBTEST.fullmatch(line):
            self._document(indent).awaited = _unescaped(subtest[1] or "")
        elif self.is_tape and line.startswith("# "):
            self.title = f"{line[2:]}::"
        else:
            self.said.append(line.lstrip("# "))

    def _read_statement(self, line: str, indent: int) -> bool:
        """Returns whether the line is TAP."""
        is_summary_of_prove = bool(self.file) and line == "ok" and not indent
        if version := _VERSION.fullmatch(line):
            if not indent:
                self._next_stream().version = int(version[1])
        elif plan := _PLAN.fullmatch(line):
            self._plan(int(plan[1]), indent)
        elif pragma := _PRAGMA.fullmatch(line):
            if pragma[2] == "strict":
                self._document(indent).strict = pragma[1] == "+"
        elif header := _PROVE_FILE.match(line):
            self.file = header[1]
            self._next_stream()
        elif (match := _POINT.fullmatch(line)) and not is_summary_of_prove:
            self._add(self._point(match), indent)
        else:
            return False
        return True

    def _next_stream(self) -> _Document:
        self.finished.append(self.open[0])
        self.open = [_Document()]
        return self.open[0]

    def _document(self, indent: int) -> _Document:
        """The open one at this indent. A subtest may begin with a subtest of its own."""
        for document in self.open:
            if document.indent == indent:
                return document
        document = _Document(indent, self.open[0].version)
        self.open = sorted([*self.open, document], key=lambda each: each.indent)
        return document

    def _plan(self, count: int, indent: int) -> None:
        document = self._document(indent)
        if document.plan is not None and not indent:
            document = self._next_stream()
        document.plan, document.ended = count, bool(document.points)

    def _add(self, point: _Point, indent: int) -> None:
        document = self._document(indent)
        inner = [each for each in self.open if each.indent > indent]
        if self.is_14 and inner and document.awaited and document.awaited != point.name:
            return  # It is not the point that ends the subtest, and so is only output.
        if not indent and document.is_over_before(point):
            document = self._next_stream()
        self.open = [each for each in self.open if each.indent <= indent]
        if inner:
            _adopt(point, inner[0])
        unnamed = "test" if point.number is None else f"test {point.number}"
        point.name = self.title + (point.name or unnamed)
        if point.number is None:
            point.number = len(document.points) + 1
        document.points.append(point)
        document.awaited, self.said = None, point.said

    def _point(self, match: re.Match[str]) -> _Point:
        failed, number, rest = match.groups()
        rest = re.sub(r"\s# time=\S*", "", rest)
        found = (_ANY_DIRECTIVE if self.is_14 else _DIRECTIVE).search(_ESCAPE.sub("\0\0", rest))
        directive = (found[1] or "").lower() if found else ""
        name = _unescaped(rest[: found.start()] if found and directive else rest).strip()
        outcome: TestOutcome = "passed"
        if directive == "skip":
            outcome = "skipped"
        elif failed:
            outcome = "xfailed" if directive else "failed"
        return _Point(int(number) if number else None, name, outcome, directive, self.file)


def _adopt(point: _Point, subtest: _Document) -> None:
    point.subtests = subtest.points
    if point.outcome != "passed" or point.directive:
        return
    if fault := subtest.fault():
        point.outcome = "failed"
        point.said.append(f"The subtest {fault}.")
    elif subtest.plan == 0:
        point.outcome = "skipped"


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(r"\1", text)
