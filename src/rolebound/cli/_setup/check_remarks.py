"""What a trial of the checks means for the person who set them up."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from rolebound._text import clip, listing
from rolebound.cli._settings import OWN_FILE, Settings
from rolebound.cli._setup.agents import AGENTS
from rolebound.cli._setup.report import Level, Remark
from rolebound.cli._setup.trial import HooksExecutor, try_checks
from rolebound.cli._terminal import progress
from rolebound.errors import RoleboundError
from rolebound.hosts._hooks.dialect import STOP_TIME_LIMIT
from rolebound.testproof.checks import CheckResult, Suite, failure, left_out, summary

_EXCERPT = 400
_CANNOT_RUN = (126, 127)
_LACKS_A_TOOL = re.compile(
    r"No module named '?pytest|[Cc]ommand .*not found|Failed to spawn|npx canceled due to missing"
)
_RUNS_IN_A_STOP = 3
"""At the start, on the work, and with the tests as first written."""


def check_remarks(root: Path, settings: Settings) -> Iterator[Remark]:
    if not settings.brief.get("checks"):
        level: Level = "problem" if settings.is_assistant else "note"
        yield Remark(
            level, f"{settings.file} has no checks. Add one with `rolebound init --check`."
        )
        return
    try:
        with progress() as line:
            suite = try_checks(root, settings, line)
    except RoleboundError as error:
        yield Remark("problem", f"The checks could not be tried: {error}")
        return
    yield from map(_about_check, suite.checks)
    yield from (Remark("note", note) for note in _notes(suite, settings))


def _about_check(check: CheckResult) -> Remark:
    command = f"`{clip(check.command, 200)}`"
    if _cannot_run(check):
        return Remark("problem", f"{command} cannot run. {_how_to_install()}{_output(check)}")
    lines = [f"{command}: {summary(check)}, in {check.seconds:.1f} s."]
    if rewritten := [file.path for file in check.rewritten if not file.is_new]:
        lines.append(f"It rewrites {listing(rewritten, 5)}. If that is code, it proves nothing.")
    if not (check.reported or check.linted):
        lines.append(
            "It gives only an exit code, so a test that is skipped or removed goes unseen."
        )
    if check.green:
        return Remark("ok", "\n".join(lines))
    if ours := [path for path in _our_files() if _mentions(check, path)]:
        lines.append(f"It complains of {listing(ours)}. Have it ignore what rolebound writes.")
    return Remark("red", "\n".join([*lines, _why_red(check)]))


def _why_red(check: CheckResult) -> str:
    if check.red and all(test.outcome == "broken" for test in check.tests):
        return f"No test could be loaded. Is the project installed?{failure(check.red, _EXCERPT)}"
    if check.red:
        return f"Red already: {listing((clip(test.id, 120) for test in check.red), 5)}"
    if check.findings and not (check.fails_unexplained or check.problems):
        return f"Red already, in {listing(sorted({found.file for found in check.findings}), 5)}"
    cause = "No test or finding shows why, so no work is proven until it passes."
    return f"Red already. {cause}{_output(check)}"


def _output(check: CheckResult) -> str:
    return failure([check.as_test()], _EXCERPT)


def _our_files() -> list[str]:
    hooks = (hook for agent in AGENTS.values() for hook in agent.hooks)
    return sorted({OWN_FILE, *(hook.file.path for hook in hooks)})


def _mentions(check: CheckResult, path: str) -> bool:
    """A formatter or a linter of the whole project may not like our files."""
    return path in check.output or any(finding.file == path for finding in check.findings)


def _cannot_run(check: CheckResult) -> bool:
    lacks_a_tool = check.exit_code in _CANNOT_RUN or _LACKS_A_TOOL.search(check.output)
    return bool(lacks_a_tool) and not (check.green or check.tests or check.findings)


def _how_to_install() -> str:
    remedy = "Install the project's dependencies, or name another check."
    if os.environ.get("VIRTUAL_ENV"):
        return (
            f"{remedy}\nIt ran with no virtual environment active, since an agent may be started "
            "without yours.\nMake one in .venv, and name its Python in the check."
        )
    return remedy


def _notes(suite: Suite, settings: Settings) -> Iterator[str]:
    if not suite.green and (lacking := left_out(suite)):
        yield lacking
    seconds = sum(check.seconds for check in suite.checks)
    if seconds * _RUNS_IN_A_STOP > STOP_TIME_LIMIT:
        yield (
            f"The checks take {seconds:.0f} s. A stop may run them {_RUNS_IN_A_STOP} times, "
            f"and has {STOP_TIME_LIMIT} s, past which the work is unproven. Name quicker ones."
        )
    if withheld := HooksExecutor(settings.allow_env).withheld():
        yield (
            f"Withheld from the checks, since they look secret: {listing(withheld, 30)}.\n"
            f"If a check needs one, name it in allow_env, in {settings.file}."
        )
