"""Which runs of the checks are needed, beyond the baseline and the work. Nothing is run here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from attrs import field, frozen

from rolebound.testproof.checks import Purpose
from rolebound.testproof.evidence import Evidence
from rolebound.testproof.gate.file_names import is_settings
from rolebound.testproof.rules import as_written, new_forms
from rolebound.testproof.rules.originals import originals
from rolebound.testproof.sources.bodies import is_source
from rolebound.testproof.sources.suppressions import Suppression


@frozen
class PlannedRun:
    """One run of the checks, on a mix of the start and the work.

    Attributes:
        purpose: What it is to show. For "old code" and "old file" the code is the start's, and
            otherwise the work's.
        swapped: The gate files that come from the other tree.
        only: The tests that are wanted, or none for all.
        without: The suppressions that are taken out.
        patches: Files that are given other content.
        lints: Whether the linters are needed, or their results on the work will do.
    """

    purpose: Purpose
    swapped: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    without: tuple[Suppression, ...] = ()
    patches: Mapping[str, bytes] = field(factory=dict)
    lints: bool = True


def next_run(evidence: Evidence) -> PlannedRun | None:
    """The next run that the rules need, given those that were made. None if there is none."""
    if evidence.brief.in_place:  # No tree but the work itself can be run.
        return None
    return next((run for run in _in_order(evidence) if run.purpose not in evidence.runs), None)


def _in_order(evidence: Evidence) -> Iterator[PlannedRun]:
    """Each step is reached only once the runs before it have been made."""
    if evidence.gate.put_back:
        yield PlannedRun("as first written", evidence.gate.put_back, lints=_needs_linters(evidence))
        yield from _old_settings(evidence)
        yield from _old_data(evidence)
        yield from _old_code(evidence)
        yield from _old_file(evidence)
    yield from _unsuppressed(evidence)


def _needs_linters(evidence: Evidence) -> bool:
    """Not where a runner judges each old test, and their source is all that is put back."""
    gate, ran = evidence.gate, {test.file for test in evidence.work.tests.values()}
    is_all_source = all(is_source(path) and not is_settings(path) for path in gate.put_back)
    # An old file that no runner runs may be a type checker's test.
    are_all_run = bool(ran) and gate.edited_in_place <= ran
    return bool(gate.settings) or not (is_all_source and are_all_run)


def _old_settings(evidence: Evidence) -> Iterator[PlannedRun]:
    """A linter or a coverage gate is judged on the new tests, under the old settings."""
    written, settings = evidence.written, evidence.gate.settings
    may_differ = not written.green or any(check.linted for check in written.checks)
    if settings and may_differ:
        yield PlannedRun("old settings", settings)


def _old_data(evidence: Evidence) -> Iterator[PlannedRun]:
    """An unedited test whose old file cannot load must still pass with its old data and set-up."""
    gate = evidence.gate
    data = (path for path in gate.edited_in_place if not is_source(path))
    swapped = sorted({*gate.settings, *filter(is_settings, gate.put_back), *data})
    if swapped and as_written.bystanders(evidence):
        yield PlannedRun("old data", tuple(swapped))


def _old_code(evidence: Evidence) -> Iterator[PlannedRun]:
    """The new form of a declared test must fail on the old code."""
    declared = as_written.standing(evidence).declared
    candidates = new_forms.candidates(evidence, declared)
    if evidence.revision.new_forms(declared, candidates, originals(evidence)):
        families = sorted({test.family for test in candidates})
        yield PlannedRun("old code", evidence.gate.changed, only=tuple(families))


def _old_file(evidence: Evidence) -> Iterator[PlannedRun]:
    """A new form whose file could not load there is tried without the rest of that file's edits."""
    if forms := new_forms.hindered(evidence, as_written.standing(evidence).declared):
        data = tuple(path for path in evidence.gate.changed if not is_source(path))
        families = tuple(sorted({form.family for form in forms.values()}))
        patches = evidence.revision.old_files_with(forms)
        yield PlannedRun("old file", data, only=families, patches=patches)


def _unsuppressed(evidence: Evidence) -> Iterator[PlannedRun]:
    """A new suppression may be what made a red check green."""
    new = evidence.diff.suppressions
    unpermitted = tuple(found for found in new if not evidence.permitted.has_path(found.path))
    checks = evidence.baseline.checks if evidence.baseline else ()
    if unpermitted and any(check.findings or check.fails_unexplained for check in checks):
        yield PlannedRun("unsuppressed", without=unpermitted)
