"""A scratch checkout's folder: one tree, the ignored files, and nothing that a command left.

The folder is reused, so that only what differs is written. Once it is ready, a stamp is made beside
it. Whatever a command then does to a file moves that file's change time past the stamp's. The one
exception is to move a whole folder, so the stamp also records each folder's inode. Where that shows
no file of the tree to have been touched, git need only write what differs between the two trees.
"""

from __future__ import annotations

import json
import os
import posixpath
from collections.abc import Collection, Mapping, Sequence, Set
from contextlib import suppress
from typing import NamedTuple

from attrs import evolve

from rolebound.errors import WorkspaceError
from rolebound.workspaces._paths import is_within, outermost, parents, under

from . import _refs
from ._copy_plan import CopyPlan, carry_out, plan_copy, redirected
from ._entries import Entry, is_gitlink
from ._ignored import IgnoredPaths
from ._plumbing import SET_ENTRIES, joined
from ._private_git import bare_config
from ._repository import Head
from ._scanner import Scanner
from ._system import Stat, System

_RECORD = "stamp/record.json"


class _Stamp(NamedTuple):
    made: Stat
    tree: str
    """What the index holds. Empty if that is not known."""
    inodes: Mapping[str, int]


class _Filled(NamedTuple):
    plan: CopyPlan
    tree: str
    """Less the files that were left out."""
    folders: Collection[str]


def refresh(
    scanner: Scanner, tree: str, head: Head, slot: str, ignored: IgnoredPaths, share: Sequence[str]
) -> tuple[str, CopyPlan]:
    """Bring a slot's copy up to date. Returns the counterpart of the work tree's top."""
    system, name = scanner.system, posixpath.basename(scanner.repository.top)
    top, index = f"{slot}/copy/{name}", f"{slot}/index"
    stamp = _take_stamp(system, slot, name)
    try:
        filled = _fill(scanner, tree, head, top, index, ignored, share, stamp)
    except (WorkspaceError, OSError):  # The last command left something that cannot be mended.
        system.remove([f"{slot}/copy", index])
        filled = _fill(scanner, tree, head, top, index, ignored, share)
    record = [filled.tree, system.inodes(top, filled.folders)]
    system.write({f"{slot}/{_RECORD}": json.dumps(record).encode()})
    return top, filled.plan


def _take_stamp(system: System, slot: str, name: str) -> _Stamp | None:
    """The stamp, if the copy can be reused. All else around the copy is removed."""
    around = system.walk(slot, 2)
    stamp = _read_stamp(system, slot, around) if _is_sound(around, name) else None
    kept = {"copy", f"copy/{name}", "index"} if stamp else set()
    gone = around.keys() - kept - {"exchange"}
    system.remove(f"{slot}/{path}" for path in outermost(gone))
    return stamp


def _read_stamp(system: System, slot: str, around: Mapping[str, Stat]) -> _Stamp:
    made = around["stamp"]
    if all(name in around and around[name].ctime <= made.ctime for name in ("index", _RECORD)):
        with suppress(ValueError):  # A crash may have left it empty.
            return _Stamp(made, *json.loads(system.read(f"{slot}/{_RECORD}") or b""))
    return _Stamp(made, "", {})


def _is_sound(slot: Mapping[str, Stat], name: str) -> bool:
    """Whether the copy was finished, and the folders around it are as they were made."""
    stamp, holder, top = (slot.get(path) for path in ("stamp", "copy", f"copy/{name}"))
    if not (stamp and holder and top):
        return False
    return top.is_folder and top.mode & 0o777 == 0o700 and holder.mode == stamp.mode


def _fill(
    scanner: Scanner,
    tree: str,
    head: Head,
    top: str,
    index: str,
    ignored: IgnoredPaths,
    share: Sequence[str],
    stamp: _Stamp | None = None,
) -> _Filled:
    repository, system, private_git = scanner.repository, scanner.system, scanner.private_git
    entries = repository.objects.entries(tree)
    gitlinks = {path for path, entry in entries.links.items() if is_gitlink(entry)}
    large = _large_files(scanner, gitlinks)
    unfetched = scanner.unfetched(tree)
    omitted = large | unfetched
    files = entries.keys() - omitted if omitted else entries.keys()
    folders = _folders(files)

    def is_taken(path: str) -> bool:
        return path in files or path in folders or not files.isdisjoint(parents(path))

    beyond_the_tree = {**ignored, **{path: [path] for path in large}}
    plan = plan_copy(scanner, beyond_the_tree, share, is_taken, top)
    private_git.make()
    system.remove([f"{top}/.git"])
    wanted = folders | _folders(plan.copies)
    kept = _clear(system, top, stamp.made, files, wanted, plan.copies) if stamp else set()
    system.make_folder(top)
    written = repository.objects.amend(tree, dict.fromkeys(omitted))
    trees = [written]
    if stamp and _is_intact(scanner, top, stamp, written, files - kept, folders & kept):
        trees = [stamp.tree, written]
        system.touch(index)  # Else git reads each file that is from the index's own second.
    private_git.run("read-tree", "--reset", "-u", *trees, index=index, work_tree=top)
    _make_git_folder(scanner, repository.objects.stand_in(tree, head), top, index)
    relinked = _redirect_links(scanner, entries.links.keys() - gitlinks - omitted, top)
    _hide_from_git(scanner, {path: entries[path] for path in (*omitted, *relinked)}, top)
    carry_out(repository, plan, top, kept)

    why = "is outside the sparse checkout, and has not been fetched"
    left_out = {**plan.left_out, **dict.fromkeys(scanner.absent_around(unfetched), why)}
    plan = evolve(plan, left_out=left_out)
    for path in gitlinks - large:
        plan = _fill_nested(scanner, path, entries[path].id, top, index, share, plan)
    return _Filled(plan, written, folders)


