"""What the source of a test shows and its result cannot: whether it still checks anything."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import takewhile

from attrs import field, frozen

from rolebound.runners import TestResult
from rolebound.runners._registry import language_of
from rolebound.runners.languages import Module
from rolebound.runners.languages._tally import sounds_exact, sounds_like_error
from rolebound.testproof.sources.links import Links, Place
from rolebound.testproof.sources.titles import Titles

_DEPTH = 20
"""How far helpers that call helpers are followed."""
_VALUE = re.compile(r"""(["'`])(.*?)\1|\b\d[\d.]*""")
_LOOPS = {"for", "forEach", "for_each", "each"}


def is_source(path: str) -> bool:
    """Whether some runner can read the file's language."""
    return language_of(path) is not None


def read_module(path: str, data: bytes) -> Module | None:
    """None if the file has no known language, or cannot be parsed."""
    language = language_of(path)
    return language.module(data) if language else None


@frozen
class Body:
    """One test, with the helpers and fixtures that it uses.

    Attributes:
        home: Its file and its name there.
        tokens: Its own code, less its name and its layout.
        assertions: Those that can be reached and can fail.
        exact: How many of those demand an exact result.
        subjects: What it calls, apart from the language's, the runner's and the tests' own names.
        skipped: Whether it is skipped, or its failure excused, with no condition.
        support: A digest of its helpers, hooks, fixtures and named values. "" if it has none.
        parts: The code of each of those.
        fakes_methods: Those of `parts` that are methods of a fake, and override nothing.
        span: Where in its file its own code lies.
    """

    home: str
    tokens: tuple[str, ...]
    assertions: int
    exact: int
    subjects: frozenset[str]
    skipped: bool
    support: str
    parts: Counter[str] = field(factory=Counter, eq=False)
    fakes_methods: Counter[str] = field(factory=Counter, eq=False)
    span: tuple[int, int] = field(default=(0, 0), eq=False)

    @property
    def path(self) -> str:
        return self.home.partition("::")[0]

    @property
    def own_values(self) -> list[str]:
        """The numbers and the quoted text in its own code."""
        return _values(self.tokens)

    @property
    def values(self) -> list[str]:
        """Those, and the ones in all that it uses."""
        return _values([*self.tokens, *self.parts])

    @cached_property
    def inputs(self) -> set[str]:
        """What tells it from other tests: its phrases, and its calls with fixed arguments.

        A number or a single word may well recur by chance.
        """
        phrases = {text for text in self.own_values if re.search(r"\w[^\w.]+\w", text)}
        return phrases | set(self._fixed_calls())

    def _fixed_calls(self) -> Iterator[str]:
        for at, name in enumerate(self.tokens):
            if name in self.subjects and self.tokens[at + 1 : at + 2] == ("(",):
                arguments = [*takewhile(lambda token: token != ")", self.tokens[at + 2 :])]
                if arguments and not any(token.isidentifier() for token in arguments):
                    yield " ".join([name, *arguments])

    @property
    def has_a_loop(self) -> bool:
        return not _LOOPS.isdisjoint(self.tokens)

    @property
    def speaks_of_an_error(self) -> bool:
        """Whether its own code expects one, or catches one."""
        return any(sounds_like_error(token) for token in self.tokens if token.isidentifier())

    def has_the_support_of(self, earlier: Body) -> bool:
        """A fake may have gained methods, as it must when an interface grows."""
        gained = self.parts - earlier.parts
        return earlier.parts <= self.parts and gained <= self.fakes_methods

    def resembles(self, other: Body) -> bool:
        ours, theirs = _words(self.tokens), _words(other.tokens)
        return SequenceMatcher(None, ours, theirs, autojunk=False).ratio() >= 0.6

    def overlap(self, other: Body) -> float:
        """The share of their words that both have."""
        ours, theirs = self._vocabulary, other._vocabulary
        return (ours & theirs).total() / max((ours | theirs).total(), 1)

    @cached_property
    def _vocabulary(self) -> Counter[str]:
        return Counter(_words(self.tokens))


class Sources:
    """The definitions in a tree's test files.

    Attributes:
        unread: The files that could not be parsed, or whose grammar is missing.
    """

    def __init__(self, files: Mapping[str, bytes], like: Sources | None = None) -> None:
        """What `like` has parsed is not parsed again."""
        self._texts = files
        self._parsed: dict[str, Module | None] = {
            path: like._parsed[path]
            if like and like._texts.get(path) == data
            else read_module(path, data)
            for path, data in files.items()
        }
        self.unread = tuple(sorted(path for path in files if self._parsed[path] is None))
        self._places: dict[tuple[str, str], tuple[Place, Place] | None] = {}
        self._bodies: dict[tuple[Place, Place], Body] = {}

    @cached_property
    def _links(self) -> Links:
        return Links({path: module for path, module in self._parsed.items() if module})

    @cached_property
    def _titles(self) -> Titles:
        return Titles(self._links)

    def tests(self) -> list[TestResult]:
        """The tests as written, for a runner that reports none."""
        return [
            TestResult(f"{place.path}::{place.name}", "passed", place.path)
            for place, definition in self._links.definitions.items()
            if definition.is_test
        ]

    def body(self, test: TestResult) -> Body | None:
        """None if the test cannot be told from others of its name, or is not written as one."""
        if (key := (test.id, test.file)) not in self._places:
            self._places[key] = self._titles.find(test)
        if (found := self._places[key]) is None:
            return None
        if found not in self._bodies:
            self._bodies[found] = _Reading(self._links, *found).body()
        return self._bodies[found]

    def peers(self, body: Body) -> list[Body]:
        """The other tests that call all that this one calls."""
        return [b for b in self._tests if b.home != body.home and b.subjects >= body.subjects]

    @cached_property
    def _tests(self) -> list[Body]:
        return list(filter(None, map(self.body, self.tests())))

    def text(self, path: str) -> bytes:
        return self._texts[path]

    def is_helper(self, test: TestResult) -> bool:
        """Node.js counts every file in a test folder as a test, even a mere helper."""
        module = self._parsed.get(test.id)
        if module is None or any(each.is_test for each in module.definitions.values()):
            return False
        script = self.body(test)
        return script is None or script.assertions == 0


class _Reading:
    """Follows one test into all that it uses."""

    def __init__(self, links: Links, test: Place, group: Place) -> None:
        self._links, self._test = links, test
        self._definitions = links.definitions
        self._scopes = [test, *links.scopes(group)]
        self._counts: dict[Place, tuple[int, int]] = {}
        self._used = dict.fromkeys(self._closure([test]))

    def body(self) -> Body:
        own, used = self._definitions[self._test], list(self._used)
        classes = list(filter(self._links.is_class, self._scopes))
        hooks = self._links.hooks(self._scopes[1:])
        marks = [
            p for c in classes for name in self._definitions[c].uses for p in self._find(name, c)
        ]
        around = self._closure([*hooks, *marks])
        # Every test of a group shares its hooks, so what they call says little of any one.
        subjects = self._subjects(used, around) or self._subjects(around, used)
        support = [*self._code({*used, *around, *classes} - {self._test}), *self._aliases()]
        return Body(
            f"{self._test.path}::{self._test.name}",
            own.tokens,
            *self._count(self._test),
            frozenset() if own.skipped and not own.calls else subjects,
            own.skipped,
            _digest(support),
            Counter(support),
            Counter(self._code(filter(self._is_method_of_a_fake, {*used, *around}))),
            own.span,
        )

    def _find(self, name: str, user: Place) -> list[Place]:
        # A method that was inherited sees the members of the class that it runs in.
        if user == self._test or (user.group.name and user.group in self._scopes):
            return self._links.resolve(name, user, [*self._scopes, Place(user.path, "")])
        return self._links.resolve(name, user, self._links.scopes(user.group))

    def _closure(self, start: Sequence[Place]) -> list[Place]:
        places = list(dict.fromkeys(start))
        seen = {*places, *self._scopes}
        for place in places:
            for other in self._used_by(place):
                if other not in seen:
                    seen.add(other)
                    places.append(other)
        return places

    def _used_by(self, place: Place) -> Iterable[Place]:
        definition = self._definitions[place]
        for name in (*definition.uses, *(definition.bases or ())):
            # A class's members come with the class, unless they are plainly assertions.
            found = self._find(name, place)
            yield from (
                each for each in found if self._is_free(each) or name in definition.presumed
            )
        if definition.bases is not None:
            yield from self._links.members(place).values()

    def _is_free(self, place: Place) -> bool:
        return not self._links.is_class(place.group) or place.group in self._scopes

    def _subjects(self, places: Sequence[Place], others: Sequence[Place]) -> frozenset[str]:
        calls = {name for place in places for name in self._definitions[place].calls}
        # A helper may have the name of the function that it wraps.
        own = {p.leaf for p in (*places, *others) if p.leaf not in self._definitions[p].calls}
        return frozenset(calls - (own - {self._test.leaf}))

    def _count(self, place: Place, depth: int = 0) -> tuple[int, int]:
        """Its assertions and its exact ones, with a helper's for each time that it is called."""
        if place in self._counts:
            return self._counts[place]
        definition = self._definitions[place]
        assertions, exact = definition.assertions, definition.exact
        self._counts[place] = assertions, exact  # This ends a recursion.
        for name in definition.presumed:
            if self._find(name, place):
                assertions, exact = assertions - 1, exact - sounds_exact(name)
        for name in definition.reaches if depth < _DEPTH else ():
            helpers = (helper for helper in self._find(name, place) if helper in self._used)
            counts = (self._count(helper, depth + 1) for helper in helpers)
            more, more_exact = max(counts, default=(0, 0))
            assertions, exact = assertions + more, exact + more_exact
        self._counts[place] = assertions, exact
        return assertions, exact

    def _is_method_of_a_fake(self, place: Place) -> bool:
        return not self._is_free(place) and not self._definitions[place.group].bases

    def _code(self, places: Iterable[Place]) -> list[str]:
        """It holds no paths or groups, so a test that moves with its helpers keeps it."""
        return list(filter(None, (" ".join(self._definitions[p].tokens) for p in places)))

    def _aliases(self) -> set[str]:
        return {alias for place in self._used for alias in self._links.aliases(place)}


def _digest(code: Sequence[str]) -> str:
    text = "\n".join(sorted(code)).encode(errors="replace")
    return hashlib.sha256(text).hexdigest() if code else ""


def _values(code: Iterable[str]) -> list[str]:
    return [found[2] or found[0] for found in _VALUE.finditer(" ".join(code))]


def _words(tokens: Iterable[str]) -> list[str]:
    """Without the punctuation that any two tests share."""
    return re.findall(r"\w+|[^\w\s'\"`;,()]", " ".join(tokens))
