"""What a test runner reported, in one shape whatever the runner."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, get_args

from attrs import evolve, field, frozen

TestOutcome = Literal["skipped", "xfailed", "passed", "unrun", "broken", "failed"]
"""`broken` is a file or group that could not be loaded; `unrun` was collected but never ended.

Where one test is reported twice, the outcome later in this list stands.
"""

_RANK = {outcome: rank for rank, outcome in enumerate(get_args(TestOutcome))}
_GO_SUBTEST = re.compile(r"(_test\.go::\w+)/")
_PARAMETERS = re.compile(r"(?s)(?<=\w)\[.*\]$| #\d+$")
_BOUNDARY = re.compile(r"::|/| > ")
DETAIL = 1500
"""Characters kept from the end of a failure."""


class BadReport(ValueError):
    """A report cannot be read. The message completes the sentence "The report ..."."""


@frozen
class TestResult:
    """What became of one test.

    Attributes:
        id: The same in every checkout: its file, its groups and its name, joined by "::".
        outcome: "passed", "failed" or "skipped"; "xfailed" if it failed as it was marked to;
            "broken" for a file or group that could not be loaded; "unrun" if it never ended.
        file: Where it is defined, if the runner says.
        detail: The end of its failure.
        failed_subtests: How many of its subtests failed, where those have no results of their own.
    """

    __test__ = False  # Not a test, whatever pytest makes of the name.

    id: str
    outcome: TestOutcome
    file: str = ""
    detail: str = ""
    failed_subtests: int = field(default=0, kw_only=True, eq=False, repr=False)

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    @property
    def red(self) -> bool:
        return self.outcome in ("failed", "broken")

    @property
    def skipped(self) -> bool:
        return self.outcome in ("skipped", "xfailed")

    @property
    def family(self) -> str:
        """The id without its parameters."""
        subtest = _GO_SUBTEST.search(self.id)
        return _PARAMETERS.sub("", self.id[: subtest.end(1)] if subtest else self.id)

    @property
    def name(self) -> str:
        """The test's own name, without its file, group or parameters."""
        return re.split(r"::| > ", self.family)[-1]

    def parents(self) -> Iterator[str]:
        """The id, then each function, group, file and folder that holds it, innermost first."""
        family = self.family
        yield self.id
        yield family
        for boundary in reversed(list(_BOUNDARY.finditer(family))):
            yield family[: boundary.start()]


@frozen
class Finding:
    """One complaint of a linter or a type checker. Two are the same wherever in the file they are.

    Attributes:
        tool: The linter's name.
        file: Relative to the workspace's root.
        code: The rule's, such as "F401". Empty if the tool has none.
        message: Without anything that changes when code merely moves.
        line: For showing it.
    """

    tool: str
    file: str
    code: str
    message: str
    line: int = field(default=0, eq=False)

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return " ".join(filter(None, [f"{place}:", self.tool, self.code, self.message]))


@frozen
class Report:
    """What one run of a tool reported.

    Attributes:
        tests: A test runner's results.
        problems: Why the results cannot be taken as those of the whole suite.
        hooks: The project's files that plugged into the runner or replaced a part of it.
        findings: A linter's results. None in a test runner's report.
        tool: The runner's name, which the library fills in.
    """

    tests: tuple[TestResult, ...] = ()
    problems: tuple[str, ...] = ()
    hooks: tuple[str, ...] = ()
    findings: tuple[Finding, ...] | None = field(default=None, kw_only=True)
    tool: str = field(default="", kw_only=True)


class Names:
    """Tests as people name them: by id, by a function, file or folder, by bare name or with `*`."""

    def __init__(self, names: Iterable[str]) -> None:
        typed = set(names)  # A title may really end in a space or a slash.
        self._exact = typed | {name.strip().removeprefix("./").rstrip("/") for name in typed}
        globs = [
            ".*".join(map(re.escape, re.split(r"\*\*/|\*+", name)))
            for name in self._exact
            if "*" in name
        ]
        self._glob = re.compile("|".join(globs) or "(?!)", re.DOTALL)

    def __contains__(self, test: TestResult) -> bool:
        if not self._exact:
            return False
        tails = (
            whole[boundary.end() :]
            for whole in {test.id, test.family}
            for boundary in re.finditer("::| > ", test.family)
        )
        spellings = {*test.parents(), *tails, *TestResult(test.file, "passed").parents()} - {""}
        return not self._exact.isdisjoint(spellings) or any(map(self._glob.fullmatch, spellings))

    def has_path(self, path: str) -> bool:
        return TestResult(path, "passed") in self


def merge(tests: Iterable[TestResult]) -> dict[str, TestResult]:
    """One result for each test: the worst.

    Where the suites of two folders share an id, each of the tests is named after its file.
    """
    tests = list(tests)
    homes = Counter(id for id, file in {(test.id, test.file) for test in tests} if file)
    merged: dict[str, TestResult] = {}
    for test in tests:
        if homes[test.id] > 1 and test.file:
            is_file = test.file.endswith(test.id)
            name = "" if is_file else f"::{test.id.split('::', 1)[-1]}"
            test = evolve(test, id=test.file + name)
        if test.id not in merged or _RANK[test.outcome] > _RANK[merged[test.id].outcome]:
            merged[test.id] = test
    return merged


def numbered(tests: Iterable[TestResult]) -> tuple[TestResult, ...]:
    """Tell apart tests to which a runner gave one name."""
    seen: Counter[str] = Counter()
    distinct = []
    for test in tests:
        seen[test.id] += 1
        distinct.append(evolve(test, id=f"{test.id} #{n}") if (n := seen[test.id]) > 1 else test)
    return tuple(distinct)


def steady(message: str) -> str:
    """A linter's message, less the positions and sizes that change when code merely moves."""
    message = re.sub(
        r"(?i)\b(lines?|cell|col(?:umn)?|length of|complexity of) \d+", r"\1 N", message
    )
    message = re.sub(r"(\.[a-z]+)(?::\d+)+|(?<=\w)@\d+\b(?!\.)", r"\1", message)
    return " ".join(re.sub(r"\(\d+ > ", "(N > ", message).split())
