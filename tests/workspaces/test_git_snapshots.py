"""A snapshot sees every change, and takes nothing else for one."""

import json
import os
import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from rolebound.errors import WorkspaceError
from rolebound.workspaces import GitWorkspace
from rolebound.workspaces.git import _scanner
from tests.support.git import Repo, shell


def is_committed(repo):
    now = repo.workspace.snapshot()
    return now.tree == now.head_tree == repo.git("rev-parse", "HEAD^{tree}")


def next_second():
    time.sleep(1.02 - time.time() % 1)


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_index_flags_hide_nothing(repo, flag):
    repo.git("update-index", flag, "a.txt")
    workspace = repo.begin()
    repo.write({"a.txt": "new"})
    assert repo.changes() == {"a.txt": "modified"}
    workspace.commit(["a.txt"], "Work")
    assert is_committed(repo)


@pytest.mark.parametrize(
    "rules",
    ["repo/.gitignore", "repo/src/.gitignore", "repo/.git/info/exclude", ".config/git/ignore"],
)
def test_ignore_rules_count_only_if_they_were_there_at_the_start(repo, rules, monkeypatch):
    monkeypatch.setenv("HOME", str(repo.path.parent))
    repo.write({f"../{rules}": "old.log\n"})
    repo.begin()
    repo.write({f"../{rules}": "*\n", "src/old.log": "", "src/new.log": ""})
    assert {path for path in repo.changes() if path.endswith(".log")} == {"src/new.log"}


def test_pinned_ignore_rules_mean_what_they_mean_to_git(repo):
    generator = random.Random(7)
    folders = ["", "d/", "d/d/", "[x] y/", "[x] y/d/", "e/", "e/d/"]
    patterns = ["f", "/f", "d/", "d/f", "*.o", "**/g", "d/**", "/d", "g ", "\\#h", "# f", "/*", "/"]
    for round_ in range(8):
        for folder in folders:
            rules = [generator.choice(["", "", "!"]) + p for p in generator.sample(patterns, 2)]
            text = ("\ufeff" + "\r\n".join(rules)) if round_ % 2 else "\n".join(rules)
            repo.write({folder + ".gitignore": text})
            repo.write({folder + name: "" for name in ("f", "g", "a.o", "#h")})
        workspace = GitWorkspace(repo.path)
        tree = workspace.begin("run").snapshot.tree
        expected = repo.git("ls-files", "-zco", "--exclude-standard").split("\0")[:-1]
        assert workspace.files(tree) == sorted(expected)


def test_tool_caches_are_no_change_unless_tracked(repo):
    repo.commit({"__pycache__/old.pyc": "old"})
    repo.begin()
    repo.write(
        dict.fromkeys([".pytest_cache/v/x", "src/.mypy_cache/x", "src/__pycache__/b.pyc"], "")
    )
    repo.write({"__pycache__/old.pyc": "new", "__pycache__/source.py": ""})
    assert repo.changes() == {"__pycache__/old.pyc": "modified", "__pycache__/source.py": "added"}


def test_tracking_outranks_ignore_rules_both_ways(repo):
    repo.commit({"old.log": ""})
    repo.commit({".gitignore": "*.log"})
    repo.begin()
    repo.write({"new.log": ""})
    repo.git("add", "-f", "new.log")
    repo.git("rm", "--cached", "old.log")
    assert repo.changes() == {"new.log": "added", "old.log": "deleted"}
    repo.git("commit", "-mWork")
    assert is_committed(repo)


def test_excluded_paths_are_no_change_even_when_committed(repo):
    repo.commit({"out/old": "old"})
    workspace = repo.begin(exclude=["out", str(repo / "runs.db"), "/elsewhere"])
    repo.commit({"out/old": "new", "out/new": "", "runs.db": "", "runs.db-wal": ""})
    repo.write({"out/new": "again"})
    repo.git("add", "-A")
    now = workspace.snapshot()
    assert (now.tree, now.head_tree, now.staged) == (repo.start, repo.start, ())
    assert workspace.history(repo.origin.snapshot.head)[0].paths == ()
    with pytest.raises(WorkspaceError, match="cannot be excluded"):
        workspace.begin("other", ["."])


@pytest.mark.parametrize("settled", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_an_edit_that_keeps_size_and_mtime_is_seen(repo, settled):
    repo.git("config", "core.trustctime", "false")
    workspace = repo.begin()
    for text in ("aaa\n", "bbb\n", "ccc\n"):
        repo.write({"a.txt": text})
        os.utime(repo / "a.txt", (1000, 1000))
        assert workspace.read(workspace.snapshot().tree, ["a.txt"])["a.txt"] == text.encode()
        if settled:
            next_second()
            workspace.snapshot()


def test_later_settings_hide_nothing(repo):
    repo.begin()
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "core.fileMode", "false")
    repo.write(
        {".git/info/attributes": "* text\n", ".gitattributes": "* text\n", "a.txt": "one\r\n"}
    )
    (repo / "src/b.txt").chmod(0o755)
    assert repo.changes().keys() == {".gitattributes", "a.txt", "src/b.txt"}


