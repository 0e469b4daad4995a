import errno
import json
import os
import random
from codecs import BOM_UTF8

import pytest

from rolebound.errors import StoreError
from rolebound.stores import JSONLinesStore, _lines, open_store
from rolebound.testing.contracts import StoreContract
from tests.stores import support
from tests.stores.support import entry, fill


class TestContract(StoreContract):
    def make_store(self, folder):
        return JSONLinesStore(folder / "new [folder]")

    def reopen(self, store):
        return open_store(store.url)


@pytest.fixture
def store(tmp_path):
    return JSONLinesStore(tmp_path)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "r.jsonl"


def test_processes_race_from_the_first_open(tmp_path):
    support.check_processes_race_from_the_first_open(f"jsonl:///{tmp_path}/new")


def test_a_killed_writer_loses_nothing_acknowledged(store):
    support.check_a_killed_writer_loses_nothing_acknowledged(store.url)


def test_any_json_tool_can_read_it(store, file):
    fill(store, 1)
    record = {"position": 0, "status": "running", "digest": "d", "body": {"n": 0, "é": 1}}
    assert json.loads(file.read_bytes()) == record


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b" \t\n\n"),
        lambda data: BOM_UTF8 + data,
        lambda data: BOM_UTF8 + b"\r\n" + data + b"  ",
        lambda data: data.rstrip(),
    ],
)
def test_a_file_saved_another_way_is_the_same_journal(store, file, resave):
    entries = fill(store, 3)
    file.write_bytes(resave(file.read_bytes()))
    assert [store.read("r", start) for start in range(5)] == [entries[n:] for n in range(5)]
    store.append("r", entry(3))
    assert store.read("r") == [*entries, entry(3)]


def test_a_record_torn_at_any_byte_is_recovered(store, file):
    entries = fill(store, 2)
    whole = file.read_bytes()
    first = whole.index(b"\n")
    for cut in range(len(whole) - 1):
        file.write_bytes(whole[:cut])
        left = entries[: cut >= first]
        assert store.read("r") == left
        store.append("r", entry(len(left)))
        assert store.read("r") == [*left, entry(len(left))]


def test_torn_bytes_are_set_aside(store, file):
    entries = fill(store, 1)
    file.write_bytes(file.read_bytes() + b'{"posi\0\0\0')
    store.append("r", entry(1))
    assert store.read("r") == [*entries, entry(1)]
    assert file.with_suffix(".torn").read_bytes() == b'{"posi\0\0\0'


@pytest.mark.parametrize(
    ("damage", "position"),
    [
        (lambda lines: [lines[0], b"garbage\n", lines[2]], 1),
        (lambda lines: [lines[0], lines[2]], 1),
        (lambda lines: [*lines[:2], *lines[1:]], 2),
        (lambda lines: [*lines[:2], lines[2][:-5] + b"\n"], 2),
        (lambda lines: [*lines[:2], lines[2][:-1] + b"x"], 2),
        (lambda lines: [lines[0], lines[1][:-1] + b" ", lines[2][:-1]], 1),
        (lambda lines: [b"".join(lines).decode().encode("utf-16")], 0),
        (lambda lines: [b"".join(lines).replace(b"\n", b"\r")], 0),
    ],
)
def test_other_damage_is_reported_with_its_position(store, file, damage, position):
    fill(store, 3)
    file.write_bytes(b"".join(damage(file.read_bytes().splitlines(keepends=True))))
    for start in (0, 1):
        with pytest.raises(StoreError, match=rf"r\.jsonl is damaged at position {position}"):
            store.read("r", start)


def test_a_reformatted_record_is_refused_with_the_reason(store, file):
    fill(store, 1)
    file.write_text(json.dumps(json.loads(file.read_bytes()), sort_keys=True) + "\n")
    with pytest.raises(StoreError, match="keys, types or spacing"):
        store.read("r")


def test_random_damage_gives_a_typed_error_or_every_entry(store, file):
    fill(store, 4)
    whole, rng = file.read_bytes(), random.Random(0)
    for _ in range(500):
        at = rng.randrange(len(whole))
        file.write_bytes(whole[:at] + rng.randbytes(1) + whole[at + 1 :])
        try:
            entries = store.read("r")
        except StoreError:
            continue
        assert [each.position for each in entries] == [0, 1, 2, 3]


@pytest.mark.parametrize("body", ["{\n}", "{\r}", "", "not json", '1,"position":5'])
def test_a_body_that_could_not_be_read_back_is_refused(store, body):
    with pytest.raises(StoreError, match="one line of JSON"):
        store.append("r", entry(0, body))


def test_the_end_of_a_journal_is_reached_without_reading_the_rest(store, file, monkeypatch):
    file.write_bytes(b"".join(_lines.encode(entry(position)) for position in range(2000)))
    decoded, decode = [], _lines._decode
    monkeypatch.setattr(_lines, "_decode", lambda line: decoded.append(line) or decode(line))
    store.append("r", entry(2000))
    assert store.read("r", 1999) == [entry(1999), entry(2000)]
    assert store.runs()[0].length == 2001
    assert len(decoded) < 10


def test_an_append_that_fails_leaves_nothing(store, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    entries = fill(store, 1)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StoreError, match="No space"):
        store.append("r", entry(1))
    assert store.read("r") == entries


@pytest.mark.parametrize(("text", "reason"), [("2\r\n", "has format 2"), ("two", "is damaged")])
def test_an_unknown_format_is_refused_untouched(store, tmp_path, text, reason):
    (tmp_path / "rolebound-format").write_text(text)
    with pytest.raises(StoreError, match=reason):
        store.append("r", entry(0))
    assert len(list(tmp_path.iterdir())) == 1
