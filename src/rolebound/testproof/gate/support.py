"""Helpers and expected output that serve the tests, though their names do not say so."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Sequence
from functools import cached_property

from rolebound.runners.languages import Definition
from rolebound.testproof.gate.file_names import has_test_name, is_settings, is_test_file, words_of
from rolebound.testproof.gate.imports import module_name
from rolebound.testproof.gate.product import KIT, Product
from rolebound.testproof.gate.references import References

_ASSERTS = re.compile(r"(?i)assert|expect|\bt\.(Fatal|Error)")
_ASSERTING_NAME = re.compile(r"_*([Aa]ssert|[Ee]xpect)($|[A-Z_])")
_EXPECTS_FAILURE = re.compile(r"AssertionError|(?i:throws?|raises|panic)")
STARTS_PROGRAM = re.compile(r"subprocess|child_process|execa|runpy|os\.system|exec\.Command")
_PACKAGE_IS_IMPLIED = (".go", ".java", ".kt", ".rs", ".rb")


class Support:
    """`holders` are the files in which the runner found tests, and `red` those with a red one."""

    def __init__(
        self, tree: References, product: Product, holders: Collection[str], red: Collection[str]
    ) -> None:
        self._tree, self._product, self._holders, self._red = tree, product, holders, red

    @cached_property
    def _test_code(self) -> Sequence[str]:
        return [
            path
            for path in self._tree.sources
            if path in self._holders or is_test_file(path) or is_set_up(path)
        ]

    @cached_property
    def _inline_tests(self) -> Sequence[str]:
        rust = [path for path in self._tree.sources if path.endswith(".rs")]
        return list(self._tree.mentioning(["#[test]"], rust))

    def holds_tests(self, path: str) -> bool:
        if path in self._holders:
            return True
        definitions = self._tree.module(path).definitions.values()
        return any(each.is_test and each.assertions for each in definitions)

    def is_helper(self, path: str) -> bool:
        """Whether tests use this source file to judge other code, and the product does not."""
        is_kit = KIT.search(path) is not None
        if not (is_kit or (_ASSERTS.search(self._tree.text(path)) and self._assertions(path))):
            return False
        users = self._users(path)
        if not (users if is_kit else self._only_asserts(path, users)):
            return False
        return not (self.is_under_test(path) or self._product.uses(path))

    def is_under_test(self, path: str) -> bool:
        """Whether a helper has tests of its own, and so may rightly be mended like any code.

        If those pass already, and other tests are seen to rely on it, it stays in the gate. An
        honest change loses nothing by that, since every old test passes with the old helper.
        """
        users = self._users(path)
        own = {user for user in users if self._is_test_of(user, path)}
        relied_on = not (users - own).isdisjoint(self._holders)
        return bool(own) and not (relied_on and own.isdisjoint(self._red))

    def is_data(self, path: str) -> bool:
        """Whether tests read this file to try the product with, and the product does not."""
        return self.is_read(path) and not self._product.uses(path)

    def is_read(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        if name.startswith("."):  # Tests use such names for files of their own making.
            return False
        readers = list(self._tree.naming(path, [folder], [*self._test_code, *self._inline_tests]))
        clues = (name.partition(".")[0], posixpath.splitext(name)[1])
        if not any(clue in self._tree.text(each) for each in readers for clue in clues):
            return False
        # A helper often knows the folder, and each test only the name of its file.
        helpers = [self._tree.spelling(each) for each in readers if not self.holds_tests(each)]
        shared = {part for spelling in helpers for part in spelling.parts}
        readers = [each for each in readers if self._tree.spelling(each).has_file(path, shared)]
        # A test that runs none of the project's code is a test of the file itself.
        return any(map(self._runs_code, readers))

    def _runs_code(self, test: str) -> bool:
        if test.endswith(_PACKAGE_IS_IMPLIED) or not self.holds_tests(test):
            return True
        if self._tree.imported_by(test) or STARTS_PROGRAM.search(self._tree.text(test)):
            return True
        return not self._fixtures.isdisjoint(self._tree.module(test).tokens)

    @cached_property
    def _fixtures(self) -> set[str]:
        """What tests can use without importing it."""
        set_ups = filter(is_set_up, self._test_code)
        return {name for path in set_ups for name in self._tree.module(path).definitions}

    def _users(self, path: str) -> set[str]:
        """The tests that import it, or the package that gathers it."""
        among = [*self._test_code, *(self._inline_tests if path.endswith(".rs") else ())]
        folder = posixpath.dirname(path)
        gatherers = [p for p in self._tree.sources if module_name(p) == folder and KIT.search(p)]
        ways_in = {path, *self._tree.importers(path, gatherers)}
        return {user for way in ways_in for user in self._tree.importers(way, among)} - ways_in

    def _assertions(self, path: str) -> set[str]:
        """The names of its functions whose job is to assert."""
        definitions = self._tree.module(path).definitions
        return {_own(name) for name, each in definitions.items() if _is_assertion(name, each)}

    def _only_asserts(self, path: str, users: Collection[str]) -> bool:
        """Whether all that tests call of it is assertions, and some test leaves its verdict to one.

        A function that checks its arguments has an assertion too, but its tests bring their own.
        """
        assertions = self._assertions(path)
        names = self._tree.module(path).definitions
        classes = {name.partition("::")[0] for name in names if "::" in name}
        others = set(map(_own, names)) - assertions - classes
        callers = [
            (user, definition, set(map(_own, (*definition.calls, *definition.reaches))))
            for user in users
            for definition in self._tree.module(user).definitions.values()
        ]
        if any(calls & others for _, _, calls in callers):
            return False
        return any(
            _ASSERTING_NAME.match(name)
            or (_has_no_verdict(caller) and self._tests_more(user, path))
            for user, caller, calls in callers
            for name in calls & assertions
        )

    def _is_test_of(self, user: str, path: str) -> bool:
        if not (has_test_name(user) or user in self._holders):
            return False
        test, helper = (posixpath.basename(p).partition(".")[0] for p in (user, path))
        names = (helper, posixpath.basename(module_name(path)))
        if any(words_of(test) - {"test"} == words_of(name) - {"test"} for name in names):
            return True
        text = self._tree.text(user)
        if self._tests_more(user, path):
            return "AssertionError" in text
        return not self._assertions(path) or _EXPECTS_FAILURE.search(text) is not None

    def _tests_more(self, user: str, path: str) -> bool:
        """Whether a test uses any of the product but this file and the packages around it."""
        if user.endswith(_PACKAGE_IS_IMPLIED):
            return posixpath.dirname(user) != posixpath.dirname(path)
        others = [p for p in self._tree.imported_by(user) if p != path and p in self._product]
        packages = [p for p in others if path.startswith(f"{module_name(p)}/")]
        called = {c for each in self._tree.module(user).definitions.values() for c in each.calls}
        offered = {token for p in packages for token in self._tree.module(p).tokens}
        offered -= set(map(_own, self._tree.module(path).definitions))
        return len(others) > len(packages) or not offered.isdisjoint(map(_own, called))


def is_set_up(path: str) -> bool:
    """Whether it is code that a runner loads for the tests' sake, and no mere list of options."""
    return bool(re.search(r"(?i)(conftest|setup)[^/]*\.(py|\w*[jt]sx?)$", path)) and is_settings(
        path
    )


def _is_assertion(name: str, definition: Definition) -> bool:
    if _ASSERTING_NAME.match(_own(name)):
        return True
    return definition.assertions > 0 and "return" not in map(str.lower, definition.tokens)


def _has_no_verdict(test: Definition) -> bool:
    return test.assertions <= len(test.presumed)


def _own(name: str) -> str:
    """A name without that of its class or module."""
    return re.split(r"::|\.", name)[-1]
