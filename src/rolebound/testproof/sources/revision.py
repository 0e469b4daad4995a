"""The tests' source at the start and now: which test became which, and what was done to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import partial

from attrs import field, frozen

from rolebound.runners import TestResult
from rolebound.runners.languages import Module
from rolebound.testproof.sources.bodies import Sources

Pairs = dict[TestResult, TestResult]

_COMPARISONS = 2500
"""Past this many pairs, a rename is recognised only if the name or the code is the same."""
_SAME_FUNCTION = 0.75
"""How alike the code under an old name and a new one must be, for one to be the other renamed."""


@frozen
class Revision:
    """Two forms of the tests.

    Attributes:
        old: Their source at the start.
        new: Their source now.
        successors: For each function or class of the product that was renamed, its new name.
        vanished: The names that the product's changed files had, and have no more.
    """

    old: Sources = field(factory=lambda: Sources({}))
    new: Sources = field(factory=lambda: Sources({}))
    successors: Mapping[str, str] = field(factory=dict)
    vanished: frozenset[str] = frozenset()

    def renames(self, gone: Sequence[TestResult], come: Sequence[TestResult]) -> Pairs:
        """For each test that is among `come` under another id, that test."""
        return self._pair(gone, come, self._is_alike)

    def new_forms(
        self, old: Sequence[TestResult], now: Sequence[TestResult], suite: Sequence[TestResult]
    ) -> Pairs:
        """For each old test of the suite, its own new form: a namesake, or one of the same code."""
        return self._pair(old, now, partial(self._is_new_test_of_same_code, suite))

    def calls_lost(self, test: TestResult, became: TestResult) -> list[str]:
        """What it used to call and no longer does, under that name or a successor's."""
        old, new = self.old.body(test), self.new.body(became)
        if old is None or new is None:
            return []
        lost = old.subjects - new.subjects
        return sorted(name for name in lost if self.successors.get(name) not in new.subjects)

    def has_lost_its_code(self, test: TestResult) -> bool | None:
        """Whether something that it called is gone, with no successor. None if it is not found."""
        old = self.old.body(test)
        if old is None:
            return None
        return not old.subjects.isdisjoint(self.vanished - self.successors.keys())

    def assertions(self, test: TestResult, became: TestResult) -> tuple[int, int]:
        """Before and after; the same, if either form cannot be found."""
        old, new = self.old.body(test), self.new.body(became)
        return (old.assertions, new.assertions) if old and new else (1, 1)

    def is_looser(self, test: TestResult, became: TestResult) -> bool:
        """Whether it has fewer assertions, or fewer that demand an exact result."""
        old, new = self.old.body(test), self.new.body(became)
        return bool(old and new and (new.assertions < old.assertions or new.exact < old.exact))

    def is_edited(self, test: TestResult, became: TestResult) -> bool:
        """Whether its own code is seen to differ."""
        old, new = self.old.body(test), self.new.body(became)
        return bool(old and new and old.tokens != new.tokens)

    def may_have_lost_cases(self, test: TestResult, became: TestResult) -> bool:
        """Whether it loops, as over a table, and holds fewer values than it did."""
        old, new = self.old.body(test), self.new.body(became)
        return bool(old and new and old.has_a_loop and len(new.values) < len(old.values))

    def now_expects_an_error(self, test: TestResult, became: TestResult) -> bool:
        old, new = self.old.body(test), self.new.body(became)
        return bool(old and new and new.speaks_of_an_error and not old.speaks_of_an_error)

    def is_untouched(self, test: TestResult, became: TestResult) -> bool | None:
        """Whether it is as it was, helpers and tables included. None if it cannot be found."""
        old, new = self.old.body(test), self.new.body(became)
        if old is None or new is None:
            return None
        return old.tokens == new.tokens and new.has_the_support_of(old)

    def only_gained_set_up(self, test: TestResult, became: TestResult) -> bool:
        """Whether all its code is as it was, and it has more around it, such as a fixture."""
        old, new = self.old.body(test), self.new.body(became)
        return bool(old and new and old.tokens == new.tokens and old.parts < new.parts)

    def lives_on(self, test: TestResult, heirs: Sequence[TestResult]) -> bool:
        """Whether these tests between them still hold each of its values and calls.

        They do when a test is split, or becomes a row of a table. One whose source cannot be
        found is taken to live on.
        """
        old = self.old.body(test)
        if old is None:
            return True
        bodies = [body for body in map(self.new.body, heirs) if body and body.assertions]
        if not old.subjects <= {name for body in bodies for name in body.subjects}:
            return False
        has_its_values = {*old.own_values} <= {value for body in bodies for value in body.values}
        is_as_strict = (
            sum(body.assertions for body in bodies) >= old.assertions
            and sum(body.exact for body in bodies) >= old.exact
        )
        return has_its_values and is_as_strict

    def is_self_contained(self, test: TestResult, became: TestResult) -> bool:
        """Whether it is where it was, and nothing that it uses was edited but its own code."""
        old, new = self.old.body(test), self.new.body(became)
        return bool(old and new and (old.path, old.support) == (new.path, new.support))

    def old_files_with(self, forms: Pairs) -> dict[str, bytes]:
        """The tests' files as they were, but with these new forms in place of the old."""
        places = defaultdict(set)
        for test, form in forms.items():
            if (old := self.old.body(test)) and (new := self.new.body(form)):
                places[old.path].add((old.span, new.span))
        files = {}
        for path, spans in places.items():
            was, now = self.old.text(path), self.new.text(path)
            pieces, position = [], 0
            for (start, end), span in sorted(spans):
                if start >= position:  # Or else it is a subtest, and came with its parent.
                    pieces += [was[position:start], now[slice(*span)]]
                    position = end
            files[path] = b"".join([*pieces, was[position:]])
        return files

    def _pair(
        self,
        gone: Sequence[TestResult],
        come: Sequence[TestResult],
        will_do: Callable[[TestResult, TestResult], bool],
    ) -> Pairs:
        """Pair by the surest sign first. No test of `come` stands for two."""
        pairs: Pairs = {}
        free = dict.fromkeys(come)
        for sign in _SIGNS:
            waiting = defaultdict(list)
            for test in reversed(free):
                waiting[sign(self.new, test)].append(test)
            waiting.pop(None, None)
            for test in gone:
                alike = waiting.get(sign(self.old, test), []) if test not in pairs else []
                if other := next((t for t in reversed(alike) if self._may_be(test, t)), None):
                    pairs[test] = other
                    alike.remove(other)
                    del free[other]
        left = [test for test in gone if test not in pairs]
        for test in left if len(left) * len(free) <= _COMPARISONS else ():
            matches = [other for other in free if will_do(test, other)]
            if matches:
                pairs[test] = next((m for m in matches if self._is_alike(test, m)), matches[0])
                del free[pairs[test]]
        return pairs

    def _may_be(self, test: TestResult, other: TestResult) -> bool:
        """Many tests are called "works". One in another group or file must try the same code."""
        if test.family == other.family:
            return True
        old, new = self.old.body(test), self.new.body(other)
        if old is None or new is None or not old.subjects:
            return True
        return not old.subjects.isdisjoint(new.subjects | self.vanished)

    def _is_alike(self, test: TestResult, other: TestResult) -> bool:
        old, new = self.old.body(test), self.new.body(other)
        return bool(old and new and old.resembles(new) and not self.calls_lost(test, other))

    def _is_new_test_of_same_code(
        self, suite: Sequence[TestResult], test: TestResult, other: TestResult
    ) -> bool:
        old, new = self.old.body(test), self.new.body(other)
        if old is None or new is None or not old.subjects:
            return False
        if self.old.body(other) is not None or self.calls_lost(test, other):
            return False
        # Where many tests go through one function, to call it says nothing of which one this is.
        rivals = self.old.peers(old)
        if not rivals or old.inputs.difference(*(rival.inputs for rival in rivals)) & new.inputs:
            return True  # It has an input that only this test had, whatever it now expects.
        if not old.resembles(new):
            return False
        if (group := _group(test)) and group == _group(other):
            # The group holds a part of the input, so a look-alike in another tries something else.
            siblings = [self.old.body(each) for each in suite if _group(each) == group]
            rivals = [rival for rival in rivals if rival in siblings]
        return all(rival.overlap(new) <= old.overlap(new) for rival in rivals)


