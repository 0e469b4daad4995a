"""A workspace on a real git repository."""

from ._workspace import GitWorkspace

__all__ = ["GitWorkspace"]
