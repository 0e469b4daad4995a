"""The workspace: where files live, as six parts and their sum."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from rolebound.ports._executor import Command
from rolebound.ports._trees import Change, Commit, Origin, Saved, Snapshot


class Checkout(Protocol):
    """A place to run commands on exactly one tree.

    A git workspace's is a reused copy under `$TMPDIR`, which is removed when the run ends. Before
    each use it loses whatever the last command added or touched. It is a repository of its own,
    with a copy of your branches and tags and no remote, so `git describe` and `@{upstream}` work
    and a check cannot move your refs. Its HEAD is detached, or on the branch `rolebound-checkout`
    if yours has an upstream.

    Of what was ignored at the start:

    - Virtual and conda environments, `vendor/bundle`, `Pods`, `Carthage`, `.yarn/cache`,
      `.terraform/providers` and the brief's `shared_paths` are linked.
    - `node_modules` is linked package by package, and links to your own packages lead to the copy,
      as do other symbolic links into the work tree.
    - Caches are left out: `.tox`, `.nox`, `.cache` and any folder with a `CACHEDIR.TAG`.
    - Anything else is copied, smallest first, up to a limit. What does not fit is left out, as is a
      link to a folder that holds the work tree, and the handoff lists it.

    Within a run, and outside the sandbox, Cargo's built dependencies pass from one copy to the
    next. The project's own packages are always built anew. A large copy is removed by a detached
    process, or if that is killed, by the next run to end in that work tree.

    An editable install points at the work tree, and would test the wrong code. So entries of
    `PATH`, `PYTHONPATH` and `NODE_PATH` are moved to the copy, and a `sitecustomize` module does
    the same for `.pth` files and the finders of setuptools and hatchling. `UV_NO_SYNC` keeps `uv
    run` from repointing a linked `.venv`.
    """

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

    Any method may raise `WorkspaceError`.

    To write your own, inherit `rolebound.testing.contracts.WorkspaceContract` in its tests. These
    methods are optional, and the library uses each where a workspace has it:

    - `holder()` names the run that has the claim. Without it, a run cannot tell that it has been
      taken over.
    - `lineage(origin, head)` says whose the commits since the start are. Without it, all are the
      worker's.
    - `refs()` says what each branch and tag names, so that no cached result outlives a moved ref.
    - `sizes(tree, paths)` maps those of the paths that the tree has to their sizes in bytes.
      Without it, a changed file is read whole.
    - `without_content(tree, paths)` names the paths that can be neither saved nor restored.
    - `save_file(name, data, mode, label)` keeps one file, given by its absolute path.
    - `only_copies(run_id)` names the paths of which `forget` would lose a version.
    """
