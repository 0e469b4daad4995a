"""What every store promises."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rolebound._store_urls import store_path
from rolebound.errors import ConflictError
from rolebound.ports import Entry, RunInfo, Store

_NAMES = ["a", "A", "a/b", "a%2Fb", "..", "../up", "-x", "it's; a name", "größe 実行", "a.jsonl"]


def _entry(position: int, status: str = "running", body: str = "{}") -> Entry:
    return Entry(position, status, body, f"{position:064x}")


def _fill(store: Store, run_id: str, length: int) -> list[Entry]:
    entries = [_entry(position, body=f'{{"n":{position}}}') for position in range(length)]
    for entry in entries:
        store.append(run_id, entry)
    return entries


class StoreContract:
    """Inherit from this in a class named `Test...`, and supply `make_store`."""

    def make_store(self, folder: Path) -> Store:
        """Make the store to test.

        Args:
            folder: An empty folder, to be used if need be.

        Returns:
            An empty store.
        """
        raise NotImplementedError

    def reopen(self, store: Store) -> Store:
        """Open a store again. Override this if the store is durable.

        Args:
            store: One that `make_store` gave.

        Returns:
            The same store as another process would see it.
        """
        return store

    @pytest.fixture
    def store(self, tmp_path: Path) -> Iterator[Store]:
        store = self.make_store(tmp_path)
        yield store
        getattr(store, "close", lambda: None)()

    def test_an_empty_store_has_nothing(self, store: Store) -> None:
        assert not store.read("r")
        assert not store.runs()
        assert not store.keys("r")
        assert store.get("r", "k") is None
        store.delete("r")

    def test_a_store_on_disk_says_where_it_is(self, store: Store, tmp_path: Path) -> None:
        _fill(store, "r", 1)
        if any(tmp_path.iterdir()):
            path = store_path(store)
            advice = "Give it a `url` of the form SCHEME:///PATH, with its absolute path."
            if not path:  # The url is optional, and no loss if the store lies outside the project.
                pytest.skip(f"Inside a project, a run would take this store for work. {advice}")
            assert Path(path).exists(), advice

    def test_what_was_written_is_there_for_the_next_reader(self, store: Store) -> None:
        entries = _fill(store, "r", 12)
        store.put("r", "k", b"v")
        again = self.reopen(store)
        assert list(again.read("r")) == entries
        assert again.get("r", "k") == b"v"

    def test_any_range_can_be_read(self, store: Store) -> None:
        entries = _fill(store, "r", 4)
        for start in range(6):
            for stop in (None, *range(6)):
                assert list(store.read("r", start, stop)) == entries[start:stop]

    def test_what_was_read_does_not_change_afterwards(self, store: Store) -> None:
        entries = _fill(store, "r", 1)
        read = store.read("r")
        store.append("r", _entry(1))
        assert list(read) == entries

    def test_a_body_comes_back_byte_for_byte(self, store: Store) -> None:
        bodies = [
            ' { "b" : 1.0 ,\t"a":1e3, "a":-0 } ',
            '{"text":"é e\u0301 \\u00e9 😀 \u2028 \x85 \ufeff \\n \\u0000 \\ud800 \\/"}',
            '{"body":"}","position":7}',
            '"' + "x" * 300_000 + '"',
            "null",
        ]
        for position, body in enumerate(bodies):
            store.append("r", _entry(position, body=body))
        assert [entry.body for entry in self.reopen(store).read("r")] == bodies

    @pytest.mark.parametrize("position", [-1, 0, 1, 3])
    def test_only_the_next_position_is_taken(self, store: Store, position: int) -> None:
        entries = _fill(store, "r", 2)
        with pytest.raises(ConflictError):
            store.append("r", _entry(position, "failed"))
        assert list(store.read("r")) == entries
        store.append("r", _entry(2))

    def test_the_same_entry_from_a_second_writer_is_a_conflict(self, store: Store) -> None:
        store.append("r", _entry(0))
        with pytest.raises(ConflictError):
            self.reopen(store).append("r", _entry(0))

    def test_a_refused_first_entry_leaves_no_run(self, store: Store) -> None:
        with pytest.raises(ConflictError):
            store.append("r", _entry(1))
        assert not store.runs()

    def test_of_racing_writers_exactly_one_wins_each_position(self, store: Store) -> None:
        def race(writer: int) -> list[Entry]:
            mine, won = self.reopen(store) if writer % 2 else store, []
            for position in range(15):
                try:
                    mine.append("r", entry := _entry(position, body=str(writer)))
                except ConflictError:
                    continue
                won.append(entry)
            return won

        with ThreadPoolExecutor(4) as pool:
            won = sorted(entry for entries in pool.map(race, range(4)) for entry in entries)
        assert [entry.position for entry in won] == list(range(15))
        assert list(store.read("r")) == won

    def test_runs_are_listed_by_id_with_their_last_status(self, store: Store) -> None:
        _fill(store, "b", 2)
        store.append("b", _entry(2, "complete"))
        _fill(store, "a", 1)
        store.put("only a shelf", "k", b"")
        assert list(store.runs()) == [RunInfo("a", "running", 1), RunInfo("b", "complete", 3)]
        assert list(store.runs("running")) == [RunInfo("a", "running", 1)]

    def test_a_value_is_kept_and_replaced(self, store: Store) -> None:
        for data in (bytes(range(256)) * 4096, b"\r\n", b""):
            store.put("s", "k", data)
            assert store.get("s", "k") == data
        assert list(store.keys("s")) == ["k"]
        assert store.get("another", "k") is None

    def test_names_are_only_names(self, store: Store) -> None:
        for name in _NAMES:
            store.append(name, _entry(0))
            store.put(name, name, name.encode())
            store.put("shared", name, b"")
        assert [run.run_id for run in store.runs()] == sorted(_NAMES)
        assert sorted(store.keys("shared")) == sorted(_NAMES)
        assert [store.get(name, name) for name in _NAMES] == [name.encode() for name in _NAMES]

    def test_delete_drops_one_journal_and_its_shelf(self, store: Store) -> None:
        for name in ("r", "r2"):
            _fill(store, name, 2)
            store.put(name, "k", b"v")
        store.delete("r")
        assert list(store.runs()) == [RunInfo("r2", "running", 2)]
        assert (store.get("r", "k"), store.get("r2", "k")) == (None, b"v")
        store.append("r", _entry(0))
