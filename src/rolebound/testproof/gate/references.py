"""What the files of one tree import and name. Each is read and parsed only when it is asked for."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from attrs import evolve

from rolebound.ports import SupportsSizes, Workspace, supports
from rolebound.runners._registry import language_of
from rolebound.runners.languages import Module
from rolebound.testproof.gate.file_names import is_program
from rolebound.testproof.gate.imports import Imports, module_name

LARGEST = 1 << 19
"""A larger file is generated or is data, and counts as empty."""
_BATCH = 2000
_MOST_KEPT = 64 << 20
_VENDORED = re.compile(r"(^|/)(node_modules|vendor|third_party)/")
_QUOTED = re.compile(r"""(["'`])([^"'`\n]{1,200})\1""")
_EMBEDDED = re.compile(r"(?m)^//go:embed (.*)")
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%[sdv]")


def read_small(
    workspace: Workspace, tree: str, paths: Sequence[str], largest: int = LARGEST
) -> dict[str, bytes]:
    """Those of the files that the tree has, and that are not too large."""
    if paths and supports(workspace, SupportsSizes):
        paths = [path for path, size in workspace.sizes(tree, paths).items() if size <= largest]
    found = workspace.read(tree, paths) if paths else {}
    return {path: data for path, data in found.items() if len(data) <= largest}


class References:
    def __init__(self, workspace: Workspace, tree: str) -> None:
        self._workspace, self._tree = workspace, tree
        self.files = frozenset(workspace.files(tree))
        self._texts: dict[str, str] = {}
        self._room = _MOST_KEPT
        self._modules: dict[str, Module] = {}

    @cached_property
    def sources(self) -> Sequence[str]:
        return sorted(p for p in self.files if is_program(p) and not _VENDORED.search(p))

    @cached_property
    def folders(self) -> frozenset[str]:
        nearest = set(map(posixpath.dirname, self.files))
        return frozenset(above for folder in nearest for above in folders_of(f"{folder}/")) - {""}

    @cached_property
    def _imports(self) -> Imports:
        return Imports(self.sources)

    def load(self, paths: Iterable[str]) -> dict[str, str]:
        """The text of each, read at one go."""
        paths = list(paths)
        wanted = [path for path in paths if path not in self._texts and path in self.files]
        found = read_small(self._workspace, self._tree, wanted)
        texts = {path: found.get(path, b"").decode(errors="replace") for path in wanted}
        if self._room > 0 or len(wanted) == 1:
            self._texts |= texts
            self._room -= sum(map(len, texts.values()))
        return {path: texts.get(path) or self._texts.get(path, "") for path in paths}

    def text(self, path: str) -> str:
        return self.load([path])[path]

    def module(self, path: str) -> Module:
        if path not in self._modules:
            self._modules[path] = parsed(path, self.text(path))
        return self._modules[path]

    def mentioning(self, words: Collection[str], among: Sequence[str]) -> Iterator[str]:
        """The files in whose text one of the words is found. Only those are worth parsing."""
        spelt = re.compile("|".join(rf"{w}(?<!\w{w})(?!\w)" for w in map(re.escape, words)))
        for start in range(0, len(among), _BATCH):
            for path, text in self.load(among[start : start + _BATCH]).items():
                if any(word in text for word in words) and spelt.search(text):
                    self._texts[path] = text
                    yield path

    def naming(self, path: str, folders: Iterable[str], among: Sequence[str]) -> Iterator[str]:
        """The files that seem to have its name in a string, or that of one of these folders."""
        name = posixpath.basename(path)
        names = [posixpath.basename(folder) for folder in folders if folder]
        words = "|".join(map(re.escape, names)) or "(?!)"
        # A folder's name is a common word too, so it must be in quotes or be part of a path.
        in_quotes = re.compile(rf"""["'`/]({words})["'`/]|embed .*\b({words})\b""")
        for user in self.mentioning([name, *names], among):
            if name in self.text(user) or in_quotes.search(self.text(user)):
                yield user

    def imported_by(self, importer: str, module: Module | None = None) -> set[str]:
        """The files that it imports, or loads by a dotted name in a string."""
        module = module or self.module(importer)
        dotted = (text for text in module.strings if re.fullmatch(r"\w+(\.\w+)+(:\w+)?", text))
        names = [*module.imports, *(text.partition(":")[0] for text in dotted)]
        names = names if importer.endswith(".py") else list(module.imports)
        return {path for name in names for path in self.resolve(importer, name)}

    def resolve(self, importer: str, name: str) -> set[str]:
        return self._imports.resolve(importer, name)

    def importers(self, path: str, among: Sequence[str]) -> Iterator[str]:
        folder = posixpath.dirname(path)
        beside = [user for user in among if _package(user) == _package(path) and user != path]
        self.load(beside)
        # Go and Java need no import within a package, and "." imports a folder without its name.
        name = posixpath.basename(module_name(path))
        if path.endswith((".go", ".java", ".kt")):
            defined = {name.partition("::")[0] for name in self.module(path).definitions}
            near = self.mentioning(defined, beside)
            yield from (user for user in near if not defined.isdisjoint(self.module(user).tokens))
        elif module_name(path) == folder:
            yield from (user for user in beside if path in self.imported_by(user))
        users = self.mentioning([name], among) if name else ()
        yield from (u for u in users if path in self.imported_by(u))

    def spelling(self, path: str) -> Spelling:
        module = self.module(path)
        # Data may be imported too, but an import of code says nothing of the data beside it.
        code = {name for name in module.imports if self.resolve(path, name)}
        return Spelling(path, {*module.strings, *module.imports} - code)


class Spelling:
    """The paths that a file's strings can be put together to make."""

    def __init__(self, path: str, strings: Iterable[str]) -> None:
        self._homes = folders_of(path)
        words = (word for text in strings if len(text) < 300 for word in text.split())
        paths = [_PLACEHOLDER.sub("*", word).split("/") for word in words]
        self.parts = {part for parts in paths for part in parts}
        fixed = ([part for part in parts if part and "*" not in part] for parts in paths)
        self._ends = {parts[-1] for parts in fixed if parts}

    def has_file(self, path: str, more: Collection[str] = ()) -> bool:
        """Whether they give this file, by its name or as one of a kind in its folder.

        `more` holds further names of folders.
        """
        folder, name = posixpath.split(path)
        if name in self.parts:
            # Each case may have a folder of its own, which is found by listing the one above.
            above = posixpath.dirname(folder)
            return folder in self._homes or any(self._has_folder(f, more) for f in (folder, above))
        return self._has_folder(folder, more) and self._has_kind(name)

    def has_all_of(self, folder: str) -> bool:
        """Whether they give this folder itself, and not just some file in it."""
        return posixpath.basename(folder) in self._ends and self._has_folder(folder)

    def _has_folder(self, folder: str, more: Collection[str] = ()) -> bool:
        """Whether they lead to this folder, from the file's own or from one above that."""
        ways = [folder[len(h) :].strip("/") for h in self._homes if folder.startswith(f"{h}/")]
        ways += [] if folder in self._homes else [folder]
        return any(all(p in self.parts or p in more for p in way.split("/")) for way in ways)

    def _has_kind(self, name: str) -> bool:
        # What is left of f"{case}.out" is ".out".
        patterns = (f"*{part}" for part in self.parts if re.match(r"[._-]\w|.*\*.*\.\w", part))
        return name.partition(".")[0] in self.parts or any(fnmatchcase(name, p) for p in patterns)


def parsed(path: str, text: str) -> Module:
    language = language_of(path)
    module = (language and language.module(text.encode())) or _unparsed(text)
    return evolve(module, strings=(*module.strings, *_EMBEDDED.findall(text)))


def _unparsed(text: str) -> Module:
    """A file with no parser, or that cannot be parsed, still shows its quoted strings."""
    strings = tuple(found[2] for found in _QUOTED.finditer(text))
    return Module(strings=strings, imports=tuple(s for s in strings if s.startswith(("./", "../"))))


def _package(path: str) -> str:
    """Its folder. A Java package is one, though its tests are kept apart."""
    return posixpath.dirname(path).replace("src/test/", "src/main/")


def folders_of(path: str) -> list[str]:
    """The folders that hold a path, from its own up to the root, which is ""."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]
