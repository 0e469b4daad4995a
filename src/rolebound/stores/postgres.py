"""A store that many machines can share."""

from __future__ import annotations

import os
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from rolebound._secrets import redact
from rolebound.errors import StoreError
from rolebound.ports import Entry, RunInfo

from ._errors import conflict, too_new

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg.pq import TransactionStatus
    from psycopg.rows import tuple_row
except ImportError as error:
    raise StoreError("PostgreSQL needs an extra: pip install 'rolebound[postgres]'") from error

if TYPE_CHECKING:
    from psycopg_pool import ConnectionPool

_FORMAT = 1
_SCHEMA_LOCK = int.from_bytes(b"rolebnd", "big")
_DEFAULTS = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 30_000}
_PASSING = ("08", "40", "57P")  # Lost connection, rolled back for a race, server going down.

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS rolebound_format (version integer PRIMARY KEY)",
    """CREATE TABLE IF NOT EXISTS rolebound_entries (
        run_id text COLLATE "C", position bigint,
        status text NOT NULL, body text NOT NULL, digest text NOT NULL, attempt uuid NOT NULL,
        PRIMARY KEY (run_id, position))""",
    """CREATE TABLE IF NOT EXISTS rolebound_shelves (
        shelf text COLLATE "C", key text COLLATE "C", data bytea NOT NULL,
        PRIMARY KEY (shelf, key))""",
    f"INSERT INTO rolebound_format VALUES ({_FORMAT}) ON CONFLICT DO NOTHING",
)

_SURVEY = """
SELECT (SELECT relnamespace::regnamespace::text FROM pg_class
        WHERE oid = to_regclass('rolebound_format')),
    to_regclass(quote_ident(current_schema()) || '.rolebound_format') IS NOT NULL,
    has_schema_privilege(current_schema(), 'CREATE')
"""

# Version 0.1.0 used any tables that the search path led to. When ours come to hide those, their
# schema is noted on this shelf, and the runs that it stored there are still read and written there.
_EARLIER = ("rolebound:store", "earlier schema")
_EARLIER_SCHEMA = """
SELECT convert_from(data, 'utf8') FROM rolebound_shelves WHERE shelf = %s AND key = %s
"""
_IS_READABLE = """
SELECT has_table_privilege(to_regclass(name || '.rolebound_entries'), 'SELECT')
FROM unnest(current_schemas(false)) AS path, quote_ident(path) AS name WHERE name = %s
"""
_EARLIER_RUNS = """
SELECT run_id FROM rolebound_entries
WHERE position = 0 AND body ~ '^\\{"kind":"started","at":[^,]*,"format":1,'
"""

_APPEND = """
INSERT INTO rolebound_entries
SELECT %(run)s, %(at)s::bigint, %(status)s, %(body)s, %(digest)s, %(attempt)s
WHERE %(at)s::bigint = 0 OR EXISTS (
    SELECT FROM rolebound_entries WHERE run_id = %(run)s AND position = %(at)s::bigint - 1)
ON CONFLICT DO NOTHING RETURNING true
"""

_IS_OURS = """
SELECT true FROM rolebound_entries
WHERE run_id = %(run)s AND position = %(at)s::bigint AND attempt = %(attempt)s
"""

_READ = """
SELECT position, status, body, digest FROM rolebound_entries
WHERE run_id = %s AND position >= %s AND position < %s ORDER BY position
"""

# Hop from each run's last entry to the next's, so that the cost does not grow with the journals.
_RUNS = """
WITH RECURSIVE last AS (
    (SELECT run_id, status, position FROM rolebound_entries
     ORDER BY run_id DESC, position DESC LIMIT 1)
    UNION ALL SELECT next.* FROM last, LATERAL (
        SELECT run_id, status, position FROM rolebound_entries WHERE run_id < last.run_id
        ORDER BY run_id DESC, position DESC LIMIT 1) AS next
)
SELECT run_id, status, position + 1 FROM last
"""

_PUT = """
INSERT INTO rolebound_shelves VALUES (%s, %s, %s)
ON CONFLICT (shelf, key) DO UPDATE SET data = excluded.data
"""

