"""The pieces of text that several of the Builder's refusals share."""

from __future__ import annotations

from collections.abc import Iterable

from rolebound.proof import TestResult
from rolebound.text import clip, listing

NOT_YOURS = "If a change is not yours, leave it and call ask: the coordinator can exclude it."
CANNOT_UNDO = "Other people's commits are built on these, so do not undo them. Ask."


def ids(names: Iterable[str]) -> str:
    """The first few of these tests' ids."""
    return listing((clip(name, 120) for name in names), 6)


def first_failure(tests: Iterable[TestResult]) -> str:
    """The end of the first failure, on lines of its own. Empty if the runner said nothing."""
    return next((f"\n{test.excerpt}" for test in tests if test.detail), "")
