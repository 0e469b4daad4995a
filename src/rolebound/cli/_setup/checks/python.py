"""Python's checks: pytest or unittest, and the linters and type checkers that are configured."""

from __future__ import annotations

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from rolebound.cli._setup.checks.folder import Folder, Found, Guess, LeftOut
from rolebound.cli._setup.environment import on_hooks_path

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "manage.py")

_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|tests?|[^/]*_test)\.py$")
_OWN_SETTINGS = {
    "pytest": ("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "flake8": (".flake8",),
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
}


class _Environment(NamedTuple):
    """How to run the project's own tools, with no environment active."""

    prefix: str = ""
    """What goes before a tool's name."""
    packages: frozenset[str] | None = None
    """The tools that it has. None if the project has no environment of its own."""

    @property
    def python(self) -> str:
        return "python3" if self.packages is None else f"{self.prefix}python"

    def has(self, tool: str) -> bool:
        return bool(on_hooks_path(tool)) if self.packages is None else tool in self.packages


def find(folder: Folder) -> Iterator[Guess]:
    if not any(path.endswith(".py") for path in folder.files):
        return
    environment = _environment(folder)
    if tests := _test_files(folder):
        yield Found(_test_command(folder, environment, tests), runs_tests=True)
    arguments = {
        "ruff": " check --no-fix",  # Its settings can make fixing the default.
        "flake8": "",
        "mypy": _mypy_targets(folder),
        "pyright": "",
    }
    for tool, words in arguments.items():
        if not _is_configured(folder, tool):
            continue
        if environment.has(tool):
            yield Found(f"{environment.prefix}{tool}{words}")
        elif tool == "ruff" and on_hooks_path(tool):  # It alone needs none of the packages.
            yield Found(f"{tool}{words}")
        else:
            yield LeftOut(f"{tool} is configured, but not installed in the project's environment.")


def _test_files(folder: Folder) -> list[str]:
    """Empty if all belong to projects within it, each of which has its own settings."""
    tests = [path for path in folder.files if _TEST_FILE.search(path)]
    inner = tuple(
        p.removesuffix("pyproject.toml") for p in folder.files if p.endswith("/pyproject.toml")
    )
    are_others = all(path.startswith(inner) for path in tests)
    return [] if are_others and not _is_configured(folder, "pytest") else tests


def _environment(folder: Folder) -> _Environment:
    for home in folder.and_root():
        venv = _virtual_environment(home)
        scripts = home.path / f"{venv}/bin"
        installed = frozenset(os.listdir(scripts)) if venv and scripts.is_dir() else None
        for tool in ("uv", "poetry"):
            is_managed = home.has(f"{tool}.lock") or (
                tool == "poetry" and home.table("pyproject.toml", "tool", "poetry")
            )
            if is_managed and (shutil.which(tool) or installed is None):
                return _Environment(f"{tool} run ", installed or _declared(home, f"{tool}.lock"))
        if installed:
            return _Environment(f"{os.path.relpath(scripts, folder.path)}/", installed)
    return _Environment()


def _virtual_environment(folder: Folder) -> str | None:
    names = [marker.parent.name for marker in folder.path.glob("*/pyvenv.cfg")]
    plain = sorted(name for name in names if shlex.quote(name) == name)
    return next((name for name in (".venv", "venv", *plain) if name in plain), None)


def _declared(folder: Folder, lock_file: str) -> frozenset[str]:
    if locked := folder.text(lock_file):
        return frozenset(re.findall(r'(?m)^name = "(.+)"', locked))
    return frozenset(re.findall(r'(?m)(?:^|")([\w-]+)', folder.text("pyproject.toml")))


def _test_command(folder: Folder, environment: _Environment, tests: list[str]) -> str:
    python = environment.python
    if environment.prefix.endswith("/") and _installs_commands(folder):
        python = f'PATH="$PWD/{environment.prefix[:-1]}:$PATH" python'  # Tests may start them.
    is_configured = _is_configured(folder, "pytest")
    if folder.has("manage.py") and not is_configured:
        return f"{python} manage.py test"
    texts = [
        text
        for path in tests[:200]
        if re.search(r"(?m)^\s*(def|class) ", text := folder.text(path))
    ]
    needs_pytest = any(
        re.search(r"(?m)^(import pytest|from pytest|(async )?def test)", t) for t in texts
    )
    uses_unittest = any("unittest" in text for text in texts)
    # By itself, pytest does not look in a file called test.py or tests.py.
    is_found = is_configured or any("_" in posixpath.basename(path) for path in tests)
    if uses_unittest and not needs_pytest and not (is_found and environment.has("pytest")):
        return f"{python} -m unittest{_discovery(folder, tests)}"
    if environment.packages is None and environment.has("pytest") and not _is_beside_python():
        return "pytest"
    return f"{python} -m pytest"  # Unlike `pytest`, this finds a package that is not installed.


def _is_beside_python() -> bool:
    """Whether `python3` is the Python that has pytest, as it is not under pipx."""
    python, pytest = on_hooks_path("python3"), on_hooks_path("pytest")
    return os.path.dirname(python or "") == os.path.dirname(pytest or "")


def _discovery(folder: Folder, tests: list[str]) -> str:
    """unittest looks only in packages, unless it is told where to start."""
    home = posixpath.commonpath([posixpath.dirname(path) for path in tests])
    is_package = folder.has(f"{home.partition('/')[0]}/__init__.py")
    start = "" if not home or is_package else f" -s {shlex.quote(home)}"
    has_usual_names = any(posixpath.basename(path).startswith("test") for path in tests)
    options = start + ("" if has_usual_names else " -p '*_test.py'")
    return f" discover{options}" if options else ""


def _installs_commands(folder: Folder) -> bool:
    declared = folder.table("pyproject.toml", "project", "scripts")
    return bool(declared) or "console_scripts" in folder.text("setup.py") + folder.text("setup.cfg")


def _is_configured(folder: Folder, tool: str) -> bool:
    shared = f"{folder.text('setup.cfg')}\n{folder.text('tox.ini')}"
    has_section = re.search(rf"(?m)^\[(tool:)?{tool}\]", shared) is not None
    in_pyproject = tool in folder.table("pyproject.toml", "tool")
    return has_section or in_pyproject or folder.has(*_OWN_SETTINGS[tool])


def _mypy_targets(folder: Folder) -> str:
    settings = "\n".join(map(folder.text, (*_OWN_SETTINGS["mypy"], "setup.cfg")))
    section = re.search(r"(?ms)^\[mypy\](.*?)(^\[|\Z)", settings)
    keys = {*folder.table("pyproject.toml", "tool", "mypy")}
    keys.update(re.findall(r"(?m)^\w+", section[1] if section else ""))
    if keys & {"files", "packages", "modules"}:
        return ""
    return " src" if folder.has("src") else " ."
