"""What a host can replace: where files live, how commands run, and where the journal is kept.

Adapters raise `WorkspaceError`, `ExecutorError` and `StoreError`, with the cause attached.
`rolebound.testing` has a contract suite for each port.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from threading import Event
from typing import Literal, NamedTuple, Protocol

from attrs import field, frozen

from rolebound._text import clip, one_line

__all__ = [  # noqa: RUF022
    "Store", "Entry", "RunInfo",
    "Executor", "Command", "Outcome",
    "Workspace", "Checkout", "Snapshot", "Origin", "Saved", "Change", "Commit",
]  # fmt: skip

# Store


class Entry(NamedTuple):
    """One event as it is stored. A store keeps it as given and never looks into `body`."""

    position: int
    status: str
    body: str
    digest: str


class RunInfo(NamedTuple):
    run_id: str
    status: str
    length: int


class Store(Protocol):
    """Append-only journals, and shelves of large values. Safe to share between threads."""

    def append(self, run_id: str, entry: Entry) -> None:
        """Add one entry durably; raise `ConflictError` unless its position is the next one."""

    def read(self, run_id: str, start: int = 0, stop: int | None = None) -> Sequence[Entry]:
        """Entries from `start` up to but not including `stop`; none for an unknown run."""

    def runs(self, status: str | None = None) -> Sequence[RunInfo]:
        """Each run with the status of its last entry, ordered by id, without loading journals."""

    def put(self, shelf: str, key: str, data: bytes) -> None:
        """Keep or replace a value. A run's own shelf is named by its id."""

    def get(self, shelf: str, key: str) -> bytes | None: ...

    def keys(self, shelf: str) -> Sequence[str]: ...

    def delete(self, name: str) -> None:
        """Drop the journal and the shelf of this name."""


# Executor


@frozen(kw_only=True)
class Command:
    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str] = field(factory=dict)
    inherit_env: bool = True
    """Whether `env` is laid over the executor's own environment, or is all there is."""
    stdin: bytes = b""
    timeout: float | None = None
    max_output: int = 1 << 20
    """Bytes kept of each stream. Past it, the start and the end are kept."""
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    """Paths that the command needs. A sandbox shows it these and its `cwd`, and no others."""


@frozen(kw_only=True)
class Outcome:
    exit_code: int | None
    """None when the command was ended by a signal, a timeout or cancellation."""
    ended_by: Literal["exit", "signal", "timeout", "cancel"] = "exit"
    stdout: bytes = b""
    stderr: bytes = b""
    truncated: bool = False
    seconds: float = 0.0


class Executor(Protocol):
    def environment(self) -> Mapping[str, str]:
        """The variables that a command inherits."""

    def run(
        self,
        command: Command,
        *,
        cancel: Event | None = None,
        heartbeat: Callable[[float], None] | None = None,
    ) -> Outcome:
        """Run to the end, leaving no process behind.

        `heartbeat` is given the seconds so far, about once a second.
        """


# Workspace
#
# A tree is the id of a whole set of files: equal content has an equal id. Paths use "/" and are
# relative to the workspace's root; in a subfolder of a repository, those beyond it start "../".


@frozen(kw_only=True)
class Snapshot:
    """The workspace at one moment."""

    tree: str
    """The files as they are now, less those ignored or excluded at the start."""
    head: str | None = None
    """The current commit. None before the first one, and in a workspace with no history."""
    head_tree: str
    """The files of that commit: none before the first, and with no history, those at the start."""
    staged: tuple[str, ...] = ()
    """Paths whose staged content is not the commit's."""
    uncovered: tuple[str, ...] = ()
    """One sentence for each thing whose content `tree` does not vouch for."""
    unfinished: str = ""
    """The operation that is half done, such as "merge", if any."""
    branch: str | None = None
    """The current branch. Empty if HEAD is detached, and None if the workspace does not say."""
    stashes: tuple[str, ...] = ()
    """Those of `Origin.stashes` that are still in the stash list."""


@frozen(kw_only=True)
class Origin:
    """What a workspace fixed when a run began. It is journalled, and given back on resume."""

    snapshot: Snapshot
    dirty: tuple[str, ...] = ()
    """Paths with uncommitted content, staged or not."""
    saved: Saved | None = None
    """Where that content was put."""
    linked: Mapping[str, str] = field(factory=dict)
    """A fingerprint of each ignored thing that checkouts link in, such as `.venv`."""
    pinned: Mapping[str, str] = field(factory=dict)
    """The workspace's own notes: ignore rules, line-ending settings, exclusions."""
    stashes: Mapping[str, Saved] = field(factory=dict)
    """Where each stash entry was put, by its commit."""
    unwatched: Mapping[str, Saved] = field(factory=dict)
    """Where each file was put that snapshots pass over, but that a person may have written."""


@frozen(kw_only=True)
class Saved:
    tree: str
    ref: str
    recover: str
    """A command or sentence that tells a person how to get the content back."""


@frozen
class Change:
    path: str
    kind: Literal["added", "modified", "deleted"]


