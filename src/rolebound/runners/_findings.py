"""What is common to reading linters. None of them can be asked for a report without changing what
it prints, so their findings are read from the check's output.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from attrs import frozen

from rolebound.runners._commands import commands_of
from rolebound.runners._protocol import Response
from rolebound.runners._registry import installed
from rolebound.runners._results import Finding, Report, steady

_PRINTED_BY_TESTS = re.compile(
    r"""(?msx)
    ^=+\ (?: test\ session\ starts | FAILURES | ERRORS | PASSES )\ =+$  # pytest
        .*? (?: ^=+\ short\ test\ summary | ^[=\ ]*(?:\d+|no)\ \w+[^\n]*\ in\ [\d.]+s )
    | ^={70}\n(?:FAIL|ERROR): .*? ^Ran\ \d+\ test  # unittest
    | ^----\ [^\n]+\ stdout\ ----$ .*? ^test\ result:  # cargo
    | ^std(?:out|err)\ \|\ .*? \n\n  # Vitest
    """
)
_STARTS_ANYTHING = re.compile(
    r"\b(?:pre[-_]commit|prek|nox|tox|hatch|pdm|just|task|poe|invoke|turbo|nx|lerna)\b"
)
_FOLDER = re.compile(
    r"(?:\bcd|\bpushd|-C|--prefix|--cwd|--dir(?:ectory)?|--manifest-path)[ =]+[\"']?([\w./-]+)"
)
_ONE_COMMAND = r"(?:[^;&|\n]|(?<=>)&)*"


@frozen
class Complaint:
    """A finding as the tool printed it."""

    file: str
    line: str
    code: str
    message: str

    @classmethod
    def of(cls, match: re.Match[str]) -> Complaint:
        """From the groups that are named after the fields."""
        groups = match.groupdict("")
        return cls(*(groups.get(name, "") for name in ("file", "line", "code", "message")))


class Output:
    """What a check printed, as one linter sees it."""

    def __init__(self, response: Response, command: str) -> None:
        self.script = commands_of(response.script)
        self.calls = _calls(self.script, command)
        """Where the script starts the linter, with its arguments."""
        self.stderr = response.stderr
        self._response = response

    @cached_property
    def text(self) -> str:
        """Both streams, less what test runners quote of their tests' output."""
        streams = (self._response.stdout, self._response.stderr)
        return "\n".join(_PRINTED_BY_TESTS.sub("", s.replace("\r\n", "\n")) for s in streams)

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.MULTILINE))

    def option(self, pattern: str) -> re.Match[str] | None:
        """Search the linter's own arguments."""
        return re.search(pattern, "\n".join(call[0] for call in self.calls), re.MULTILINE)

    def stops(self, pattern: str) -> Iterator[str]:
        """The problem, if a line shows that the linter gave up."""
        if found := re.search(f"(?:{pattern}).*", self.text, re.MULTILINE):
            yield f"stopped early: {steady(found[0])[:300]}"

    def miscounted(self, entry: re.Pattern[str], total: str) -> Iterator[str]:
        """The problem, if the linter's totals are not the number of its entries."""
        totals = re.findall(total, self.text, re.MULTILINE)
        if totals:
            yield from compare(sum(map(int, totals)), len(entry.findall(self.text)))


def holds_up(script: str, command: str) -> bool | None:
    """Whether a script starts another runner only if this linter passes.

    None if the script does not show where the linter is started.
    """
    script = commands_of(script)
    if not (calls := _calls(script, command)):
        return None
    rest = script[calls[-1].end() :]
    if not re.search(r"\bset -\w*e", script):
        rest = re.split(r"[;\n]|\|\|", rest)[0].partition("&&")[2]
    return any(re.search(runner.command, rest) for runner in installed())


def _calls(script: str, command: str) -> list[re.Match[str]]:
    return list(re.finditer(f"(?:{command}){_ONE_COMMAND}", script))


