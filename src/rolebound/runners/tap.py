"""The Test Anything Protocol, with subtests, and several streams one after another."""

from __future__ import annotations

import re

from attrs import Factory, define

from rolebound.runners.results import DETAIL, BadReport, Report, TestResult, Verdict, numbered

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
    outcome: Verdict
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
    points: list[_Point] = []
    plans: list[int] = []
    problems: list[str] = []
    said: list[str] = []
    file, title, in_yaml = "", "", False
    is_tape = bool(_TAPE_TOTALS.search(text))
    for raw in text.splitlines():
        line = raw.strip()
        depth = min(len(raw) - len(raw.lstrip()), _MAX_INDENT)
        in_yaml = (in_yaml and line != "..." and (depth > 0 or not line)) or (
            line == "---" and depth > 0
        )
        if is_tape and not in_yaml and line.startswith("# "):
            title = f"{line[2:]}::"
        elif in_yaml or line.startswith("#"):
            said.append(line.lstrip("# "))
        elif line.lower().startswith("bail out!"):
            problems.append(f"the runner gave up: {line[:200]}")
        elif (plan := _PLAN.fullmatch(line)) and not depth:
            plans.append(int(plan[1]))
        elif header := _PROVE_FILE.match(line):
            file = header[1]
        elif (match := _POINT.fullmatch(line)) and not (file and line == "ok"):  # prove's summary
            point = _point(match, title, file, depth)
            while points and points[-1].depth > depth:  # Subtests come before their parent.
                point.subtests.append(points.pop())
            point.subtests.reverse()
            points.append(point)
            said = point.said
    if not plans and not points:
        raise BadReport("is neither JUnit XML nor TAP")
    if not plans:
        problems.append("the TAP report has no plan, so it may have been cut short")
    elif sum(plans) != len(points):
        problems.append(f"the TAP report planned {sum(plans)} tests and holds {len(points)}")
    tests = numbered(result for point in points for result in point.results(point.file))
    return Report(tests, tuple(problems))


def _point(match: re.Match[str], title: str, file: str, depth: int) -> _Point:
    failed, number, rest = match.groups()
    directive = _DIRECTIVE.search(rest)
    name = (rest[: directive.start()] if directive else rest).partition(" # time=")[0].strip()
    outcome: Verdict = "failed" if failed else "passed"
    if directive and directive[1].lower() == "todo":
        outcome = "xfailed" if failed else "passed"
    elif directive and not failed:
        outcome = "skipped"
    return _Point(title + (name or f"test {number or ''}".strip()), outcome, file, depth)
