"""Saved work: trees that are kept under a run's refs, and restored from there."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from shlex import quote

from rolebound.errors import WorkspaceError
from rolebound.ports import Saved
from rolebound.workspaces._paths import parents

from ._claim import safe_name
from ._entries import Difference, Entry, is_file, is_gitlink
from ._modes import (
    SET_MODES,
    Modes,
    encoded,
    fitting,
    make_private,
    private_folders,
    read_modes,
    set_modes,
    unusual_modes,
)
from ._plumbing import joined, line
from ._repository import Head, Repository
from ._scanner import Scan, Scanner

_REFS = "refs/rolebound"

_Changes = Mapping[str, Difference]


def refs_of(run_id: str) -> str:
    """The folder of refs that holds everything saved for a run."""
    return f"{_REFS}/{safe_name(run_id)}"


def save(scanner: Scanner, run_id: str, tree: str, label: str, head: Head) -> Saved:
    """Commit the tree on top of the head, with changed files byte for byte as they are on disk."""
    repository = scanner.repository
    changes = repository.objects.diff(head.tree, tree)
    # The tree says nothing of what gitlinks and excluded paths hold: recovery must not touch them.
    left = {p: old for p, (old, new) in changes.items() if is_gitlink(new) or scanner.excluded(p)}
    files = _regular_files(changes, changes)
    exact = repository.objects.amend(tree, _raw(scanner, tree, files) | left)
    commit = repository.objects.commit_tree(
        exact, head.commit, f"Saved by rolebound: {safe_name(label)}"
    )
    name = f"{refs_of(run_id)}/{safe_name(label)}-{tree[:12]}"
    ref, refs = _new_refs(repository, name, commit, tree, exact)
    kept = _regular_files(changes, changes.keys() - left)
    if modes := unusual_modes(scanner, kept) | private_folders(scanner, kept):
        refs[f"{ref}.modes"] = repository.objects.write_blob(encoded(modes))
    if refs:
        keep(repository, refs)
    kinds = {bool(changes[path].new) for path in changes.keys() - left}
    return Saved(tree=tree, ref=ref, recover=_recover(repository, ref, kinds, modes=bool(modes)))


def _regular_files(changes: _Changes, paths: Iterable[str]) -> dict[str, Entry]:
    """The new entries of those paths that become ordinary files."""
    return {path: new for path in paths if (new := changes[path].new) and is_file(new)}


def _new_refs(
    repository: Repository, ref: str, commit: str, tree: str, exact: str
) -> tuple[str, dict[str, str]]:
    """A name like `ref` that replaces no other content, and the refs to make for it, if any."""
    taken = _refs(repository, f"{ref}*")
    while taken.get(ref, exact) != exact:
        ref += "+"
    if ref in taken:
        return ref, {}
    return ref, {ref: commit} if exact == tree else {ref: commit, f"{ref}.tree": tree}


def save_staged(scanner: Scanner, run_id: str, scan: Scan) -> Saved | None:
    """Save the user's index, if it holds something that neither HEAD nor the files do."""
    objects = scanner.repository.objects
    staged = objects.amend(scan.head.tree, {p: new for p, (_, new) in scan.staged.items()})
    if any(p in scan.staged and old for p, (old, _) in objects.diff(staged, scan.tree).items()):
        return save(scanner, run_id, staged, "staged", scan.head)
    return None


def keep_start(repository: Repository, run_id: str, commit: str) -> None:
    keep(repository, {f"{refs_of(run_id)}/base-{commit[:12]}": commit})


def keep(repository: Repository, refs: Mapping[str, str]) -> None:
    """Point each ref at an object; an empty id deletes it."""
    orders = (f"update {ref} {to}\n" if to else f"delete {ref}\n" for ref, to in refs.items())
    with repository.system.lock(f"{repository.home}/refs.lock"):
        # Only we write these refs, so a lock on one was left by a command of ours that was killed.
        repository.system.remove(f"{repository.common_dir}/{ref}.lock" for ref in refs)
        repository.git("update-ref", "--stdin", stdin="".join(orders).encode())


