"""Saving, restoring and committing lose nothing."""

import signal
import subprocess
import sys

import pytest

from rolebound.errors import WorkspaceError
from rolebound.workspaces.git import _commits, _locks
from tests.support.git import Repo


def paste(saved):
    subprocess.run(saved.recover, shell=True, check=True, cwd="/", capture_output=True)


def test_the_recover_command_brings_back_the_saved_files_and_no_others(tmp_path, home):
    repo = Repo(tmp_path / "it's here", {"a.txt": "one", "gone": "", "other": ""})
    work = {"a.txt": "work", "-n `x`/*": "new", "tool": "#!/bin/sh"}
    repo.write(work)
    (repo / "gone").unlink()
    workspace = repo.begin()
    workspace.restore(repo.origin.snapshot.head_tree, repo.origin.dirty)
    assert repo.git("status", "--porcelain") == ""
    workspace.release("run")
    repo.git("gc", "--prune=now")
    repo.write({"other": "later"})
    paste(repo.origin.saved)
    assert repo.changes() == {"other": "modified"}
    paste(workspace.save(repo.origin.snapshot.head_tree, "nothing"))
    assert repo.changes() == {"other": "modified"}


@pytest.mark.parametrize("autocrlf", ["true", "input"])
def test_saved_content_comes_back_byte_for_byte(repo, autocrlf):
    repo.git("config", "core.autocrlf", autocrlf)
    work = {"a.txt": b"mixed\r\nends\n", "unix": b"lf\n", "dos": b"crlf\r\n"}
    repo.write(work)
    workspace = repo.begin()
    repo.git("gc", "--prune=now")
    for bring_back in (
        lambda: workspace.restore(repo.start, work),
        lambda: paste(repo.origin.saved),
    ):
        workspace.restore(repo.origin.snapshot.head_tree, work)
        bring_back()
        assert {name: (repo / name).read_bytes() for name in work} == work


def test_content_that_is_only_staged_is_saved_too(repo):
    repo.write({"a.txt": "only staged\n"})
    repo.git("add", "a.txt")
    repo.write({"a.txt": "one\n"})
    workspace = repo.begin()
    assert repo.origin.dirty == repo.origin.snapshot.staged == ("a.txt",)
    assert "+only staged" in repo.git(*repo.origin.saved.recover.split()[-2:])
    workspace.forget("run")
    assert repo.git("for-each-ref", "refs/rolebound") == ""


def test_the_start_outlives_rewritten_history(repo):
    workspace = repo.begin()
    repo.write({"a.txt": "new"})
    repo.git("commit", "--amend", "-amOther")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    assert workspace.read(repo.start, ["a.txt"]) == {"a.txt": b"one\n"}
    assert workspace.history(repo.origin.snapshot.head) is None


def test_restore_first_saves_what_nobody_else_did(repo):
    repo.commit({".gitignore": "*.log\n"})
    workspace = repo.begin()
    repo.write({"a.txt": "staged words", "new/deep/file": ""})
    repo.git("add", "-A")
    repo.write({"a.txt": "typed words", "x.log": "ignored words"})
    workspace.restore(repo.start, ["a.txt", "x.log", "new/deep/file"], unstage=True)
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert not (repo / "new").exists()
    assert repo.git("log", "--all", "-p").count(" words") == 3


def test_restore_does_not_clear_its_way(repo):
    workspace = repo.begin()
    (repo / "a.txt").unlink()
    repo.write({"a.txt/precious": "", "src/b.txt": "new"})
    with pytest.raises(WorkspaceError, match=r"destroying a\.txt/precious"):
        workspace.restore(repo.start, ["a.txt", "src/b.txt"])
    assert repo.changes() == {"a.txt": "deleted", "a.txt/precious": "added"}


def test_a_commit_leaves_other_staged_files_staged(repo):
    workspace = repo.begin()
    repo.write({"theirs": "staged"})
    repo.git("add", "theirs")
    repo.write({"new": ""})
    (repo / "a.txt").unlink()
    workspace.commit(["new", "a.txt"], "# Not a comment\n\n:Body")
    assert repo.git("status", "--porcelain") == "A  theirs"
    assert repo.git("log", "-1", "--format=%an <%ae>") == "rolebound <rolebound@localhost>"
    (commit,) = workspace.history(repo.origin.snapshot.head)
    assert (commit.message, commit.paths) == ("# Not a comment\n\n:Body", ("a.txt", "new"))