_DELETE = """
WITH journal AS (DELETE FROM rolebound_entries WHERE run_id = %s)
DELETE FROM rolebound_shelves WHERE shelf = %s
"""


class PostgresStore:
    """Journals in three `rolebound_` tables, which are made on first use.

    They go in the first schema of the search path, so `search_path=tenant,public` gives each tenant
    runs of its own. Once they exist, no right to create anything is needed. A database role that
    may not create tables in the first schema uses those of a later one, and shares their runs. Runs
    that version 0.1.0 stored in a later schema go on where they are, and every tenant with that
    schema on its path sees them until they are pruned.

    An append whose reply was lost is sent again under the same attempt id, so it is never doubled.
    If `patience` runs out, only reading the journal tells whether it went in. The store's `url`
    leaves the password out, so a process that opens it needs `PGPASSWORD` or a password file.

    Args:
        dsn_or_pool: Given a connection string, the store keeps one connection, on which threads
            take turns. Given the host's pool, it borrows one for each call, uses it in autocommit
            and gives it back as it was.
        patience: Once the server has been reached, the seconds that a call waits for it to come
            back.

    Raises:
        StoreError: The connection string is not valid.
    """

    def __init__(self, dsn_or_pool: str | ConnectionPool[Any], *, patience: float = 30) -> None:
        self._pool = None if isinstance(dsn_or_pool, str) else dsn_or_pool
        dsn = dsn_or_pool if isinstance(dsn_or_pool, str) else dsn_or_pool.conninfo
        try:
            self._settings: dict[str, Any] = conninfo_to_dict(dsn if isinstance(dsn, str) else "")
        except psycopg.Error:
            # The driver's message quotes the string, password and all.
            raise StoreError("That is not a PostgreSQL connection string.") from None
        self._patience = patience
        self._own: psycopg.Connection[Any] | None = None
        self._pid = os.getpid()
        self._lock = Lock()
        self._ready = False
        self._earlier_schema: str | None = None
        public = {name: value for name, value in self._settings.items() if "password" not in name}
        self.url = f"postgresql://?{urlencode(public, quote_via=quote)}"

    def append(self, run_id: str, entry: Entry) -> None:
        at, status, body, digest = entry
        values = {"run": run_id, "at": at, "status": status, "body": body, "digest": digest}
        # After a lost reply the insert is sent again. Only this id can tell our own first try from
        # another writer's entry, which may be the same in every other way.
        values["attempt"] = uuid.uuid4()
        query = self._query_about(run_id)
        if not query(_APPEND, values) and not query(_IS_OURS, values):
            raise conflict(run_id, at)

    def read(self, run_id: str, start: int = 0, stop: int | None = None) -> Sequence[Entry]:
        rows = self._query_about(run_id)(_READ, (run_id, start, 1 << 62 if stop is None else stop))
        return list(map(Entry._make, rows))

    def runs(self, status: str | None = None) -> Sequence[RunInfo]:
        rows = self._query(_RUNS)
        if schema := self._earlier_schema:
            earlier = {run_id for (run_id,) in self._query(_EARLIER_RUNS, schema=schema)}
            rows += [row for row in self._query(_RUNS, schema=schema) if row[0] in earlier]
        return [RunInfo(*row) for row in sorted(rows) if status in (None, row[1])]

    def put(self, shelf: str, key: str, data: bytes) -> None:
        self._query_about(shelf)(_PUT, (shelf, key, data))

    def get(self, shelf: str, key: str) -> bytes | None:
        sql = "SELECT data FROM rolebound_shelves WHERE shelf = %s AND key = %s"
        rows = self._query_about(shelf)(sql, (shelf, key))
        return rows[0][0] if rows else None

    def keys(self, shelf: str) -> Sequence[str]:
        sql = "SELECT key FROM rolebound_shelves WHERE shelf = %s"
        return sorted(key for (key,) in self._query_about(shelf)(sql, (shelf,)))

    def delete(self, name: str) -> None:
        self._query_about(name)(_DELETE, (name, name))

    def close(self) -> None:
        """Close the store's own connection. A pool is left to its host."""
        with self._lock:
            if self._own and self._pid == os.getpid():
                self._own.close()

    def __del__(self) -> None:
        if hasattr(self, "_lock"):
            self.close()

    def _query_about(self, run_id: str) -> Callable[[str, Any], list[Any]]:
        """`_query`, in the schema that holds a run and its shelf."""
        if not self._ready:
            self._query("SELECT")
        schema = self._earlier_schema
        if schema and self._query(f"{_EARLIER_RUNS} AND run_id = %s", (run_id,), schema=schema):
            return partial(self._query, schema=schema)
        return self._query

    def _query(self, sql: str, values: Any = None, *, schema: str | None = None) -> list[Any]:
        """Run one statement, which must be safe to repeat."""
        deadline, pause = time.monotonic() + self._patience, 0.0
        while True:
            try:
                with self._connection() as connection:
                    if not self._ready:
                        self._prepare(connection)
                    with _searching(connection, schema) if schema else nullcontext():
                        cursor = connection.cursor(row_factory=tuple_row).execute(sql, values)
                        return [] if cursor.rownumber is None else cursor.fetchall()
            except (psycopg.Error, ValueError) as error:
                if not self._may_pass(error) or time.monotonic() >= deadline:
                    raise StoreError(
                        f"The PostgreSQL store failed: {redact(str(error))}"
                    ) from error
            time.sleep(pause)
            pause = min(2 * pause + 0.01, 1)

    def _may_pass(self, error: Exception) -> bool:
        """A server that was never reached is more likely misspelt than restarting."""
        if not isinstance(error, psycopg.OperationalError) or (self._pool and self._pool.closed):
            return False
        return error.sqlstate.startswith(_PASSING) if error.sqlstate else self._ready

    @contextmanager
    def _connection(self) -> Iterator[psycopg.Connection[Any]]:
        if self._pool:
            try:
                with self._pool.connection() as connection, _autocommitting(connection):
                    yield connection
            except psycopg.OperationalError:
                self._pool.check()  # After a restart, its other connections are dead too.
                raise
            return
        with self._lock:
            if self._own is None or self._own.closed or self._pid != os.getpid():
                settings = {**_DEFAULTS, **self._settings, "client_encoding": "utf8"}
                self._own, self._pid = psycopg.connect(autocommit=True, **settings), os.getpid()
            yield self._own

    def _prepare(self, connection: psycopg.Connection[Any]) -> None:
        with connection.transaction(), connection.cursor(row_factory=tuple_row) as cursor:
            # IF NOT EXISTS alone is not safe against another process that is creating it too.
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", (_SCHEMA_LOCK,))
            # Look first: a role that may not create tables can still use them.
            [(found_in, is_first, may_create)] = cursor.execute(_SURVEY).fetchall()
            if found_in is None or (may_create and not is_first):
                for statement in _SCHEMA:
                    cursor.execute(statement)
                if found_in:
                    cursor.execute(_PUT, (*_EARLIER, found_in.encode()))
            newer = "SELECT version FROM rolebound_format WHERE version > %s"
            for (found,) in cursor.execute(newer, (_FORMAT,)):
                raise too_new(self.url, found, _FORMAT)
            for (schema,) in cursor.execute(_EARLIER_SCHEMA, _EARLIER).fetchall():
                if cursor.execute(_IS_READABLE, (schema,)).fetchall() == [(True,)]:
                    self._earlier_schema = schema
        self._ready = True


@contextmanager
def _autocommitting(connection: psycopg.Connection[Any]) -> Iterator[None]:
    """It saves two round trips in three. The host gets its connection back as it lent it."""
    if connection.autocommit or not _is_idle(connection):
        yield
        return
    connection.autocommit = True
    try:
        yield
    finally:
        if _is_idle(connection):
            connection.autocommit = False
        else:  # It is broken or was interrupted, and the pool replaces it.
            connection.close()


def _is_idle(connection: psycopg.Connection[Any]) -> bool:
    return connection.pgconn.transaction_status == TransactionStatus.IDLE


@contextmanager
def _searching(connection: psycopg.Connection[Any], schema: str) -> Iterator[None]:
    """A transaction in which tables are looked for in this schema alone."""
    with connection.transaction():
        connection.execute("SELECT set_config('search_path', %s, true)", (schema,))
        yield