def forget(repository: Repository, run_id: str) -> None:
    if refs := _refs(repository, f"{refs_of(run_id)}/"):
        keep(repository, dict.fromkeys(refs, ""))


def restore(
    scanner: Scanner, run_id: str, tree: str, paths: Collection[str], *, root: str, staged: bool
) -> None:
    """Save whatever would be lost, then write. Emptied folders go too, short of `root`."""
    changes = _save_before_restoring(scanner, run_id, tree, paths, staged=staged)
    files = [path for path in changes if changes[path].new]
    _delete(scanner.repository, [path for path in changes if not changes[path].new], root)
    blocked = _blocked(scanner, files)
    if free := {path: changes[path] for path in files if path not in blocked}:
        _write(scanner, run_id, tree, free)
    if blocked:
        path, obstacle = min(blocked.items())
        raise WorkspaceError(
            f"Cannot restore {path} without destroying {obstacle}, which was not saved. "
            "Move that away and try again."
        )


def _save_before_restoring(
    scanner: Scanner, run_id: str, tree: str, paths: Collection[str], *, staged: bool
) -> _Changes:
    """Save what restoring these paths would lose. Returns the changes to make, in order."""
    repository, now = scanner.repository, scanner.scan(force=paths)
    if staged and not now.staged.keys().isdisjoint(paths):
        save_staged(scanner, run_id, now)
    differing = repository.objects.diff(now.tree, tree)
    wanted = sorted(differing.keys() & paths)
    changes = {p: differing[p] for p in wanted if not any(map(is_gitlink, differing[p]))}
    uncommitted = repository.objects.diff(now.head.tree, now.tree)
    loses_work = any(changes[path].old for path in changes.keys() & uncommitted)
    if loses_work and not _saves(repository, now.tree):
        save(scanner, run_id, now.tree, "replaced", now.head)
    return changes


def _delete(repository: Repository, paths: Collection[str], root: str) -> None:
    system, top = repository.system, repository.top
    system.remove(f"{top}/{path}" for path in paths)
    emptied = {folder for path in paths for folder in parents(path)} - {root, *parents(root)}
    system.remove_empty(f"{top}/{folder}" for folder in sorted(emptied, reverse=True))


def _write(scanner: Scanner, run_id: str, tree: str, changes: _Changes) -> None:
    """Write these files from the tree, with the bytes and modes that they were saved with."""
    repository, private_git = scanner.repository, scanner.private_git
    exact = _exact(scanner, run_id, tree, changes)
    at_start, with_tree = _saved_modes(repository, run_id, tree)
    modes = _file_modes(scanner, at_start, with_tree, _regular_files(changes, changes))
    modes |= make_private(scanner, at_start | with_tree, changes)
    smudges = [f"filter.{n}.smudge={c}" for n, c in private_git.rules.filters.items() if n != "lfs"]
    with repository.temporary_index() as index:
        private_git.run("read-tree", tree, index=index)
        args = ("checkout-index", "--force", "-z", "--stdin")
        private_git.run(*args, stdin=joined(changes), index=index, config=smudges)
    raw = {f"{repository.top}/{path}": data for path, data in exact.items()}
    repository.system.write(raw, durable=True)
    set_modes(repository, modes)


def _blocked(scanner: Scanner, files: Collection[str]) -> dict[str, str]:
    """For each file, anything that writing it would destroy other than its own last version."""
    found = scanner.present({name for path in files for name in (path, *parents(path))})

    def obstacle(path: str) -> str | None:
        around = {name: found[name] for name in parents(path) if name in found}
        if path in found and found[path].is_folder:
            within = scanner.system.walk(f"{scanner.repository.top}/{path}")
            around |= {f"{path}/{name}": entry for name, entry in within.items()}
        return next((name for name, entry in around.items() if not entry.is_folder), None)

    return {path: name for path in files if (name := obstacle(path))}


