"""Places where a worker's files live."""

from typing import TYPE_CHECKING

from rolebound._lazy import lazy

if TYPE_CHECKING:
    from .folder import FolderWorkspace
    from .git import GitWorkspace
    from .memory import MemoryWorkspace

__all__ = ["FolderWorkspace", "GitWorkspace", "MemoryWorkspace"]

__getattr__ = lazy(
    __name__,
    {"FolderWorkspace": ".folder", "GitWorkspace": ".git", "MemoryWorkspace": ".memory"},
)