def test_hooks_run_without_secrets_and_a_rejection_changes_nothing(repo, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "a secret value")
    repo.write({".git/hooks/pre-commit": '#!/bin/sh\necho "lint: key=[$SOME_API_KEY]"; exit 1'})
    workspace = repo.begin()
    repo.write({"a.txt": "new", "new": ""})
    with pytest.raises(WorkspaceError, match=r"lint: key=\[\]"):
        workspace.commit(["a.txt", "new"], "Work")
    assert repo.git("status", "--porcelain") == " M a.txt\n?? new"


def test_a_hook_may_format_files_and_the_users_identity_is_used(repo):
    repo.git("config", "user.name", "Someone")
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\necho tidy > a.txt; git add a.txt"})
    workspace = repo.begin()
    repo.write({"a.txt": "untidy"})
    workspace.commit(["a.txt"], "Work")
    assert repo.git("status", "--porcelain") == ""
    assert repo.git("log", "-1", "--format=%an") == "Someone"


def test_a_hook_that_hangs_is_ended(repo, monkeypatch):
    monkeypatch.setattr(_commits, "COMMIT_TIMEOUT", 0.5)
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nsleep 60", "a.txt": "new"})
    with pytest.raises(WorkspaceError, match="timed out"):
        repo.begin().commit(["a.txt"], "Work")
    assert not (repo / ".git/index.lock").exists()


@pytest.mark.parametrize("message", [" \n", "a\0b"])
def test_a_message_that_git_cannot_take_is_refused(repo, message):
    with pytest.raises(WorkspaceError, match="commit message"):
        repo.begin().commit(["a.txt"], message)


def test_history_lists_merges_and_empty_commits(repo):
    workspace = repo.begin()
    repo.git("checkout", "-qb", "side")
    repo.commit({"side": ""}, "Side")
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "--no-commit", "side")
    repo.commit({"slipped in": ""}, "Merge")
    repo.git("commit", "--allow-empty", "-mEmpty")
    history = [(c.message, c.paths) for c in workspace.history(repo.origin.snapshot.head)]
    assert history == [("Side", ("side",)), ("Merge", ("slipped in",)), ("Empty", ())]


def test_our_own_index_lock_is_dropped_after_a_kill_and_no_other_is(repo):
    workspace = repo.begin()
    script = """
import os, sys
from rolebound.workspaces import GitWorkspace
from rolebound.workspaces.git._locks import users_index
with users_index(GitWorkspace(sys.argv[1])._repository):
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script, repo.path]).returncode == -signal.SIGKILL
    assert (repo / ".git/index.lock").is_symlink()
    workspace.snapshot()
    repo.commit({"a.txt": "new"})
    repo.write({".git/index.lock": "", "a.txt": "newer"})
    with pytest.raises(WorkspaceError, match=r"index\.lock"):
        workspace.commit(["a.txt"], "Work")
    assert (repo / ".git/index.lock").exists()


def test_the_branch_lock_of_a_commit_that_was_killed_is_dropped(repo, monkeypatch):
    monkeypatch.setattr(_locks, "_LONGEST_REF_UPDATE", 0)
    workspace = repo.begin()
    repo.write({".git/hooks/reference-transaction": "#!/bin/sh\nkill -9 $PPID", "a.txt": "new"})
    with pytest.raises(WorkspaceError):
        workspace.commit(["a.txt"], "Work")
    (repo / ".git/hooks/reference-transaction").unlink()
    assert workspace.commit(["a.txt"], "Work") == repo.git("rev-parse", "HEAD")


def test_untracking_an_ignored_file_can_be_committed(repo):
    repo.commit({".gitignore": "a.txt\n"})
    workspace = repo.begin()
    repo.git("rm", "--cached", "a.txt")
    workspace.commit(list(repo.changes()), "Work")
    assert repo.git("status", "--porcelain", "--ignored") == "!! a.txt"