def _raw(scanner: Scanner, tree: str, files: Mapping[str, Entry]) -> dict[str, Entry | None]:
    """The files whose blobs have lost something, such as line endings, as they are on disk."""
    if not files or not scanner.rules.converts:
        return {}
    moved_on = scanner.repository.objects.diff(tree, scanner.scan().tree)
    paths = files.keys() - moved_on - scanner.private_git.filtered(files, ["lfs"])
    raw = scanner.repository.objects.hash_raw(scanner.present(paths), store=True)
    return {p: Entry(files[p].mode, name) for p, name in raw.items() if name != files[p].id}


def _saved_modes(
    repository: Repository, run_id: str, tree: str
) -> tuple[dict[str, int], dict[str, int]]:
    """The modes that were saved at the run's start, and those that were saved with this tree."""
    at_start: dict[str, int] = {}
    for ref in _refs(repository, f"{refs_of(run_id)}/start-*.modes"):
        at_start |= read_modes(repository, ref)
    refs = _refs(repository, f"{_REFS}/*/*-{tree[:12]}*.modes")
    return at_start, read_modes(repository, _own_first(refs, run_id)) if refs else {}


def _file_modes(
    scanner: Scanner, at_start: Modes, with_tree: Modes, files: Mapping[str, Entry]
) -> dict[str, int]:
    """The modes that these files were saved with, or else had at the start."""
    modes = fitting(at_start, files) | {
        path: with_tree[path] for path in files if path in with_tree
    }
    for path, mode in fitting(unusual_modes(scanner, files), files).items():
        modes[path] = mode & modes.get(path, mode)  # A file that was made private stays so.
    return modes


def _own_first(refs: Collection[str], run_id: str) -> str:
    return max(refs, key=lambda ref: (ref.startswith(f"{refs_of(run_id)}/"), ref))


def _exact(scanner: Scanner, run_id: str, tree: str, files: Collection[str]) -> dict[str, bytes]:
    """The bytes that these files had when the tree was saved, by this run or else by another."""
    if not scanner.rules.converts:
        return {}
    repository = scanner.repository
    if not (saves := _saves(repository, tree)):
        return {}
    ref = _own_first(saves, run_id)
    parent = repository.resolve(f"{ref}^")
    changes = repository.objects.diff(parent.tree if parent else repository.empty_tree, saves[ref])
    saved = {path for path in files if path in changes and is_file(changes[path].new)}
    return repository.objects.read(saves[ref], saved - scanner.private_git.filtered(saved, ["lfs"]))


def _saves(repository: Repository, tree: str) -> dict[str, str]:
    """The refs under which any run saved this tree, each with its byte-exact twin."""
    return {r: t for r, t in _refs(repository, f"{_REFS}/*/*-{tree[:12]}*").items() if t}


def _refs(repository: Repository, pattern: str) -> dict[str, str]:
    """The matching refs, each with the tree of its commit."""
    rows = line(repository.git("for-each-ref", "--format=%(refname) %(tree)", pattern))
    return {ref: tree for ref, _, tree in (row.partition(" ") for row in rows.splitlines())}


def _recover(repository: Repository, ref: str, kinds: Collection[bool], *, modes: bool) -> str:
    """A command that touches only the saved files, and holds none of their names."""
    changed = f"git diff-tree -r -z --root --no-commit-id --name-only {ref}"
    steps = [f"cd {quote(repository.top)}"]
    if False in kinds:
        steps.append(f"{changed} --diff-filter=D | xargs -0 rm -f --")
    if True in kinds:
        steps.append(
            f"{changed} --diff-filter=d | xargs -0 git -c core.autocrlf=false --literal-pathspecs "
            f"restore --source={ref} --"
        )
    if modes:
        steps.append(f"git cat-file blob {ref}.modes | {' '.join(SET_MODES)}")
    return f"({' && '.join(steps if kinds else [*steps, f'git ls-tree -r {ref}'])})"
