"""The programs that are checks, their modules and inputs, and the files that settings name."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from rolebound.testproof.gate.file_names import (
    is_beside_the_product,
    is_program,
    is_settings,
    is_test_file,
    words_of,
)
from rolebound.testproof.gate.imports import module_name
from rolebound.testproof.gate.mixed_files import MANIFESTS
from rolebound.testproof.gate.product import KIT, Product, is_offered
from rolebound.testproof.gate.references import References, folders_of
from rolebound.testproof.gate.scripts import TOOLING, Scripts
from rolebound.testproof.gate.support import STARTS_PROGRAM, is_set_up

_ENTRY_POINT = re.compile(
    r"(^|/)(__main__|main|cli|app|index|server|manage|setup)\.\w+$|^(src|lib|bin|cmd|app)/"
)
_GENERATOR = {"gen", "generate", "generator", "codegen", "build", "sync", "update", "migrate"}
_YARDSTICK = re.compile(
    r"""(?xi) baseline | (allow|white|deny|black|block|skip)[_-]?list | allowed | banned | forbidden
    | known[_-] | exempt | waiver | suppress | threshold | expected | golden | lint"""
)
_CHECKING = {"check", "checks", "checker", "harness", "cases", "verify"}
_LOADS = re.compile(
    r"""(?xi) (?<![a-z-])
    ( extends? | (global)?(setup|teardown)\w* | require | preset | plugins? | reporters?
    | (test)?environment | (test)?runner | \w*serializers | transform | baseline\w*
    | file (?= ["']? : \s* [\[-] ) )
    ["']? [ \t]* [:=] \s*
    (?P<value> \[ [^\]{]* | \{ [^}]* | "[^"]*" | '[^']*' | .* (\n[ \t]*-[ \t].*)* )"""
)
_FUNCTION = re.compile(r"\b(def|class|function|func|fn)\b|=>")


class Tooling:
    def __init__(self, tree: References, scripts: Scripts) -> None:
        self._tree, self._scripts = tree, scripts
        self._loaded_from: dict[tuple[str, ...] | None, set[str]] = {}

    def has(self, path: str, product: Product) -> bool:
        """Whether the file judges for a check, or is read for that, and is not the product's."""
        if path in self._scripts.paths and path.endswith((".sh", ".bash")):
            return True
        is_loaded = path in self._loaded(path) and not self._is_shipped(path, product)
        is_used = is_loaded or path in self._code or self._is_input(path)
        return is_used and not product.uses(path)

    def _is_shipped(self, path: str, product: Product) -> bool:
        """A project that makes a plugin for a tool has the tool load that plugin."""
        if not is_program(path) or path not in product or KIT.search(path):
            return False
        name = words_of(posixpath.basename(module_name(path)))
        tests = (
            posixpath.basename(p).partition(".")[0] for p in self._tree.sources if is_test_file(p)
        )
        is_tested = any(words_of(test) - {"test"} == name for test in tests)
        return is_tested or is_offered(self._tree, path)

    def is_check(self, path: str) -> bool:
        return path in self._checks

    @cached_property
    def _checks(self) -> set[str]:
        """The programs whose exit code is a verdict on something else."""
        found = {p for p in self._scripts.paths if is_program(p) and not self._only_seems_one(p)}
        return found | {p for p, words in self._scripts.programs.items() if self._judges(p, words)}

    def _only_seems_one(self, path: str) -> bool:
        """The product may have a command called "validate", or a self-test that uses a runner."""
        is_doubtful = path in self._scripts.judged or not TOOLING.search(path)
        return is_doubtful and not path.endswith(".sh") and self._is_entry_point(path)

    def _judges(self, path: str, arguments: Iterable[str]) -> bool:
        asked = words_of(" ".join(arguments))
        if asked & {"selftest", "self", "version", "help"}:
            return False
        if words_of(path) & _GENERATOR:  # Unless it is asked to check, it only makes the product.
            return bool(asked & _CHECKING)
        # A program that looks at nothing else in the project can only be trying itself.
        return not self._is_entry_point(path) and self._has_subject(path)

    def _is_entry_point(self, path: str) -> bool:
        if is_beside_the_product(path):
            return False
        is_packaged = "/" in path and f"{posixpath.dirname(path)}/__init__.py" in self._tree.files
        return is_packaged or bool(_ENTRY_POINT.search(path)) or is_offered(self._tree, path)

    @cached_property
    def _places(self) -> frozenset[str]:
        return self._tree.folders.union(self._tree.sources, ["."])

    def _has_subject(self, script: str) -> bool:
        return bool(self._tree.imported_by(script)) or self._looks_at_source(script)

    def _looks_at_source(self, script: str) -> bool:
        """Whether it reads the project's code, or runs it as a program."""
        text = self._tree.text(script)
        strings = {posixpath.normpath(s) for s in self._tree.module(script).strings if s.strip(".")}
        strings -= {posixpath.normpath(name) for name in self._tree.module(script).imports}
        is_named = any(
            s in self._places or ("*" in s and is_program(s)) for s in strings - {script}
        )
        arguments = self._scripts.programs.get(script, ())
        return is_named or bool(STARTS_PROGRAM.search(text) or self._places.intersection(arguments))

    @cached_property
    def _code(self) -> set[str]:
        return self._with_modules(self._checks)

    def _with_modules(self, scripts: Iterable[str]) -> set[str]:
        """The scripts, and those of their imports that help to check and are not being checked."""
        found = set(scripts)
        pending = sorted(filter(is_program, found))
        while pending:
            script = pending.pop()
            modules = {m for m in self._tree.imported_by(script) - found if self._helps(m, script)}
            pending, found = pending + sorted(modules), found | modules
        return found

    def _helps(self, module: str, script: str) -> bool:
        if is_beside_the_product(module) or KIT.search(module):
            return True
        folder, name = posixpath.split(module)
        if folder != posixpath.dirname(script):
            return bool(words_of(module.partition("/")[0]) & (_CHECKING | {"lint"}))
        if words_of(name) & _CHECKING or _YARDSTICK.search(name) or TOOLING.search(f"{folder}/"):
            return True
        if is_settings(script):
            return bool(words_of(name) & {"config", "base", "shared", "preset"})
        # Beside the script lies either what it checks, or its rules for checking something else.
        is_table = not _FUNCTION.search(self._tree.text(module))
        imports_more = len(self._tree.imported_by(script)) > 1
        is_aside = self._looks_at_source(script) or (is_table and imports_more)
        return is_aside and not self._is_tested(module)

    def _is_tested(self, module: str) -> bool:
        return any(self._tree.importers(module, list(filter(is_test_file, self._tree.sources))))

    def _is_input(self, path: str) -> bool:
        if is_program(path):
            return False
        is_yardstick = _YARDSTICK.search(path) is not None
        if path in self._scripts.samples or (is_yardstick and path in self._scripts.operands):
            return True
        readers = [
            script
            for script in self._code
            if path in self._scripts.programs.get(script, ())
            or self._tree.spelling(script).has_file(path)
        ]
        return any(is_yardstick or self._is_measure(path, script) for script in readers)

    def _is_measure(self, path: str, script: str) -> bool:
        """Whether a script judges by this data, as opposed to judging it or making it."""
        if words_of(script) & _GENERATOR:
            return False
        folder = posixpath.dirname(script)
        return bool(folder and path.startswith(f"{folder}/")) or self._has_subject(script)

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._tree.files:
            found[path.rpartition("/")[0]].append(path)
        return found

    def _settings(self, folders: Iterable[str]) -> set[str]:
        paths = (path for folder in folders for path in self._by_folder.get(folder, ()))
        every = (p for p in paths if is_settings(p) or posixpath.basename(p) in MANIFESTS)
        return {path for path in every if "node_modules/" not in path}

    def _loaded(self, path: str) -> set[str]:
        """What is loaded by those settings that may bear on this file."""
        # Shared settings are extended from anywhere, but code is loaded from nearby.
        homes = tuple(folders_of(path)) if is_program(path) else None
        if homes not in self._loaded_from:
            own = self._settings(self._by_folder if homes is None else homes)
            given = self._scripts.loaded | set(filter(_is_options, self._scripts.paths))
            self._loaded_from[homes] = self._follow({*own, *given})
        return self._loaded_from[homes]

    def _follow(self, settings: set[str]) -> set[str]:
        found, pending = set(settings), settings
        while pending:
            texts = self._tree.load(pending)
            named = {p for path in pending for p in self._named_by(path, texts[path])} - found
            pending, found = set(filter(_is_options, named)), found | named
        # What sets tests up imports the product as freely as they do.
        return found | self._with_modules(path for path in found if not is_set_up(path))

    def _named_by(self, settings: str, text: str) -> Iterator[str]:
        folder = posixpath.dirname(settings)
        if settings.endswith("package.json"):  # There, "require" says what the package exports.
            text = re.sub(
                r'(?s)"exports"\s*:\s*\{.*?\n(  |\t|    )\}|"require"\s*:\s*".*?"', "", text
            )
        for setting in _LOADS.finditer(text):
            for word in re.findall(r"[\w./@-]+", setting["value"].replace("<rootDir>", ".")):
                path = posixpath.normpath(posixpath.join(folder, word))
                yield from self._tree.files & {path, f"{path}.json"}
                if word.startswith("."):
                    yield from self._tree.resolve(posixpath.join(folder, "_.js"), word)
                elif "." in word and setting[1].lower().startswith("plugin"):
                    dotted = f"{word.replace('.', '/')}.py"
                    yield from self._tree.files & {dotted, f"src/{dotted}"}


def _is_options(path: str) -> bool:
    return path.endswith((".json", ".jsonc", ".toml", ".ini", ".cfg", ".yml", ".yaml")) or (
        "config" in posixpath.basename(path)
    )
