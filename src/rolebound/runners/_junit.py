"""JUnit XML, as Jest, Vitest, Surefire, nextest and most other runners can write it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from rolebound.runners._results import DETAIL, BadReport, Report, TestResult, numbered


def read_junit(data: bytes) -> Report:
    root = _parse(data)
    if root.tag not in ("testsuites", "testsuite"):
        raise BadReport(f"is not JUnit XML: it starts with <{root.tag[:40]}>")
    attempts = [(_result(case, at), at) for at in root.iter() for case in at.findall("testcase")]
    # Surefire keeps a test's failed attempts inside the one that passed, and may count them.
    flaky = any(element.tag in ("flakyFailure", "flakyError") for element in root.iter())
    explained = flaky or any(test.red for test, _ in attempts)
    tests = numbered(_without_reruns(attempts))
    if any(map(_counts_failures, root.iter())) and not explained:
        return Report(tests, ("the report counts failures that belong to no test",))
    return Report(tests)


def _without_reruns(attempts: Sequence[tuple[TestResult, Element]]) -> Iterator[TestResult]:
    """gotestsum lists each attempt, in no order. Go's names are unique, so a repeat is a rerun."""
    suites = {suite for _, suite in attempts}
    by_go = {s for s in suites if s.find("properties/property[@name='go.version']") is not None}
    best: dict[str, TestResult] = {}
    for test, suite in attempts:
        if suite not in by_go:
            yield test
        elif test.passed or test.id not in best:
            best[test.id] = test
    yield from best.values()


def _parse(data: bytes) -> Element:
    def refuse(*_: object) -> NoReturn:
        raise BadReport("declares XML entities, which are not read")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data, True)
    except BadReport:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise BadReport(f"is truncated or malformed XML ({error})") from error
    return builder.close()


def _counts_failures(element: Element) -> bool:
    counts = (element.get(kind, "").strip("0. ") for kind in ("failures", "errors"))
    return element.tag.startswith("testsuite") and any(counts)


def _result(case: Element, suite: Element) -> TestResult:
    group, name = case.get("classname") or suite.get("name", ""), case.get("name", "")
    id = f"{group}::{name}".strip() if group and group != name else name.strip()
    file = case.get("file") or suite.get("file") or (group if "/" in group else "")
    faults = [child for child in case if child.tag in ("failure", "error")]
    status = case.get("status", "").lower()
    if faults or status in ("fail", "failed", "error"):
        said = "\n".join((fault.text or "").strip() or fault.get("message", "") for fault in faults)
        # Vitest reports a file that it cannot load as a test named after the file.
        loaded = not (group == name == file)
        return TestResult(id, "failed" if loaded else "broken", file, _without_stack(said))
    skipped = case.find("skipped") is not None or status in ("skipped", "disabled", "notrun")
    return TestResult(id, "skipped" if skipped else "passed", file)


def _without_stack(text: str) -> str:
    """Java and JavaScript put the message first, and the stack where the useful end would be."""
    lines = (line for line in text.splitlines() if not line.lstrip().startswith("at "))
    return "\n".join(lines)[-DETAIL:]
