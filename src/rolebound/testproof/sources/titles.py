"""Finding where a reported test is written, however its runner spells its id."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rolebound.runners import TestResult
from rolebound.runners.languages._module import SETUP
from rolebound.testproof.sources.links import Links, Place

_SEPARATORS = re.compile(r"(?:::| > |[\s/.$#])+")
_GENERATED = re.compile(r"\$\{[^}]*\}")


class Titles:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._paths = {place.path for place in links.definitions}
        # By its last word, each test with the fixed parts of its name. "" if that is generated.
        self._tests: dict[str, list[tuple[Place, list[str]]]] = {}
        for place, definition in links.definitions.items():
            if definition.is_test:
                parts = _spaced(_GENERATED.sub("\0", place.name)).split("\0")
                _, space, word = (f" {parts[0]}" if len(parts) == 1 else parts[-1]).rpartition(" ")
                self._tests.setdefault(word if space else "", []).append((place, parts))

    def find(self, test: TestResult) -> tuple[Place, Place] | None:
        """Its definition, and the group that it ran in, which may have inherited it."""
        first = test.id.partition("::")[0]
        # An id starts with the file that collected the test. In Rust that is only its crate's root.
        is_in_a_module = test.file.endswith(".rs")
        file = first if first in self._paths and not is_in_a_module else test.file
        if file and file not in self._paths:
            return None
        if test.id == file:  # A script that is one test.
            script = Place(file, SETUP)
            return (script, script.group) if script in self._links.definitions else None
        for id in _spellings(test, file):
            name = id.removeprefix(f"{file}::")
            if found := self._member(Place(file, name)):
                return found
            if id == test.id and (found := self._inherited(test, file) or self._of_a_suite(test)):
                return found
            if place := self._titled(_spaced(name), file):
                return place, place.group
        return self._namesake(test, file)

    def _member(self, place: Place) -> tuple[Place, Place] | None:
        if place in self._links.definitions and self._links.definitions[place].is_test:
            return place, place.group
        for group in self._links.lineage(place.group):
            found = self._links.members(group).get(place.leaf)
            if found and self._may_be_test(found):
                return found, place.group
        return None

    def _may_be_test(self, place: Place) -> bool:
        """Settings can make any Python function a test."""
        is_function = place.path.endswith(".py") and not self._links.is_class(place)
        return is_function or self._links.definitions[place].is_test

    def _titled(self, text: str, file: str) -> Place | None:
        """The test whose groups and title account for the most of the end of `text`."""
        words = {text.rpartition(" ")[2], ""}
        scores = {
            place: (len("".join(parts).replace(" ", "")), _is_named(place, text), -len(parts))
            for word in words
            for place, parts in self._tests.get(word, ())
            if file in ("", place.path) and _ends_with(text, parts)
        }
        best = max(scores.values(), default=(0, False, 0))
        winners = [place for place, score in scores.items() if score == best]
        return winners[0] if len(winners) == 1 and (file or best[0]) else None

    def _inherited(self, test: TestResult, file: str) -> tuple[Place, Place] | None:
        """A method that its id gives to a class by a dotted name, as `pkg.Class::method` does."""
        *_, owner, method = ["", *_spaced(_bare(test.family)).split(" ")]
        groups = [group for group in self._links.named(owner) if file in ("", group.path)]
        groups = list(filter(self._links.is_class, groups))
        found = [
            each for g in groups if (each := self._member(Place(g.path, f"{g.name}::{method}")))
        ]
        return found[0] if len(found) == 1 else None

    def _of_a_suite(self, test: TestResult) -> tuple[Place, Place] | None:
        """A method that runs as a subtest, as testify's `TestSuite/TestMethod` does."""
        method = test.id.removeprefix(f"{test.family}/").partition("/")[0]
        places = [p for p in self._links.named(method) if p.path == test.file and p.group.name]
        places = [p for p in places if self._links.is_class(p.group) and self._may_be_test(p)]
        return (places[0], places[0].group) if len(places) == 1 else None

    def _namesake(self, test: TestResult, file: str) -> tuple[Place, Place] | None:
        """The only definition with the test's own name, whatever its groups."""
        places = [p for p in self._links.named(_bare(test.name)) if file in ("", p.path)]
        places = [place for place in places if self._may_be_test(place)]
        return (places[0], places[0].group) if len(places) == 1 else None


def _spellings(test: TestResult, file: str) -> Iterator[str]:
    """Its id, then that without parameters, then the id of each test that it may be a part of."""
    yield from dict.fromkeys([test.id, test.family, _bare(test.family)])
    if file:
        yield from (id for id in list(test.parents())[2:] if not file.startswith(id))


def _bare(family: str) -> str:
    """Without the signature that JUnit adds to a method's name."""
    return re.sub(r"(?<=\w)(\([\w\s,.\[\]]*\)|\{[\w\s,.\[\]]*\})(\[.*\])?$", "", family)


def _spaced(name: str) -> str:
    return _SEPARATORS.sub(" ", name).strip()


def _is_named(place: Place, text: str) -> bool:
    """Whether an id names the file, as a module or a class."""
    return f" {_spaced(place.path.rpartition('.')[0]).rpartition(' ')[2]} " in f" {text}"


def _ends_with(text: str, parts: list[str]) -> bool:
    """Whether `text` ends with these parts, with anything between them."""
    if len(parts) == 1:
        return f" {text}".endswith(f" {parts[0]}")
    first, *middle, last = (part.strip() for part in parts)
    if not text.endswith(last):
        return False
    rest = f" {text.removesuffix(last)}"
    for part in reversed([f" {first}", *middle]):
        at = rest.rfind(part)
        if at < 0:
            return False
        rest = rest[:at]
    return True