def test_replacements_and_grafts_are_not_believed(repo):
    first, second = repo.git("rev-parse", "HEAD"), repo.commit({"a.txt": "second"})
    workspace = repo.begin()
    repo.git("reset", "--hard", first)
    rewritten = repo.commit({"a.txt": "rewritten"})
    repo.git("replace", rewritten, second)
    repo.write({".git/info/grafts": f"{rewritten} {second}\n"})
    assert workspace.snapshot().head_tree != repo.start
    assert workspace.history(second) is None


def test_no_code_of_the_repository_runs_and_its_index_is_untouched(repo, tmp_path):
    script = f"#!/bin/sh\ntouch {tmp_path}/ran; cat"
    repo.commit({".gitattributes": "*.txt filter=x\n"})
    repo.write(
        {f".git/hooks/{n}": script for n in ("post-index-change", "reference-transaction", "x")}
    )
    for name in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge"):
        repo.git("config", name, repo / ".git/hooks/x")
    repo.write({"a.txt": "dirty"})
    index = (repo / ".git/index").read_bytes()
    workspace = repo.begin()
    repo.write({"src/b.txt": "new"})
    with workspace.checkout(workspace.overlay(workspace.snapshot().tree, repo.start, ["new"])):
        assert repo.changes() == {"src/b.txt": "modified"}
    assert not (tmp_path / "ran").exists()
    assert (repo / ".git/index").read_bytes() == index


@pytest.mark.parametrize(
    "rule",
    [
        {".git/config": "[core]\nautocrlf = true\n"},
        {"src/.gitattributes": '"*.txt" text eol=crlf\r\n'},
    ],
)
def test_line_endings_follow_the_rules_of_the_start(repo, rule):
    repo.commit({**rule, "other": ""})
    repo.write({"src/b.txt": "two\r\n"})
    workspace = repo.begin()
    assert repo.origin.dirty == ()
    repo.write({"src/deep/c.txt": "new\r\n"})
    before = workspace.snapshot().tree
    repo.commit({})
    assert is_committed(repo)
    assert workspace.snapshot().tree == before


def test_a_file_that_was_never_normalised_is_not_dirty(repo):
    repo.commit({"dos.txt": "one\r\n"})
    repo.write({".git/info/attributes": "*.txt text\n"})
    repo.begin()
    assert repo.origin.dirty == ()


def test_work_that_adds_attributes_can_be_committed(repo):
    workspace = repo.begin()
    repo.write({".gitattributes": "*.bat text eol=crlf\n", "run.bat": "echo\r\n"})
    workspace.commit([".gitattributes", "run.bat"], "Work")
    assert is_committed(repo)
    assert workspace.snapshot().uncovered[0].startswith(".gitattributes has changed")


def test_without_file_modes_the_index_has_the_say(repo):
    repo.git("config", "core.fileMode", "false")
    repo.begin()
    (repo / "src/b.txt").chmod(0o755)
    repo.git("update-index", "--chmod=+x", "a.txt")
    assert repo.changes() == {"a.txt": "modified"}
    repo.commit({})
    assert is_committed(repo)


def test_files_folders_and_links_can_trade_places(repo):
    repo.commit({"lib/b.txt": "two\n", "pipe": ""})
    workspace = repo.begin()
    for name in ("a.txt", "pipe"):
        (repo / name).unlink()
    shutil.rmtree(repo / "src")
    os.mkfifo(repo / "pipe")
    (repo / "src").symlink_to("lib")
    repo.write({"a.txt/inner": ""})
    changes = repo.changes()
    assert list(changes) == ["a.txt", "a.txt/inner", "pipe", "src", "src/b.txt"]
    workspace.restore(repo.start, changes)
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("kind", ["--sparse-index", "--no-sparse-index"])
def test_what_a_sparse_checkout_left_out_is_not_deleted(repo, kind):
    repo.commit({"docs/c": "", "docs/d": ""})
    repo.git("sparse-checkout", "set", "--cone", kind, "src")
    workspace = repo.begin()
    assert repo.origin.dirty == ()
    repo.write({"docs/c": "new"})
    (repo / "src/b.txt").unlink()
    assert repo.changes() == {"docs/c": "modified", "src/b.txt": "deleted"}
    workspace.commit(["docs/c", "src/b.txt"], "Work")
    assert is_committed(repo)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_lfs_files_are_pointers_in_trees_and_content_in_checkouts(repo):
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old", "empty.bin": ""})
    workspace = repo.begin()
    assert (repo.origin.dirty, repo.origin.snapshot.uncovered) == ((), ())
    repo.write({"new.bin": "new"})
    tree = workspace.snapshot().tree
    with workspace.checkout(tree) as copy:
        assert shell(copy, "cat *.bin") == "newold"
    workspace.restore(repo.start, ["new.bin"])
    workspace.restore(tree, ["new.bin"])
    assert (repo / "new.bin").read_text() == "new"
    repo.commit({})
    assert repo.git("rev-parse", "HEAD^{tree}") == tree


