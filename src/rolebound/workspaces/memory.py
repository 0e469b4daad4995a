"""A workspace with files and history but no disk, for simulating runs."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from itertools import count
from threading import Lock

from attrs import Factory, define, evolve, field

from rolebound.errors import WorkspaceError
from rolebound.ports import Command, Commit, Origin, Saved, Snapshot

from ._paths import inside, matches, under
from ._rewritten import rewritten
from ._trees import Listing, Trees, too_large, tree_id


class MemoryWorkspace(Trees):
    """A repository in memory, whose first commit holds `files`.

    A script plays the worker with `write` and `remove`. Nothing is ignored and nothing is staged.

    Args:
        files: The content of each file, by its path.
    """

    root = "/workspace"

    def __init__(self, files: Mapping[str, str | bytes] | None = None) -> None:
        self._files = {inside(path): _encoded(data) for path, data in (files or {}).items()}
        self._ids: dict[bytes, str] = {}
        self._contents: dict[str, bytes] = {}
        self._trees: dict[str, Listing] = {}
        self._commits: list[Commit] = []
        self._checkouts: dict[int, MemoryCheckout] = {}
        self._numbers = count(1)
        self._excluded: Sequence[str] = ()
        self._run_id = ""
        self._holder: str | None = None
        self._lock = Lock()
        self._record(self._tree(), sorted(self._files), "Start")

    def locate(self, path: str) -> str:
        full = posixpath.normpath(posixpath.join(self.root, path))
        return "." if full == self.root else full.removeprefix(f"{self.root}/")

    def default_store(self) -> str:
        return "memory:"

    def holder(self) -> str | None:
        """The run that has claimed the workspace, if any."""
        return self._holder

    def claim(self, run_id: str, *, replacing: str | None = None) -> str:
        with self._lock:
            if self._holder is None or self._holder == replacing:
                self._holder = run_id
            return self._holder

    def begin(self, run_id: str, exclude: Sequence[str] = ()) -> Origin:
        self._run_id, self._excluded = run_id, [self.locate(path) for path in exclude]
        snapshot = self.snapshot()
        dirty = tuple(change.path for change in self.diff(snapshot.head_tree, snapshot.tree))
        saved = self.save(snapshot.tree, "start") if dirty else None
        pinned = {"exclude": "\n".join(self._excluded)}
        return Origin(snapshot=snapshot, dirty=dirty, saved=saved, pinned=pinned)

    def attach(self, run_id: str, origin: Origin) -> None:
        self._run_id, self._excluded = run_id, origin.pinned.get("exclude", "").splitlines()

    def release(self, run_id: str) -> None:
        with self._lock:
            if self._holder == run_id:
                self._holder = None

    def forget(self, run_id: str) -> None:
        self.release(run_id)

    def snapshot(self) -> Snapshot:
        tree = self._tree()
        if self._excluded:
            paths = self._files.keys() | self._listing(self._head_tree).keys()
            tree = self.overlay(
                tree, self._head_tree, (p for p in paths if under(p, self._excluded))
            )
        return Snapshot(tree=tree, head=self._commits[-1].id, head_tree=self._head_tree)

    def linked(self) -> Mapping[str, str]:
        return {}

    def read(self, tree: str, paths: Iterable[str]) -> Mapping[str, bytes]:
        listing = self._listing(tree)
        return {path: self._contents[listing[path]] for path in paths if path in listing}

    def save(self, tree: str, label: str) -> Saved:
        self._listing(tree)
        recover = f"Call workspace.restore({tree!r}, paths)."
        return Saved(tree=tree, ref=f"{self._run_id}/{label}-{tree[:12]}", recover=recover)

    def save_file(self, name: str, data: bytes, mode: int, label: str) -> Saved:
        """Keep one file's bytes and mode. `name` is its absolute path, anywhere."""
        digest = sha256(data).hexdigest()
        self._contents[digest] = data
        tree = self._keep({name: digest})
        recover = f"Call workspace.read({tree!r}, [{name!r}]). Its mode was {mode & 0o7777:04o}."
        return Saved(tree=tree, ref=f"{self._run_id}/{label}-{tree[:12]}", recover=recover)

    def restore(self, tree: str, paths: Iterable[str], *, unstage: bool = False) -> None:
        restored = self.overlay(self._tree(), tree, map(inside, paths))
        files = self.read(restored, self._listing(restored))
        self._files.clear()  # An in-place checkout shares this mapping.
        self._files.update(files)

    def write(self, path: str, data: str | bytes) -> None:
        self._files[inside(path)] = _encoded(data)

    def remove(self, path: str) -> None:
        """Delete a file, as a worker might.

        Args:
            path: Its workspace path.
        """
        if self._files.pop(path, None) is None:
            raise WorkspaceError(f"There is no file {path!r} to remove.")

    def history(self, since: str | None) -> Sequence[Commit] | None:
        ids = [None, *(commit.id for commit in self._commits)]
        return self._commits[ids.index(since) :] if since in ids else None

    def commit(self, paths: Sequence[str], message: str) -> str:
        tree = self.overlay(self._head_tree, self._tree(), paths)
        if tree == self._head_tree:
            raise WorkspaceError("There is nothing to commit in those files.")
        return self._record(tree, [c.path for c in self.diff(self._head_tree, tree)], message)

    @contextmanager
    def checkout(
        self, tree: str, *, in_place: bool = False, link: bool = True
    ) -> Iterator[MemoryCheckout]:
        number = next(self._numbers)
        folder = self.root if in_place else f"/scratch/{number}/tree"
        files = self._files if in_place else dict(self.read(tree, self._listing(tree)))
        self._checkouts[number] = MemoryCheckout(folder, f"/scratch/{number}/exchange", files)
        try:
            yield self._checkouts[number]
        finally:
            del self._checkouts[number]

    def checkout_at(self, cwd: str) -> MemoryCheckout:
        """The open checkout that a command runs in, for a scripted executor to read and write."""
        for checkout in reversed(list(self._checkouts.values())):
            if under(cwd, [checkout.folder]):
                return checkout
        if under(cwd, [self.root]):
            return MemoryCheckout(self.root, "/scratch/exchange", self._files)
        raise WorkspaceError(f"No checkout is open at {cwd!r}.")

    def _tree(self) -> str:
        for data in self._files.values():
            if data not in self._ids:
                self._ids[data] = digest = sha256(data).hexdigest()
                self._contents[digest] = data
        return self._keep({path: self._ids[data] for path, data in self._files.items()})

    def _record(self, tree: str, paths: Sequence[str], message: str) -> str:
        parent = self._commits[-1].id if self._commits else ""
        name = tree_id({"tree": tree, "parent": parent, "message": message})
        self._commits.append(Commit(name, message, tuple(paths)))
        self._head_tree = tree
        return name

    def _keep(self, listing: Listing) -> str:
        tree = tree_id(listing)
        self._trees[tree] = listing
        return tree

    def _listing(self, tree: str) -> Listing:
        if tree not in self._trees:
            raise WorkspaceError(f"This workspace has no tree {tree!r}.")
        return self._trees[tree]


