import os
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rolebound.errors import WorkspaceError
from rolebound.ports import Change, Entry
from rolebound.stores import open_store
from rolebound.testing.contracts import WorkspaceContract
from rolebound.workspaces import FolderWorkspace, _contents

LARGE = b"x" * 101


class TestContract(WorkspaceContract):
    has_history = False

    def make_workspace(self, folder, files):
        workspace = FolderWorkspace(folder)
        for path, data in files.items():
            workspace.write(path, data)
        return workspace

    def reopen(self, workspace):
        return FolderWorkspace(workspace.root)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "study [1]"
    root.mkdir()
    (root / "notes").write_bytes(b"one")
    (root / "large").write_bytes(LARGE)
    return root


@pytest.fixture
def workspace(root):
    return FolderWorkspace(root, copy_limit=100)


@pytest.fixture
def start(workspace):
    workspace.claim("run")
    return workspace.begin("run").snapshot.tree


def changes(workspace):
    now = workspace.snapshot()
    return workspace.diff(now.head_tree, now.tree)


def kept(root):
    return sorted(copy.read_bytes() for copy in (root / ".rolebound/objects").iterdir())


def test_a_missing_folder_is_named(root, workspace):
    with pytest.raises(WorkspaceError, match=r"no folder.*absent"):
        FolderWorkspace(root / "absent")
    shutil.rmtree(root)
    with pytest.raises(WorkspaceError, match="study"):
        workspace.snapshot()


def test_asking_who_holds_it_writes_nothing(root, workspace):
    assert workspace.holder() is None
    assert not (root / ".rolebound").exists()


def test_of_racing_claims_one_wins(root):
    with ThreadPoolExecutor(8) as pool:
        winners = set(pool.map(lambda run: FolderWorkspace(root).claim(run), "abcdefgh"))
    assert winners == {FolderWorkspace(root).holder()}


def test_its_own_state_is_no_change(workspace, start):
    open_store(workspace.default_store()).append("run", Entry(0, "running", "{}", ""))
    workspace.save(start, "work")
    assert not changes(workspace)
    with pytest.raises(WorkspaceError, match="own state"):
        workspace.write(".rolebound/claim", b"")


def test_an_excluded_store_is_no_change(root, workspace):
    workspace.begin("run", exclude=[str(root / "runs.db")])
    store = open_store(f"sqlite:///{root}/runs.db")
    store.append("run", Entry(0, "running", "{}", ""))
    assert (root / "runs.db-wal").exists()
    assert not changes(workspace)


@pytest.mark.parametrize("name", ["notes", "large"])
def test_an_edit_that_keeps_the_size_and_time_is_seen(root, workspace, start, name):
    file, trees = root / name, set()
    before = file.stat()
    for letter in b"abcdefghij":
        file.write_bytes(bytes([letter]) * before.st_size)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        trees.add(workspace.snapshot().tree)
    assert len(trees) == 10


def test_a_file_is_read_again_until_the_clock_has_moved_on(root, workspace, monkeypatch):
    read, chunks, utime = [], _contents._chunks, os.utime
    monkeypatch.setattr(_contents, "_chunks", lambda path: read.append(path.name) or chunks(path))
    written = (root / "large").stat().st_ctime_ns
    for now, reads in ((written, 2), (written + 10**9, 1)):
        monkeypatch.setattr(os, "utime", lambda path, now=now: utime(path, ns=(now, now)))
        read.clear()
        workspace.snapshot()
        FolderWorkspace(root, copy_limit=100).snapshot()
        assert read.count("large") == reads


@pytest.mark.parametrize("damage", [b"{", b"[]", b"\xff"])
def test_a_damaged_cache_changes_nothing(root, workspace, start, damage):
    (root / ".rolebound/fingerprints.json").write_bytes(damage)
    assert workspace.snapshot().tree == start


def test_a_large_file_is_hashed_in_constant_memory_and_not_copied(root, workspace):
    os.truncate(root / "large", 64 << 20)
    tracemalloc.start()
    try:
        workspace.snapshot()
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()
    assert kept(root) == [b"one"]


def test_a_large_file_can_be_read_until_it_changes(root, workspace, start):
    assert workspace.read(start, ["large"]) == {"large": LARGE}
    (root / "large").write_bytes(LARGE * 2)
    with pytest.raises(WorkspaceError, match=r"large has changed.*over 100 bytes"):
        workspace.read(start, ["large"])


def test_a_restore_that_cannot_finish_changes_nothing(root, workspace, start):
    (root / "large").write_bytes(LARGE * 2)
    (root / "notes").write_bytes(b"two")
    with pytest.raises(WorkspaceError, match="no copy"):
        workspace.restore(start, ["notes", "large"])
    assert (root / "large").read_bytes() == LARGE * 2
    assert (root / "notes").read_bytes() == b"two"


