"""The ignored things that were there at the start, which checks may need."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256

from rolebound.workspaces._litter import is_litter
from rolebound.workspaces._trees import parents, under

from ._machine import Stat
from ._repository import Repository, split
from ._scanner import Scanner
from ._tool_folders import ENVIRONMENT, marked_folders

Linked = Mapping[str, Sequence[str] | None]
"""Each thing with the paths of its files, or None for dependencies and a folder of too many."""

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


def find(scanner: Scanner) -> Linked:
    scanner.shadow.make()
    listed = set(
        split(scanner.repository.git("ls-files", "-zoi", "--directory", scanner.shadow.ignored))
    )
    listed |= {f"{path}/" for path, kind in scanner.tool_folders.items() if kind == ENVIRONMENT}
    paths = {path.rstrip("/") for path in listed}
    linked: dict[str, Sequence[str] | None] = {}
    budget, too_long = _MOST_LISTED, {}
    for path in sorted(path for path in paths if paths.isdisjoint(parents(path))):
        if _is_disposable(path) or scanner.excluded(path):
            continue
        things = _things(scanner, path) if f"{path}/" in listed else {path: [path]}
        for name, files in things.items():
            if files is not None and len(files) > max(budget, 1):
                too_long[name], files = files, None
            budget -= len(files or ())
            linked[name] = files
    if too_long:
        scanner.machine.write({_long_lists_file(scanner): json.dumps(too_long).encode()})
    return linked


def long_lists(scanner: Scanner) -> dict[str, list[str]]:
    """The starting files of each folder that has too many to list in the journal.

    They are kept in the run's private folder. A run that an earlier release began has none.
    """
    return dict(json.loads(scanner.machine.read(_long_lists_file(scanner)) or b"{}"))


def _long_lists_file(scanner: Scanner) -> str:
    return f"{scanner.shadow.folder}/ignored-files.json"


def new_environments(scanner: Scanner, known: Collection[str]) -> list[str]:
    """The untracked virtual environments, ignored or not, that lie in none of the known paths."""
    untracked = split(scanner.repository.git("ls-files", "-zo", "--directory"))
    folders = {path.rstrip("/") for path in untracked if path.endswith("/")}
    unknown = [
        folder
        for folder in folders.union(scanner.tool_folders)
        if not (under(folder, known) or _is_disposable(folder) or scanner.excluded(folder))
    ]
    marked = marked_folders(scanner.repository, unknown)
    return [folder for folder, kind in marked.items() if kind == ENVIRONMENT]


def _things(scanner: Scanner, folder: str) -> Linked:
    dependencies, contents = survey(scanner, folder)
    files = sorted(path for path, entry in contents.items() if not entry.is_folder)
    return {**({folder: files} if files else {}), **dict.fromkeys(dependencies)}


def survey(scanner: Scanner, folder: str) -> tuple[list[str], dict[str, Stat]]:
    """The dependency folders in an ignored folder, and its other files, links and empty folders."""
    machine, full = scanner.machine, f"{scanner.repository.top}/{folder}"
    marks = machine.stat(full, [*_ENVIRONMENT_MARKS, "CACHEDIR.TAG"])
    if _DEPENDENCIES.search(folder) or marks.keys() - {"CACHEDIR.TAG"}:
        return [folder], {}
    if marks:
        return [], {}
    within = {f"{folder}/{n}": entry for n, entry in machine.walk(full, skip=CACHES).items()}
    whole = {path for path in within if within[path].is_folder and _DEPENDENCIES.search(path)}
    whole |= {posixpath.dirname(p) for p in within if posixpath.basename(p) in _ENVIRONMENT_MARKS}
    holders = set(map(posixpath.dirname, within))
    contents = {
        path: entry
        for path, entry in within.items()
        if (entry.is_file or entry.target or (entry.is_folder and path not in holders))
        and whole.isdisjoint((path, *parents(path)))
        and not (_is_disposable(path) or scanner.excluded(path))
    }
    return sorted(path for path in whole if whole.isdisjoint(parents(path))), contents


def _is_disposable(path: str) -> bool:
    name = posixpath.basename(path)
    is_cache = name.endswith(".pyc") or name.startswith(".coverage.")
    return is_cache or is_litter(path) or not CACHES.isdisjoint(path.split("/"))


def fingerprints(scanner: Scanner, linked: Linked) -> dict[str, str]:
    machine, top = scanner.machine, scanner.repository.top
    listed = machine.stat(top, [path for files in linked.values() for path in files or ()])
    prints = {}
    for name, files in linked.items():
        if files is None:
            # Installers hard-link files from a cache, so their ctime moves with other projects.
            within = machine.walk(f"{top}/{name}", skip=CACHES).items()
            state = [
                (p, e._replace(ctime=0))
                for p, e in within
                if not (e.is_folder or scanner.excluded(f"{name}/{p}"))
            ]
        else:
            state = [(path, listed[path]) for path in files if path in listed]
        text = "".join(f"{path!a}{tuple(entry)!a}" for path, entry in sorted(state))
        prints[name] = sha256(text.encode()).hexdigest()[:16]
    return prints


def pythons(repository: Repository, linked: Linked) -> list[str]:
    """The installations that the linked virtual environments were made from."""
    paths = []
    for name in [name for name, files in linked.items() if files is None]:
        config = os.fsdecode(repository.machine.read(f"{repository.top}/{name}/pyvenv.cfg") or b"")
        paths += re.findall(r"(?m)^home\s*=\s*(/.+)/bin\s*$", config)
    return paths


def moved(path: str, top: str, copy: str) -> str:
    """The counterpart in the copy of a path in the work tree; any other path as it is."""
    return copy + path[len(top) :] if f"{path}/".startswith(f"{top}/") else path
