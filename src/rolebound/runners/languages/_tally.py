"""Counting what a definition checks and calls, in the same way for every language."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from attrs import Factory, define

from rolebound.runners.languages._module import Definition

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_VERBS = {"assert", "expect", "verify", "check", "ensure", "should", "must"}
_EXACT = {
    *("eq", "equal", "equals", "same", "exactly", "identical", "is", "raises", "throw", "throws"),
    *("snapshot", "with", "nil", "null", "none", "len", "length", "empty"),
}
_LOOSE = {"not", "ne", "greater", "less", "instance", "starts", "ends", "type"}
_ERROR = {"raise", "raises", "throw", "throws", "thrown", "rejects", "panic", "panics", "recover"}


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """Those of `check_total` or `checkTotal`, in lower case."""
    return tuple(word.lower() for word in _WORD.findall(name))


def sounds_like_check(name: str) -> bool:
    """`check_total` and `assertTotal` do, and `checkout` does not."""
    return not _VERBS.isdisjoint(words(name)[:1]) or "assert" in words(name)


def sounds_exact(name: str) -> bool:
    """Whether an assertion of this name demands one result, as `assertEqual` does."""
    return not _EXACT.isdisjoint(words(name)) and _LOOSE.isdisjoint(words(name))


def sounds_like_error(name: str) -> bool:
    """Whether it is about something going wrong, as `assertRaises` and `should_panic` are."""
    return not _ERROR.isdisjoint(words(name))


@define
class Tally:
    """What has been seen so far in the code of one definition that can run."""

    assertions: int = 0
    exact: int = 0
    calls: set[str] = Factory(set)
    reaches: list[str] = Factory(list)
    presumed: list[str] = Factory(list)
    skipped: bool = False

    def check(self, *, exact: bool = False) -> None:
        self.assertions += 1
        self.exact += exact

    def presume(self, name: str) -> None:
        """Count a call for its name. If the tests define that name, its body counts instead."""
        self.check(exact=sounds_exact(name))
        self.presumed.append(name)

    def call(self, name: str, original: str = "") -> None:
        """Note a call of what is neither the language's nor the runner's, perhaps by an alias."""
        if sounds_like_check(name):
            self.presume(name)
        if name.lstrip(".") and "assert" not in words(name):
            self.calls.add(original or name.lstrip("."))

    def definition(self, tokens: Iterable[str], uses: Iterable[str]) -> Definition:
        return Definition(
            tokens=tuple(tokens),
            assertions=self.assertions,
            exact=self.exact,
            calls=frozenset(self.calls),
            uses=frozenset(uses),
            skipped=self.skipped,
            reaches=tuple(self.reaches),
            presumed=tuple(self.presumed),
        )
