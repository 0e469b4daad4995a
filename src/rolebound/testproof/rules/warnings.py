"""What is no reason to refuse, and yet is how unfinished work often looks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from rolebound._text import clip, listing
from rolebound.runners import TestResult
from rolebound.testproof.checks import CheckResult
from rolebound.testproof.evidence import Diff, Evidence
from rolebound.testproof.gate.file_names import CODE
from rolebound.testproof.proof import Proof
from rolebound.testproof.rules import leftovers, passing
from rolebound.testproof.sources.bodies import read_module


def on_the_work(evidence: Evidence) -> Iterator[str]:
    diff = evidence.diff
    for path, comment in leftovers.placeholders(diff):
        yield f"Code in {path} may have been replaced by a placeholder: {clip(comment, 120)}"
    if not any(leftovers.conflicts(diff)) and (quoting := leftovers.with_markers(diff)):
        yield f"These have new conflict markers, which seem to be quoted: {listing(quoting)}."
    for was, check in evidence.beside_baseline(evidence.work):
        others = [
            r.path for r in check.rewritten if not passing.is_rewritten_work(evidence, was, r)
        ]
        if others:
            yield f"`{check.command}` wrote files in its copy of the tree: {listing(others)}."
        if files := _mended_untouched(diff, was, check):
            yield (
                f"`{check.command}` lost findings in files whose code is as it was, and may no "
                f"longer look at them: {listing(files)}."
            )


def on_the_tests(
    evidence: Evidence, found: Proof, forms: Mapping[TestResult, TestResult]
) -> Iterator[str]:
    """`forms` has the new form of each declared test."""
    if idle := _without_assertions(evidence, found):
        yield f"These new tests have no assertion that can fail: {listing(idle)}."
    if unrun := _never_run(evidence):
        yield f"These new tests were never run by the checks: {listing(unrun)}."
    yield from _on_new_forms(evidence, forms)
    if found.checks and not _is_shown_by_a_test(evidence, found):
        yield from _unshown_change(evidence)


def _mended_untouched(diff: Diff, was: CheckResult | None, check: CheckResult) -> list[str]:
    """The files that have no findings left, though they were at most moved.

    A mend elsewhere can do that, and so can a stub or a folder that the linter passes by.
    """
    now_at = {origin: path for path, origin in diff.moved.items()}
    clean = {now_at.get(f.file, f.file): f.file for f in (was.findings if was else ()) if f.file}
    for finding in check.findings:
        clean.pop(finding.file, None)
    return sorted(
        path
        for path, origin in clean.items()
        if path not in diff.paths or diff.new.get(path, b"") == diff.old.get(origin)
    )


def _without_assertions(evidence: Evidence, found: Proof) -> list[str]:
    sources = evidence.revision.new
    tests = {test.id: test for test in (*sources.tests(), *evidence.work.tests.values())}
    added = (tests[id] for id in found.edits.added)
    idle = (test.family for test in added if (body := sources.body(test)) and not body.assertions)
    return list(dict.fromkeys(idle))


def _never_run(evidence: Evidence) -> list[str]:
    old, new = evidence.revision.old, evidence.revision.new
    bodies = map(new.body, evidence.work.tests.values())
    traced = {body.home for body in bodies if body}
    if not traced:  # No result can be traced to its source, so an absence says nothing.
        return []
    written = (test for test in new.tests() if test.file in evidence.diff.paths)
    had = {test.id for test in old.tests()}
    return [t.id for t in written if t.id not in had | traced and not evidence.work.fate(t)]


def _on_new_forms(evidence: Evidence, forms: Mapping[TestResult, TestResult]) -> Iterator[str]:
    said = []
    for test, form in forms.items():
        if lost := evidence.revision.calls_lost(test, form):
            said.append(f"The declared test {test.family} no longer calls {listing(lost)}.")
        if evidence.revision.may_have_lost_cases(test, form):
            said.append(
                f"The declared test {test.family} loops over fewer values than it did, "
                "so cases that now fail may have been dropped."
            )
        if evidence.revision.now_expects_an_error(test, form):
            said.append(
                f"The declared test {test.family} now expects an error, and did not before."
            )
        if test.id.rpartition("::")[2] != form.id.rpartition("::")[2]:
            said.append(f"The declared test {test.id} is gone, and {form.id} stands in for it.")
    yield from dict.fromkeys(said)


def _is_shown_by_a_test(evidence: Evidence, found: Proof) -> bool:
    edits = found.edits
    was_mended = any(
        was and not was.green and now.green for was, now in evidence.beside_baseline(evidence.work)
    )
    has_new_tests = edits.added or edits.edited or evidence.gate.test_parts
    return bool(was_mended or has_new_tests or found.went_green or found.changed or found.waived)


def _unshown_change(evidence: Evidence) -> Iterator[str]:
    diff = evidence.diff
    source = sorted(p for p in diff.paths if CODE.search(p) and p not in evidence.gate.changed)
    if source:
        but = ", in their comments or layout alone" * all(_has_same_code(diff, p) for p in source)
        yield (
            "No test shows this change, since none went green or was added or changed. "
            f"These files changed{but}: {listing(source)}."
        )


def _has_same_code(diff: Diff, path: str) -> bool:
    if path not in diff.old or path not in diff.new:
        return False
    old, new = read_module(path, diff.old[path]), read_module(path, diff.new[path])
    return bool(old and new and old.tokens == new.tokens)
