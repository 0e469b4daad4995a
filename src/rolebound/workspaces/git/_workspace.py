"""The Workspace port on git. Here workspace paths become repository paths, and back."""

from __future__ import annotations

import json
import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager

from attrs import evolve

from rolebound._paths import locate
from rolebound.errors import WorkspaceError
from rolebound.ports import Change, Checkout, Commit, Executor, Lineage, Origin, Saved, Snapshot
from rolebound.workspaces._disk import failing_to
from rolebound.workspaces._paths import under

from . import _checkout, _claim, _commits, _ignored, _refs, _saved_work, _scratch
from ._attached_run import AttachedRun
from ._bundle import bundle
from ._entries import is_gitlink
from ._lineage import lineage
from ._locks import drop_our_stale_locks
from ._only_copies import only_copies, only_copies_of_files
from ._plumbing import checked, split
from ._repository import Head, Repository
from ._rules import SnapshotRules, read_rules
from ._saved_files import save_file, save_local_settings
from ._scanner import Scan, Scanner
from ._stashes import save_stashes, stashes
from ._system import LocalSystem, System
from ._unfinished import refuse_unfinished, unfinished
from ._upstream import find_upstream

_MOST_UNCOVERED = 20


class GitWorkspace:
    """A git work tree, or a folder within one.

    It is a `rolebound.ports.Workspace`, with all of the optional methods.

    It needs git 2.32 or later. An unborn or detached HEAD, a linked worktree, a sparse checkout and
    a SHA-256 repository need nothing special. In a subfolder the whole repository is watched, and
    paths beyond the folder start with `../`. Nothing is fetched: in a partial clone, checks run
    without the missing files, and the handoff names their folders.

    A snapshot is the tree that `git add -A` would give under the ignore rules, attributes,
    line-ending and file-mode settings of the run's start. Taking one runs no hook, filter or file
    monitor, and leaves the index alone. It sees through `assume-unchanged`, `skip-worktree` and an
    edit that keeps a file's size and time, and follows no replace refs or grafts. Git LFS files are
    pointers in trees, and content in checkouts if it has been fetched. `Snapshot.uncovered` names
    what is covered only in part:

    - A large untracked file is watched by its size and times, and never stored or reverted.
    - A submodule or a nested repository is one path. Its edits reach the checks, but are not saved
      or reverted.
    - A file under another filter, such as git-crypt, is taken from the index until it is touched,
      and then as raw bytes.
    - Once a `.gitattributes` is staged or committed during the run, files staged since the start
      are taken as git staged them.

    In a large repository, the first snapshot believes an entry of git's index if it has no flag,
    its stat data match in full, its two times share a second that is earlier than the index's own,
    and the file is the size of its blob. Other files are read, as all are under a split index or a
    filter other than LFS. After that, the index never says what a file holds.

    Litter is no change while it is untracked. That is Python's tool caches, a virtual environment
    (known by `pyvenv.cfg` or `conda-meta`), a folder with a `CACHEDIR.TAG`, coding agents' local
    settings, and files such as `.DS_Store` and `*.swp`. A marker has no effect at the top of the
    work tree, in a folder with a tracked file, or in one that held untracked work at the start. The
    handoff names each folder that was passed over.

    Upstream is fixed when a run starts. It is the branch that the current one tracks and the
    default branch, local and remote, but never the run's own local branch. The default is the one
    that the remote's HEAD names, or else the first of `init.defaultBranch`, `main`, `master` and
    `trunk` that exists. A commit is someone else's if it is on an upstream remote-tracking ref. On
    a local upstream branch, or the remote copy of the run's own, it must also have another author's
    address. A commit stays the worker's if HEAD's reflog shows that it was made here during the
    run, if a reset or `git branch -f` put it on a local upstream branch, or if it is on a remote
    side branch and not on upstream's remote one. With no reflog, only new commits by another author
    are someone else's. Where upstream conflicts with the starting commit, the baseline takes
    upstream's side, and the resolution is the worker's change. Renames are not followed.

    `commit` runs the real `git commit` on the named files, and leaves whatever else is staged. The
    project's hooks run without the variables that look secret, but with `SSH_AUTH_SOCK` if commits
    are signed by ssh. Where git has no identity, the author is `rolebound <rolebound@localhost>`.

    A killed process leaves nothing stuck. A lock that the library's own commit left is removed, and
    anyone else's is left alone. A stray `.rolebound-*.tmp` file can be deleted.

    For a repository in a container, write an executor that wraps `docker exec` or its like, give it
    to both this class and the run, and name a store. It must pass `stdin` on, return output
    unchanged, and end the command inside the container at a timeout. The other side needs git,
    `sh`, and GNU coreutils and findutils. Paths in tool calls are then judged by their spelling,
    without following symbolic links.

    Args:
        repo: The folder.
        executor: If given, git and every file are reached through it alone, so `repo` can be a path
            in a container or on another machine.

    Raises:
        WorkspaceError: The folder is in no git work tree, or the system is not POSIX.
    """

    @failing_to("open the repository")
    def __init__(self, repo: str | os.PathLike[str], executor: Executor | None = None) -> None:
        if os.name != "posix":
            raise WorkspaceError("A git workspace needs a POSIX system. On Windows, use WSL.")
        self.executor = executor
        """What reaches the files, if they are not on this machine. Checks run there by default."""
        self._system: System = LocalSystem()
        if executor is not None:
            from ._remote_system import RemoteSystem

            self._system = RemoteSystem(executor)
        if "\0" in (given := os.fspath(repo)):
            raise WorkspaceError(f"{given!r} is not the path of a folder.")
        self._root = self._system.resolve(given)
        self._repository = Repository.around(self._system, self._root)
        self._objects = self._repository.objects
        self._prefix = self._root[len(self._repository.top) :].strip("/")
        self._run: AttachedRun | None = None

    @staticmethod
    def between(
        repo: str | os.PathLike[str], base: str, head: str, executor: Executor | None = None
    ) -> GitWorkspace:
        """A workspace that begins where `head` left `base`, and now stands at `head`.

        It takes no claim and changes no file or ref, so it can be used beside a live run.

        Args:
            repo: A folder in the work tree.
            base: The commit or branch that the work is compared with.
            head: The commit or branch that holds the work.
            executor: What reaches the repository, if it is not on this machine.

        Returns:
            A workspace that cannot be changed.

        Raises:
            WorkspaceError: Either is no commit, or the two share no history.
        """
        from ._range import CommitRange  # It is a subclass of this one.

        return CommitRange(repo, base, head, executor)

    @property
    def root(self) -> str:
        return self._root

    def locate(self, path: str) -> str:
        if isinstance(self._system, LocalSystem):
            return locate(self._root, self._repository.top, path)
        full = posixpath.normpath(posixpath.join(self._root, path))
        return posixpath.relpath(full, self._root) if under(full, [self._repository.top]) else full

    def default_store(self) -> str:
        return f"sqlite:///{self._repository.common_dir}/rolebound/runs.db"

    @failing_to("read the claim")
    def holder(self) -> str | None:
        """The run that has claimed the work tree, if any."""
        return _claim.holder(self._repository)

    @failing_to("claim the work tree")
    def claim(self, run_id: str, *, replacing: str | None = None) -> str:
        if (holder := self.holder()) and holder != replacing:
            return holder
        if not holder:  # A run that is under way can be taken over in any state.
            unmerged = split(self._repository.git("ls-files", "-z", "--unmerged"))
            refuse_unfinished(self._repository, [row.partition("\t")[2] for row in unmerged])
        return _claim.claim(self._repository, run_id, replacing)

    @failing_to("begin the run")
    def begin(self, run_id: str, exclude: Sequence[str] = ()) -> Origin:
        repository, head = self._repository, self._repository.head()
        rules = read_rules(repository, head.tree, idle=True)
        scanner = self._attach_new(run_id, rules, exclude)
        scanner.begin_from_users_index()
        scan = scanner.scan(head)
        dirty = sorted({*repository.objects.diff(head.tree, scan.tree), *scan.staged})
        if head.commit:
            _saved_work.keep_start(repository, run_id, head.commit)
        saved = _saved_work.save(scanner, run_id, scan.tree, "start", head) if dirty else None
        if saved and (only := _saved_work.save_staged(scanner, run_id, scan)):
            saved = evolve(saved, recover=f"{saved.recover} # What was staged: git show {only.ref}")
        branch, stashed = repository.branch(), save_stashes(repository, run_id)
        snapshot = evolve(self._snapshot(scan), branch=branch, stashes=tuple(stashed))
        upstream = find_upstream(repository, branch, head.commit).dumps()
        origin = self._make_origin(
            run_id, snapshot, dirty, saved, upstream=upstream, stashes=" ".join(stashed)
        )
        unwatched = save_local_settings(scanner, run_id, scan.local_settings)
        return evolve(
            origin, stashes=stashed, unwatched={self._from_git(p): s for p, s in unwatched.items()}
        )

    def attach(self, run_id: str, origin: Origin) -> None:
        # Anywhere else, other people's files would pass for the worker's. A repository that was
        # moved takes its claim along.
        root, prefix = origin.pinned.get("root", self._root), origin.pinned.get("prefix")
        if root != self._root and (prefix != self._prefix or self.holder() != run_id):
            raise WorkspaceError(f"Run {run_id} works in {root}, not {self._root}. Open it there.")
        self._run = AttachedRun(self._repository, run_id, self._private(run_id), origin.pinned)

    @failing_to("release the work tree")
    def release(self, run_id: str) -> None:
        _scratch.finish_removals(self._repository)
        _scratch.discard(self._repository, self._private(run_id))
        if self.holder() == run_id:
            drop_our_stale_locks(self._repository)
            self._repository.sweep()
            _claim.release(self._repository, run_id)

    @failing_to("look for other copies")
    def only_copies(self, run_id: str) -> Sequence[str]:
        """The paths whose saved content would be lost if the run were forgotten."""
        in_trees = map(self._from_git, only_copies(self._repository, run_id))
        single = map(self.locate, only_copies_of_files(self._repository, run_id))
        return sorted({*in_trees, *single})

    @failing_to("export the saved work")
    def export_saved(self, run_id: str) -> bytes | None:
        """A git bundle of the run's saved work, which a clone can fetch from; None if none."""
        return bundle(self._repository, run_id)

    @failing_to("forget the run")
    def forget(self, run_id: str) -> None:
        self.release(run_id)
        _saved_work.forget(self._repository, run_id)

    @failing_to("look at the work tree")
    def snapshot(self) -> Snapshot:
        repository, run = self._repository, self._attached
        drop_our_stale_locks(repository)
        listed = stashes(repository) if run.stashes else {}
        return evolve(
            self._snapshot(run.scanner.scan()),
            unfinished=unfinished(repository),
            branch=repository.branch(),
            stashes=tuple(stash for stash in run.stashes if stash in listed),
        )

    @failing_to("look at the ignored files")
    def linked(self) -> Mapping[str, str]:
        prints = _ignored.fingerprints(self._attached.scanner, self._attached.ignored)
        return {self._from_git(path): fingerprint for path, fingerprint in prints.items()}

    def refs(self) -> Mapping[str, str]:
        """The object that each branch and tag names. The current branch is given as "HEAD"."""
        return _refs.positions(self._repository)

    def files(self, tree: str) -> Sequence[str]:
        paths = self._objects.entries(tree).paths
        return sorted(map(self._from_git, paths)) if self._prefix else list(paths)

    def read(self, tree: str, paths: Iterable[str]) -> Mapping[str, bytes]:
        names = {inner: path for path in paths if (inner := self._to_git(path))}
        return {names[path]: data for path, data in self._objects.read(tree, names).items()}

    def without_content(self, tree: str, paths: Iterable[str]) -> Sequence[str]:
        """Those of the paths that are repositories of their own, or files too large to keep."""
        entries = self._objects.entries
        return [path for path in paths if is_gitlink(entries(tree).get(self._to_git(path)))]

    def sizes(self, tree: str, paths: Iterable[str]) -> Mapping[str, int]:
        """The size in bytes of those paths that the tree has, without reading them."""
        names = {inner: path for path in paths if (inner := self._to_git(path))}
        return {names[path]: size for path, size in self._objects.sizes(tree, names).items()}

    def diff(self, before: str, after: str) -> Sequence[Change]:
        changes = (
            Change(self._from_git(path), "added" if not old else "modified" if new else "deleted")
            for path, (old, new) in self._objects.diff(before, after).items()
        )
        return sorted(changes, key=lambda change: change.path)

    @failing_to("make a tree")
    def overlay(self, base: str, source: str, paths: Iterable[str]) -> str:
        if not (chosen := set(map(self._to_git, paths))):
            return base
        changes = self._objects.diff(base, source)
        if chosen >= changes.keys():
            return source
        return self._objects.amend(base, {p: c.new for p, c in changes.items() if p in chosen})

    @failing_to("save the tree")
    def save(self, tree: str, label: str) -> Saved:
        return _saved_work.save(
            self._attached.scanner, self._attached.id, tree, label, self._head()
        )

    @failing_to("save the file")
    def save_file(self, name: str, data: bytes, mode: int, label: str) -> Saved:
        """Keep one file's bytes and mode. `name` is its absolute path, anywhere."""
        return save_file(self._repository, self._attached.id, name, data, mode, label)

    @failing_to("restore the files")
    def restore(self, tree: str, paths: Iterable[str], *, unstage: bool = False) -> None:
        if chosen := self._writable(paths):
            # Git may be holding these files in an autostash, to put back when it is done.
            refuse_unfinished(self._repository)
            run = self._attached
            _saved_work.restore(
                run.scanner, run.id, tree, chosen, root=self._prefix, staged=unstage
            )
            if unstage:
                _commits.unstage(self._repository, self._head().tree, chosen)

    @failing_to("write the file")
    def write(self, path: str, data: bytes) -> None:
        (inner,) = self._writable([path])
        full = f"{self._repository.top}/{inner}"
        if not under(self._system.resolve(posixpath.dirname(full)), [self._repository.top]):
            raise WorkspaceError(f"{path!r} leads out of the work tree through a symbolic link.")
        self._system.write({full: data}, durable=True)

    def history(self, since: str | None) -> Sequence[Commit] | None:
        commits = _commits.history(self._repository, since, self._head().commit)
        return commits and list(self._commits_from_git(commits))

    @failing_to("read the history")
    def lineage(self, origin: Origin, head: str | None) -> Lineage:
        """Whose the commits up to this head are, wherever HEAD is now."""
        start, dirty = origin.snapshot, set(map(self._to_git, origin.dirty))
        found = lineage(self._repository, self._attached.upstream, start, dirty, head)
        if found.upstream:
            tree, head_tree = map(self._less_excluded, (found.start.tree, found.start.head_tree))
            start = evolve(start, tree=tree, head_tree=head_tree)
        return evolve(
            found,
            start=start,
            commits=self._commits_from_git(found.commits),
            upstream=self._commits_from_git(found.upstream),
            conflicts=tuple(map(self._from_git, found.conflicts)),
        )

    @failing_to("commit")
    def commit(self, paths: Sequence[str], message: str) -> str:
        return _commits.commit(self._attached.scanner, self._writable(paths), message)

    def checkout(
        self, tree: str, *, in_place: bool = False, link: bool = True, share: Sequence[str] = ()
    ) -> AbstractContextManager[Checkout]:
        run = self._attached
        copied, linked = None if in_place else checked(tree), run.ignored if link else None
        if outside := [path for path in share if not self._to_git(path)]:
            why = "it is no file or folder in the work tree"
            raise WorkspaceError(f"Cannot share {outside[0]!r}: {why}.")
        share = [*map(self._to_git, share)]
        return _checkout.checkout(run.scanner, copied, self._head(), self._prefix, linked, share)

    @property
    def _attached(self) -> AttachedRun:
        if self._run is None:
            raise WorkspaceError("The workspace serves no run: call `begin` or `attach` first.")
        return self._run

    def _head(self) -> Head:
        return self._repository.head()

    def _private(self, run_id: str) -> str:
        return f"{self._repository.home}/runs/{_claim.safe_name(run_id)}"

    def _attach_new(self, run_id: str, rules: SnapshotRules, exclude: Sequence[str]) -> Scanner:
        paths = [self._to_git(spelling) for p in exclude for spelling in (p, self.locate(p))]
        if "." in map(self.locate, exclude):
            raise WorkspaceError("The workspace itself cannot be excluded. Name a folder in it.")
        pinned = {"rules": rules.dumps(), "exclude": json.dumps(sorted({p for p in paths if p}))}
        _scratch.discard(self._repository, self._private(run_id))
        self._run = AttachedRun(self._repository, run_id, self._private(run_id), pinned)
        return self._run.scanner

    def _make_origin(
        self,
        run_id: str,
        snapshot: Snapshot,
        dirty: Sequence[str],
        saved: Saved | None,
        **notes: str,
    ) -> Origin:
        """Add what the first snapshot found to the run's notes, and attach to the run by them."""
        run = self._attached
        added = self._objects.diff(snapshot.head_tree, snapshot.tree)
        watched = [p for p in snapshot.staged if (c := added.get(self._to_git(p))) and not c.old]
        pinned = {
            **run.pinned,
            **notes,
            "root": self._root,
            "prefix": self._prefix,
            "rules": run.scanner.all_rules().dumps(),
            "watched": json.dumps([self._to_git(path) for path in watched]),
            "linked": json.dumps(_ignored.find(run.scanner)),
        }
        self._run = AttachedRun(self._repository, run_id, self._private(run_id), pinned)
        return Origin(
            snapshot=snapshot,
            dirty=tuple(sorted(map(self._from_git, dirty))),
            saved=saved,
            linked=self.linked(),
            pinned=pinned,
        )

    def _snapshot(self, scan: Scan) -> Snapshot:
        uncovered = [
            f"{self._from_git(path)} {why}" for path, why in sorted(scan.uncovered.items())
        ]
        if (more := len(uncovered) - _MOST_UNCOVERED) > 1:
            uncovered[_MOST_UNCOVERED:] = [f"{more} more paths are not covered."]
        return Snapshot(
            tree=scan.tree,
            head=scan.head.commit,
            head_tree=self._less_excluded(scan.head.tree),
            staged=tuple(sorted(map(self._from_git, scan.staged))),
            uncovered=tuple(uncovered),
        )

    def _less_excluded(self, tree: str) -> str:
        """The tree with the excluded paths as they were at the start."""
        run = self._attached
        changes = self._objects.diff(run.scanner.rules.base, tree)
        return self._objects.amend(tree, {p: c.old for p, c in changes.items() if run.excluded(p)})

    def _commits_from_git(self, commits: Iterable[Commit]) -> tuple[Commit, ...]:
        excluded = self._run.excluded if self._run else lambda path: False
        return tuple(
            evolve(commit, paths=tuple(self._from_git(p) for p in commit.paths if not excluded(p)))
            for commit in commits
        )

    def _from_git(self, path: str) -> str:
        if not self._prefix or path.startswith(f"{self._prefix}/"):
            return path[len(self._prefix) :].lstrip("/")
        return posixpath.relpath(f"/{path}", f"/{self._prefix}")

    def _to_git(self, path: str) -> str:
        """A workspace path as git spells it; empty if it can be in no tree."""
        inner = posixpath.normpath(posixpath.join(self._prefix, path))
        plain = {"", ".", "..", ".git"}.isdisjoint(inner.lower().split("/"))
        return inner if path and plain and "\0" not in inner else ""

    def _writable(self, paths: Iterable[str]) -> set[str]:
        names = {self._to_git(path): path for path in paths}
        if "" in names:
            raise WorkspaceError(f"{names['']!r} is not the path of a file in the work tree.")
        return set(names)