def compare(counted: int, read: int) -> Iterator[str]:
    if counted != read:
        yield f"counted {counted} findings, but {read} could be read from its output"


@frozen(kw_only=True)
class Reader:
    """A linter's `Runner.read`.

    Attributes:
        command: As for `Runner`.
        parse: Gives each complaint, and each problem as words that follow the tool's name.
        signature: Output that only this tool prints. It shows that the tool ran, even where it was
            started by a script that cannot be read.
    """

    name: str
    command: str
    parse: Callable[[Output], Iterable[Complaint | str]]
    signature: str = "(?!)"

    def __call__(self, response: Response) -> list[Report]:
        output = Output(response, self.command)
        if not (output.calls or (_may_hide_a_linter(output) and output.has(self.signature))):
            return []
        if response.exit_code == 0:  # Whatever it printed did not make the check fail.
            return [Report(findings=())]
        if output.calls and all(_is_advisory(call) for call in output.calls):
            return []
        parsed = list(self.parse(output))
        if not parsed and not self._has_company(output.script):
            return []  # The check failed for a reason that is not known.
        complaints = [each for each in parsed if isinstance(each, Complaint)]
        problems = [each for each in parsed if isinstance(each, str)]
        findings = self._findings(complaints, output, response)
        if complaints:
            problems += _cut_off(output)
        problems = [f"{self.name} {problem}" for problem in problems]
        return [Report(findings=tuple(findings), problems=tuple(problems))]

    def _has_company(self, script: str) -> bool:
        return any(re.search(r.command, script) for r in installed() if r.name != self.name)

    def _findings(
        self, complaints: Sequence[Complaint], output: Output, response: Response
    ) -> list[Finding]:
        printed = {complaint.file for complaint in complaints}
        paths = _locate(printed, _homes(output), response)
        return [
            Finding(
                self.name,
                paths[each.file],
                each.code,
                steady(each.message.replace(f"{response.folder}/", "")),
                line=int(each.line[:9] or 0),
            )
            for each in complaints
        ]


def _may_hide_a_linter(output: Output) -> bool:
    """Where a script plainly runs tests and no linter, a linter's output is a test's."""
    runs_tests = any(
        re.search(runner.command, output.script)
        for runner in installed()
        if runner.languages and not runner.lints
    )
    return not runs_tests or bool(_STARTS_ANYTHING.search(output.script))


def _is_advisory(call: re.Match[str]) -> bool:
    excused = re.match(r"\|\|\s*(?:true\b|:)", call.string[call.end() :])
    return bool(excused) or "--exit-zero" in call[0]


def _cut_off(output: Output) -> list[str]:
    pipes = (re.match(r"\|&?\s*(head|tail)\b", output.script[c.end() :]) for c in output.calls)
    return [f"has its findings cut off by `{pipe[1]}`" for pipe in pipes if pipe][:1]


def _homes(output: Output) -> list[str]:
    """The folders in which the linter may have run, the likeliest first."""
    homes = []
    for call in output.calls:
        # A subshell that has ended has taken its `cd` with it.
        before = re.sub(r"\([^()]*\)", "", output.script[: call.end()])
        folders = [name.removesuffix("Cargo.toml") for name in _FOLDER.findall(before)]
        homes += [posixpath.join("", *folders), *reversed(folders)]
    return [*homes, "", *_FOLDER.findall(output.script)]


def _locate(printed: Iterable[str], homes: Sequence[str], response: Response) -> dict[str, str]:
    """The workspace's path for each that a tool printed."""
    files = set(response.files)
    paths = {}
    for path in printed:
        local = posixpath.normpath(path).removeprefix(f"{response.folder}/")
        spellings = [local] if path.startswith("/") else [posixpath.join(h, path) for h in homes]
        found = [each for each in map(posixpath.normpath, spellings) if each in files]
        if not found:
            found = [each for each in files if each.endswith(f"/{local}")]
            found = found if len(found) == 1 else [local]
        paths[path] = found[0]
    return paths
