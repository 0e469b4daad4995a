"""The short cuts that are taken in a large repository, tried on a small one."""

import os
import shutil
import time
from pathlib import Path

import pytest

from rolebound.workspaces import GitWorkspace
from rolebound.workspaces.git import _scanner, _scratch, _system
from rolebound.workspaces.git._scanner import Scanner
from tests.support.git import Repo, shell


@pytest.fixture(autouse=True)
def _every_index_is_big(monkeypatch):
    for module in (_scanner, _scratch):
        monkeypatch.setattr(module, "BIG_INDEX", 0)


@pytest.fixture
def hashed(monkeypatch):
    """The files that the scanner has had git read."""
    seen, add = set(), Scanner._add

    def noting(scanner, index, paths):
        seen.update(paths)
        add(scanner, index, paths)

    monkeypatch.setattr(Scanner, "_add", noting)
    return seen


def next_second():
    time.sleep(1.02 - time.time() % 1)


def settle(repo):
    """Have git write its index in a later second than any file."""
    next_second()
    repo.git("update-index", "-q", "--refresh", "--force-write-index", check=False)


def edit_in_disguise(file, data):
    times = file.stat()
    file.write_bytes(data)
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))


def saved(repo, path):
    assert path in repo.origin.dirty
    return repo.workspace.read(repo.origin.saved.tree, [path])[path]


def test_starting_reads_only_what_git_cannot_vouch_for(repo, hashed):
    names = ["clean", "assumed", "skipped", "edited", "staged", "unstaged", "disguised"]
    repo.commit(dict.fromkeys(names, "old") | {".gitignore": "*.log\n"})
    repo.git("update-index", "--assume-unchanged", "assumed")
    repo.git("update-index", "--skip-worktree", "skipped")
    repo.git("config", "core.trustctime", "false")
    repo.git("config", "core.checkStat", "minimal")
    repo.write(dict.fromkeys(["staged", "added.log", "intended"], "new"))
    repo.git("add", "-f", "staged", "added.log")
    repo.git("add", "-N", "intended")
    repo.git("rm", "--cached", "unstaged")
    settle(repo)
    repo.write(dict.fromkeys(["assumed", "skipped", "edited"], "new"))
    edit_in_disguise(repo / "disguised", b"new")
    index = (repo / ".git/index").read_bytes()

    repo.begin()
    changed = {"assumed", "skipped", "edited", "staged", "disguised", "added.log", "intended"}
    assert {saved(repo, path) for path in changed} == {b"new"}
    assert hashed == {*changed, "unstaged"}
    assert set(repo.origin.dirty) == hashed
    assert (repo / ".git/index").read_bytes() == index
    edit_in_disguise(repo / "clean", b"new")
    assert repo.changes() == {"clean": "modified"}


@pytest.mark.slow
@pytest.mark.parametrize("mtime", [None, 1000])
def test_an_edit_in_the_second_of_staging_is_saved(repo, mtime):
    next_second()
    repo.write({"a.txt": "old"})
    if mtime:
        os.utime(repo / "a.txt", (mtime, mtime))
    repo.commit({})
    edit_in_disguise(repo / "a.txt", b"new")
    if mtime:  # Git has no doubt of this one, so it can even write its index again.
        settle(repo)
    repo.begin()
    assert saved(repo, "a.txt") == b"new"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "content"),
    [("core.autocrlf=true", b"one\r\n"), ("filter.lie.clean=echo one", b"a day's work\n")],
)
def test_what_a_rule_that_is_gone_hid_from_git_is_saved(repo, setting, content):
    repo.write({"a.txt": content, ".git/info/attributes": "a.txt filter=lie\n"})
    next_second()
    repo.git("-c", setting, "add", "a.txt")
    (repo / ".git/info/attributes").unlink()
    assert repo.git("status", "--porcelain") == ""
    repo.begin()
    assert saved(repo, "a.txt") == content


@pytest.mark.slow
def test_an_index_that_is_forged_during_the_run_is_never_taken(repo):
    settle(repo)
    repo.begin()
    repo.write({"a.txt": "owe\n", ".git/info/attributes": "a.txt filter=lie\n"})
    next_second()
    repo.git("-c", "filter.lie.clean=echo one", "add", "a.txt")
    assert repo.git("status", "--porcelain") == ""
    shutil.rmtree(repo / ".git/rolebound/runs")
    assert repo.changes() == {"a.txt": "modified"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "update-index --split-index",
        "update-index --index-version 4",
        "update-index --untracked-cache",
        "sparse-checkout set --cone --sparse-index src",
        "sparse-checkout set --cone --no-sparse-index src",
        "read-tree --empty",
        "config filter.rot.clean cat",
        "config core.autocrlf true",
        "submodule add ../library vendor",
    ],
)
def test_every_kind_of_index_gives_the_start_that_reading_every_file_does(
    repo, command, monkeypatch
):
    Repo(repo / "../library")
    repo.git("remote", "add", "origin", repo.path)
    repo.commit({"docs/c": "", "tab\tand\n  ctime: 1:1\n": "", "dos": "one\r\n"})
    if "filter" in command:
        repo.commit({".gitattributes": "a.txt filter=rot\n"})
    repo.git(*command.split())
    settle(repo)
    repo.write({"src/b.txt": "new"})
    quick = GitWorkspace(repo.path).begin("run")
    monkeypatch.setattr(_scanner, "BIG_INDEX", 1 << 30)
    assert GitWorkspace(repo.path).begin("run") == quick
    assert "src/b.txt" in quick.dirty


def scratch_folder(repo):
    with repo.workspace.checkout(repo.start) as copy:
        shell(copy, f"chmod 500 src; ln -s {repo.path} link")
        return Path(copy.folder).parents[2]


def wait_until_empty(trash):
    deadline = time.monotonic() + 60
    while os.listdir(trash) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert os.listdir(trash) == []


def test_nobody_waits_for_the_copy_to_be_removed(repo, tmp_path, monkeypatch):
    gate = tmp_path / "gate"
    waiting = f"for _ in $(seq 3000); do test -e {gate} && break; sleep 0.02; done"
    monkeypatch.setattr(_system, "_EMPTY_IN_PARALLEL", f"{waiting}; {_system._EMPTY_IN_PARALLEL}")
    workspace, folder = repo.begin(), scratch_folder(repo)
    workspace.release("run")
    workspace.forget("run")
    assert (workspace.holder(), folder.exists()) == (None, True)
    gate.touch()
    wait_until_empty(repo / ".git/rolebound/trash")
    assert not folder.exists()
    assert repo.git("status", "--porcelain") == ""


def test_a_removal_that_was_killed_is_finished_by_the_next_run(repo, monkeypatch):
    monkeypatch.setattr(_system, "_EMPTY_IN_PARALLEL", "exit 137")
    workspace, folder = repo.begin(), scratch_folder(repo)
    workspace.release("run")
    (lock,) = (repo / ".git/rolebound/trash").glob("*/removing.lock")
    with _system.LocalSystem().lock(str(lock)):
        assert folder.exists()
    repo.begin().release("run")
    assert not folder.exists()
    assert os.listdir(repo / ".git/rolebound/trash") == []
