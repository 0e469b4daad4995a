"""The JUnit XML that Maven and Gradle leave in each module's build folder."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from rolebound.runners import Report, Request, Response, TestResult, _formats
from rolebound.runners._results import DETAIL

TEST_FILES = """
    **/src/test/ **/src/it/ **/src/*Test/ **/src/testFixtures/
    *Test.java *Tests.java *IT.java *Test.kt *Tests.kt
"""
MISSING_NAME = (
    r"cannot find symbol|package \S+ does not exist|Unresolved reference"
    r"|\b(NoSuchMethodError|NoSuchFieldError|NoClassDefFoundError)\b"
)
_SOURCES = (".java", ".kt", ".groovy", ".scala")
_HOLDS_TESTS = re.compile(rb"@(\w+\.)*\w*Test\b|extends\s+(TestCase|Specification)\b")
# As Maven, javac and Kotlin's compiler print them.
_COMPILER_ERROR = re.compile(
    r"(?m)^\s*((?:\[ERROR\] \S.*\.(?:java|kt):\S*\[\d+,\d+\]|\S.*\.java:\d+: error:|e: \S).*"
    r"(?:\n(?:\[ERROR\])? {2,}\S.*){0,4})"
)


@frozen(kw_only=True)
class Build:
    """A build tool.

    Attributes:
        command: As for a `Runner`.
        manifests: The names of the files that make a folder a module.
        reports: Globs for a module's reports.
        selects: A regular expression for a command that asks for only some modules' tests.
        carry_on: The flag with which one module's failure does not stop the others.
        crashed: A regular expression for what it prints when a test ends its JVM.
    """

    command: str
    manifests: tuple[str, ...]
    reports: tuple[str, ...]
    selects: str
    carry_on: str
    crashed: str

    def modules(self, files: Sequence[str]) -> list[str]:
        """Each as a prefix of its files, innermost first. One under `src` is a test's data."""
        homes = {path.removesuffix(name) for name in self.manifests for path in _named(files, name)}
        # Gradle's modules need no file of their own.
        homes |= {
            f"/{path}".partition("/src/")[0][1:] + "/"
            for path in files
            if homes and path.endswith(_SOURCES) and "/src/" in path
        }
        own = (home.lstrip("/") for home in homes if not re.search(r"(^|/)src/(test|it)/", home))
        return sorted(set(own), key=lambda home: (-len(home), home))

    def ask(self, request: Request) -> None:
        for module in self.modules(request.files):
            for pattern in self.reports:
                request.remove(module + pattern)

    def read(self, response: Response) -> Iterator[Report]:
        modules = self.modules(response.files)
        sources = [path for path in response.files if modules and path.endswith(_SOURCES)]
        reports = {module: self._reports(response, module, sources) for module in modules}
        yield from (report for found in reports.values() for report in found)
        # A project may have files for both tools, and the failure be the other's.
        ran = any(reports.values()) or re.search(self.command, response.script)
        if ran and response.exit_code != 0:
            silent = [path for path in _test_files(response, sources) if not _ran(path, reports)]
            yield from self._unreported(response, silent, reported=any(reports.values()))

    def _unreported(
        self, response: Response, silent: Sequence[str], *, reported: bool
    ) -> Iterator[Report]:
        """What became of the tests that a failed build left no report of."""
        printed = f"{response.stdout}\n{response.stderr}"
        errors = "\n".join(dict.fromkeys(_COMPILER_ERROR.findall(printed)))[:DETAIL]
        if re.search(self.crashed, printed):
            yield Report(problems=("a test ended its JVM, so others may not have run",))
        elif silent and errors:
            yield Report(tuple(TestResult(path, "broken", path, errors) for path in silent))
        elif silent and reported and not re.search(self.selects, response.script):
            problem = f"the build stopped before it ran {silent[0]} (see its {self.carry_on})"
            yield Report(problems=(problem,))

    def _reports(self, response: Response, module: str, sources: Sequence[str]) -> list[Report]:
        reports = []
        for pattern in self.reports:
            for path, data in response.take(f"{response.folder}/{module}{pattern}").items():
                report = _formats.read(path, data)
                reports.append(evolve(report, tests=_with_files(report, path, module, sources)))
        return reports


def _named(files: Sequence[str], name: str) -> list[str]:
    return [path for path in files if name in path and f"/{path}".endswith(f"/{name}")]


def _test_files(response: Response, sources: Sequence[str]) -> list[str]:
    texts = response.read([path for path in sources if "/src/test/" in f"/{path}"])
    return [p for p in sorted(texts) if "/resources/" not in p and _HOLDS_TESTS.search(texts[p])]


def _ran(path: str, reports: dict[str, list[Report]]) -> bool:
    """Whether the innermost module that holds the file reported. A file of none is not awaited."""
    return next((bool(found) for module, found in reports.items() if path.startswith(module)), True)


def _with_files(
    report: Report, path: str, module: str, sources: Sequence[str]
) -> tuple[TestResult, ...]:
    """A test's class may have been given another name to show, but its report has the real one."""
    reported = posixpath.basename(path).removeprefix("TEST-").removesuffix(".xml")
    classes = {test.id.partition("::")[0] for test in report.tests}
    files = {name: _file_of(name, module, sources) for name in {*classes, reported}}
    return tuple(
        evolve(test, file=test.file or files[test.id.partition("::")[0]] or files[reported])
        for test in report.tests
    )


def _file_of(name: str, module: str, sources: Sequence[str]) -> str:
    whole = name.partition("$")[0].replace(".", "/")
    # Kotlin's folders need not follow its packages.
    for stem in (whole, posixpath.basename(whole)):
        endings = tuple(f"/{stem}{suffix}" for suffix in _SOURCES)
        found = [p for p in sources if p.endswith(endings) and p.startswith(module)]
        if found:
            return min(found, key=lambda p: (not p.startswith(f"{module}src/"), p))
    return ""
