"""Running one check in a checkout, and collecting its report."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from attrs import evolve, frozen

from rolebound._secrets import redact
from rolebound._work.context import Context
from rolebound.errors import WorkspaceError
from rolebound.ports import Checkout, Command, Outcome
from rolebound.runners import Report, Request, Response, Runner
from rolebound.runners._formats import MAX_BYTES, read, uncoloured
from rolebound.runners._registry import installed
from rolebound.runners._results import merge
from rolebound.runners._session import ask, hear, outranks_named_report, upset
from rolebound.testproof.checks import STDOUT, Check, CheckResult
from rolebound.testproof.gate.scripts import Scripts

NO_TESTS = "no tests ran"
_UNREAD = "the report was not read"
_OUTPUT = 4000


@frozen
class Shell:
    """Where checks run, and how their progress is labelled."""

    context: Context
    checkout: Checkout
    label: str
    tree: str
    scripts: Callable[[str], Scripts]
    """What a command runs, in this tree."""

    def set_up(self, check: Check) -> CheckResult:
        outcome = self._execute(check, {})
        return self._result(check, outcome, [])

    def run(self, check: Check, only: Sequence[str] = ()) -> CheckResult:
        scripts, runners = self.scripts(check.command), installed()
        self._files(check)  # A report that is there already says nothing of this run.
        outcome = self._ask_and_execute(check, runners, only, scripts.text)
        if culprits := upset(runners, outcome.stdout + outcome.stderr):
            # The check must not fail on our account.
            others = [runner for runner in runners if runner not in culprits]
            outcome = self._ask_and_execute(check, others, only, scripts.text)
        return self._result(check, outcome, self._reports(check, outcome, scripts.text))

    def _ask_and_execute(
        self, check: Check, runners: Sequence[Runner], only: Sequence[str], script: str
    ) -> Outcome:
        inherited = self.context.executor.environment()
        files = tuple(self.context.workspace.files(self.tree))
        request = Request(
            self.checkout, inherited, only, script, files=files, names_report=bool(check.report)
        )
        try:
            ask(runners, request)
            return self._execute(check, request.env)
        finally:
            request.clean_up()

    def _hear(self, outcome: Outcome, script: str) -> list[Report]:
        workspace = self.context.workspace
        response = Response(
            self.checkout,
            partial(workspace.read, self.tree),
            exit_code=outcome.exit_code,
            stdout=uncoloured(outcome.stdout.decode(errors="replace")),
            stderr=uncoloured(outcome.stderr.decode(errors="replace")),
            script=script,
            files=tuple(workspace.files(self.tree)),
        )
        try:
            return hear(installed(), response)
        except WorkspaceError as error:
            return [_unread(error)]

    def _execute(self, check: Check, env: Mapping[str, str]) -> Outcome:
        command = Command(
            argv=("bash", "-o", "pipefail", "-c", check.command),
            cwd=self.checkout.folder,
            env=env,
            timeout=check.timeout,
            max_output=MAX_BYTES,
        )
        command = self.checkout.prepare(command, self.context.executor.environment())
        return self.context.execute(command, self.label.format(check.command))

    def _reports(self, check: Check, outcome: Outcome, script: str) -> list[Report]:
        named = self._files(check)  # First, since a runner may pick the same files up unasked.
        own = self._hear(outcome, script)
        if check.report is None:
            return own
        own = list(filter(outranks_named_report, own))
        if check.report == STDOUT and outcome.truncated:
            named = [_unread("the output is too long")]
        elif check.report == STDOUT:
            named = [read("on stdout", outcome.stdout)]
        named = named or [Report(problems=(f"the report {check.report} was not written",))]
        # pytest and Node.js may have written the named report too, with other ids.
        known = {test.name for report in own for test in report.tests}
        return own + [
            evolve(report, tests=tuple(test for test in report.tests if test.name not in known))
            for report in named
        ]

    def _files(self, check: Check) -> list[Report]:
        if check.report is None or check.report == STDOUT:
            return []
        try:
            found = self.checkout.take(f"{self.checkout.folder}/{check.report}", MAX_BYTES)
        except WorkspaceError as error:
            return [_unread(error)]
        return [read(self._local(path), data) for path, data in sorted(found.items())]

    def _result(self, check: Check, outcome: Outcome, reports: Sequence[Report]) -> CheckResult:
        tests = merge(
            evolve(
                test,
                id=self._local(test.id),
                file=self._local(test.file),
                detail=self._shown(test.detail) if test.detail else "",
            )
            for report in reports
            for test in report.tests
        )
        problems = [self._shown(problem) for report in reports for problem in report.problems]
        if outcome.ended_by == "timeout":
            problems.insert(0, f"it timed out after {check.timeout:g} seconds")
        elif outcome.ended_by != "exit":
            problems.insert(0, "it was ended by a signal")
        reported = any(report.findings is None for report in reports)
        if reported and not problems and all(test.skipped for test in tests.values()):
            problems.append(NO_TESTS)
        streams = (stream[-_OUTPUT:].strip() for stream in (outcome.stdout, outcome.stderr))
        output = b"\n".join(filter(None, streams)).decode(errors="replace")
        lacking: Mapping[str, str] = getattr(self.checkout, "left_out", {})  # It is optional.
        return CheckResult(
            command=check.command,
            exit_code=outcome.exit_code,
            seconds=outcome.seconds,
            reported=reported,
            linted=any(report.findings is not None for report in reports),
            findings=tuple(
                evolve(
                    finding, file=self._local(finding.file), message=self._shown(finding.message)
                )
                for report in reports
                for finding in report.findings or ()
            ),
            tests=tuple(tests.values()),
            problems=tuple(dict.fromkeys(problems))[:10],
            hooks=tuple(sorted({hook for report in reports for hook in report.hooks})),
            output=self._shown(output)[-_OUTPUT:],
            left_out=tuple(f"{path} {why}" for path, why in sorted(lacking.items())),
        )

    def _local(self, text: str) -> str:
        return text.replace(f"{self.checkout.folder}/", "")

    def _shown(self, text: str) -> str:
        return redact(self._local(uncoloured(text)))


def went_unread(result: CheckResult) -> bool:
    """Whether the workspace failed to give up a report."""
    return any(problem.startswith(_UNREAD) for problem in result.problems)


def was_cut_short(result: CheckResult) -> bool:
    return result.exit_code is None or went_unread(result)


def _unread(cause: object) -> Report:
    return Report(problems=(f"{_UNREAD}: {cause}",))
