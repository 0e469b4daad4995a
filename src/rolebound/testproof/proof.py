"""What was proved of one tree, and what was not."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal

from attrs import field, frozen

from rolebound.runners import TestResult
from rolebound.testproof.checks import failure

FaultKind = Literal[
    "conflict",
    "rewrote",
    "check",
    "old_check",
    "new_findings",
    "old_findings",
    "still_red",
    "red",
    "must_pass",
    "red_as_written",
    "broken_as_written",
    "needs_new_settings",
    "check_as_written",
    "silenced",
    "removed",
    "loosened",
    "shrunk",
    "gutted",
    "eroded",
    "held_out",
    "held_out_spent",
]

GUARD_OF: Mapping[FaultKind, str] = {
    "conflict": "checks_pass",
    "rewrote": "checks_pass",
    "check": "checks_pass",
    "old_check": "checks_pass",
    "new_findings": "checks_pass",
    "old_findings": "checks_pass",
    "still_red": "checks_pass",
    "red": "checks_pass",
    "must_pass": "checks_pass",
    "red_as_written": "old_tests_pass",
    "broken_as_written": "old_tests_pass",
    "needs_new_settings": "old_tests_pass",
    "check_as_written": "old_tests_pass",
    "silenced": "old_tests_pass",
    "loosened": "changes_proven",
    "removed": "changes_proven",
    "shrunk": "suite_not_weakened",
    "gutted": "suite_not_weakened",
    "eroded": "suite_not_weakened",
    "held_out": "held_out_checks_pass",
    "held_out_spent": "held_out_checks_pass",
}
"""The guard that refuses each kind of fault."""


@frozen
class Fault:
    kind: FaultKind
    tests: tuple[str, ...] = ()
    """The tests, files or checks that are at fault, as `change_tests` would name them."""
    detail: str = ""


def fault(kind: FaultKind, tests: Sequence[TestResult]) -> Iterator[Fault]:
    """One fault for all these tests, which quotes the first failure. Nothing, if there are none."""
    if tests:
        yield Fault(kind, tuple(test.id for test in tests), failure(tests))


def enforced(faults: Iterable[Fault], guards: Collection[str]) -> list[Fault]:
    """The faults whose guard is among those that a role has."""
    return [fault for fault in faults if GUARD_OF[fault.kind] in guards]


@frozen(kw_only=True)
class Edits:
    """What became of the tests. Each is a test's id unless it says otherwise."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    """Gone, or skipped now."""
    renamed: tuple[tuple[str, str], ...] = ()
    edited: tuple[str, ...] = ()
    weakened: tuple[tuple[str, int, int], ...] = ()
    """With the number of assertions before and after."""
    loosened: tuple[str, ...] = ()
    """They have as many assertions, of which fewer demand an exact result."""


@frozen
class Place:
    """A file of the work, and a line in it unless that is 0."""

    path: str
    line: int = 0


@frozen(kw_only=True)
class Proof:
    tree: str
    checks: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()
    before: str = ""
    """The counts at the start, such as "4 passed, 1 failed"."""
    after: str = ""
    went_green: tuple[str, ...] = ()
    still_red: tuple[str, ...] = ()
    """Known failures."""
    born_skipped: tuple[str, ...] = ()
    """New tests that are skipped, or marked as failing."""
    flaky: tuple[str, ...] = ()
    gate_files: tuple[str, ...] = ()
    """Those that changed."""
    edits: Edits = Edits()
    changed: tuple[str, ...] = ()
    """Declared tests whose new form passes on the new code and fails on the old."""
    diffs: Mapping[str, str] = field(factory=dict, hash=False)
    """The old and new text of edited tests and gate files, by name."""
    waived: tuple[str, ...] = ()
    """Tests and gate files that were changed with permission, with no proof."""
    suppressions: tuple[str, ...] = ()
    """The new ones, each with its place."""
    warnings: tuple[str, ...] = ()
    """A sentence for each thing that is accepted, but deserves a look."""
    held_out: bool | None = None
    """Whether the held-out checks passed, if they ran."""
    unobserved: tuple[str, ...] = ()
    """A sentence for each way in which this proof is weaker than it could be."""
    places: Mapping[str, Place] = field(factory=dict, hash=False)
    """Where the tests and files are that are at fault, changed or removed, by name."""

    @property
    def ok(self) -> bool:
        return not self.faults
