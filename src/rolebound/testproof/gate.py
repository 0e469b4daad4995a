"""The gate: the files that decide whether the checks pass, as opposed to those being checked."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from rolebound._work.patterns import is_under, matcher
from rolebound.ports import Workspace
from rolebound.runners import TestResult
from rolebound.testproof.checks import Candidate
from rolebound.testproof.mixed_files import MANIFESTS, graft
from rolebound.testproof.scripts import TOOLING, Scripts

_FOLDERS = """
    **/tests/ **/test/ **/__tests__/ /testing/ /spec/ /t/ **/testdata/ **/test_data/ **/test-data/
    **/__snapshots__/ **/__mocks__/ **/__fixtures__/
"""
_NAMES = """
    **/test_*.* *_test.* *_tests.* **/tests.py **/test.* *.test.* *.spec.* *_spec.rb **/testutil*
    *.snap *.ambr *.golden *.expected *.approved.*
"""
_LIKELY_DATA = "**/fixtures/ **/golden*/ **/snapshots/ **/expected*/ *golden*.* *expected*.*"
_CONFIG = """
    **/conftest.py **/pytest.ini **/.pytest.ini **/pytest.toml **/.pytest.toml **/tox.ini
    **/tox.toml **/noxfile.py **/.coveragerc **/sitecustomize.py **/usercustomize.py *.pth
    /pytest.py /pytest/ /_pytest/ /unittest.py /unittest/ **/*.dist-info/ **/*.egg-info/
    **/Makefile **/makefile **/GNUmakefile **/justfile **/Taskfile.yml **/.env.test
    **/jest.config.* **/jest.setup.* **/vitest.*.* **/vite.config.* **/setupTests.* **/.mocharc*
    **/.taprc **/.c8rc* **/.nycrc* **/.npmrc **/.proverc **/.rspec **/phpunit.xml*
    **/.cargo/config* **/nextest.toml **/.mvn/ **/ruff.toml **/.ruff.toml **/mypy.ini **/.flake8
    **/eslint.config.* **/.eslintrc*
"""
CODE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|rs|go|java|kt|cs|swift|rb|p[lm]|php|lua|[ch](pp|c)?|sql|css|html)$"
)


def is_test_file(path: str) -> bool:
    """Whether a path is where tests and their data are kept by convention.

    Args:
        path: Relative to the workspace's root.
    """
    is_data = not CODE.search(path) and _among(_LIKELY_DATA, path)
    return is_data or _among(_FOLDERS, path) or _among(_NAMES, path)


def _among(patterns: str, path: str) -> bool:
    # Above a workspace that is a subfolder, a runner's settings are as much in force.
    return _matcher(patterns)(path.replace("../", ""))


@cache
def _matcher(patterns: str) -> Callable[[str], bool]:
    return matcher(tuple(patterns.split()))


class Gate:
    """Which files are the gate, going by the tree as it was at the start."""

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
        self._files = set(workspace.files(base))
        self._added = matcher(tuple(p for p in patterns if not p.startswith("!")))
        self._removed = matcher(tuple(p[1:] for p in patterns if p.startswith("!")))
        scripts = Scripts(workspace, base, commands)
        self._named, self._words = {*hooks, *scripts.paths}, scripts.words
        self._holders: dict[str, set[str]] = {}
        for test in tests:
            # A doctest's name has dots or is its module's, and is no function or class of tests.
            stem = posixpath.basename(test.file).partition(".")[0]
            names = (name for name in test.family.split("::")[1:2] if "." not in name)
            self._holders.setdefault(test.file, set()).update({*names} - {stem})

    def __contains__(self, path: str) -> bool:
        """Whether the file belongs to the gate, whole or in part."""
        return self.is_whole(path) or self.is_mixed(path)

    def is_whole(self, path: str) -> bool:
        if self._removed(path):
            return False
        holds_tests = path in self._holders and (
            not path.endswith((".py", ".rs")) or bool(TOOLING.search(path) and self._holders[path])
        )
        return (
            self._added(path)
            or is_test_file(path)
            or holds_tests
            or (path in self._named and posixpath.basename(path) not in MANIFESTS)
            or _among(_CONFIG, path)
        )

    def is_mixed(self, path: str) -> bool:
        """Whether it is a manifest, or source with tests inside."""
        mixed = posixpath.basename(path) in MANIFESTS or path.endswith(".rs")
        return (mixed or path in self._holders) and not (self._removed(path) or self.is_whole(path))

    def is_test_part(self, path: str) -> bool:
        """Whether it is or holds tests, their helpers, their data or expected output.

        The rest of the gate is settings, manifests, and scripts with their modules and inputs.
        """
        if path not in self or posixpath.basename(path) in MANIFESTS:
            return False
        if path in self._holders or posixpath.basename(path) == "conftest.py":
            return True
        return not (path in self._named or _among(_CONFIG, path))

    def is_namesake(self, path: str) -> bool:
        """Whether it is a new file that is gate only by its name, and so may well be source."""
        by_place = _among(_FOLDERS, path) or _among(_CONFIG, path) or self._added(path)
        return is_test_file(path) and not (path in self._files or path in self._named or by_place)

    def was(self, path: str) -> bool:
        """Whether it was a gate file at the start."""
        return path in self._files and path in self

    def is_awaited(self, path: str) -> bool:
        """Whether a check names this file, or its folder of tests, and there was none at the start.

        Writing it is then the work that was asked for.
        """
        if _among(_CONFIG, path):
            return False
        places = [word for word in self._words if is_under(path, word)]
        new = [word for word in places if not any(is_under(old, word) for old in self._files)]
        return path in new or (bool(new) and is_test_file(path))

    def changed(self, tree: str) -> tuple[str, ...]:
        """The files whose part in the gate is not as it was, less those awaited."""
        changes = self._workspace.diff(self._base, tree)
        paths = [c.path for c in changes if c.path in self and not self.is_awaited(c.path)]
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