def _is_intact(
    scanner: Scanner, top: str, stamp: _Stamp, tree: str, missing: Set[str], folders: Set[str]
) -> bool:
    """Whether the copy has all that the stamp's tree and this one share, just as it was written."""
    if not stamp.tree or not missing <= scanner.repository.objects.diff(stamp.tree, tree).keys():
        return False
    return scanner.system.inodes(top, folders).items() <= stamp.inodes.items()


def _fill_nested(
    scanner: Scanner,
    path: str,
    commit: str,
    top: str,
    index: str,
    share: Sequence[str],
    outer: CopyPlan,
) -> CopyPlan:
    """Copy the repository at `path`, if it has the commit. Returns `outer` with what that adds."""
    inner = scanner.nested(path)
    if not (inner and (head := inner.repository.resolve(commit))):
        return outer
    scanner.system.remove([f"{index}-inner"])
    inside = [name.removeprefix(f"{path}/") for name in share if name.startswith(f"{path}/")]
    inner_plan = _fill(inner, head.tree, head, f"{top}/{path}", f"{index}-inner", {}, inside).plan
    left_out = {f"{path}/{name}": why for name, why in inner_plan.left_out.items()}
    shared = [f"{path}/{name}" for name in inner_plan.shared]
    return evolve(outer, left_out={**outer.left_out, **left_out}, shared=[*outer.shared, *shared])


def _large_files(scanner: Scanner, gitlinks: Collection[str]) -> set[str]:
    """A file that was too large to store is in the tree as a gitlink."""
    found = scanner.system.stat(scanner.repository.top, gitlinks)
    return {path for path in found if found[path].is_file}


def _folders(paths: Collection[str]) -> set[str]:
    nearest = {path.rpartition("/")[0] for path in paths} - {""}
    return nearest.union(*map(parents, nearest))


def _clear(
    system: System,
    top: str,
    stamp: Stat,
    files: Set[str],
    folders: Set[str],
    copies: Mapping[str, Stat],
) -> set[str]:
    """Remove all that is not wanted, or was touched after the stamp. Returns what stays."""
    there = system.census(top, stamp.ctime)
    others = there.untouched.difference(files)
    found = system.stat(top, [*(folders & set(there.folders)), *(others & copies.keys())])

    def can_stay(path: str) -> bool:
        if found[path].is_folder:  # The stamp is a folder too, with the mode that new ones get.
            return found[path].mode == stamp.mode
        return _is_current(found[path], copies[path])

    gone = others.union(there.touched, there.folders) - {path for path in found if can_stay(path)}
    system.remove(f"{top}/{path}" for path in outermost(gone))
    kept = there.untouched.union(there.folders) - gone
    if emptied := gone.intersection(there.folders, folders):
        kept = {path for path in kept if not is_within(path, emptied)}
    return kept


def _is_current(copy: Stat, original: Stat) -> bool:
    alike = (copy.mode, copy.size, copy.mtime) == (original.mode, original.size, original.mtime)
    return alike and original.ctime < copy.ctime


def _redirect_links(scanner: Scanner, links: Collection[str], top: str) -> Collection[str]:
    """Point at the copy those of the tree's links that name the work tree by its full path."""
    repository, system = scanner.repository, scanner.system
    targets = {
        path: redirected(repository, path, found.target, top)
        for path, found in system.stat(top, links).items()
        if found.target.startswith("/")
    }
    inward = {path: target for path, target in targets.items() if under(target, [top])}
    system.remove(f"{top}/{path}" for path in inward)
    system.link({f"{top}/{path}": target for path, target in inward.items()})
    return inward


def _hide_from_git(scanner: Scanner, entries: Mapping[str, Entry], top: str) -> None:
    """Have git in the copy take these paths to be as they are in the tree."""
    if entries:
        for args, stdin in (
            (SET_ENTRIES, scanner.repository.objects.index_info(entries)),
            (("update-index", "--skip-worktree", "-z", "--stdin"), joined(entries)),
        ):
            scanner.private_git.run(*args, stdin=stdin, index=f"{top}/.git/index", work_tree=top)


def _make_git_folder(scanner: Scanner, commit: str, top: str, index: str) -> None:
    """A repository that borrows the real one's objects and copies its refs, for checks to ask."""
    repository, rules = scanner.repository, scanner.rules
    packed_refs, head, upstreams = _refs.for_a_copy(_refs.listed(repository), commit)
    settings = "".join(f"{name} = {value}\n" for name, value in rules.settings.items())
    files = {
        "objects/info/alternates": os.fsencode(f"{repository.common_dir}/objects\n"),
        "packed-refs": packed_refs,
        "refs/.keep": b"",
        "config": bare_config(repository) + f"[core]\n{settings}".encode() + upstreams,
        "HEAD": head,
    }
    repository.system.write({f"{top}/.git/{name}": data for name, data in files.items()})
    repository.system.copy(
        {f"{top}/.git/index": index, f"{top}/.git/shallow": f"{repository.common_dir}/shallow"}
    )