@define
class MemoryCheckout:
    folder: str
    exchange: str
    files: dict[str, bytes]
    """What `folder` holds, by workspace path."""
    exchanged: dict[str, bytes] = field(factory=dict)
    """What `exchange` holds, by path within it."""
    _original: Mapping[str, bytes] = field(
        init=False, default=Factory(lambda self: dict(self.files), takes_self=True)
    )
    _own: dict[str, bytes | None] = field(init=False, factory=dict)
    """What `put` and `take` left at each workspace path."""

    def prepare(self, command: Command, inherited: Mapping[str, str]) -> Command:
        return evolve(command, writable=(*command.writable, self.folder, self.exchange))

    def put(self, path: str, data: str | bytes) -> None:
        _, files, name = self._place(path)
        files[name] = _encoded(data)
        if files is self.files:
            self._own[name] = files[name]

    def take(self, pattern: str, limit: int) -> Mapping[str, bytes]:
        top, files, glob = self._place(pattern)
        names = sorted(name for name in files if matches(name.split("/"), glob.split("/")))
        if (size := sum(len(files[name]) for name in names)) > limit:
            raise too_large(pattern, size, limit)
        if files is self.files:
            self._own |= dict.fromkeys(names)
        return {f"{top}/{name}": files.pop(name) for name in names}

    def rewritten(self) -> Mapping[str, bytes | None]:
        """What has become of the files since the checkout was made, other than by its methods."""

        def sizes(paths: Collection[str]) -> dict[str, int]:
            return {path: len(self.files[path]) for path in paths if path in self.files}

        changed = [path for path, was in self._original.items() if self.files.get(path) != was]
        created = self.files.keys() - self._original
        return rewritten(changed, created, self._own, sizes, self.files.__getitem__)

    def _place(self, path: str) -> tuple[str, dict[str, bytes], str]:
        full = posixpath.normpath(posixpath.join(self.folder, path))
        for top, files in ((self.folder, self.files), (self.exchange, self.exchanged)):
            if full.startswith(f"{top}/"):
                return top, files, full[len(top) + 1 :]
        raise WorkspaceError(f"{path!r} is outside the checkout.")


def _encoded(data: str | bytes) -> bytes:
    return data.encode() if isinstance(data, str) else data