def test_a_restore_keeps_what_it_replaces_whatever_its_size(root, workspace, start):
    (root / "output").write_bytes(LARGE * 3)
    (root / "notes").write_bytes(b"two")
    saved = workspace.save(workspace.snapshot().tree, "work")
    assert "output was too large to copy" in saved.recover
    assert (root / saved.ref / "notes").read_bytes() == b"two"

    workspace.restore(start, ["notes", "output"])
    assert not changes(workspace)
    (replaced,) = (root / ".rolebound").glob("runs/run/saved/replaced-*")
    assert (replaced / "output").read_bytes() == LARGE * 3
    workspace.restore(saved.tree, ["notes", "output"])
    assert workspace.snapshot().tree == saved.tree


def test_a_file_and_a_folder_can_change_places(root, workspace, start):
    (root / "notes").unlink()
    workspace.write("notes/deep/inner", b"")
    folder = workspace.snapshot().tree
    workspace.restore(start, ["notes"])
    assert workspace.snapshot().tree == start
    workspace.restore(folder, ["notes/deep/inner"])
    assert workspace.snapshot().tree == folder


def test_a_restore_does_not_replace_what_it_could_not_save(root, workspace, start):
    (root / "notes").unlink()
    os.mkfifo(root / "notes")
    with pytest.raises(WorkspaceError, match="unsaved"):
        workspace.restore(start, ["notes"])
    assert (root / "notes").is_fifo()


def test_a_restored_file_is_as_private_as_it_was(root, workspace, start):
    (root / "notes").chmod(0o600)
    (root / "notes").write_bytes(b"two")
    workspace.restore(start, ["notes"])
    assert (root / "notes").stat().st_mode & 0o777 == 0o600


def test_links_and_modes_are_content(root, workspace, start):
    (root / "notes").chmod(0o755)
    (root / "loop").symlink_to(".")
    assert changes(workspace) == [Change("loop", "added"), Change("notes", "modified")]
    with workspace.checkout(workspace.snapshot().tree) as copy:
        assert os.readlink(f"{copy.folder}/loop") == "."
        assert os.access(f"{copy.folder}/notes", os.X_OK)
    assert not Path(copy.folder).exists()


def test_a_link_out_is_reported_and_never_followed(root, workspace, start, tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/a.xml").write_text("theirs")
    (root / "out").symlink_to(tmp_path / "theirs")
    now = workspace.snapshot()
    assert workspace.files(now.tree) == ["large", "notes", "out"]
    assert now.uncovered == ("out links out of the folder, and is not followed.",)
    assert workspace.locate("out/a.xml") == str(tmp_path / "theirs/a.xml")
    with pytest.raises(WorkspaceError, match="link"):
        workspace.write("out/a.xml", b"")
    with workspace.checkout(now.tree) as copy:
        assert not copy.take("out/*.xml", 100)
        with pytest.raises(WorkspaceError, match="outside"):
            copy.put("out/a.xml", b"")
    workspace.restore(start, ["out", "out/a.xml"])
    assert (tmp_path / "theirs/a.xml").read_text() == "theirs"


def test_what_cannot_be_covered_is_said(root, workspace, start):
    os.mkfifo(root / "pipe")
    workspace.write(".git/index", b"")
    now = workspace.snapshot()
    assert now.tree == start
    assert [sentence.split()[0] for sentence in now.uncovered] == [".git", "pipe"]


def test_any_file_name_survives(root, workspace, start):
    name = os.fsdecode(b"caf\xe9 \n-rf")
    (root / name).write_bytes(b"1")
    tree = workspace.snapshot().tree
    assert FolderWorkspace(root).read(tree, [name]) == {name: b"1"}


def test_damaged_state_is_never_taken_for_content(root, workspace, start):
    (copy,) = (root / ".rolebound/objects").iterdir()
    copy.write_bytes(b"eno")
    with pytest.raises(WorkspaceError, match="copy of notes is damaged"):
        workspace.read(start, ["notes"])
    (root / f".rolebound/runs/run/trees/{start}.json").write_text("{}")
    with pytest.raises(WorkspaceError, match="no sound record"):
        FolderWorkspace(root).files(start)


def test_forgetting_a_run_drops_only_what_no_other_needs(root, workspace, start):
    (root / "notes").write_bytes(b"two")
    workspace.release("run")
    second = workspace.begin("second").snapshot.tree
    workspace.forget("run")
    assert kept(root) == [b"two"]
    workspace.forget("second")
    assert kept(root) == []
    assert workspace.read(workspace.begin("third").snapshot.tree, ["notes"]) == {"notes": b"two"}
    assert workspace.snapshot().tree == second
