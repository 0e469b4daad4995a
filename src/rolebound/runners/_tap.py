"""The Test Anything Protocol, with subtests, and several streams one after another."""

from __future__ import annotations

import re

from attrs import Factory, define

from rolebound.runners._results import DETAIL, BadReport, Report, TestOutcome, TestResult, numbered

_POINT = re.compile(r"(not )?ok(?: +|$)(\d+\b)? *(?:- +)?(.*)")
_DIRECTIVE = re.compile(r"(?:^|\s)# ?(skip|todo)", re.IGNORECASE)
_PLAN = re.compile(r"1\.\.(\d{1,12})\s*(#.*)?")
_PROVE_FILE = re.compile(r"(\S+\.t) \.\.+")
# tape reports each assertion, and gives the title of its test in a comment before it.
_TAPE_TOTALS = re.compile(r"(?m)^# tests \d+\s+# pass  \d+")
_MAX_INDENT = 100


@define
class _Point:
    name: str
    outcome: TestOutcome
    file: str
    depth: int
    said: list[str] = Factory(list)
    subtests: list[_Point] = Factory(list)

    def results(self, parent: str) -> list[TestResult]:
        """Subtests stand in for their parent, unless it failed for a reason of its own."""
        id = f"{parent}::{self.name}" if parent else self.name
        inner = [result for subtest in self.subtests for result in subtest.results(id)]
        failed = self.outcome == "failed"
        if inner and (not failed or any(result.red for result in inner)):
            return inner
        detail = "\n".join(self.said)[:DETAIL] if failed else ""
        return [*inner, TestResult(id, self.outcome, self.file, detail)]


def read_tap(text: str) -> Report:
    reader = _Reader(is_tape=bool(_TAPE_TOTALS.search(text)))
    for line in text.splitlines():
        reader.read(line)
    return reader.report()


@define
class _Reader:
    is_tape: bool
    points: list[_Point] = Factory(list)
    plans: list[int] = Factory(list)
    problems: list[str] = Factory(list)
    said: list[str] = Factory(list)
    """The diagnostics of the latest test point."""
    file: str = ""
    title: str = ""
    in_yaml: bool = False

    def read(self, raw: str) -> None:
        line = raw.strip()
        depth = min(len(raw) - len(raw.lstrip()), _MAX_INDENT)
        self.in_yaml = self._is_yaml(line, depth)
        if self.is_tape and not self.in_yaml and line.startswith("# "):
            self.title = f"{line[2:]}::"
        elif self.in_yaml or line.startswith("#"):
            self.said.append(line.lstrip("# "))
        else:
            self._read_statement(line, depth)

    def report(self) -> Report:
        points, planned = self.points, sum(self.plans)
        if not self.plans and not points:
            raise BadReport("is neither JUnit XML nor TAP")
        problems = list(self.problems)
        if not self.plans:
            problems.append("the TAP report has no plan, so it may have been cut short")
        elif planned != len(points):
            problems.append(f"the TAP report planned {planned} tests and holds {len(points)}")
        tests = numbered(result for point in points for result in point.results(point.file))
        return Report(tests, tuple(problems))

    def _is_yaml(self, line: str, depth: int) -> bool:
        opens = line == "---" and depth > 0
        continues = self.in_yaml and line != "..." and (depth > 0 or not line)
        return opens or continues

    def _read_statement(self, line: str, depth: int) -> None:
        is_summary_of_prove = bool(self.file) and line == "ok"
        if line.lower().startswith("bail out!"):
            self.problems.append(f"the runner gave up: {line[:200]}")
        elif (plan := _PLAN.fullmatch(line)) and not depth:
            self.plans.append(int(plan[1]))
        elif header := _PROVE_FILE.match(line):
            self.file = header[1]
        elif (match := _POINT.fullmatch(line)) and not is_summary_of_prove:
            self._add(_point(match, self.title, self.file, depth))

    def _add(self, point: _Point) -> None:
        while self.points and self.points[-1].depth > point.depth:  # Subtests precede their parent.
            point.subtests.append(self.points.pop())
        point.subtests.reverse()
        self.points.append(point)
        self.said = point.said


def _point(match: re.Match[str], title: str, file: str, depth: int) -> _Point:
    failed, number, rest = match.groups()
    directive = _DIRECTIVE.search(rest)
    name = (rest[: directive.start()] if directive else rest).partition(" # time=")[0].strip()
    outcome: TestOutcome = "failed" if failed else "passed"
    if directive and directive[1].lower() == "todo":
        outcome = "xfailed" if failed else "passed"
    elif directive and not failed:
        outcome = "skipped"
    return _Point(title + (name or f"test {number or ''}".strip()), outcome, file, depth)
