"""Keeping content under refs, and putting it back."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from shlex import quote

from rolebound.errors import WorkspaceError
from rolebound.ports import Saved
from rolebound.workspaces._trees import parents

from ._claim import safe_name
from ._repository import Entry, Head, Repository, is_gitlink, joined, line
from ._scanner import Scanner

_REFS = "refs/rolebound"


def save(scanner: Scanner, run_id: str, tree: str, label: str, head: Head) -> Saved:
    """Commit the tree on top of the head, with changed files byte for byte as they are on disk."""
    repository = scanner.repository
    changes = repository.diff(head.tree, tree)
    # The tree says nothing of what gitlinks and excluded paths hold: recovery must leave them be.
    left = {p: old for p, (old, new) in changes.items() if is_gitlink(new) or scanner.excluded(p)}
    files = {path: new for path, (_, new) in changes.items() if new and new.mode.startswith("100")}
    exact = repository.amend(tree, _raw(scanner, tree, files) | left)
    commit = repository.commit_tree(exact, head.commit, f"Saved by rolebound: {safe_name(label)}")
    ref = f"{_REFS}/{safe_name(run_id)}/{safe_name(label)}-{tree[:12]}"
    taken = _refs(repository, f"{ref}*")
    while taken.get(ref, exact) != exact:
        ref += "+"
    if ref not in taken:
        keep(repository, {ref: commit} | ({f"{ref}.tree": tree} if exact != tree else {}))
    kinds = {bool(change.new) for path, change in changes.items() if path not in left}
    return Saved(tree=tree, ref=ref, recover=_recover(repository, ref, kinds))


def keep_start(repository: Repository, run_id: str, commit: str) -> None:
    keep(repository, {f"{_REFS}/{safe_name(run_id)}/base-{commit[:12]}": commit})


def keep(repository: Repository, refs: Mapping[str, str]) -> None:
    """Point each ref at an object; an empty id deletes it."""
    orders = (f"update {ref} {to}\n" if to else f"delete {ref}\n" for ref, to in refs.items())
    with repository.machine.lock(f"{repository.home}/refs.lock"):
        # Only we write these refs, so a lock on one was left by a command of ours that was killed.
        repository.machine.remove(f"{repository.common_dir}/{ref}.lock" for ref in refs)
        repository.git("update-ref", "--stdin", stdin="".join(orders).encode())


def forget(repository: Repository, run_id: str) -> None:
    if refs := _refs(repository, f"{_REFS}/{safe_name(run_id)}/"):
        keep(repository, dict.fromkeys(refs, ""))


def restore(scanner: Scanner, run_id: str, tree: str, paths: Collection[str], root: str) -> None:
    """Folders that end up empty are removed, short of the workspace's `root`."""
    repository, machine, shadow = scanner.repository, scanner.machine, scanner.shadow
    wanted = repository.entries(tree)
    paths = [path for path in paths if not is_gitlink(wanted.get(path))]
    found = scanner.present(paths)
    paths = sorted(set(paths) - scanner.too_large(found))

    gone = [p for p in paths if p not in wanted and p in found and not found[p].is_folder]
    machine.remove(f"{repository.top}/{path}" for path in gone)
    emptied = {folder for path in gone for folder in parents(path)} - {root, *parents(root)}
    machine.remove_empty(f"{repository.top}/{folder}" for folder in sorted(emptied, reverse=True))

    files = [path for path in paths if path in wanted]
    blocked = _blocked(scanner, files)
    if files := [path for path in files if path not in blocked]:
        shadow.make()
        exact = _exact(scanner, run_id, tree, files)
        smudges = [f"filter.{n}.smudge={c}" for n, c in shadow.pins.filters.items() if n != "lfs"]
        with repository.temporary_index() as index:
            shadow.git("read-tree", tree, index=index)
            args = ("checkout-index", "--force", "-z", "--stdin")
            shadow.git(*args, stdin=joined(files), index=index, config=smudges)
        machine.write({f"{repository.top}/{p}": data for p, data in exact.items()}, durable=True)
    if blocked:
        path, obstacle = min(blocked.items())
        raise WorkspaceError(
            f"Cannot restore {path} without destroying {obstacle}, which was not saved. "
            "Move that away and try again."
        )


def _blocked(scanner: Scanner, files: Collection[str]) -> dict[str, str]:
    """For each file, anything that writing it would destroy other than its own last version."""
    top = scanner.repository.top
    found = scanner.present({name for path in files for name in (path, *parents(path))})
    blocked = {}
    for path in files:
        around = {name: found[name] for name in parents(path) if name in found}
        if path in found and found[path].is_folder:
            around |= {f"{path}/{n}": e for n, e in scanner.machine.walk(f"{top}/{path}").items()}
        if obstacles := [name for name, entry in around.items() if not entry.is_folder]:
            blocked[path] = obstacles[0]
    return blocked


def _raw(scanner: Scanner, tree: str, files: Mapping[str, Entry]) -> dict[str, Entry | None]:
    """The files whose blobs have lost something, such as line endings, as they are on disk."""
    if not files or not scanner.pins.converts:
        return {}
    moved_on = scanner.repository.diff(tree, scanner.scan().tree)
    paths = sorted(files.keys() - moved_on - scanner.shadow.filtered(files, ["lfs"]))
    quoted = ("".join(f"\\{byte:03o}" for byte in os.fsencode(path)) for path in paths)
    names = scanner.repository.git(
        *("hash-object", "-w", "--no-filters", "--stdin-paths"),
        stdin="".join(f'"{path}"\n' for path in quoted).encode(),
    )
    raw = zip(paths, line(names).split(), strict=True)
    return {path: Entry(files[path].mode, name) for path, name in raw if name != files[path].id}


def _exact(scanner: Scanner, run_id: str, tree: str, files: Collection[str]) -> dict[str, bytes]:
    """The bytes that these files had when the tree was saved, by this run or else by another."""
    if not scanner.pins.converts:
        return {}
    repository = scanner.repository
    saves = {r: t for r, t in _refs(repository, f"{_REFS}/*/*-{tree[:12]}*").items() if t}
    if not saves:
        return {}
    ref = max(saves, key=lambda ref: (ref.startswith(f"{_REFS}/{safe_name(run_id)}/"), ref))
    parent = repository.resolve(f"{ref}^")
    changes = repository.diff(parent.tree if parent else repository.empty_tree, saves[ref])
    saved = {p for p in files if p in changes and (new := changes[p].new) and new.mode < "120000"}
    return repository.read(saves[ref], saved - scanner.shadow.filtered(saved, ["lfs"]))


def _refs(repository: Repository, pattern: str) -> dict[str, str]:
    """The matching refs, each with the tree of its commit."""
    rows = line(repository.git("for-each-ref", "--format=%(refname) %(tree)", pattern))
    return {ref: tree for ref, _, tree in (row.partition(" ") for row in rows.splitlines())}


def _recover(repository: Repository, ref: str, kinds: Collection[bool]) -> str:
    """A command that touches only the saved files, and holds none of their names."""
    changed = f"git diff-tree -rz --root --no-commit-id --name-only {ref}"
    steps = [f"cd {quote(repository.top)}"]
    if False in kinds:
        steps.append(f"{changed} --diff-filter=D | xargs -0 rm -f --")
    if True in kinds:
        steps.append(
            f"{changed} --diff-filter=d | xargs -0 git -c core.autocrlf=false --literal-pathspecs "
            f"restore --source={ref} --"
        )
    return f"({' && '.join(steps if kinds else [*steps, f'git ls-tree -r {ref}'])})"
