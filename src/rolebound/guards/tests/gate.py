"""The gate: the files that decide whether the checks pass, as opposed to those being checked."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rolebound.core.patterns import is_under, matcher
from rolebound.evidence.checks import Candidate
from rolebound.evidence.reports import TestResult
from rolebound.guards.tests.grafts import MANIFESTS, graft
from rolebound.ports import Workspace

_TESTS = """
    **/tests/ **/test/ **/__tests__/ /testing/ /spec/ /t/ **/test_*.* *_test.* *_tests.* **/tests.py
    **/test.* *.test.* *.spec.* *_spec.rb
"""
_DATA = """
    **/testdata/ **/test_data/ **/test-data/ **/__snapshots__/ **/__mocks__/ **/__fixtures__/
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
_SHELL = re.compile(r"(\.(sh|bash|mk|bats)|(^|/)[^./]+)$")
_INTERPRETER = re.compile(r"(^|/)(python[\d.]*|node|tsx|ruby|perl|php|run|-c|--config|-p)$")
_TOOLING = re.compile(r"(?i)test|check|spec|verif|(^|/)(scripts?|tools?|\.?ci)/")
_IMPLIED = {"make": ("GNUmakefile", "makefile", "Makefile"), "tox": ("tox.ini", "tox.toml")}
_IMPLIED |= dict.fromkeys(("npm", "pnpm", "yarn"), ("package.json",))


def is_test_file(path: str) -> bool:
    """Whether a path is where tests and their data are kept by convention."""
    if matcher((*_TESTS.split(), *_DATA.split()))(path):
        return True
    return not CODE.search(path) and matcher(tuple(_LIKELY_DATA.split()))(path)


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
    ) -> None:
        self._workspace, self._base = workspace, base
        self._files = set(workspace.files(base))
        self._added = matcher(tuple(p for p in patterns if not p.startswith("!")))
        self._removed = matcher(tuple(p[1:] for p in patterns if p.startswith("!")))
        self._named = {*hooks}
        self._lines = list(commands)
        self._words: set[str] = set()
        for command in commands:
            self._follow(command, "", direct=True)
        self._holders: dict[str, set[str]] = {}
        for test in tests:
            self._holders.setdefault(test.file, set()).update(test.family.split("::")[1:2])

    def __contains__(self, path: str) -> bool:
        """Whether the file belongs to the gate, whole or in part."""
        return self.is_whole(path) or self.is_mixed(path)

    def is_whole(self, path: str) -> bool:
        if self._removed(path):
            return False
        holds_tests = path in self._holders and (
            not path.endswith((".py", ".rs")) or (bool(_TOOLING.search(path)) and self._plain(path))
        )
        return (
            self._added(path)
            or is_test_file(path)
            or holds_tests
            or (path in self._named and posixpath.basename(path) not in MANIFESTS)
            or matcher(tuple(_CONFIG.split()))(path)
        )

    def is_mixed(self, path: str) -> bool:
        """Whether it is a manifest, or source with tests inside."""
        mixed = posixpath.basename(path) in MANIFESTS or path.endswith(".rs")
        return (mixed or path in self._holders) and not (self._removed(path) or self.is_whole(path))

    def is_awaited(self, path: str) -> bool:
        """Whether a check names this file, or its folder of tests, and there was none at the start.

        Writing it is then the work that was asked for.
        """
        if matcher(tuple(_CONFIG.split()))(path):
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

    def python_path(self) -> tuple[str, ...]:
        """The folders that a check may put on PYTHONPATH in place of what it inherits."""
        text = "\n".join(self._lines)
        settings = re.findall(r"PYTHONPATH\s*:?=[ \t]*(\S*)", text)
        if all("PYTHONPATH" in setting for setting in settings):
            return ()
        folders = {posixpath.dirname(path) for path in self._files}
        folders |= {posixpath.dirname(folder) for folder in folders}
        homes = ["", *re.findall(r"(?:\bcd|-C) +([\w./-]+)", text)]
        entries = [
            re.sub(r"^[\"']?(\$\(.*?\)|\$?\{.*?\}|\$\w+|`.*?`)?/?|[\"';]$", "", entry)
            for setting in settings
            for entry in setting.split(":")
        ]
        places = {posixpath.normpath(posixpath.join(h, e)) for h in homes for e in entries}
        return tuple(sorted({"" if place == "." else place for place in places} & folders))

    def _plain(self, path: str) -> bool:
        """Whether a file's tests are more than doctests, whose names have dots or are its own."""
        stem = posixpath.basename(path).partition(".")[0]
        return any("." not in name and name != stem for name in self._holders[path])

    def _follow(self, text: str, folder: str, *, direct: bool) -> None:
        """Note the files that a command line names, and those that they name in turn."""
        self._words.update(map(posixpath.normpath, _words(text) if direct else ()))
        for path in set(self._names(text, folder, direct)) - self._named:
            self._named.add(path)
            if _SHELL.search(path) or path.endswith(("package.json", "tox.ini", "tox.toml")):
                data = self._workspace.read(self._base, [path]).get(path, b"")
                script = re.sub(r"(?m)^\s*#.*", "", data[: 1 << 18].decode(errors="replace"))
                self._lines.append(script)
                # A Makefile or a manifest also names files for jobs other than the checks.
                is_script = path.endswith((".sh", ".bash"))
                self._follow(script, posixpath.dirname(path), direct=direct and is_script)

    def _names(self, text: str, folder: str, direct: bool) -> Iterator[str]:
        words = _words(text)
        homes = {
            "",
            folder,
            *(b for a, b in pairwise(words) if a in ("cd", "-C")),
        }
        previous = ""
        for word in words:
            module = word.replace(".", "/")
            spellings = [word, word.lstrip("/"), *_IMPLIED.get(word, ())]
            if previous in ("-m", "-p") and _TOOLING.search(module):
                spellings += [f"{module}.py", f"{module}/__main__.py"]
            paths = {posixpath.normpath(posixpath.join(h, s)) for h in homes for s in spellings}
            for path in paths & self._files:
                if CODE.search(path):  # It may as well be what is checked as what checks.
                    is_run = previous == "-m" or _INTERPRETER.search(previous) or word[:2] == "./"
                    if is_run and _TOOLING.search(path):
                        yield path
                elif direct or word in _IMPLIED or _TOOLING.search(path) or path.endswith(".sh"):
                    yield path
            if not word.startswith("-") or word in ("-m", "-p", "-c", "--config"):
                previous = word


def _words(text: str) -> list[str]:
    return re.findall(r"[\w./@+-]+", text)