@frozen
class Commit:
    id: str
    message: str
    paths: tuple[str, ...]

    @property
    def summary(self) -> str:
        """Its short id and its subject, on one line."""
        subject = one_line(self.message.strip().partition("\n")[0])
        return f'{self.id[:12]} "{clip(subject, 100)}"'


@frozen(kw_only=True)
class Lineage:
    """Whose the commits between a run's start and some head are."""

    start: Snapshot
    """The start, with upstream's changes in both of its trees."""
    commits: tuple[Commit, ...] = ()
    """The worker's, oldest first."""
    rewritten: bool = False
    """The head holds neither the starting history nor a rebase of it onto upstream."""
    upstream: tuple[Commit, ...] = ()
    """Other people's, which were merged or rebased in."""
    merges: tuple[str, ...] = ()
    """The ids of the worker's commits that merge upstream."""
    conflicts: tuple[str, ...] = ()
    """Paths where upstream's changes conflict with the starting commit's."""
    undo: str = ""
    """A command that undoes the worker's commits, keeping upstream's and every file, if one can."""


class Checkout(Protocol):
    """A place to run commands on exactly one tree."""

    @property
    def folder(self) -> str:
        """The counterpart of the workspace's root."""

    @property
    def exchange(self) -> str:
        """An empty folder outside the tree, for plugins and reports."""

    def prepare(self, command: Command, inherited: Mapping[str, str]) -> Command:
        """The command with what it needs here: redirected installs, readable and writable paths."""

    def put(self, path: str, data: bytes) -> None:
        """Write a file, at a path under `folder` or `exchange`."""

    def take(self, pattern: str, limit: int) -> Mapping[str, bytes]:
        """Read and delete the files that match a glob under `folder` or `exchange`.

        Raises `WorkspaceError`, without reading them, if they total more than `limit` bytes.
        """


class Workspace(Protocol):
    """The files that a worker changes. One object serves one run at a time.

    The library also uses these methods, where a workspace has them:

    - `lineage(origin, head) -> Lineage`. Without it, every commit is the worker's.
    - `without_content(tree, paths) -> Collection[str]`: the paths that the tree only watches, and
      that can be neither saved nor restored.
    - `sizes(tree, paths) -> Mapping[str, int]`. Without it, a changed file is read whole.
    - `refs() -> Mapping[str, str]`: what checks can name, so that no result outlives a moved ref.
    - `save_file(name, data, mode, label) -> Saved`: keep one file, given by its absolute path.
    - `only_copies(run_id) -> Sequence[str]`: the paths that `forget` would lose a version of.
    - `export_saved(run_id) -> bytes | None`: the run's saved work as one archive.
    """

    @property
    def root(self) -> str: ...

    def locate(self, path: str) -> str:
        """A path spelt any way, as a workspace path; absolute if outside. Starts no process."""

    def default_store(self) -> str:
        """The URL of the store that runs use when the host names none."""

    def claim(self, run_id: str, *, replacing: str | None = None) -> str:
        """Take the workspace if it is free or held by `replacing`; return who holds it now."""

    def begin(self, run_id: str, exclude: Sequence[str] = ()) -> Origin:
        """Fix the starting point and save what is uncommitted. `exclude` is never a change."""

    def attach(self, run_id: str, origin: Origin) -> None:
        """Serve a run that began here, maybe in another process. Cheap: hooks call it."""

    def release(self, run_id: str) -> None:
        """Drop the run's claim and scratch checkouts. Saved content stays."""

    def forget(self, run_id: str) -> None:
        """Drop everything that is kept for the run, saved content too."""

    def snapshot(self) -> Snapshot:
        """Look at the files, running none of their code."""

    def linked(self) -> Mapping[str, str]:
        """The fingerprints in `Origin.linked`, as they are now."""

    def files(self, tree: str) -> Sequence[str]: ...

    def read(self, tree: str, paths: Iterable[str]) -> Mapping[str, bytes]:
        """The content of those paths that the tree has."""

    def diff(self, before: str, after: str) -> Sequence[Change]:
        """Ordered by path. A rename is a deletion and an addition."""

    def overlay(self, base: str, source: str, paths: Iterable[str]) -> str:
        """The tree `base` with these files as they are in `source`, absent ones removed."""

    def save(self, tree: str, label: str) -> Saved:
        """Keep a tree for good, never replacing one that was saved before."""

    def restore(self, tree: str, paths: Iterable[str], *, unstage: bool = False) -> None:
        """Make these files as they are in the tree, absent ones removed."""

    def write(self, path: str, data: bytes) -> None:
        """Replace one file atomically."""

    def history(self, since: str | None) -> Sequence[Commit] | None:
        """The commits after `since`, oldest first; None if the head does not descend from it."""

    def commit(self, paths: Sequence[str], message: str) -> str:
        """Commit these files and no others, leaving whatever else is staged as it is."""

    def checkout(
        self, tree: str, *, in_place: bool = False, link: bool = True
    ) -> AbstractContextManager[Checkout]:
        """A scratch copy of the tree, for the caller alone until the block ends.

        `in_place` gives the workspace's own folder instead, whatever it holds. With `link` off,
        nothing ignored is linked in, so that a set-up command can build an environment of its own.
        """
