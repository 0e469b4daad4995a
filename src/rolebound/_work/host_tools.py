"""What the host's own tools do to files."""

from __future__ import annotations

from attrs import frozen

from rolebound._core.moves import Access


@frozen
class HostTool:
    """What one of the host's own tools does, and which of its arguments hold paths."""

    access: Access
    path_arguments: tuple[str, ...] = ()


@frozen
class ToolUse:
    """One call of a host's tool, as tool guards see it.

    Attributes:
        name: The tool's name.
        access: "read", "write" or "execute".
        paths: Those that it names, from the workspace's root; absolute if they lie outside it.
    """

    name: str
    access: Access
    paths: tuple[str, ...] = ()


def reads(*path_arguments: str) -> HostTool:
    """Describe a tool that changes nothing.

    Args:
        *path_arguments: The names of its arguments that hold paths.
    """
    return HostTool("read", path_arguments)


def writes(*path_arguments: str) -> HostTool:
    """Describe a tool that creates, changes or deletes files.

    Args:
        *path_arguments: The names of its arguments that hold the paths of those files.
    """
    return HostTool("write", path_arguments)


def executes() -> HostTool:
    """Describe a tool that runs commands or code."""
    return HostTool("execute")
