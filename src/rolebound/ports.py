"""What a host can replace: where files live, how commands run, and where the journal is kept.

Adapters raise `WorkspaceError`, `ExecutorError` and `StoreError`, with the cause attached.
`rolebound.testing` has a contract suite for each port.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from threading import Event
from typing import Literal, NamedTuple, Protocol, TypeGuard, TypeVar

from attrs import field, frozen

from rolebound._text import clip, one_line

__all__ = [  # noqa: RUF022
    "Store", "Entry", "RunInfo",
    "Executor", "Command", "Outcome",
    "Workspace", "Checkout", "Snapshot", "Origin", "Saved", "Change", "Commit",
    "Locator", "Lifecycle", "TreeReader", "TreeWriter", "History", "Checkouts",
    "supports", "SupportsSizes",
]  # fmt: skip

# Store


class Entry(NamedTuple):
    """One event as it is stored. A store keeps it as given and never looks into `body`.

    Attributes:
        position: Its place in the journal, from 0.
        status: The run's status after this event.
        body: The event, as text.
        digest: A hash by which damage to the journal is found.
    """

    position: int
    status: str
    body: str
    digest: str


class RunInfo(NamedTuple):
    """A run as a store lists it.

    Attributes:
        run_id: The run's id.
        status: The status of its last entry.
        length: How many entries it has.
    """

    run_id: str
    status: str
    length: int


class Store(Protocol):
    """Append-only journals, and shelves of large values. Safe to share between threads.

    A shelf is a named set of values, each under a key. A run's own shelf is named by its id.

    A store may also have a `url`. One on disk needs it, as `SCHEME:///PATH` with an absolute path:
    by that the library knows that its files are nobody's work, and follows them if they are moved.
    """

    def append(self, run_id: str, entry: Entry) -> None:
        """Add one entry durably.

        Args:
            run_id: The run whose journal it joins.
            entry: The entry.

        Raises:
            ConflictError: Its position is not the next one.
        """

    def read(self, run_id: str, start: int = 0, stop: int | None = None) -> Sequence[Entry]:
        """Read part of a journal.

        Args:
            run_id: The run.
            start: The first position to read.
            stop: The position to stop before, or None for the end.

        Returns:
            The entries in order. An unknown run has none.
        """

    def runs(self, status: str | None = None) -> Sequence[RunInfo]:
        """List the runs, without loading their journals.

        Args:
            status: If given, list only the runs whose last entry has it.

        Returns:
            The runs, ordered by id.
        """

    def put(self, shelf: str, key: str, data: bytes) -> None:
        """Keep or replace a value.

        Args:
            shelf: The shelf's name.
            key: The value's name on that shelf.
            data: The value.
        """

    def get(self, shelf: str, key: str) -> bytes | None:
        """Read a value.

        Args:
            shelf: The shelf's name.
            key: The value's name on that shelf.

        Returns:
            The value, or None if there is none.
        """

    def keys(self, shelf: str) -> Sequence[str]:
        """List a shelf.

        Args:
            shelf: The shelf's name.

        Returns:
            The keys of its values.
        """

    def delete(self, name: str) -> None:
        """Drop a journal and a shelf, if they are there.

        Args:
            name: The run's id, or the shelf's name.
        """


# Executor


@frozen(kw_only=True)
class Command:
    """A program to run, with its surroundings and its limits.

    Attributes:
        argv: The program and its arguments. No shell reads them.
        cwd: The folder to run it in.
        env: Environment variables.
        inherit_env: Whether `env` is laid over the executor's own environment, or is all there is.
        stdin: Its standard input.
        timeout: The seconds after which it is ended, or None for no limit.
        max_output: Bytes kept of each stream. Past it, the start and the end are kept.
        readable: Paths that it needs to read. A sandbox shows it these, the writable ones and its
            `cwd`, and no others.
        writable: Paths that it needs to write.
    """

    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str] = field(factory=dict)
    inherit_env: bool = True
    stdin: bytes = b""
    timeout: float | None = None
    max_output: int = 1 << 20
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()


@frozen(kw_only=True)
class Outcome:
    """How a command ended.

    Attributes:
        exit_code: None when the command was ended by a signal, a timeout or cancellation.
        ended_by: What ended it.
        stdout: Its standard output.
        stderr: Its standard error.
        truncated: Whether the middle of either stream was dropped.
        seconds: How long it took.
    """

    exit_code: int | None
    ended_by: Literal["exit", "signal", "timeout", "cancel"] = "exit"
    stdout: bytes = b""
    stderr: bytes = b""
    truncated: bool = False
    seconds: float = 0.0


class Executor(Protocol):
    """Runs commands."""

    def environment(self) -> Mapping[str, str]:
        """The variables that a command inherits."""

    def run(
        self,
        command: Command,
        *,
        cancel: Event | None = None,
        heartbeat: Callable[[float], None] | None = None,
    ) -> Outcome:
        """Run a command to its end, leaving no process behind.

        Args:
            command: What to run.
            cancel: Setting this ends the command.
            heartbeat: Called with the seconds so far, about once a second.

        Returns:
            How it ended. A command that fails or times out is no error.

        Raises:
            ExecutorError: The command could not be started.
        """


# Workspace
#
# A tree is the id of a whole set of files: equal content has an equal id. Paths use "/" and are
# relative to the workspace's root; in a subfolder of a repository, those beyond it start "../".


@frozen(kw_only=True)
class Snapshot:
    """The workspace at one moment.

    Attributes:
        tree: The files as they are now, less those ignored or excluded at the start.
        head: The current commit. None before the first one, and in a workspace with no history.
        head_tree: The files of that commit: none before the first, and with no history, those at
            the start.
        staged: Paths whose staged content is not the commit's.
        uncovered: One sentence for each path whose content is not in `tree`.
        unfinished: The operation that is half done, such as "merge", if any.
        branch: The current branch. Empty if HEAD is detached, and None if the workspace does not
            say.
        stashes: Those of `Origin.stashes` that are still in the stash list.
    """

    tree: str
    head: str | None = None
    head_tree: str
    staged: tuple[str, ...] = ()
    uncovered: tuple[str, ...] = ()
    unfinished: str = ""
    branch: str | None = None
    stashes: tuple[str, ...] = ()


@frozen(kw_only=True)
class Origin:
    """What a workspace fixed when a run began. It is journalled, and given back on resume.

    Attributes:
        snapshot: The workspace at the start.
        dirty: Paths with uncommitted content, staged or not.
        saved: Where that content was put.
        linked: A fingerprint of each ignored path that checkouts are given, such as `.venv`.
        pinned: The workspace's own notes: ignore rules, line-ending settings, exclusions.
        stashes: Where each stash entry was put, by its commit.
        unwatched: Where each file was put that snapshots pass over, but that a person may have
            written.
    """

    snapshot: Snapshot
    dirty: tuple[str, ...] = ()
    saved: Saved | None = None
    linked: Mapping[str, str] = field(factory=dict)
    pinned: Mapping[str, str] = field(factory=dict)
    stashes: Mapping[str, Saved] = field(factory=dict)
    unwatched: Mapping[str, Saved] = field(factory=dict)


@frozen(kw_only=True)
class Saved:
    """Where some saved work is.

    Attributes:
        tree: The id of what was saved.
        ref: Its name in the workspace, such as a git ref.
        recover: A command or sentence that tells a person how to get the content back.
    """

    tree: str
    ref: str
    recover: str


@frozen
class Change:
    """One file that differs between two trees.

    Attributes:
        path: Its workspace path.
        kind: What happened to it.
    """

    path: str
    kind: Literal["added", "modified", "deleted"]


@frozen
class Commit:
    """One commit.

    Attributes:
        id: Its full id.
        message: Its whole message.
        paths: The files that it changed.
    """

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
        """Fit a command to this checkout.

        Args:
            command: The command to run here.
            inherited: The executor's environment.

        Returns:
            The command with what it needs: redirected installs, readable and writable paths.
        """

    def put(self, path: str, data: bytes) -> None:
        """Write a file.

        Args:
            path: A path under `folder` or `exchange`.
            data: Its content.

        Raises:
            WorkspaceError: The path leads out of the checkout.
        """

    def take(self, pattern: str, limit: int) -> Mapping[str, bytes]:
        """Read and delete the files that match a glob.

        Args:
            pattern: A glob under `folder` or `exchange`.
            limit: The most bytes to read in all.

        Returns:
            The content of each file, by its absolute path.

        Raises:
            WorkspaceError: They total more than `limit`. None has been read.
        """


class Locator(Protocol):
    """The part of a workspace that says where paths are."""

    @property
    def root(self) -> str:
        """The absolute path of the folder that workspace paths are relative to."""

    def locate(self, path: str) -> str:
        """Turn a path, spelt any way, into a workspace path. This starts no process.

        Args:
            path: An absolute path, or one relative to `root`.

        Returns:
            The workspace path, or an absolute one if it is outside the workspace.
        """


class Lifecycle(Protocol):
    """The part of a workspace that claims it for a run, and begins and ends that run."""

    def default_store(self) -> str:
        """The URL of the store that runs use when the host names none."""

    def claim(self, run_id: str, *, replacing: str | None = None) -> str:
        """Take the workspace for a run, if it is free.

        Args:
            run_id: The run that wants it.
            replacing: A run from which the claim may be taken.

        Returns:
            The run that has the claim now, which may be another.
        """

    def begin(self, run_id: str, exclude: Sequence[str] = ()) -> Origin:
        """Fix the run's starting point, and save what is uncommitted.

        Args:
            run_id: The run that begins.
            exclude: Paths whose changes never count.

        Returns:
            What `attach` needs to go on with the run.
        """

    def attach(self, run_id: str, origin: Origin) -> None:
        """Go on with a run that began here, maybe in another process. Hooks need this to be fast.

        Args:
            run_id: The run.
            origin: What `begin` returned for it.
        """

    def release(self, run_id: str) -> None:
        """Drop a run's claim and scratch checkouts. Its saved work stays.

        Args:
            run_id: The run, which need not have the claim.
        """

    def forget(self, run_id: str) -> None:
        """Drop everything that is kept for a run, its saved work too.

        Args:
            run_id: The run, which need not have the claim.
        """


class TreeReader(Protocol):
    """The part of a workspace that makes and reads trees. It changes none of the files."""

    def snapshot(self) -> Snapshot:
        """Look at the files as they are now, running none of their code."""

    def files(self, tree: str) -> Sequence[str]:
        """List a tree.

        Args:
            tree: The tree's id.

        Returns:
            The paths of its files, in order.
        """

    def read(self, tree: str, paths: Iterable[str]) -> Mapping[str, bytes]:
        """Read files from a tree.

        Args:
            tree: The tree's id.
            paths: The files to read.

        Returns:
            The content of those that the tree has.
        """

    def diff(self, before: str, after: str) -> Sequence[Change]:
        """Compare two trees.

        Args:
            before: The older tree.
            after: The newer tree.

        Returns:
            The changes, ordered by path. A rename is a deletion and an addition.
        """

    def overlay(self, base: str, source: str, paths: Iterable[str]) -> str:
        """Make a tree out of two others.

        Args:
            base: The tree to start from.
            source: The tree to take `paths` from.
            paths: The files to take. Those that `source` lacks are removed.

        Returns:
            The new tree's id.
        """


class TreeWriter(Protocol):
    """The part of a workspace that saves work, restores it and writes files."""

    def save(self, tree: str, label: str) -> Saved:
        """Keep a tree until the run is forgotten, never replacing one that was saved before.

        Args:
            tree: The tree's id.
            label: A word for why it is saved, which goes into its name.

        Returns:
            Where it is, and how a person gets it back.
        """

    def restore(self, tree: str, paths: Iterable[str], *, unstage: bool = False) -> None:
        """Make files as they are in a tree.

        Args:
            tree: The tree's id.
            paths: The files to restore. Those that the tree lacks are removed.
            unstage: Whether to drop their staged changes too.
        """

    def write(self, path: str, data: bytes) -> None:
        """Replace one file atomically.

        Args:
            path: A workspace path.
            data: The new content.

        Raises:
            WorkspaceError: The path leads out of the workspace.
        """


class History(Protocol):
    """The part of a workspace that reads and makes commits."""

    def history(self, since: str | None) -> Sequence[Commit] | None:
        """List the commits up to the head.

        Args:
            since: The commit to start after, or None for all of them.

        Returns:
            The commits, oldest first, or None if the head does not descend from `since`.
        """

    def commit(self, paths: Sequence[str], message: str) -> str:
        """Commit some files and no others. Whatever else is staged stays staged.

        Args:
            paths: The files to commit.
            message: The commit's message.

        Returns:
            The new commit's id.

        Raises:
            WorkspaceError: Nothing was committed, as when those files have not changed.
        """


class Checkouts(Protocol):
    """The part of a workspace that makes scratch checkouts, in which checks run."""

    def checkout(
        self, tree: str, *, in_place: bool = False, link: bool = True
    ) -> AbstractContextManager[Checkout]:
        """Make a scratch checkout of a tree.

        Args:
            tree: The tree's id.
            in_place: Give the workspace's own folder instead, whatever it holds.
            link: Whether to supply what is ignored, such as `.venv`. Turn it off for a set-up
                command that builds an environment of its own.

        Returns:
            A context manager. The checkout is the caller's alone until its block ends.
        """

    def linked(self) -> Mapping[str, str]:
        """The fingerprints in `Origin.linked`, as they are now."""


class Workspace(Locator, Lifecycle, TreeReader, TreeWriter, History, Checkouts, Protocol):
    """The files that a worker changes. One object serves one run at a time.

    It is the sum of six parts, so that code can ask for only the part that it needs. Any method
    may raise `WorkspaceError`. A workspace may also have the optional methods that the `Supports`
    protocols of this module describe.
    """


# What a workspace may also do. Each is optional by itself, so each has its own protocol.


class SupportsHolder(Protocol):
    """Without this, the claim is taken to be that of the run which asks."""

    def holder(self) -> str | None:
        """The run that has the claim, if any."""


class SupportsLineage(Protocol):
    """Without this, every commit since the start is the worker's."""

    def lineage(self, origin: Origin, head: str | None) -> Lineage:
        """Whose the commits from the run's start up to `head` are."""


