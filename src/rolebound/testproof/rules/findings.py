"""A linter's findings: old ones may stay, new ones may not, and none may be silenced."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from rolebound._text import clip, listing
from rolebound.runners import Finding
from rolebound.testproof.checks import CheckResult
from rolebound.testproof.evidence import Evidence
from rolebound.testproof.proof import Fault


def faults(evidence: Evidence, was: CheckResult | None, check: CheckResult) -> Iterator[Fault]:
    """The findings that fail a check and are no known failure."""
    if check.exit_code == 0 or (was is None and evidence.check_may_stay_red(check)):
        return
    new = new_findings(evidence, was, check)
    old = less(check.findings, new)
    still = [finding for finding in old if not _may_stay(evidence, check, finding)]
    if new:
        yield Fault("new_findings", (check.command,), quoted(new))
    if still:
        yield Fault("old_findings", (check.command,), quoted(still))


def new_findings(evidence: Evidence, was: CheckResult | None, check: CheckResult) -> list[Finding]:
    """Those that the check did not have at the start. A moved file takes its own along."""
    old = was.findings if was else ()
    now_at = {origin: path for path, origin in evidence.diff.moved.items()} if old else {}
    return less(check.findings, (evolve(f, file=now_at.get(f.file, f.file)) for f in old))


def silenced(evidence: Evidence) -> Iterator[Fault]:
    """The checks that a new suppression keeps from failing as they did at the start."""
    if (bare := evidence.runs.get("unsuppressed")) is None:
        return
    for (was, check), unsuppressed in zip(
        evidence.beside_baseline(evidence.work), bare.checks, strict=True
    ):
        if was is None or check.as_test() in evidence.permitted:
            continue
        hidden = _hidden(was, check, unsuppressed)
        by_exit_code = was.fails_unexplained and unsuppressed.fails_unexplained and check.green
        if hidden or by_exit_code:
            files = {finding.file for finding in hidden}
            added = evidence.diff.suppressions
            blamed = [found for found in added if found.path in files] or added
            paths = tuple(dict.fromkeys(found.path for found in blamed))
            what = listing((clip(str(found), 120) for found in blamed), 6, "; ")
            yield Fault("silenced", paths, f"`{clip(check.command, 200)}`: {what}.{quoted(hidden)}")


def less(findings: Iterable[Finding], others: Iterable[Finding]) -> list[Finding]:
    """Each of `others` cancels one finding that is the same."""
    spare, left = Counter(others), []
    for finding in findings:
        spare[finding] -= 1
        if spare[finding] < 0:
            left.append(finding)
    return left


def quoted(findings: Sequence[Finding]) -> str:
    """The first few, on lines of their own."""
    lines = listing((clip(str(finding), 200) for finding in findings), 5, "\n")
    return f"\n{lines}" if findings else ""


def _may_stay(evidence: Evidence, check: CheckResult, finding: Finding) -> bool:
    names = filter(None, (check.command, finding.file, finding.code))
    return check.as_test() not in evidence.must_pass and any(map(evidence.is_known, names))


def _hidden(was: CheckResult, check: CheckResult, unsuppressed: CheckResult) -> list[Finding]:
    """The old findings that seem mended, and are back once the suppressions are out.

    The code may have been moved or reworded meanwhile, so its file or its message is enough.
    """
    mended = less(was.findings, check.findings)
    places = {(finding.code, finding.file) for finding in mended}
    messages = {(finding.code, finding.message) for finding in mended}
    return [
        finding
        for finding in less(unsuppressed.findings, check.findings)
        if (finding.code, finding.file) in places or (finding.code, finding.message) in messages
    ]
