from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from rolebound.errors import ConflictError, StoreError
from rolebound.stores import open_store
from rolebound.testing.contracts import StoreContract
from tests.stores import support
from tests.stores.support import entry, fill
from tests.support.servers import empty_postgres, restart_postgres

psycopg = pytest.importorskip("psycopg")

from psycopg_pool import ConnectionPool  # noqa: E402

from rolebound.stores import PostgresStore  # noqa: E402

pytestmark = pytest.mark.slow


@pytest.fixture
def dsn():
    with empty_postgres() as dsn:
        yield dsn


@pytest.fixture(params=["dsn", "pool"])
def source(request, dsn):
    if request.param == "dsn":
        yield dsn
        return
    with ConnectionPool(dsn, kwargs={"row_factory": psycopg.rows.dict_row}, open=True) as pool:
        yield pool


class TestContract(StoreContract):
    @pytest.fixture(autouse=True)
    def _source(self, source):
        self.source = source

    def make_store(self, folder):
        return PostgresStore(self.source)

    def reopen(self, store):
        return PostgresStore(self.source)


@pytest.mark.parametrize("autocommit", [False, True])
def test_a_borrowed_connection_goes_back_as_it_came(dsn, autocommit):
    with ConnectionPool(dsn, min_size=1, kwargs={"autocommit": autocommit}, open=True) as pool:
        store = PostgresStore(pool)
        fill(store, 1)
        with pytest.raises(StoreError):
            store.put("r", "a\0key", b"")
        with pool.connection() as connection:
            assert connection.autocommit is autocommit
        assert pool.get_stats()["connections_num"] == 1


def test_a_pool_may_lend_a_connection_that_is_in_a_transaction(dsn):
    with ConnectionPool(dsn, check=lambda lent: lent.execute("SELECT"), open=True) as pool:
        fill(PostgresStore(pool), 2)
    assert len(PostgresStore(dsn).read("r")) == 2


def test_processes_race_from_the_first_open(dsn):
    support.check_processes_race_from_the_first_open(dsn)


def test_a_killed_writer_loses_nothing_acknowledged(dsn):
    support.check_a_killed_writer_loses_nothing_acknowledged(dsn)


def test_a_restart_in_the_middle_loses_and_doubles_nothing(source):
    store = PostgresStore(source)
    fill(store, 1)
    length = 1
    with ThreadPoolExecutor(1) as pool:
        restart = pool.submit(restart_postgres)
        while not restart.done():
            store.append("r", entry(length))
            length += 1
        restart.result()
    store.append("r", entry(length))
    assert [each.position for each in store.read("r")] == list(range(length + 1))


def lose_next_reply(store, monkeypatch):
    """The server acts on the next statement, but the connection drops before it can say so."""
    connect = store._connection

    @contextmanager
    def lossy():
        monkeypatch.undo()
        with connect() as connection:
            yield connection
        connection.close()
        raise psycopg.OperationalError("server closed the connection unexpectedly")

    monkeypatch.setattr(store, "_connection", lossy)


def test_a_lost_reply_does_not_double_an_entry(dsn, monkeypatch):
    store = PostgresStore(dsn)
    lose_next_reply(store, monkeypatch)
    store.append("r", entry(0))
    assert store.read("r") == [entry(0)]


def test_a_lost_reply_does_not_make_anothers_entry_ours(dsn, monkeypatch):
    PostgresStore(dsn).append("r", entry(0))
    store = PostgresStore(dsn)
    lose_next_reply(store, monkeypatch)
    with pytest.raises(ConflictError):
        store.append("r", entry(0))


def test_patience_runs_out(dsn, monkeypatch):
    store = PostgresStore(dsn, patience=0)
    lose_next_reply(store, monkeypatch)
    with pytest.raises(StoreError, match="closed the connection"):
        store.read("r")


def test_a_newer_format_is_refused_untouched(dsn):
    fill(PostgresStore(dsn), 1)
    with psycopg.connect(dsn, autocommit=True) as connection:
        connection.execute("UPDATE rolebound_format SET version = 2")
        with pytest.raises(StoreError, match="has format 2"):
            PostgresStore(dsn).delete("r")
        assert connection.execute("SELECT count(*) FROM rolebound_entries").fetchone() == (1,)


def test_a_wrong_database_is_named(dsn):
    with pytest.raises(StoreError, match="absent"):
        PostgresStore(f"{dsn}&dbname=absent").runs()


def test_the_password_is_in_neither_the_url_nor_an_error(dsn, monkeypatch):
    store, password = PostgresStore(dsn), psycopg.conninfo.conninfo_to_dict(dsn)["password"]
    entries = fill(store, 1)
    assert password not in store.url
    monkeypatch.setenv("PGPASSWORD", password)
    assert open_store(store.url).read("r") == entries
    with pytest.raises(StoreError, match="connection string") as caught:
        PostgresStore("postgresql://me:hunter2@[broken")
    assert "hunter2" not in str(caught.value)
