"""Recognising a case of a parametrised test when its id has changed and the case has not."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from rolebound.runners import TestResult

_VOLATILE = re.compile(r"0x[\da-f]+|[\da-f-]{36}|\d[\d:.,+TZ /-]{2,}\d")
"""An address, a UUID, a time, or any other long number."""
_ORDINAL = re.compile(r"(?<=[A-Za-z_])\d+(?=-.*\]$|\]$)|(?<=\[)\d+(?=\]$)| ?#\d+$|(?<=case_)\d+")
"""The number that a runner gives to a case which has no name."""

Pairs = Iterator[tuple[TestResult, TestResult]]


def same_cases(
    before: Collection[TestResult], after: Collection[TestResult], edited: Collection[str]
) -> dict[str, TestResult]:
    """For each id in `after` that stands for a case with another id in `before`, that case.

    `edited` has the files that changed between the two.
    """
    pairs = [*_with_volatile_ids(before, after), *_renumbered_failures(before, after, edited)]
    return {now.id: then for then, now in pairs}


def _with_volatile_ids(before: Collection[TestResult], after: Collection[TestResult]) -> Pairs:
    old, new = {test.id for test in before}, {test.id for test in after}
    gone = _grouped((test for test in before if test.id not in new), _VOLATILE)
    come = _grouped((test for test in after if test.id not in old), _VOLATILE)
    for pattern, cases in come.items():
        yield from zip(gone.get(pattern, ()), cases, strict=False)


def _renumbered_failures(
    before: Collection[TestResult], after: Collection[TestResult], edited: Collection[str]
) -> Pairs:
    """Numbers say nothing of which case is which, so red ones are matched if there are no more.

    That hides no new failure: the cases as first written still have their old numbers.
    """
    old = _grouped((test for test in before if test.file in edited), _ORDINAL)
    for pattern, cases in _grouped((t for t in after if t.file in edited), _ORDINAL).items():
        were_red = [case for case in old.get(pattern, ()) if case.red]
        are_red = [case for case in cases if case.red]
        old_red_ids = {case.id for case in were_red}
        if len(are_red) <= len(were_red) and any(case.id not in old_red_ids for case in are_red):
            yield from zip(were_red, are_red, strict=False)


def _grouped(tests: Iterable[TestResult], varying: re.Pattern[str]) -> dict[str, list[TestResult]]:
    groups = defaultdict(list)
    for test in tests:
        groups[varying.sub("", test.id)].append(test)
    return groups
