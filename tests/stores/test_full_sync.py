"""On macOS only F_FULLFSYNC reaches the disk. These see that it is asked for."""

import errno
import fcntl
import os
import sys
from types import SimpleNamespace

import pytest

from rolebound import _disk
from rolebound.roles.spec.records.graph import fingerprint
from rolebound.roles.spec.records.writer import Writer
from rolebound.stores import JSONLinesStore, SQLiteStore
from tests.stores.support import fill


@pytest.fixture
def macos(monkeypatch):
    """The inodes that were synced, in each way."""
    synced = SimpleNamespace(fully=[], plainly=[], is_supported=True)

    def control(descriptor, command):
        assert command == fcntl.F_FULLFSYNC
        if not synced.is_supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")
        synced.fully.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(_disk, "sys", SimpleNamespace(**vars(sys) | {"platform": "darwin"}))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda file: synced.plainly.append(os.fstat(file).st_ino))
    return synced


@pytest.mark.parametrize("is_supported", [True, False])
def test_journals_shelves_and_their_folders_are_synced_as_far_as_they_can_be(
    macos, tmp_path, is_supported
):
    macos.is_supported = is_supported
    store = JSONLinesStore(tmp_path)
    fill(store, 1)
    store.put("r", "k", b"v")
    written = {(tmp_path / name).stat().st_ino for name in (".", "r.jsonl", "r.shelf", "r.shelf/k")}
    assert written <= set(macos.fully if is_supported else macos.plainly)


@pytest.mark.parametrize(("sync", "at_each_commit"), [("full", 1), ("normal", 0)])
def test_sqlite_is_told_to_sync_fully(tmp_path, sync, at_each_commit):
    store = SQLiteStore(tmp_path / "db", sync)
    assert store._query("PRAGMA fullfsync") == [(at_each_commit,)]
    assert store._query("PRAGMA checkpoint_fullfsync") == [(1,)]


def test_the_spec_workers_copy_is_synced_fully_before_its_original_may_go(macos, tmp_path):
    (tmp_path / "out.csv").write_text("1\n")
    writer = Writer(SimpleNamespace(root=str(tmp_path)), "store/", "project", author=None)
    copy = tmp_path / writer.keep(fingerprint(str(tmp_path), "out.csv")).path
    assert copy.read_text() == "1\n"
    assert {copy.stat().st_ino, copy.parent.stat().st_ino} <= set(macos.fully)
