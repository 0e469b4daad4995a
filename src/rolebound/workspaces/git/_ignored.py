"""The ignored files and folders that were there at the start, which checks may need."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from hashlib import sha256

from rolebound.workspaces._litter import is_litter
from rolebound.workspaces._paths import is_within, outermost, under

from ._plumbing import split
from ._repository import Repository
from ._scanner import Scanner
from ._system import Stat
from ._tool_folders import CACHE_TAG, ENVIRONMENT, marked_folders

IgnoredPaths = Mapping[str, Sequence[str] | None]
"""Each path with its files, or with None if it is a dependency folder or has too many to list."""

CACHES = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"),
    *(".cache", ".coverage", ".eslintcache", ".nyc_output", ".parcel-cache", ".turbo", ".vite"),
    *(".vite-temp", ".DS_Store"),
}
# What a package manager installs and can install again. Composer's and Go's `vendor` are not here:
# the first finds the project by its own real path, and the second may not be a link.
_DEPENDENCIES = re.compile(
    r"""(?x) (^|/) (
        venv$
      | ( \.venv | __pypackages__ | node_modules | bower_components | jspm_packages | \.pnpm-store
        | \.yarn/(cache|unplugged) | vendor/bundle | Pods | Carthage | lua_modules
        | renv/library | \.terraform/providers
        ) (/|$)
    )"""
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MOST_LISTED = 2000


def find(scanner: Scanner) -> IgnoredPaths:
    """What is ignored now, less caches and litter. Called once, when the run begins."""
    ignored: dict[str, Sequence[str] | None] = {}
    budget, too_long = _MOST_LISTED, {}
    for path, is_folder in _outermost_ignored(scanner):
        found = _ignored_in(scanner, path) if is_folder else {path: [path]}
        for name, files in found.items():
            if files is not None and len(files) > max(budget, 1):
                too_long[name], files = files, None
            budget -= len(files or ())
            ignored[name] = files
    if too_long:
        scanner.system.write({_long_lists_file(scanner): json.dumps(too_long).encode()})
    return ignored


def _outermost_ignored(scanner: Scanner) -> Iterator[tuple[str, bool]]:
    """Each outermost ignored path or virtual environment, and whether it is a folder."""
    scanner.private_git.make()
    args = ("ls-files", "-zoi", "--directory", scanner.private_git.ignore_option)
    listed = set(split(scanner.repository.git(*args)))
    listed |= {f"{path}/" for path, kind in scanner.tool_folders.items() if kind == ENVIRONMENT}
    for path in sorted(outermost(path.rstrip("/") for path in listed)):
        if _is_wanted(scanner, path):
            yield path, f"{path}/" in listed


def long_lists(scanner: Scanner) -> dict[str, list[str]]:
    """The starting files of each folder that has too many to list in the journal.

    They are kept in the run's private folder. A run that an earlier release began has none.
    """
    return dict(json.loads(scanner.system.read(_long_lists_file(scanner)) or b"{}"))


def _long_lists_file(scanner: Scanner) -> str:
    return f"{scanner.private_git.folder}/ignored-files.json"


def new_environments(scanner: Scanner, known: Collection[str]) -> list[str]:
    """The untracked folders of dependencies, ignored or not, that lie in no known path."""
    untracked = split(scanner.repository.git("ls-files", "-zo", "--directory"))
    folders = {path.rstrip("/") for path in untracked if path.endswith("/")}
    unknown = [
        folder
        for folder in folders.union(scanner.tool_folders)
        if _is_wanted(scanner, folder) and not under(folder, known)
    ]
    marked = marked_folders(scanner.repository, unknown)
    return [f for f in unknown if marked.get(f) == ENVIRONMENT or _DEPENDENCIES.search(f)]


def _ignored_in(scanner: Scanner, folder: str) -> IgnoredPaths:
    dependencies, contents = survey(scanner, folder)
    files = sorted(path for path, entry in contents.items() if not entry.is_folder)
    return {**({folder: files} if files else {}), **dict.fromkeys(dependencies)}


def survey(scanner: Scanner, folder: str) -> tuple[list[str], dict[str, Stat]]:
    """The dependency folders in an ignored folder, and its other files, links and empty folders."""
    system, full = scanner.system, f"{scanner.repository.top}/{folder}"
    marks = system.stat(full, [*_ENVIRONMENT_MARKS, CACHE_TAG])
    if _DEPENDENCIES.search(folder) or marks.keys() - {CACHE_TAG}:
        return [folder], {}
    if marks:
        return [], {}
    within = {f"{folder}/{n}": entry for n, entry in system.walk(full, skip=CACHES).items()}
    dependencies = _dependency_folders(within)
    contents = {
        path: entry
        for path, entry in _leaves(within).items()
        if _is_wanted(scanner, path) and not is_within(path, dependencies)
    }
    return sorted(outermost(dependencies)), contents


def _dependency_folders(found: Mapping[str, Stat]) -> set[str]:
    by_name = {path for path in found if found[path].is_folder and _DEPENDENCIES.search(path)}
    marks = (path for path in found if posixpath.basename(path) in _ENVIRONMENT_MARKS)
    return by_name.union(map(posixpath.dirname, marks))


def _leaves(found: Mapping[str, Stat]) -> dict[str, Stat]:
    """The files, links and empty folders."""
    not_empty = set(map(posixpath.dirname, found))
    return {
        path: entry
        for path, entry in found.items()
        if entry.is_file or entry.target or (entry.is_folder and path not in not_empty)
    }


def _is_wanted(scanner: Scanner, path: str) -> bool:
    return not (_is_disposable(path) or scanner.excluded(path))


def _is_disposable(path: str) -> bool:
    name = posixpath.basename(path)
    is_cache = name.endswith(".pyc") or name.startswith(".coverage.")
    return is_cache or is_litter(path) or not CACHES.isdisjoint(path.split("/"))


def fingerprints(scanner: Scanner, ignored: IgnoredPaths) -> dict[str, str]:
    """For each ignored path, a digest that changes when any of its files does."""
    system, top = scanner.system, scanner.repository.top
    listed = system.stat(top, [path for files in ignored.values() for path in files or ()])
    prints = {}
    for name, files in ignored.items():
        if files is None:
            state = _state_of_folder(scanner, name)
        else:
            state = [(path, listed[path]) for path in files if path in listed]
        text = "".join(f"{path!a}{tuple(entry)!a}" for path, entry in sorted(state))
        prints[name] = sha256(text.encode()).hexdigest()[:16]
    return prints


def _state_of_folder(scanner: Scanner, folder: str) -> list[tuple[str, Stat]]:
    within = scanner.system.walk(f"{scanner.repository.top}/{folder}", skip=CACHES)
    # Installers hard-link files from a cache, so their ctime moves with other projects.
    return [
        (path, entry._replace(ctime=0))
        for path, entry in within.items()
        if not (entry.is_folder or scanner.excluded(f"{folder}/{path}"))
    ]


def base_pythons(repository: Repository, ignored: IgnoredPaths) -> list[str]:
    """The installations that the linked virtual environments were made from."""
    paths = []
    for name in [name for name, files in ignored.items() if files is None]:
        config = os.fsdecode(repository.system.read(f"{repository.top}/{name}/pyvenv.cfg") or b"")
        paths += re.findall(r"(?m)^home\s*=\s*(/.+)/bin\s*$", config)
    return paths


def moved(path: str, top: str, copy: str) -> str:
    """The counterpart in the copy of a path in the work tree; any other path as it is."""
    return copy + path[len(top) :] if f"{path}/".startswith(f"{top}/") else path
