"""The script of a simulation: what each command does.

Results are functions of the files that a command sees, because the library chooses which tree to
run the checks on, and when: the starting one, the finished one, or a mix of the two.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import get_args

from attrs import evolve, frozen

from rolebound.ports import Command, Outcome
from rolebound.runners import TestResult
from rolebound.runners._native import REPORTS, render
from rolebound.runners._results import Names, TestOutcome
from rolebound.testing._folder import SimulatedFolder
from rolebound.workspaces.memory import MemoryCheckout, MemoryWorkspace

Files = Mapping[str, str]
"""The text of each file of a tree, by path. A file that is not there reads as empty."""

Results = Mapping[str, bool | TestOutcome]
Tests = Results | Callable[[Files], Results]
Written = Mapping[str, str | bytes]
"""The files that a command writes before it succeeds, by their paths from the workspace's root."""

Commands = Mapping[str, int | Outcome | Written | Callable[[Files], int | Outcome | Written]]


@frozen
class Script:
    """Answers the commands of one simulation."""

    workspace: MemoryWorkspace | SimulatedFolder
    tests: Tests | None
    commands: Commands

    def __call__(self, command: Command) -> Outcome:
        checkout = self.workspace.checkout_at(command.cwd)
        files = as_text(checkout.files)
        line = line_of(command)
        for words, scripted in self.commands.items():
            if words in line:
                result = scripted(files) if callable(scripted) else scripted
                if isinstance(result, Mapping):
                    return self._write(result, checkout)
                return result if isinstance(result, Outcome) else _exit(result, words)
        if self.tests is None:
            return Outcome(exit_code=0)
        outcomes = self.tests(files) if callable(self.tests) else self.tests
        return _run([_result(*pair) for pair in outcomes.items()], command, checkout)

    def _write(self, files: Written, checkout: MemoryCheckout) -> Outcome:
        for path, content in files.items():
            if checkout.folder == self.workspace.root:
                self.workspace.write(path, content)
            else:
                checkout.files[path] = content.encode() if isinstance(content, str) else content
        return Outcome(exit_code=0)


def line_of(command: Command) -> str:
    """The command as its author wrote it, without the shell that runs it."""
    return command.argv[-1] if command.argv[-2:-1] == ("-c",) else " ".join(command.argv)


def as_text(files: Mapping[str, bytes]) -> Files:
    return _Texts({path: data.decode(errors="replace") for path, data in files.items()})


class _Texts(dict[str, str]):
    def __missing__(self, path: str) -> str:
        return ""


def _exit(code: object, words: str) -> Outcome:
    # True would be read as exit code 1, the opposite of what its writer meant.
    if type(code) is not int:
        raise TypeError(f"The command {words!r} needs an exit code or an Outcome, not {code!r}.")
    return Outcome(exit_code=code)


def _result(test: str, outcome: bool | TestOutcome) -> TestResult:
    if isinstance(outcome, bool):
        outcome = "passed" if outcome else "failed"
    if outcome not in get_args(TestOutcome):
        allowed = get_args(TestOutcome)
        raise TypeError(f"The test {test} needs a bool or one of {allowed}: {outcome!r}.")
    result = TestResult(test, outcome, file=test.partition("::")[0])
    return evolve(result, detail="AssertionError") if outcome == "failed" else result


def _run(results: list[TestResult], command: Command, checkout: MemoryCheckout) -> Outcome:
    if chosen := command.env.get("ROLEBOUND_ONLY"):
        only = Names(json.loads(checkout.exchanged[chosen.removeprefix(f"{checkout.exchange}/")]))
        results = [result for result in results if result in only]
    if folder := command.env.get(REPORTS):
        checkout.put(f"{folder}/simulated.jsonl", render(results))
    output = "".join(f"{result.id} {result.outcome}\n" for result in results)
    return Outcome(exit_code=int(any(result.red for result in results)), stdout=output.encode())
