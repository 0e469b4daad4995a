"""A scratch checkout's folder: one tree, the ignored files, and nothing that a command left.

The folder is reused, so that only what differs is written. Once it is ready, a stamp is made beside
it. Whatever a command then does to a file moves that file's change time past the stamp's.
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Mapping, Sequence

from attrs import evolve

from rolebound.errors import WorkspaceError
from rolebound.workspaces._trees import outermost, parents, under

from . import _refs
from ._copy_plan import CopyPlan, carry_out, plan_copy, redirected
from ._entries import SYMLINK, Entry, is_gitlink
from ._ignored import IgnoredPaths
from ._private_git import bare_config
from ._repository import SET_ENTRIES, Head, joined
from ._scanner import Scanner
from ._system import Stat, System


def refresh(
    scanner: Scanner, tree: str, head: Head, slot: str, ignored: IgnoredPaths, share: Sequence[str]
) -> tuple[str, CopyPlan]:
    """Bring a slot's copy up to date. Returns the counterpart of the work tree's top."""
    system, name = scanner.system, posixpath.basename(scanner.repository.top)
    top, index = f"{slot}/copy/{name}", f"{slot}/index"
    stamp = _take_stamp(system, slot, name)
    try:
        plan = _fill(scanner, tree, head, top, index, ignored, share, stamp)
    except (WorkspaceError, OSError):  # The last command left something that cannot be mended.
        system.remove([f"{slot}/copy", index])
        plan = _fill(scanner, tree, head, top, index, ignored, share)
    system.write({f"{slot}/stamp/.keep": b""})
    return top, plan


def _take_stamp(system: System, slot: str, name: str) -> Stat | None:
    """The stamp, if the copy can be reused. All else around the copy is removed."""
    around = system.walk(slot, 2)
    is_sound = _is_sound(around, name)
    kept = {"copy", f"copy/{name}", "index"} if is_sound else set()
    gone = around.keys() - kept - {"exchange"}
    system.remove(f"{slot}/{path}" for path in outermost(gone))
    return around["stamp"] if is_sound else None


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
    stamp: Stat | None = None,
) -> CopyPlan:
    repository, system, private_git = scanner.repository, scanner.system, scanner.private_git
    entries = repository.entries(tree)
    gitlinks = {path for path, entry in entries.items() if is_gitlink(entry)}
    large = _large_files(scanner, gitlinks)
    unfetched = scanner.unfetched(tree)
    omitted = large | unfetched
    files = entries.keys() - omitted
    folders = _folders(files)

    def is_taken(path: str) -> bool:
        return path in files or path in folders or not files.isdisjoint(parents(path))

    beyond_the_tree = {**ignored, **{path: [path] for path in large}}
    plan = plan_copy(scanner, beyond_the_tree, share, is_taken, top)
    private_git.make()
    system.remove([f"{top}/.git"])
    kept = _clear(system, top, stamp, files, plan.copies) if stamp else ()
    system.make_folder(top)
    written = repository.amend(tree, dict.fromkeys(omitted))
    private_git.run("read-tree", "--reset", "-u", written, index=index, work_tree=top)
    _make_git_folder(scanner, repository.stand_in(tree, head), top, index)
    relinked = _redirect_links(scanner, [p for p in files if entries[p].mode == SYMLINK], top)
    _hide_from_git(scanner, {path: entries[path] for path in (*omitted, *relinked)}, top)
    carry_out(repository, plan, top, kept)

    why = "is outside the sparse checkout, and has not been fetched"
    left_out = {**plan.left_out, **dict.fromkeys(scanner.absent_around(unfetched), why)}
    plan = evolve(plan, left_out=left_out)
    for path in gitlinks - large:
        plan = _fill_nested(scanner, path, entries[path].id, top, index, share, plan)
    return plan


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
    inner_plan = _fill(inner, head.tree, head, f"{top}/{path}", f"{index}-inner", {}, inside)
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
    system: System, top: str, stamp: Stat, files: Collection[str], copies: Mapping[str, Stat]
) -> set[str]:
    """Remove all that is not wanted, or was touched after the stamp. Returns what stays."""
    folders = _folders([*files, *copies])

    def can_stay(path: str, found: Stat) -> bool:
        if found.is_folder:  # The stamp is a folder too, with the mode that new ones get.
            return path in folders and found.mode == stamp.mode
        if found.ctime >= stamp.ctime:
            return False
        return path in files or (path in copies and _is_current(found, copies[path]))

    there = system.walk(top)
    gone = {path for path, found in there.items() if not can_stay(path, found)}
    system.remove(f"{top}/{path}" for path in outermost(gone))
    return {path for path in there.keys() & copies if gone.isdisjoint((path, *parents(path)))}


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
            (SET_ENTRIES, scanner.repository.index_info(entries)),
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
