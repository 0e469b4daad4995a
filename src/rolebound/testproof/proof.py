"""What was proved of one tree, and what was not."""

from __future__ import annotations

from typing import Literal

from attrs import frozen

FaultKind = Literal[
    "check",
    "still_red",
    "red",
    "must_pass",
    "red_as_written",
    "broken_as_written",
    "check_as_written",
    "removed",
    "loosened",
    "shrunk",
    "gutted",
    "held_out",
    "held_out_spent",
]


@frozen
class Fault:
    kind: FaultKind
    tests: tuple[str, ...] = ()
    detail: str = ""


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
    waived: tuple[str, ...] = ()
    """Tests and gate files that were changed with permission, with no proof."""
    held_out: bool | None = None
    """Whether the held-out checks passed, if they ran."""
    unobserved: tuple[str, ...] = ()
    """A sentence for each way in which this proof is weaker than it could be."""

    @property
    def ok(self) -> bool:
        return not self.faults
