"""The launch record: what `start` was given, kept for the later commands of the same run.

The project's own files are the worker's to change, so later commands read this and not them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rolebound._work.host_tools import HostTool, executes, reads, writes
from rolebound.cli._role_loader import Sources


class LaunchRecord(NamedTuple):
    """Stored as JSON under these field names, so they must not change."""

    role: str
    """A built-in role's name, or module:attribute."""
    store: str | None
    """The URL of the run's store. None for the workspace's default."""
    sources: Sources
    tools: Mapping[str, str]
    """The host's tools, each as `parse_host_tool` reads it."""
    subfolder: str = ""
    """The run's root within its work tree, for when that has moved."""
    allow_env: Sequence[str] = ()
    """The secret-looking variables that the checks are given."""


def parse_host_tool(description: str) -> HostTool:
    """A tool from its one-line description, such as "writes path"."""
    match description.replace(",", " ").split():
        case ["reads", *arguments]:
            return reads(*arguments)
        case ["writes", *arguments]:
            return writes(*arguments)
        case ["executes"]:
            return executes()
    raise ValueError(
        f'a tool is "reads" or "writes", with its path arguments, or "executes"; '
        f"not {description!r}."
    )
