"""The ignored things that were there at the start, which checks may need."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from hashlib import sha256

from rolebound.workspaces._trees import parents

from ._machine import Stat
from ._repository import Repository, split
from ._scanner import Scanner

Linked = Mapping[str, Sequence[str] | None]
"""Each thing with the paths of its files, or None if it is linked as a whole."""

CACHES = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"),
    *(".cache", ".coverage", ".eslintcache", ".nyc_output", ".parcel-cache", ".turbo", ".vite"),
    *(".vite-temp", ".DS_Store"),
}
_ENVIRONMENTS = (".venv", "venv", "node_modules")
_MOST_LISTED = 2000
_LARGEST_COPIED = 1 << 20


def find(scanner: Scanner) -> Linked:
    scanner.shadow.make()
    listed = set(
        split(scanner.repository.git("ls-files", "-zoi", "--directory", scanner.shadow.ignored))
    )
    paths = {path.rstrip("/") for path in listed}
    linked: dict[str, Sequence[str] | None] = {}
    budget = _MOST_LISTED
    for path in sorted(path for path in paths if paths.isdisjoint(parents(path))):
        if _is_cache(path) or scanner.excluded(path):
            continue
        things = _things(scanner, path) if f"{path}/" in listed else {path: [path]}
        for name, files in things.items():
            if files is not None and len(files) > max(budget, 1):
                files = None
            budget -= len(files or ())
            linked[name] = files
    return linked


def _things(scanner: Scanner, folder: str) -> Linked:
    """The environments in an ignored folder, and the rest of its files."""
    machine, full = scanner.machine, f"{scanner.repository.top}/{folder}"
    marks = machine.stat(full, ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"])
    if posixpath.basename(folder) in _ENVIRONMENTS or marks.keys() - {"CACHEDIR.TAG"}:
        return {folder: None}
    if marks:
        return {}
    within = {f"{folder}/{n}": entry for n, entry in machine.walk(full, skip=CACHES).items()}
    whole = {p for p in within if posixpath.basename(p) in _ENVIRONMENTS}
    whole |= {posixpath.dirname(p) for p in within if p.endswith("/pyvenv.cfg")}
    files = [
        path
        for path, entry in sorted(within.items())
        if (entry.is_file or entry.target)
        and whole.isdisjoint((path, *parents(path)))
        and not (_is_cache(path) or scanner.excluded(path))
    ]
    outermost = sorted(path for path in whole if whole.isdisjoint(parents(path)))
    return {**({folder: files} if files else {}), **dict.fromkeys(outermost)}


def _is_cache(path: str) -> bool:
    name = posixpath.basename(path)
    return (
        name.endswith(".pyc") or name.startswith(".coverage.") or bool(CACHES & {*path.split("/")})
    )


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


def link_in(repository: Repository, linked: Linked, copy: str) -> None:
    """Give a checkout the linked things, wherever its own tree has nothing in their way."""
    machine, top = repository.machine, repository.top
    whole = {name for name, files in linked.items() if files is None}
    found = machine.stat(top, [*whole, *(p for files in linked.values() for p in files or ())])
    found = {path: entry for path, entry in found.items() if whole.isdisjoint(parents(path))}
    there = machine.stat(copy, {name for path in found for name in (path, *parents(path))})
    taken = {name for name, entry in there.items() if not entry.is_folder}
    found = {p: e for p, e in found.items() if p not in there and taken.isdisjoint(parents(p))}
    for path in [path for path in found if posixpath.basename(path) == "node_modules"]:
        del found[path]
        found |= {f"{path}/{n}": entry for n, entry in _packages(repository, path).items()}

    links, copies = {}, {}
    for path, entry in found.items():
        if entry.target:
            target = posixpath.normpath(posixpath.join(top, posixpath.dirname(path), entry.target))
            links[f"{copy}/{path}"] = moved(target, top, copy)
        elif entry.is_file and entry.size <= _LARGEST_COPIED:
            copies[f"{copy}/{path}"] = (
                f"{top}/{path}"  # So that a build cannot write to the user's.
            )
        else:
            links[f"{copy}/{path}"] = f"{top}/{path}"
    machine.copy(copies)
    machine.link(links)


def _packages(repository: Repository, modules: str) -> dict[str, Stat]:
    """Each package by itself, so that links to the project's own packages can be redirected."""
    folder = f"{repository.top}/{modules}"
    packages = repository.machine.walk(folder, 1, CACHES)
    for name in [n for n in packages if (n[0] == "@" or n == ".bin") and packages[n].is_folder]:
        del packages[name]
        within = repository.machine.walk(f"{folder}/{name}", 1)
        packages |= {f"{name}/{inner}": entry for inner, entry in within.items()}
    return packages


def moved(path: str, top: str, copy: str) -> str:
    """The counterpart in the copy of a path in the work tree; any other path as it is."""
    return copy + path[len(top) :] if f"{path}/".startswith(f"{top}/") else path
