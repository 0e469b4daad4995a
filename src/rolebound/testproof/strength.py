"""The suite may not shrink, and a test may not be left without assertions."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence

from attrs import frozen

from rolebound.runners import TestResult
from rolebound.runners._results import Names
from rolebound.testproof.proof import Edits, Fault
from rolebound.testproof.sources import Sources

_COMPARISONS = 2500
"""Past this many pairs, a rename is recognised only if the name or the code is the same."""


@frozen
class Revision:
    """The tests' source at the start and now."""

    old: Sources
    new: Sources

    def pair(
        self, gone: Sequence[TestResult], come: Sequence[TestResult], *, loosely: bool = False
    ) -> dict[TestResult, TestResult]:
        """For each test that can be recognised among `come`, the one that it became.

        `loosely`, a test that calls what the old one called will do, however it is written.
        """
        pairs: dict[TestResult, TestResult] = {}
        free = dict.fromkeys(come)

        def code(sources: Sources, test: TestResult) -> Hashable:
            body = sources.body(test)
            return body and (body.tokens, test.id.removeprefix(test.family))

        keys: list[Callable[[Sources, TestResult], Hashable]] = [
            lambda _, test: test.id,
            lambda _, test: (test.name, test.id.removeprefix(test.family)),
            code,
            lambda _, test: test.family,
            lambda _, test: test.name,
        ]
        for key in keys:
            waiting: dict[Hashable, list[TestResult]] = {}
            for test in reversed(free):
                waiting.setdefault(key(self.new, test), []).append(test)
            waiting.pop(None, None)
            for test in gone:
                if test not in pairs and (alike := waiting.get(key(self.old, test))):
                    pairs[test] = alike.pop()
                    del free[pairs[test]]
        left = [test for test in gone if test not in pairs]
        for test in left if len(left) * len(free) <= _COMPARISONS else ():
            if match := next((t for t in free if self._resembles(test, t, loosely)), None):
                pairs[test] = match
                del free[match]
        return pairs

    def _resembles(self, test: TestResult, other: TestResult, loosely: bool) -> bool:
        old, new = self.old.body(test), self.new.body(other)
        if old is None or new is None:
            homes = {t.file or t.family.rpartition("::")[0] for t in (test, other)}
            return loosely and len(homes) == 1
        return (loosely and bool(old.subjects & new.subjects)) or old.resembles(new)

    def assertions(self, test: TestResult, became: TestResult) -> tuple[int, int]:
        """Before and after; the same, if either form cannot be found."""
        old, new = self.old.body(test), self.new.body(became)
        return (old.assertions, new.assertions) if old and new else (1, 1)

    def is_looser(self, test: TestResult, became: TestResult) -> bool:
        """Whether it has fewer assertions, or fewer that demand an exact result."""
        old, new = self.old.body(test), self.new.body(became)
        return bool(old and new and (new.assertions < old.assertions or new.exact < old.exact))

    def is_edited(self, test: TestResult, became: TestResult) -> bool:
        old, new = self.old.body(test), self.new.body(became)
        return bool(old and new and old.tokens != new.tokens)


def compare(
    revision: Revision, before: Sequence[TestResult], now: Sequence[TestResult], excused: Names
) -> tuple[Edits, list[Fault]]:
    """What became of the tests that ran, given those that run now."""
    before = [test for test in before if not revision.old.is_helper(test)]
    now = [test for test in now if not revision.new.is_helper(test)]
    old, new = {test.id for test in before}, {test.id for test in now}
    gone = [test for test in before if test.id not in new]
    come = [test for test in now if test.id not in old and test.passed]
    renamed = revision.pair(gone, come)
    successors = set(renamed.values())
    removed = [test for test in gone if test not in renamed]
    added = [test for test in come if test not in successors]

    kept = {test.family: (test, test) for test in before if test.id in new}
    kept |= {test.family: (test, became) for test, became in renamed.items()}
    kept |= {test.id: (test, test) for test in _unreported(revision.old, before)}
    counts = {name: revision.assertions(*forms) for name, forms in kept.items()}
    edits = Edits(
        added=tuple(test.id for test in added),
        removed=tuple(test.id for test in removed),
        renamed=tuple((test.id, became.id) for test, became in renamed.items()),
        edited=tuple(name for name, forms in kept.items() if revision.is_edited(*forms)),
        weakened=tuple((name, was, left) for name, (was, left) in counts.items() if left < was),
    )

    faults = []
    owed = tuple(test.id for test in removed if test not in excused)
    real = sum(not (body := revision.new.body(test)) or body.assertions > 0 for test in added)
    if len(owed) > real:
        faults.append(
            Fault("shrunk", owed, f"{len(owed)} gone or skipped, {real} new with assertions")
        )
    gutted = [name for name, _, left in edits.weakened if not left and kept[name][0] not in excused]
    if gutted:
        faults.append(Fault("gutted", tuple(gutted)))
    return edits, faults


def _unreported(sources: Sources, reported: Sequence[TestResult]) -> Iterator[TestResult]:
    """Tests in the source that no result can be traced to, as with TAP, which names assertions."""
    traced = {body.home for test in reported if (body := sources.body(test))}
    return (test for test in sources.tests() if test.id not in traced)
