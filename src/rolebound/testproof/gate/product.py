"""What the product's code uses, which is code under test whatever it is called."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from rolebound.testproof.gate.file_names import (
    is_beside_the_product,
    is_program,
    is_settings,
    is_test_file,
)
from rolebound.testproof.gate.mixed_files import MANIFESTS, graft
from rolebound.testproof.gate.references import References, folders_of, parsed

KIT = re.compile(
    r"""(?xi) (^|[/_.-])
    (testing | test[_-]?(util|help|kit|support|lib|tool)\w* | assert(s|ions?)? | matchers)
    ($|[/_.-])"""
)
"""How helpers for tests are named."""
_SHIPPED = re.compile(
    r"""(?xs) "(?:main|module|bin|exports)" \s*:\s* (?: "[^"]*" | \{.*?\} )
    | \[(?:project|tool\.poetry)\.(?:(?:gui-)?scripts|entry-points|plugins)[^\]]*\] [^\[]*
    | py[-_]modules \s*= [^\]=]*"""
)


class Product:
    """The source of one tree, less its tests, its tools, and the files that `is_gate` picks."""

    def __init__(self, tree: References, is_gate: Callable[[str], bool]) -> None:
        self._tree, self._is_gate = tree, is_gate

    def __contains__(self, path: str) -> bool:
        """Whether it is plainly the product's source, with no need to ask who uses it."""
        is_aside = is_beside_the_product(path) or path.endswith(".sh")
        return not (is_aside or is_test_file(path) or is_settings(path) or self._is_gate(path))

    @cached_property
    def _sources(self) -> Sequence[str]:
        return [path for path in self._tree.sources if path in self]

    def uses(self, path: str) -> bool:
        """Whether it imports or reads the file."""
        if not is_program(path):
            return self._reads(path)
        # A package called "testing" may be imported as a whole, and import its own parts.
        folder = posixpath.dirname(path)
        package = [p for p in self._tree.sources if folder and p.startswith(f"{folder}/")]
        package = [p for p in package if p not in self]
        pending, seen = [path], {path}
        while pending:
            part = pending.pop()
            if any(self._importers(part)) or self._reads(part):
                return True
            found = set(self._tree.importers(part, package)) - seen
            pending, seen = pending + sorted(found), seen | found
        return False

    def _importers(self, path: str) -> Iterator[str]:
        for user in self._tree.importers(path, self._sources):
            # A helper's own package may gather its parts, which makes none of them the product's.
            is_own_package = posixpath.dirname(user) == posixpath.dirname(path) and KIT.search(
                posixpath.dirname(user)
            )
            if not (is_own_package or self._is_for_inline_tests(user, path)) and user != path:
                yield user

    def _is_for_inline_tests(self, user: str, path: str) -> bool:
        if not user.endswith(".rs"):
            return False
        return path not in self._tree.imported_by(user, parsed(user, self._without_tests(user)))

    def _without_tests(self, user: str) -> str:
        text = self._tree.text(user)
        return graft(user, text.encode(), b"").decode() if user.endswith(".rs") else text

    def _reads(self, path: str) -> bool:
        name, folders = posixpath.basename(path), folders_of(path)[:-1]
        # Code is loaded by its own name, but data may be any file of a folder that is named.
        folders = [] if is_program(path) else folders
        for user in self._tree.naming(path, folders[:2], self._sources):
            # A file that is within a folder says its name for many other reasons.
            others = [folder for folder in folders[:2] if not user.startswith(f"{folder}/")]
            clues = [name, *map(posixpath.basename, others)]
            if user == path or not any(clue in self._without_tests(user) for clue in clues):
                continue
            spelling = self._tree.spelling(user)
            if name in spelling.parts and (spelling.has_file(path) or self._is_unique_data(name)):
                return True
            if any(map(spelling.has_all_of, others)):
                return True
        return False

    def _is_unique_data(self, name: str) -> bool:
        namesakes = sum(f"/{path}".endswith(f"/{name}") for path in self._tree.files)
        return namesakes == 1 and not is_program(name)


def is_offered(tree: References, path: str) -> bool:
    """Whether a manifest names it as a command, or as the package's way in."""
    for folder in folders_of(path):
        name = posixpath.splitext(path[len(folder) :].lstrip("/"))[0].removeprefix("src/")
        spelt = re.compile(rf"(?<![\w-]){re.escape(name).replace('/', '[./]')}(?![\w/-])")
        manifests = tree.load(posixpath.join(folder, each) for each in MANIFESTS)
        if any(map(spelt.search, _SHIPPED.findall("\n".join(manifests.values())))):
            return True
    return False
