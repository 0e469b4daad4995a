"""Places to keep journals."""

from typing import TYPE_CHECKING

from rolebound._lazy import lazy

if TYPE_CHECKING:
    from ._copy import copy_run, move_run
    from ._open import open_store
    from .jsonl import JSONLinesStore
    from .memory import MemoryStore
    from .postgres import PostgresStore
    from .sqlite import SQLiteStore

__all__ = [
    "JSONLinesStore",
    "MemoryStore",
    "PostgresStore",
    "SQLiteStore",
    "copy_run",
    "move_run",
    "open_store",
]

__getattr__ = lazy(
    __name__,
    {
        "JSONLinesStore": ".jsonl",
        "MemoryStore": ".memory",
        "PostgresStore": ".postgres",
        "SQLiteStore": ".sqlite",
        "copy_run": "._copy",
        "move_run": "._copy",
        "open_store": "._open",
    },
)