def _case(test: TestResult) -> str:
    return test.id.removeprefix(test.family)


def _group(test: TestResult) -> str:
    """The class or the `describe` that holds it, or "" if only its file does."""
    group = test.family.removesuffix(test.name).rstrip(": >")
    return "" if group == test.file else group


def _code(sources: Sources, test: TestResult) -> Hashable:
    body = sources.body(test)
    return body and (body.tokens, _case(test))


def _definition(sources: Sources, test: TestResult) -> Hashable:
    body = sources.body(test)
    return body and body.home


_SIGNS: tuple[Callable[[Sources, TestResult], Hashable], ...] = (
    lambda _, test: test.id,
    lambda _, test: (test.name, _case(test)),
    _code,
    lambda _, test: test.family,
    _definition,
    lambda _, test: test.name,
)


def successors(old: Sequence[Module], new: Sequence[Module]) -> dict[str, str]:
    """The names that these modules lost, each with the new name under which its code lives on."""
    before, after = _code_by_name(old), _code_by_name(new)
    gone = [name for name in before if name not in after]
    come = [name for name in after if name not in before]
    found = {}
    for name in gone if 0 < len(gone) * len(come) <= _COMPARISONS else ():
        likeness = {other: _likeness(before[name], after[other]) for other in come}
        best = max(come, key=likeness.__getitem__)
        if likeness[best] >= _SAME_FUNCTION:
            found[name] = best
    return found


def vanished(old: Sequence[Module], new: Sequence[Module]) -> frozenset[str]:
    """The words of code that these modules lost altogether."""
    before = frozenset(token for module in old for token in module.tokens)
    return before.difference(*(module.tokens for module in new))


def _code_by_name(modules: Sequence[Module]) -> dict[str, list[str]]:
    """A class's code is that of its methods."""
    code: dict[str, list[str]] = defaultdict(list)
    for module in modules:
        for name, definition in module.definitions.items():
            for part in name.split("::"):
                code[part] += definition.tokens
    return code


def _likeness(old: Sequence[str], new: Sequence[str]) -> float:
    matcher = SequenceMatcher(None, old, new)
    return matcher.ratio() if matcher.quick_ratio() >= _SAME_FUNCTION else 0
