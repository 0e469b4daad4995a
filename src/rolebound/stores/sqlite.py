"""The default store: one SQLite file, shared by any threads and processes of one machine."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Sequence
from threading import Lock
from typing import Any, Literal

from rolebound.errors import StoreError
from rolebound.ports import Entry, RunInfo

from ._errors import conflict, too_new

_FORMAT = 1
_PATIENCE = 30.0  # Seconds to wait for another writer.

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (
    run_id TEXT NOT NULL, position INTEGER NOT NULL,
    status TEXT NOT NULL, body TEXT NOT NULL, digest TEXT NOT NULL,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS shelves (
    shelf TEXT NOT NULL, key TEXT NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (shelf, key)
);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""

# A position that is not the next becomes NULL, which the table refuses.
_APPEND = """
INSERT INTO entries VALUES (
    ?, CASE ? WHEN (SELECT coalesce(max(position) + 1, 0) FROM entries WHERE run_id = ?) THEN ? END,
    ?, ?, ?)
"""

_READ = """
SELECT position, status, body, digest FROM entries
WHERE run_id = ? AND position >= ? AND position < ? ORDER BY position
"""

# Hop from each run id to the next, so that the cost does not grow with the journals.
_RUNS = """
WITH RECURSIVE ids(id) AS (
    SELECT min(run_id) FROM entries
    UNION ALL SELECT (SELECT min(run_id) FROM entries WHERE run_id > id) FROM ids WHERE id NOTNULL
)
SELECT run_id, status, position + 1 FROM ids CROSS JOIN entries
ON run_id = id AND position = (SELECT max(position) FROM entries WHERE run_id = id)
"""


class SQLiteStore:
    """Journals in one SQLite file.

    Args:
        path: The file, which is made on first use.
        sync: With "full", an acknowledged entry survives a power cut. With "normal" it survives the
            death of the process, and appending is several times faster.

    Raises:
        StoreError: `sync` is neither of those.
    """

    def __init__(
        self, path: str | os.PathLike[str], sync: Literal["full", "normal"] = "full"
    ) -> None:
        if sync not in ("full", "normal"):
            raise StoreError(f"sync must be 'full' or 'normal', not {sync!r}.")
        self._path = os.path.abspath(path)
        self._sync = sync
        self._connection: sqlite3.Connection | None = None
        self._pid = os.getpid()
        self._lock = Lock()
        self.url = f"sqlite:///{self._path}"

    def append(self, run_id: str, entry: Entry) -> None:
        try:
            self._query(_APPEND, (run_id, entry.position, run_id, *entry))
        except StoreError as error:
            if isinstance(error.__cause__, sqlite3.IntegrityError):
                raise conflict(run_id, entry.position) from None
            raise

    def read(self, run_id: str, start: int = 0, stop: int | None = None) -> Sequence[Entry]:
        rows = self._query(_READ, (run_id, start, 1 << 62 if stop is None else stop))
        return list(map(Entry._make, rows))

    def runs(self, status: str | None = None) -> Sequence[RunInfo]:
        return [RunInfo(*row) for row in sorted(self._query(_RUNS)) if status in (None, row[1])]

    def put(self, shelf: str, key: str, data: bytes) -> None:
        self._query("INSERT OR REPLACE INTO shelves VALUES (?, ?, ?)", (shelf, key, data))

    def get(self, shelf: str, key: str) -> bytes | None:
        rows = self._query("SELECT data FROM shelves WHERE shelf = ? AND key = ?", (shelf, key))
        return rows[0][0] if rows else None

    def keys(self, shelf: str) -> Sequence[str]:
        rows = self._query("SELECT key FROM shelves WHERE shelf = ? ORDER BY key", (shelf,))
        return [key for (key,) in rows]

    def delete(self, name: str) -> None:
        # The journal goes first: a crash between the two must not leave a run without its shelf.
        self._query("DELETE FROM entries WHERE run_id = ?", (name,))
        self._query("DELETE FROM shelves WHERE shelf = ?", (name,))

    def close(self) -> None:
        """Close the file. It is opened again if the store is used."""
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def __del__(self) -> None:
        if connection := getattr(self, "_connection", None):
            connection.close()

    def _query(self, sql: str, values: Any = ()) -> list[Any]:
        with self._lock:
            try:
                if self._connection and self._pid != os.getpid():  # Locks do not survive a fork.
                    self._connection.close()
                    self._connection = None
                if self._connection is None:
                    self._connection, self._pid = self._connect(), os.getpid()
                return self._connection.execute(sql, values).fetchall()
            except (sqlite3.Error, OSError, ValueError) as error:
                raise StoreError(f"The SQLite store at {self._path} failed: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        connection = sqlite3.connect(
            self._path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
        )
        try:
            (found,) = connection.execute("PRAGMA user_version").fetchone()
            if found > _FORMAT:
                raise too_new(self._path, found, _FORMAT)
            _use_write_ahead_log(connection)
            connection.execute(f"PRAGMA synchronous = {self._sync}")
            # On macOS, a plain sync leaves the data in the drive's own cache.
            connection.execute(f"PRAGMA fullfsync = {self._sync == 'full'}")
            connection.execute("PRAGMA checkpoint_fullfsync = true")
            if found < _FORMAT:
                connection.executescript(_SCHEMA)
        except BaseException:
            connection.close()
            raise
        return connection


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait for a lock to make this change, so racing first opens must retry."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