class SupportsRefs(Protocol):
    """Without this, a check's cached result outlives the move of a branch or tag that it names."""

    def refs(self) -> Mapping[str, str]:
        """The object that each branch and tag names."""


class SupportsSizes(Protocol):
    """Without this, a changed file is read whole."""

    def sizes(self, tree: str, paths: Iterable[str]) -> Mapping[str, int]:
        """Measure files without reading them.

        Args:
            tree: The tree's id.
            paths: The files to measure.

        Returns:
            The size in bytes of those that the tree has.
        """


class SupportsWithoutContent(Protocol):
    """Without this, every file of a tree is taken to be restorable."""

    def without_content(self, tree: str, paths: Iterable[str]) -> Collection[str]:
        """Those of the paths that the tree only watches, and that cannot be saved or restored."""


class SupportsSaveFile(Protocol):
    """Without this, the workspace keeps no file that is outside its trees."""

    def save_file(self, name: str, data: bytes, mode: int, label: str) -> Saved:
        """Keep one file's bytes and mode. `name` is its absolute path, anywhere."""


class SupportsOnlyCopies(Protocol):
    """Without this, pruning cannot ask the workspace what would be lost."""

    def only_copies(self, run_id: str) -> Sequence[str]:
        """The paths that `forget` would lose a version of."""


