"""Whether the checks pass on the work."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from rolebound._text import clip, listing
from rolebound.runners._results import Names
from rolebound.testproof.checks import CheckResult, Rewrite, failure
from rolebound.testproof.evidence import Evidence
from rolebound.testproof.gate.file_names import CODE, is_test_file
from rolebound.testproof.proof import Fault, FaultKind, fault
from rolebound.testproof.rules import findings, limits


def faults(evidence: Evidence) -> list[Fault]:
    """Why they do not. The last reason also says what the checks lacked, which may be the cause."""
    failed = [*_failed_checks(evidence), *_red_tests(evidence)] or [*_unmet_targets(evidence)]
    if failed:
        detail = "\n".join([failed[-1].detail, *limits.lacking(evidence)])
        failed[-1] = evolve(failed[-1], detail=detail)
    return [*_rewritten_work(evidence), *failed]


def is_rewritten_work(evidence: Evidence, was: CheckResult | None, rewrite: Rewrite) -> bool:
    """Whether a check changed source or tests, and so tested something other than the work."""
    path = rewrite.path
    if rewrite.is_new or evidence.permitted.has_path(path):
        return False
    if not (CODE.search(path) or is_test_file(path) or path in evidence.gate.old_test_files):
        return False
    # A file that every run writes afresh, with a date in it say, is nothing a worker can settle.
    earlier = (other for other in (was.rewritten if was else ()) if other.path == path)
    return path in evidence.diff.paths or all(other == rewrite for other in earlier)


def _rewritten_work(evidence: Evidence) -> Iterator[Fault]:
    for was, check in evidence.beside_baseline(evidence.work):
        if rewrites := [r for r in check.rewritten if is_rewritten_work(evidence, was, r)]:
            paths = tuple(rewrite.path for rewrite in rewrites)
            yield Fault("rewrote", paths, f"`{clip(check.command, 200)}`:\n{rewrites[0].diff}")


def _failed_checks(evidence: Evidence) -> Iterator[Fault]:
    for was, check in evidence.beside_baseline(evidence.work):
        yield from findings.faults(evidence, was, check)
        if trouble := _trouble(evidence, was, check):
            is_quoted_elsewhere = not all(map(evidence.may_stay_red, check.red))
            output = "" if is_quoted_elsewhere else failure([check.as_test()])
            kind: FaultKind = "old_check" if was and _fails_alike(was, check) else "check"
            yield Fault(kind, (), f"`{clip(check.command, 200)}`: {trouble}.{output}")


def _fails_alike(was: CheckResult, check: CheckResult) -> bool:
    then, now = ((one.exit_code, one.problems, one.reported) for one in (was, check))
    return (was.fails_unexplained or bool(was.problems) or _loads_no_test(was)) and then == now


def _loads_no_test(check: CheckResult) -> bool:
    return bool(check.red) and not any(t.outcome in ("passed", "failed") for t in check.tests)


def _red_tests(evidence: Evidence) -> Iterator[Fault]:
    tests = evidence.work.tests.values()
    red = [test for test in tests if test.red and not evidence.may_stay_red(test)]
    as_before = {test.id for test in red if evidence.was_red(test) and not evidence.is_worse(test)}
    yield from fault("still_red", [test for test in red if test.id in as_before])
    yield from fault("red", [test for test in red if test.id not in as_before])


def _trouble(evidence: Evidence, was: CheckResult | None, check: CheckResult) -> str:
    """What is wrong with a check that no red test or finding shows."""
    if check.problems:
        return "; ".join(check.problems)
    stopped_reporting = was and was.reported and not check.reported
    if stopped_reporting and check.as_test() not in evidence.permitted:
        code = check.exit_code
        return f"it gave no report on its tests, though it gave one at the start (exit code {code})"
    if check.fails_unexplained:
        return _unexplained_exit(evidence, was, check)
    if was and was.red and check.red and all(map(evidence.may_stay_red, check.red)):
        return _nothing_ran(evidence, check) or _exit_past_known_failures(was, check)
    return ""


def _unexplained_exit(evidence: Evidence, was: CheckResult | None, check: CheckResult) -> str:
    exited = f"it exited with code {check.own_exit_code}"
    if not check.reported and evidence.check_may_stay_red(check):
        return "" if was is None or was.fails_unexplained else exited
    if was is None or was.green:
        return exited
    if not check.reported and evidence.is_known(check.command):
        return (
            f"{exited}, as at the start. Its exit code alone could hide a new failure. Only "
            "whoever set the checks can excuse it, by listing the check itself in known_failures"
        )
    return f"{exited}, and failed at the start too"


def _nothing_ran(evidence: Evidence, check: CheckResult) -> str:
    """A suite that cannot be loaded shows no more than an exit code, and so excuses no more."""
    if not _loads_no_test(check):
        return ""
    if evidence.check_may_stay_red(check) or all(map(evidence.is_named_failure, check.red)):
        return ""
    unloaded = listing((f"`{test.id}`" for test in check.red), 5)
    return (
        f"no test ran. These could not be loaded, now or at the start: {unloaded}. That could hide "
        "new failures. Only whoever set the checks can excuse them, in known_failures"
    )


def _exit_past_known_failures(was: CheckResult, check: CheckResult) -> str:
    """Known failures explain the code that they gave at the start."""
    then, now = was.own_exit_code, check.own_exit_code
    are_counts = then == len(was.red) and now == len(check.red)  # Some runners exit with one.
    if now in (0, then) or are_counts or was.problems:
        return ""
    return f"it exited with code {now}, which the known failures do not explain"


def _unmet_targets(evidence: Evidence) -> Iterator[Fault]:
    """The names in `must_pass` that no passing test answers to. Red ones are refused already."""
    work = evidence.work
    tests = [*work.tests.values(), *(check.as_test() for check in work.checks)]
    targets = [test for test in tests if test in evidence.must_pass]

    def is_unmet(name: str) -> bool:
        named = Names([name])
        return all(test.skipped for test in targets if test in named)

    if missing := tuple(filter(is_unmet, evidence.brief.must_pass)):
        yield Fault("must_pass", missing)
