"""Ways to run a command."""

from typing import TYPE_CHECKING

from rolebound._lazy import lazy

if TYPE_CHECKING:
    from .bubblewrap import BubblewrapExecutor
    from .local import SubprocessExecutor
    from .scripted import ScriptedExecutor

__all__ = ["BubblewrapExecutor", "ScriptedExecutor", "SubprocessExecutor"]

__getattr__ = lazy(
    __name__,
    {
        "BubblewrapExecutor": ".bubblewrap",
        "ScriptedExecutor": ".scripted",
        "SubprocessExecutor": ".local",
    },
)
