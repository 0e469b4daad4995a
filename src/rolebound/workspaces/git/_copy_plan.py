"""The plan for what a checkout holds beyond its tree: ignored paths, and files too large to store.

A check can write to whatever is linked, so only dependency folders and the paths that the caller
shares are. The rest is copied, or left out once there is too much of it.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import filterfalse

from attrs import frozen

from rolebound.workspaces._paths import is_within, outermost, under

from ._ignored import CACHES, IgnoredPaths, long_lists, moved, survey
from ._repository import Repository
from ._scanner import Scanner
from ._system import Stat

MOST_BYTES = 512 << 20
MOST_FILES = 50_000

_Contents = dict[str, Stat]


@frozen(kw_only=True)
class CopyPlan:
    """Each path is relative to the top of the work tree, and of the copy."""

    copies: Mapping[str, Stat]
    """Files and empty folders, each with the state of its original."""
    links: Mapping[str, str]
    """Each link, with its absolute target."""
    shared: Sequence[str]
    """The originals that the links lead to."""
    left_out: Mapping[str, str]
    """For a path, the rest of a sentence that says why."""


def plan_copy(
    scanner: Scanner,
    ignored: IgnoredPaths,
    share: Sequence[str],
    is_taken: Callable[[str], bool],
    copy: str,
) -> CopyPlan:
    """Decide how each path gets into the folder `copy`, unless its place is taken by the tree."""
    repository = scanner.repository
    asked = _asked_for(scanner, ignored, share, is_taken)
    rest = {name: files for name, files in ignored.items() if not is_within(name, asked)}
    dependencies, groups = _look_at(scanner, rest)
    shared = outermost(asked.union(filterfalse(is_taken, dependencies)))

    def free(group: _Contents) -> _Contents:
        return {p: entry for p, entry in group.items() if not (is_taken(p) or is_within(p, shared))}

    found, left_out = _within_limits({name: free(group) for name, group in groups.items()})
    links = {path: f"{repository.top}/{path}" for path in shared}
    _split_node_modules(repository, found, links)
    left_out |= _redirect_symlinks(repository, found, links, copy)
    # Nothing may be made through a link, since it would land outside the copy.
    links = {path: links[path] for path in outermost(links)}
    copies = {path: entry for path, entry in found.items() if not is_within(path, links)}
    return CopyPlan(copies=copies, links=links, shared=sorted(shared), left_out=left_out)


def _asked_for(
    scanner: Scanner, ignored: IgnoredPaths, share: Sequence[str], is_taken: Callable[[str], bool]
) -> set[str]:
    """The paths that the caller shares, and the ignored ones within them, where they can be had."""
    named = [*share, *(name for name in ignored if under(name, share))]
    return set(scanner.present([path for path in named if not is_taken(path)]))


def _split_node_modules(repository: Repository, found: _Contents, links: dict[str, str]) -> None:
    """Replace each `node_modules` in `found` and `links` with the packages that it holds."""
    for path in [p for p in (*links, *found) if posixpath.basename(p) == "node_modules"]:
        links.pop(path, None)
        found.pop(path, None)
        for name, entry in _packages(repository, path).items():
            if entry.is_folder:
                links[f"{path}/{name}"] = f"{repository.top}/{path}/{name}"
            else:
                found[f"{path}/{name}"] = entry


def _redirect_symlinks(
    repository: Repository, found: _Contents, links: dict[str, str], copy: str
) -> dict[str, str]:
    """Move the symbolic links from `found` to `links`. Returns those left out, each with why."""
    left_out = {}
    for path in [path for path in found if found[path].target]:
        target = redirected(repository, path, found.pop(path).target, copy)
        if under(repository.top, [target.rstrip("/")]):
            left_out[path] = "is a link to a folder that holds the work tree"
        else:
            links[path] = target
    return left_out


def carry_out(repository: Repository, plan: CopyPlan, copy: str, there: Collection[str]) -> None:
    """Make the copies, other than those that are `there` already, and the links."""
    system = repository.system
    wanted = {path: entry for path, entry in plan.copies.items() if path not in there}
    system.clone(repository.top, copy, [path for path in wanted if wanted[path].is_file])
    for path in [path for path in wanted if wanted[path].is_folder]:
        system.make_folder(f"{copy}/{path}")
    system.link({f"{copy}/{path}": target for path, target in plan.links.items()})


def redirected(repository: Repository, path: str, target: str, copy: str) -> str:
    """Where the link at `path` is to lead: into the copy, if it leads into the work tree."""
    top = repository.top
    full = posixpath.normpath(posixpath.join(top, posixpath.dirname(path), target))
    if not under(full, [top]):  # It may still get there by way of another link.
        real = repository.system.resolve(full)
        full = real if under(real, [top]) or under(top, [real.rstrip("/")]) else full
    return moved(full, top, copy)


def _look_at(scanner: Scanner, ignored: IgnoredPaths) -> tuple[set[str], dict[str, _Contents]]:
    """The dependency folders among the ignored paths, and what each of the others holds now."""
    paths = [path for name, files in ignored.items() for path in files or [name]]
    now = scanner.system.stat(scanner.repository.top, paths)
    dependencies: set[str] = set()
    groups = {}
    for name, files in ignored.items():
        if files is None and name in now and now[name].is_folder:
            within, groups[name] = _survey_as_at_the_start(scanner, name)
            dependencies.update(within)
        else:
            groups[name] = _files_and_links(now, files or [name])
    return dependencies, groups


def _survey_as_at_the_start(scanner: Scanner, folder: str) -> tuple[list[str], _Contents]:
    """A survey of the folder, less what was added during the run, if that is known."""
    dependencies, contents = survey(scanner, folder)
    if folder in dependencies or not (old := set(long_lists(scanner).get(folder, ()))):
        return dependencies, contents
    # The dependency folders that it held at the start are listed by themselves.
    return [], {path: entry for path, entry in contents.items() if entry.is_folder or path in old}


def _files_and_links(found: _Contents, paths: Iterable[str]) -> _Contents:
    return {p: found[p] for p in paths if p in found and (found[p].is_file or found[p].target)}


def _size(group: _Contents) -> int:
    return sum(entry.size for entry in group.values())


def _within_limits(groups: Mapping[str, _Contents]) -> tuple[_Contents, dict[str, str]]:
    """What is to be copied, and what is not. Half a folder would mislead, so each goes whole."""
    too_much = f"is past the {MOST_BYTES >> 20} MiB or {MOST_FILES:,} files that are copied"
    huge = {path for group in groups.values() for path in group if group[path].size > MOST_BYTES}
    groups = {name: {p: group[p] for p in group.keys() - huge} for name, group in groups.items()}
    sizes = {name: _size(group) for name, group in groups.items()}

    def share_of_limits(name: str) -> tuple[float, str]:
        return max(sizes[name] / MOST_BYTES, len(groups[name]) / MOST_FILES), name

    chosen: _Contents = {}
    left_out, size = dict.fromkeys(huge, too_much), 0
    for name in sorted(groups, key=share_of_limits):
        if size + sizes[name] > MOST_BYTES or len(chosen) + len(groups[name]) > MOST_FILES:
            left_out[name] = too_much
        else:
            chosen |= groups[name]
            size += sizes[name]
    return chosen, left_out


def _packages(repository: Repository, modules: str) -> _Contents:
    """Each package by itself, so that links to the project's own packages can be redirected."""
    folder = f"{repository.top}/{modules}"
    packages = repository.system.walk(folder, 1, CACHES)
    for name in [n for n in packages if (n[0] == "@" or n == ".bin") and packages[n].is_folder]:
        del packages[name]
        within = repository.system.walk(f"{folder}/{name}", 1)
        packages |= {f"{name}/{inner}": entry for inner, entry in within.items()}
    return packages