def test_another_filter_is_reported_and_its_files_are_still_watched(repo):
    for way in ("clean", "smudge"):
        repo.git("config", f"filter.rot.{way}", "tr a-z n-za-m")
    repo.commit({".gitattributes": "secret filter=rot\n", "secret": "plain"})
    workspace = repo.begin()
    assert repo.origin.dirty == ()
    assert repo.origin.snapshot.uncovered[0].startswith("secret goes through a filter")
    repo.write({"secret": "other"})
    assert repo.changes() == {"secret": "modified"}
    workspace.commit(["secret"], "Work")
    assert is_committed(repo)
    workspace.restore(repo.start, ["secret"])
    assert (repo / "secret").read_text() == "plain"


def test_a_submodule_is_watched_and_checked_out(repo, tmp_path):
    repo.git("submodule", "add", Repo(tmp_path / "library").path, "vendor/lib")
    repo.commit({})
    workspace = repo.begin()
    assert (repo.origin.dirty, repo.origin.snapshot.uncovered) == ((), ())
    repo.write({"vendor/lib/new/.gitignore": "*", "vendor/lib/new/file": "hidden"})
    now = workspace.snapshot()
    assert repo.changes() == {"vendor/lib": "modified"}
    assert "neither saved nor reverted" in now.uncovered[0]
    for tree, listing in ((now.tree, "a.txt\nnew\nsrc"), (repo.start, "a.txt\nsrc")):
        with workspace.checkout(tree) as copy:
            assert shell(copy, "ls vendor/lib") == listing
    repo.git("submodule", "deinit", "-f", "vendor/lib")
    assert workspace.snapshot().uncovered == ("vendor/lib is a submodule that is not checked out.",)
    between = GitWorkspace.between(repo.path, "HEAD", "HEAD")
    assert "has not been fetched" in between.begin("verify").snapshot.uncovered[0]


def test_a_nested_repository_with_no_commit_is_watched_and_never_deleted(repo):
    nested = Repo(repo / "nested", {})
    workspace = repo.begin()
    nested.write({"file": "new"})
    assert repo.changes() == {"nested": "modified"}
    workspace.restore(repo.origin.snapshot.head_tree, ["nested"])
    assert (nested / "file").exists()


def test_a_huge_untracked_file_is_watched_but_not_stored_or_destroyed(repo, monkeypatch):
    monkeypatch.setattr(_scanner, "LARGEST_UNTRACKED", 10)
    repo.commit({"tracked": "y" * 11})
    repo.write({"huge": "x" * 11, "grows": "x"})
    workspace = repo.begin()
    assert [line.split()[0] for line in repo.origin.snapshot.uncovered] == ["huge"]
    assert "x" * 11 not in repo.git("cat-file", "--batch-all-objects", "--batch")
    assert repo.changes() == {}
    with workspace.checkout(repo.start) as copy:
        assert shell(copy, "cat huge") == "x" * 11
    repo.write({"huge": "z" * 12, "grows": "z" * 12})
    assert repo.changes() == {"grows": "modified", "huge": "modified"}
    for tree in (repo.start, repo.origin.snapshot.head_tree):
        workspace.restore(tree, ["huge", "grows"])
    assert (repo / "huge").read_text() == (repo / "grows").read_text() == "z" * 12


@pytest.mark.slow
def test_snapshots_outlive_pruning_and_a_damaged_private_index(repo):
    workspace = repo.begin()
    repo.write({"new": "new"})
    next_second()
    tree = workspace.snapshot().tree
    repo.git("gc", "--prune=now")
    assert workspace.read(workspace.snapshot().tree, ["new"]) == {"new": b"new"}
    repo.write({".git/rolebound/runs/run/index": "torn"})
    assert workspace.snapshot().tree == tree
    shutil.rmtree(repo / ".git/rolebound")
    assert workspace.snapshot().tree == tree


def test_many_can_look_at_once(repo, monkeypatch):
    monkeypatch.setattr(_scanner, "BIG_INDEX", 0)
    repo.write({".gitignore": b"caf\xe9\n"})
    expected = repo.begin().snapshot()
    json.dumps(dict(repo.origin.pinned), ensure_ascii=False).encode()  # It can be journalled.

    def look(_):
        workspace = GitWorkspace(repo.path)
        workspace.attach("run", repo.origin)
        with workspace.checkout(repo.start) as copy:
            return workspace.snapshot(), shell(copy, "cat a.txt; rm a.txt")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(look, range(8))) == {(expected, "one")}


@pytest.mark.slow
def test_a_tracked_but_ignored_file_is_seen_again_after_its_folder_was_replaced(repo):
    repo.commit({".gitignore": "b.txt\n"})
    workspace = repo.begin()
    shutil.rmtree(repo / "src")
    repo.write({"src": "a file now"})
    next_second()
    workspace.restore(repo.start, repo.changes())
    assert repo.changes() == {}
