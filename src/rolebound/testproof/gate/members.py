"""Which files are part of the gate, and one tree's code under another's gate."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal

from rolebound._work.patterns import is_under, matcher
from rolebound.ports import Workspace
from rolebound.runners import TestResult
from rolebound.runners.languages.javascript import IN_SOURCE
from rolebound.testproof.checks import Candidate
from rolebound.testproof.gate.file_names import (
    has_test_name,
    in_sure_test_folder,
    in_test_folder,
    is_program,
    is_settings,
    is_test_file,
)
from rolebound.testproof.gate.mixed_files import MANIFESTS, graft
from rolebound.testproof.gate.product import KIT, Product
from rolebound.testproof.gate.references import References, folders_of
from rolebound.testproof.gate.scripts import TOOLING, Scripts
from rolebound.testproof.gate.support import Support, is_set_up
from rolebound.testproof.gate.tooling import Tooling

Part = Literal["tests", "tooling"]

# Checks look at these, and frameworks load them with no line of the product naming them.
_NEVER_A_SAMPLE = re.compile(
    r"""(?x) (^|/) (
        (README|CHANGE(LOG|S)|HISTORY|NEWS|LICEN[CS]E|VERSION|CONTRIBUTING|Dockerfile)[^/]*$
      | ([^/]*[.-]lock(\.\w+)? | requirements[^/]*\.txt | go\.(mod|sum) | pom\.xml)$
      | (templates|static|public|assets|locales?|migrations|main/resources)/
    )"""
)


class Gate:
    """Which files are the gate, going by the tree as it was at the start.

    Only files that differ in `work`, or in a tree given to `changed`, are looked into. The rest
    are judged by their names and by the commands, which reads nothing.
    """

    def __init__(
        self,
        workspace: Workspace,
        base: str,
        commands: Sequence[str],
        patterns: Sequence[str] = (),
        tests: Iterable[TestResult] = (),
        hooks: Iterable[str] = (),
        *,
        work: str | None = None,
    ) -> None:
        self._workspace, self._base, self._work = workspace, base, work
        self._tree = References(workspace, base)
        self._files = self._tree.files
        self._added = matcher(tuple(p for p in patterns if not p.startswith("!")))
        self._removed = matcher(tuple(p[1:] for p in patterns if p.startswith("!")))
        self._scripts, self._hooks = Scripts(workspace, base, commands), set(hooks)
        self._holders: dict[str, set[str]] = {}
        red = set()
        for test in tests:
            # A doctest's name has dots or is its module's, and is no function or class of tests.
            stem = posixpath.basename(test.file).partition(".")[0]
            names = (name for name in test.family.split("::")[1:2] if "." not in name)
            self._holders.setdefault(test.file, set()).update({*names} - {stem})
            red.update([test.file] if test.red else [])
        self._tooling = Tooling(self._tree, self._scripts)
        self._product = Product(self._tree, self._is_plainly_gate)
        self._support = Support(self._tree, self._product, self._holders, red)
        self._parts: dict[str, Part | None] = {}
        self._changed: set[str] = set()
        self._loaded: set[str] = set()
        if work is not None:
            self._note_changes(work)

    def __contains__(self, path: str) -> bool:
        """Whether the file belongs to the gate, whole or in part."""
        return self.is_whole(path) or self.is_mixed(path)

    def is_whole(self, path: str) -> bool:
        return self._part(path) is not None

    def is_mixed(self, path: str) -> bool:
        """Whether it is a manifest, or source with tests inside."""
        mixed = posixpath.basename(path) in MANIFESTS or path.endswith(".rs")
        return (mixed or path in self._holders) and not (self._removed(path) or self.is_whole(path))

    def is_test_part(self, path: str) -> bool:
        """Whether it is or holds tests, their helpers, their data or expected output.

        The rest of the gate is settings, manifests, and scripts with their modules and inputs.
        """
        if self.is_mixed(path):
            return posixpath.basename(path) not in MANIFESTS
        return self._part(path) == "tests"

    def is_sample(self, path: str) -> bool:
        """Whether it is old data that a check reads outside any runner, as `diff - out` does."""
        is_data = path in self._files and not is_program(path) and self.is_test_part(path)
        return is_data and self._tooling.has(path, self._product)

    def is_namesake(self, path: str) -> bool:
        """Whether it is a new file that is gate only by its name, and so may well be source."""
        by_place = in_test_folder(path) or is_settings(path) or self._added(path)
        is_named = path in self._hooks or path in self._scripts.paths
        return is_test_file(path) and not (path in self._files or is_named or by_place)

    def was(self, path: str) -> bool:
        """Whether it was a gate file at the start."""
        return path in self._files and path in self

    def is_awaited(self, path: str) -> bool:
        """Whether a check names this file, or its folder of tests, and there was none at the start.

        Writing it is then the work that was asked for.
        """
        if is_settings(path):
            return False
        places = [word for word in self._scripts.words if is_under(path, word)]
        new = [word for word in places if not any(is_under(old, word) for old in self._files)]
        return path in new or (bool(new) and is_test_file(path))

    def changed(self, tree: str) -> tuple[str, ...]:
        """The files whose part in the gate is not as it was, less those awaited."""
        paths = [p for p in self._note_changes(tree) if p in self and not self.is_awaited(p)]
        whole, patches = self._mix(tree, self._base, paths)
        return tuple(sorted({*whole, *patches}))

    def mix(self, *, code: str, gate: str, paths: Sequence[str]) -> Candidate:
        """The tree `code`, with the gate's part of these files as it is in the tree `gate`."""
        whole, patches = self._mix(code, gate, paths)
        return Candidate(self._workspace.overlay(code, gate, whole) if whole else code, patches)

    def _mix(
        self, code: str, gate: str, paths: Sequence[str]
    ) -> tuple[list[str], dict[str, bytes]]:
        whole = [path for path in paths if not self.is_mixed(path)]
        mixed = [path for path in paths if self.is_mixed(path)]
        ours, theirs = self._workspace.read(code, mixed), self._workspace.read(gate, mixed)
        patches = {}
        for path in mixed:
            if path not in ours:
                # Source that is gone takes its tests with it, but settings must come back.
                whole += [path] if posixpath.basename(path) in MANIFESTS else []
                continue
            other = theirs.get(path, b"{}" if path.endswith(".json") else b"")
            grafted = graft(path, ours[path], other, self._holders.get(path, ()))
            if grafted != ours[path]:
                patches[path] = grafted
        return whole, patches

    def _note_changes(self, tree: str) -> list[str]:
        paths = [change.path for change in self._workspace.diff(self._base, tree)]
        self._changed.update(paths)
        return paths

    def _part(self, path: str) -> Part | None:
        if self._removed(path):
            return None
        if path not in self._changed or self._is_certain(path):
            return self._guess(path)
        if path not in self._parts:
            is_old = path in self._files
            self._parts[path] = self._examine_old(path) if is_old else self._examine_new(path)
        return self._parts[path]

    def _guess(self, path: str) -> Part | None:
        if self._holds_only_tests(path) or is_set_up(path):
            return "tests"
        is_script = path in self._scripts.paths and posixpath.basename(path) not in MANIFESTS
        if is_script or path in self._hooks or is_settings(path):
            return "tooling"
        return "tests" if is_test_file(path) or self._added(path) else None

    def _holds_only_tests(self, path: str) -> bool:
        if path not in self._holders or is_test_file(path):
            return path in self._holders
        if path.endswith((".py", ".rs")):
            return bool(TOOLING.search(path) and self._holders[path])
        return path not in self._files or IN_SOURCE not in self._tree.text(path)

    def _is_certain(self, path: str) -> bool:
        """Whether no use of the file could change the guess."""
        return (
            path in self._hooks
            or path in self._holders
            or posixpath.basename(path) in MANIFESTS
            or self._added(path)
            or in_sure_test_folder(path)
            or is_settings(path)
        )

    def _is_plainly_gate(self, path: str) -> bool:
        return self._holds_only_tests(path) or self._tooling.is_check(path) or self._added(path)

    def _examine_old(self, path: str) -> Part | None:
        if is_test_file(path):
            if path in self._scripts.paths or not self._is_misnamed(path):
                return self._guess(path)
            return None
        if is_program(path):
            self._load_changed_source()
            if self._tooling.has(path, self._product):
                is_helper = KIT.search(path) and not self._tooling.is_check(path)
                return "tests" if is_helper else "tooling"
            return "tests" if self._support.is_helper(path) else None
        if path in self._scripts.paths:
            return "tooling"
        if _NEVER_A_SAMPLE.search(path) or self._is_executable(path):
            return None
        if self._tooling.has(path, self._product):
            return "tests" if path in self._scripts.samples else "tooling"
        return "tests" if self._support.is_data(path) else None

    def _is_misnamed(self, path: str) -> bool:
        """Whether a file that is named like a test, or like a test's data, is code under test."""
        if not is_program(path):
            return self._product.uses(path)
        self._load_changed_source()
        if self._support.holds_tests(path):
            return False
        if self._product.uses(path):
            return True
        # A library's package may be called "spec" or "testing", if its tests are elsewhere.
        top = min(filter(lambda f: in_test_folder(f"{f}/_"), folders_of(path)), default="")
        is_suite = any(has_test_name(p) for p in self._tree.sources if is_under(p, top))
        may_be_library = not is_suite if in_test_folder(path) else KIT.search(path)
        return bool(may_be_library) and self._support.is_under_test(path)

    def _examine_new(self, path: str) -> Part | None:
        """No old test can rest on a new file that holds no tests, and that the product needs."""
        if self._work is None or not is_test_file(path):
            return self._guess(path)
        product, support = self._in_the_work
        is_test = support.holds_tests(path) if is_program(path) else self._support.is_read(path)
        return None if not is_test and product.uses(path) else self._guess(path)

    @cached_property
    def _in_the_work(self) -> tuple[Product, Support]:
        tree = References(self._workspace, self._work or self._base)
        product = Product(tree, self._is_plainly_gate)
        return product, Support(tree, product, self._holders, red=())

    def _is_executable(self, path: str) -> bool:
        return "." not in posixpath.basename(path) and self._tree.text(path).startswith("#!")

    def _load_changed_source(self) -> None:
        """Read them at one go, since each read may start a process."""
        if pending := self._changed - self._loaded:
            self._loaded |= pending
            self._tree.load(p for p in pending if is_program(p) and not self._is_certain(p))
