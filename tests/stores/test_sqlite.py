import sqlite3
from contextlib import closing

import pytest

from rolebound.errors import ConflictError, StoreError
from rolebound.stores import SQLiteStore, open_store
from rolebound.testing.contracts import StoreContract
from tests.stores import support
from tests.stores.support import entry, fill


class TestContract(StoreContract):
    def make_store(self, folder):
        return SQLiteStore(folder / "new folder?#%20" / "journal.db")

    def reopen(self, store):
        return open_store(store.url)


def test_processes_race_from_the_first_open(tmp_path):
    support.check_processes_race_from_the_first_open(f"sqlite:///{tmp_path}/new/db")


def test_a_killed_writer_loses_nothing_acknowledged(tmp_path):
    support.check_a_killed_writer_loses_nothing_acknowledged(f"sqlite:///{tmp_path}/db")


def test_it_is_opened_when_it_is_used_and_again_after_closing(tmp_path):
    store = SQLiteStore(tmp_path / "db", sync="normal")
    store.close()
    assert not list(tmp_path.iterdir())
    entries = fill(store, 2)
    store.close()
    assert [path.name for path in tmp_path.iterdir()] == ["db"]
    assert store.read("r") == entries


def test_a_newer_format_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as connection:
        connection.execute("PRAGMA user_version = 2")
    before = (tmp_path / "db").read_bytes()
    with pytest.raises(StoreError, match="has format 2"):
        fill(SQLiteStore(tmp_path / "db"), 1)
    assert (tmp_path / "db").read_bytes() == before


def test_another_kind_of_file_is_an_error_and_no_conflict(tmp_path):
    (tmp_path / "notes").write_text("not a database " * 20)
    with pytest.raises(StoreError, match=r"notes.*not a database") as caught:
        SQLiteStore(tmp_path / "notes").append("r", entry(0))
    assert not isinstance(caught.value, ConflictError)


def test_an_unknown_sync_is_refused(tmp_path):
    with pytest.raises(StoreError, match="'off'"):
        SQLiteStore(tmp_path / "db", sync="off")
