"""The report that our reporters write: one JSON object a line.

Lines are written as things happen, so a process that dies leaves what it knew, and no `end`.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from typing import get_args

from attrs import asdict, evolve

from rolebound.runners._results import DETAIL, BadReport, Report, TestOutcome, TestResult, merge

REPORTS = "ROLEBOUND_REPORTS"
"""The variable that names the folder in which each process leaves a `*.jsonl` report."""

_OUTCOMES = get_args(TestOutcome)


def render(tests: Iterable[TestResult], *, ended: bool = True) -> bytes:
    """A report of these results, as a runner would leave it in the `REPORTS` folder."""
    lines = [{"start": True}, *map(asdict, tests), *([{"end": ""}] if ended else [])]
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def read_native(data: bytes) -> Report:
    collected: list[str] = []
    results: list[TestResult] = []
    hooks: list[str] = []
    subtests: Counter[str] = Counter()
    end: str | None = None
    try:
        # What follows the last newline was cut short.
        for line in map(json.loads, data.split(b"\n")[:-1]):
            collected += map(_text, line.get("collected", ()))
            hooks += map(_text, line.get("hooks", ()))
            subtests.update(map(_text, line.get("failed_subtest_of", ())))
            end = line.get("end", end)
            if "id" in line:
                outcome = _OUTCOMES[_OUTCOMES.index(line["outcome"])]
                file, detail = _text(line.get("file", "")), _text(line.get("detail", ""))
                results.append(TestResult(_text(line["id"]), outcome, file, detail[-DETAIL:]))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise BadReport(f"is malformed ({error})") from error
    tests = merge(evolve(test, failed_subtests=subtests[test.id]) for test in results)
    unrun = merge(TestResult(id, "unrun") for id in collected if id not in tests)
    if unrun:
        end = f"the runner stopped with {len(unrun)} of its tests not run"
    elif end is None:
        end = "the runner stopped before its report was complete"
    return Report((*tests.values(), *unrun.values()), (str(end),) if end else (), tuple(hooks))


def _text(value: str) -> str:
    """A lone surrogate, which JSON allows, could not be stored or printed."""
    return value.encode(errors="backslashreplace").decode()
