import pytest

from rolebound import stores
from rolebound.errors import ConflictError, StoreError
from rolebound.stores import MemoryStore, copy_run, open_store
from tests.stores.support import entry, fill


def test_a_run_moves_through_each_store_with_its_shelf(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = MemoryStore()
    entries = fill(source, 3)
    source.put("r", "output", b"\xff")
    fill(source, 1, "another")
    for url in ("sqlite:///a.db", "jsonl:///export", "memory:"):
        copy_run("r", source, source := open_store(url))
    assert (source.read("r"), source.get("r", "output")) == (entries, b"\xff")
    assert len(source.runs()) == 1
    assert (tmp_path / "export/r.jsonl").exists()


def test_copying_again_adds_only_what_is_new():
    source, target = MemoryStore(), MemoryStore()
    fill(target, 1)
    entries = fill(source, 3)
    for _ in range(2):
        copy_run("r", source, target)
        assert target.read("r") == entries


@pytest.mark.parametrize("source_length", [1, 3])
def test_a_target_that_went_its_own_way_is_refused_untouched(source_length):
    source, target = MemoryStore(), MemoryStore()
    fill(source, source_length)
    source.put("r", "k", b"")
    fill(target, 1)
    target.append("r", entry(1, '"its own"'))
    with pytest.raises(ConflictError, match="position 1"):
        copy_run("r", source, target)
    assert (len(target.read("r")), target.keys("r")) == (2, [])


def test_an_unknown_run_is_an_error():
    with pytest.raises(StoreError, match="no run 'r'"):
        copy_run("r", MemoryStore(), MemoryStore())


@pytest.mark.parametrize("url", ["", "runs.db", "sqlite:///", "sqlite://a", "my://me:hunter2@db"])
def test_a_url_that_names_no_store_is_refused(url):
    with pytest.raises(StoreError, match="sqlite:///FILE") as caught:
        open_store(url)
    assert "hunter2" not in str(caught.value)


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(stores, "RedisStore")