class SupportsWithheld(Protocol):
    """An ability of an `Executor`. Without it, no missing variable is named in a refusal."""

    def withheld(self) -> Collection[str]:
        """The names of the host's variables that commands are not given, and may need."""


class SupportsRewritten(Protocol):
    """An ability of a `Checkout`. Without it, a check that rewrites what it checks goes unseen."""

    def rewritten(self) -> Mapping[str, bytes | None]:
        """What commands have done to the files since the checkout was made.

        What `put` wrote counts as the original, and what `take` deleted as never there.

        Returns:
            By its path from `folder`, the content of each file that was changed, or was created
            and is not ignored; None for one that was deleted. The content is empty for a file
            that is too large to read, or is one of too many.
        """


_Ability = TypeVar("_Ability")


def supports(workspace: object, ability: Callable[..., _Ability]) -> TypeGuard[_Ability]:
    """Whether a workspace has the methods of one of the `Supports` protocols.

    From Python 3.12, `isinstance` would miss those that a wrapper forwards with `__getattr__`.

    Args:
        workspace: Any workspace.
        ability: The protocol, such as `SupportsSizes`.

    Returns:
        Whether it has them all. If so, a type checker lets them be called.
    """
    methods = (name for name in vars(ability) if not name.startswith("_"))
    return all(callable(getattr(workspace, name, None)) for name in methods)
