"""What the library notes of a run's files."""

from __future__ import annotations

from attrs import frozen

from rolebound._core.names import stored_as
from rolebound.ports import Saved


@stored_as("disowned")
@frozen
class Disowned:
    """Files whose changes, the coordinator says, are not the worker's."""

    paths: tuple[str, ...]
    by: str
    commits: tuple[str, ...] = ()
    """The run's commits at that time, which the decision covers."""
    saved: Saved | None = None
    """Where the files were put, if they were uncommitted."""


@stored_as("mixed_work")
@frozen
class MixedWork:
    """Files that someone may have edited while the worker was away. They are never reverted."""

    paths: tuple[str, ...]


@stored_as("notice")
@frozen
class Notice:
    """Something that the worker, and whoever starts the run, should know. The briefing shows it."""

    text: str


@stored_as("set_aside")
@frozen
class SetAside:
    """Uncommitted work that the library saved and then took out of the workspace."""

    saved: Saved
    paths: tuple[str, ...]
