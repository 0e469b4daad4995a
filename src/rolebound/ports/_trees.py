"""What a workspace says of its files.

A tree is the id of a whole set of files: equal content has an equal id. Paths use "/" and are
relative to the workspace's root; in a subfolder of a repository, those beyond it start "../".
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

from rolebound._text import clip, one_line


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
