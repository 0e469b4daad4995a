"""Finding the runners: ours, and those of installed packages."""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path

from rolebound.errors import RoleError
from rolebound.runners._protocol import Runner
from rolebound.runners.languages import Language

GROUP = "rolebound.runners"


@cache
def installed() -> tuple[Runner, ...]:
    """Every runner. A package's replaces ours of the same name."""
    runners = {runner.name: runner for runner in (*_built_in(), *_from_packages())}
    return tuple(runners.values())


def language_of(path: str) -> Language | None:
    languages = (language for runner in installed() for language in runner.languages)
    return next((language for language in languages if path.endswith(language.suffixes)), None)


def _built_in() -> list[Runner]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    names = sorted(m.name for m in modules if not m.ispkg and not m.name.startswith("_"))
    return [import_module(f"{GROUP}.{name}").RUNNER for name in names]


def _from_packages() -> list[Runner]:
    from importlib.metadata import entry_points  # It is slow to import.

    runners = []
    for entry in entry_points(group=GROUP):
        try:
            runner = entry.load()
        except Exception as error:
            raise RoleError(f"The runner {entry.value} cannot be loaded: {error}") from error
        if not isinstance(runner, Runner):
            raise RoleError(f"The entry point {entry.value} is not a Runner.")
        runners.append(runner)
    return runners
