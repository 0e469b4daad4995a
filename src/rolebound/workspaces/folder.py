"""A workspace in a plain folder that is no repository."""

from __future__ import annotations

import io
import json
import os
import shlex
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

from rolebound._disk import file_name, lock, replacing, write_atomically
from rolebound._paths import real_path
from rolebound.errors import WorkspaceError
from rolebound.ports import Checkout, Commit, Origin, Saved, Snapshot

from ._contents import Contents
from ._disk import DiskCheckout, failing_to, remove_folder
from ._litter import is_litter
from ._paths import inside, parents, under
from ._trees import Listing, Trees, tree_id

_STATE = ".rolebound"
_COMPANIONS = ("", "-wal", "-shm", "-journal")  # An excluded file may be a SQLite store.


class FolderWorkspace(Trees):
    """The files in a folder, judged against what it held when the run began.

    The workspace keeps its own state in `.rolebound/` there.

    A symbolic link is kept as the name of its target, and is not followed. One that leads outside
    is reported as not covered, as are `.git`, pipes, devices and unreadable files. Editors' files
    and agents' local settings are no change. A virtual environment or a cache is one, since
    commands may run in this very folder.

    A file is hashed again when its size, inode, mode or times differ, or when it was written in the
    same clock tick as the last look. Restoring a file first saves what it replaces, under
    `.rolebound/runs/RUN/saved/`. A scratch checkout copies a file that is over `copy_limit` from
    the folder, and fails if it has changed.

    Args:
        path: The folder.
        copy_limit: The size in bytes up to which a copy of a file is kept. A larger file is only
            fingerprinted: a change to it is seen, but cannot be undone.

    Raises:
        WorkspaceError: There is no such folder.
    """

    def __init__(self, path: str | os.PathLike[str], *, copy_limit: int = 16 << 20) -> None:
        if not os.path.isdir(path):
            raise WorkspaceError(f"There is no folder at {os.fspath(path)!r}.")
        self._root = Path(real_path(path))
        self._state = self._root / _STATE
        self._contents = Contents(self._root, self._state, copy_limit)
        self._listings: dict[str, Listing] = {}
        self._start: str | None = None
        self._serve("", (), None)

    @property
    def root(self) -> str:
        return str(self._root)

    def locate(self, path: str) -> str:
        full = Path(os.path.normpath(self._root / path))
        with suppress(OSError, ValueError):  # No file can have such a name, so it is no link.
            full = Path(real_path(self._root / path))
        return str(full.relative_to(self._root) if full.is_relative_to(self._root) else full)

    def default_store(self) -> str:
        return f"sqlite:///{self._state / 'journal.db'}"

    @failing_to("read the folder's claim")
    def holder(self) -> str | None:
        """The run that has claimed the workspace, if any."""
        with suppress(FileNotFoundError):
            return (self._state / "claim").read_bytes().decode()
        return None

    def claim(self, run_id: str, *, replacing: str | None = None) -> str:
        with failing_to("claim the folder"), self._locked():
            holder = self.holder()
            if holder is not None and holder != replacing:
                return holder
            write_atomically(self._state / "claim", run_id.encode())
            return run_id

    def begin(self, run_id: str, exclude: Sequence[str] = ()) -> Origin:
        excluded = [self.locate(path) for path in exclude]
        self._serve(run_id, excluded, None)
        snapshot = self.snapshot()
        self._start = snapshot.tree
        self._record_modes(snapshot.tree)
        return Origin(snapshot=snapshot, pinned={"exclude": json.dumps(excluded)})

    def attach(self, run_id: str, origin: Origin) -> None:
        self._serve(run_id, json.loads(origin.pinned["exclude"]), origin.snapshot.tree)

    def release(self, run_id: str) -> None:
        with failing_to("release the folder"), self._locked():
            if self.holder() == run_id:
                (self._state / "claim").unlink()
            remove_folder(self._home_of(run_id) / "scratch")

    @failing_to("look for other copies")
    def only_copies(self, run_id: str) -> Sequence[str]:
        """Paths of which a version that the run began with, or saved, is not in the folder now."""
        listing, _ = self._contents.scan(self._skipped)
        kept = [self._listing(self._start)] if self._start else []
        for saved in self._home_of(run_id).glob("saved/*"):
            (tree,) = self._home_of(run_id).glob(f"trees/{saved.name[-12:]}*.json")
            kept.append(self._listing(tree.stem))
        in_place = set(listing.values())
        lost = {p for files in kept for p, c in files.items() if c not in in_place}
        for note in self._home_of(run_id).glob("files/*/path"):
            original = Path(os.fsdecode(note.read_bytes()))
            copy = note.with_name("content")
            if not (original.is_file() and original.read_bytes() == copy.read_bytes()):
                lost.add(self.locate(str(original)))
        return sorted(lost)

    @failing_to("export the saved work")
    def export_saved(self, run_id: str) -> bytes | None:
        """A tar archive of the files that the run saved; None if there are none."""
        import tarfile

        home, archive = self._home_of(run_id), io.BytesIO()
        if not (folders := sorted([*home.glob("saved/*"), *home.glob("files/*")])):
            return None
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for folder in folders:
                tar.add(folder, folder.relative_to(home).as_posix())
        return archive.getvalue()

    def forget(self, run_id: str) -> None:
        self.release(run_id)
        with failing_to(f"forget run {run_id!r}"), self._locked():
            remove_folder(self._home_of(run_id))
            self._listings.clear()
            if self.holder() is None:  # A live run may have copies that no tree lists yet.
                trees = self._state.glob("runs/*/trees/*.json")
                self._contents.sweep({c for t in trees for c in self._listing(t.stem).values()})

    @failing_to("look at the folder")
    def snapshot(self) -> Snapshot:
        self._make_state()
        listing, uncovered = self._contents.scan(self._skipped)
        tree = self._keep(self._with_litter_as_it_began(listing))
        return Snapshot(tree=tree, head_tree=self._start or tree, uncovered=tuple(uncovered))

    def linked(self) -> Mapping[str, str]:
        return {}

    @failing_to("read the files")
    def read(self, tree: str, paths: Iterable[str]) -> Mapping[str, bytes]:
        listing = self._listing(tree)
        return {p: b"".join(self._contents.chunks(p, listing[p])) for p in paths if p in listing}

    def without_content(self, tree: str, paths: Iterable[str]) -> Sequence[str]:
        """Those of the paths that were too large to copy."""
        listing = self._listing(tree)
        return [p for p in paths if p in listing and not self._contents.copy_of(listing[p])]

    @failing_to("save the files")
    def save(self, tree: str, label: str) -> Saved:
        listing = self._listing(tree)
        self._keep(listing)
        modes = self._record_modes(tree)
        start = self._listing(self._start) if self._start else {}
        folder = self._home / "saved" / file_name(f"{label}-{tree[:12]}")
        folder.mkdir(parents=True, exist_ok=True)
        recover = f"The new and changed files are in {folder}; copy back those that you want."
        for path, content in sorted(listing.items() - start.items()):
            if not self._contents.copy_of(content):
                recover += f" {path} was too large to copy."
            elif not os.path.lexists(folder / path):
                self._contents.extract(path, content, folder, modes.get(path))
        return Saved(tree=tree, ref=folder.relative_to(self._root).as_posix(), recover=recover)

    @failing_to("save the file")
    def save_file(self, name: str, data: bytes, mode: int, label: str) -> Saved:
        """Keep one file's bytes and mode. `name` is its absolute path, anywhere."""
        tree = tree_id({name: f"{mode:o}:{sha256(data).hexdigest()}"})
        folder = self._home / "files" / file_name(f"{label}-{tree[:12]}")
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / "content") as copy:
            os.fchmod(copy.fileno(), mode & 0o7777)
            copy.write(data)
        write_atomically(folder / "path", os.fsencode(name))
        recover = shlex.join(["cp", "-p", str(folder / "content"), name])
        return Saved(tree=tree, ref=folder.relative_to(self._root).as_posix(), recover=recover)

    @failing_to("restore the files")
    def restore(self, tree: str, paths: Iterable[str], *, unstage: bool = False) -> None:
        before = self.snapshot().tree
        after = self.overlay(before, tree, map(self._own, paths))
        old, new = self._listing(before), self._listing(after)
        leaving, coming = sorted(old.items() - new.items()), sorted(new.items() - old.items())
        modes = dict(self._modes(tree))
        for path, mode in self._contents.modes(dict(coming)).items():
            modes[path] = mode & modes.get(path, mode)  # A file that was made private stays so.
        with self._scratch() as ready:
            # Nothing changes until everything that is to come back is at hand.
            for path, content in coming:
                self._contents.extract(path, content, ready, modes.get(path))
            for path, content in leaving:
                self._contents.set_aside(path, content)
            if leaving:
                self.save(before, "replaced")
            for path, _ in coming:
                self._put_back(ready / path, self._root / path)
        for folder in {folder for path, _ in coming for folder in parents(path)}:
            if f"{folder}/" in modes:
                (self._root / folder).chmod(modes[f"{folder}/"])

    def write(self, path: str, data: bytes) -> None:
        with failing_to(f"write {path}"):
            target = self._root / self._own(path)
            if any((self._root / parent).is_symlink() for parent in parents(path)):
                raise WorkspaceError(f"Cannot write {path}: a folder on the way is a link.")
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, data)

    def history(self, since: str | None) -> Sequence[Commit] | None:
        return ()

    def commit(self, paths: Sequence[str], message: str) -> str:
        raise WorkspaceError(f"{self._root} is a plain folder, which has no commits.")

    @contextmanager
    def checkout(
        self, tree: str, *, in_place: bool = False, link: bool = True
    ) -> Iterator[Checkout]:
        with self._scratch() as scratch:
            with failing_to("make a scratch copy"):
                (scratch / "exchange").mkdir()
                (scratch / "tree").mkdir()
                for path, content in () if in_place else self._listing(tree).items():
                    self._contents.extract(path, content, scratch / "tree")
                folder = self._root if in_place else scratch / "tree"
                # What a command writes in a scratch copy is fingerprinted, and no copy is kept.
                contents = self._contents if in_place else Contents(folder, scratch, copy_limit=-1)
                scan = partial(_listed, contents, self._skipped)
                original = scan() if in_place else self._listing(tree)
            yield DiskCheckout(str(folder), str(scratch / "exchange"), original, scan)

    def _with_litter_as_it_began(self, listing: Listing) -> Listing:
        if self._start is None:
            return listing
        litter = {p: c for p, c in self._listing(self._start).items() if is_litter(p)}
        return {path: content for path, content in listing.items() if not is_litter(path)} | litter

    def _serve(self, run_id: str, excluded: Iterable[str], start: str | None) -> None:
        self._home = self._home_of(run_id)
        self._skipped = {_STATE, *(path + end for path in excluded for end in _COMPANIONS)}
        self._start = start

    def _home_of(self, run_id: str) -> Path:
        return self._state / "runs" / (file_name(run_id) or "%")

    def _own(self, path: str) -> str:
        if under(inside(path), [_STATE]):
            raise WorkspaceError(f"{path!r} is rolebound's own state, not a file of the workspace.")
        return path

    def _make_state(self) -> None:
        if not (ignore := self._state / ".gitignore").exists():
            self._state.mkdir(exist_ok=True)
            write_atomically(ignore, b"*\n")  # In case the folder is, or becomes, a repository.

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._make_state()
        with (self._state / "lock").open("ab") as file:
            lock(file)
            yield

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        with failing_to("make a scratch folder"):
            (self._home / "scratch").mkdir(parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(dir=self._home / "scratch")).resolve()
        try:
            yield folder
        finally:
            with failing_to("remove a scratch folder"):
                remove_folder(folder)

    @staticmethod
    def _put_back(source: Path, target: Path) -> None:
        """Every file that was seen is out of the way by now. One that was not must survive."""
        if target.is_dir() and not target.is_symlink():
            for folder, _, _ in os.walk(target, topdown=False):
                os.rmdir(folder)
        if os.path.lexists(target):
            raise WorkspaceError(f"Cannot restore {target}: something unsaved is in its place.")
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)

    @failing_to("record the files' modes")
    def _record_modes(self, tree: str) -> Mapping[str, int]:
        """A tree holds only the executable bit, so the rest is kept beside it."""
        if not (file := self._home / "trees" / f"{tree}.modes").exists():
            write_atomically(file, json.dumps(self._contents.modes(self._listing(tree))).encode())
        return self._modes(tree)

    def _modes(self, tree: str) -> Mapping[str, int]:
        name = f"trees/{file_name(tree)}.modes"
        for file in (*self._home.glob(name), *self._state.glob(f"runs/*/{name}")):
            return dict(json.loads(file.read_bytes()))
        return {}

    @failing_to("record the tree")
    def _keep(self, listing: Listing) -> str:
        tree = tree_id(listing)
        if not (file := self._home / "trees" / f"{tree}.json").exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, json.dumps(listing).encode())
        self._remember(tree, listing)
        return tree

    @failing_to("read the tree")
    def _listing(self, tree: str) -> Listing:
        if (known := self._listings.get(tree)) is not None:
            return known
        for file in self._state.glob(f"runs/*/trees/{file_name(tree)}.json"):
            listing: Listing = json.loads(file.read_bytes())
            if isinstance(listing, dict) and tree_id(listing) == tree:
                self._remember(tree, listing)
                return listing
        raise WorkspaceError(f"{self._state} has no sound record of the tree {tree!r}.")

    def _remember(self, tree: str, listing: Listing) -> None:
        self._listings = dict([*self._listings.items(), (tree, listing)][-4:])


def _listed(contents: Contents, skipped: Collection[str]) -> Listing:
    listing, _ = contents.scan(skipped)
    return listing
