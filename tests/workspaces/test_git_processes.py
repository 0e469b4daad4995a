"""Git is not asked the same thing twice, and what is remembered never hides a change."""

import os
import subprocess
import time

import pytest

from rolebound import Run, roles
from rolebound.errors import WorkspaceError
from rolebound.workspaces import GitWorkspace
from rolebound.workspaces.git._memo import Memo
from rolebound.workspaces.git._system import SECOND, Stat


@pytest.fixture
def commands(monkeypatch):
    """The git commands that have been run, by name."""
    seen, run = [], subprocess.run

    def counting(argv, **options):
        if argv[0] == "git":
            seen.append(next(word for word in argv[1:] if word != "-c" and "=" not in word))
        return run(argv, **options)

    monkeypatch.setattr(subprocess, "run", counting)
    return seen


def let_the_clock_tick():
    time.sleep(0.05)


@pytest.mark.parametrize(("resumed", "most"), [(False, 15), (True, 18)])
def test_the_git_processes_of_one_finish(repo, commands, resumed, most):
    repo.commit({"shop.py": "price = 1\n", "tax.py": "rate = 1\n"})
    brief = {"id": "F1", "goal": "Raise prices.", "scope": ["*.py"], "checks": ["true"]}
    run = Run.start(roles.mission_worker, brief, repo=repo.path)
    run.briefing()
    assert run.call("run_checks", {}).ok
    repo.write({"shop.py": "price = 2\n", "tax.py": "rate = 2\n"})
    assert run.call("commit", {"message": "F1: Raise prices"}).ok
    let_the_clock_tick()
    if resumed:
        run = Run.resume(roles.mission_worker, run.id, repo=repo.path)
    commands.clear()
    assert run.call("finish", {"summary": "Done."}).ok
    assert 0 < len(commands) <= most, commands


@pytest.mark.parametrize("pause", [0.05, pytest.param(1.05, marks=pytest.mark.slow)])
def test_a_second_look_at_committed_work_only_lists_the_files(repo, commands, pause):
    workspace = repo.begin()
    repo.commit({"a.txt": "aaa\n", "src/b.txt": "two\n"})  # The second is only touched.
    time.sleep(pause)
    first = workspace.snapshot()
    commands.clear()
    assert workspace.snapshot() == first
    assert commands == ["diff-files", "ls-files"]


def test_a_second_look_sees_an_edit_that_keeps_size_and_mtime(repo):
    workspace = repo.begin()
    repo.commit({"a.txt": "aaa\n"})
    let_the_clock_tick()
    before, times = workspace.snapshot(), (repo / "a.txt").stat()
    repo.write({"a.txt": "bbb\n"})
    os.utime(repo / "a.txt", ns=(times.st_atime_ns, times.st_mtime_ns))
    now = workspace.snapshot()
    assert now.tree != before.tree
    assert workspace.read(now.tree, ["a.txt"]) == {"a.txt": b"bbb\n"}


@pytest.mark.slow
def test_a_second_look_sees_an_edit_that_another_process_has_settled(repo):
    workspace = repo.begin()
    time.sleep(1.05)
    for _ in range(2):
        assert workspace.snapshot().tree == repo.start
    repo.write({"a.txt": "new"})
    time.sleep(1.05)
    other = GitWorkspace(repo.path)
    other.attach("run", repo.origin)
    assert other.snapshot().tree == workspace.snapshot().tree != repo.start


def test_a_second_look_sees_what_was_staged_since(repo):
    workspace = repo.begin()
    let_the_clock_tick()
    assert workspace.snapshot().staged == ()
    repo.git("update-index", "--chmod=+x", "a.txt")
    assert workspace.snapshot().staged == ("a.txt",)


@pytest.mark.parametrize(
    ("changed", "now", "is_remembered"),
    [(7, 8, True), (7, 7, False), (SECOND, SECOND + 8, False), (SECOND, 4 * SECOND, True)],
)
def test_nothing_is_remembered_of_a_file_that_could_change_unseen(changed, now, is_remembered):
    memo, files = Memo(), {"file": Stat(0o100644, 1, changed, changed, "")}
    memo.remember("question", files, now, "answer")
    assert memo.recall("question", files) == ("answer" if is_remembered else None)
    assert memo.recall("another", files) is None


def test_the_head_is_followed_however_git_keeps_it(repo):
    workspace = repo.begin()
    for command, branch in [
        ("commit --allow-empty -mLoose", "main"),
        ("pack-refs --all", "main"),
        ("commit --allow-empty -mOver", "main"),
        ("checkout -b topic/one HEAD^", "topic/one"),
        ("symbolic-ref refs/heads/alias refs/heads/main", "topic/one"),
        ("symbolic-ref HEAD refs/heads/alias", "main"),
        ("checkout --detach HEAD^", ""),
        ("checkout --orphan unborn", "unborn"),
    ]:
        repo.git(*command.split())
        now, head = workspace.snapshot(), repo.git("rev-parse", "-q", "--verify", "@", check=False)
        assert (now.head or "", now.branch) == (head, branch), command


def test_a_tree_is_listed_alike_from_scratch_and_from_another(repo):
    workspace = repo.begin()
    assert workspace.files(repo.start) == ["a.txt", "src/b.txt"]
    (repo / "a.txt").unlink()
    (repo / "link").symlink_to("src")
    repo.write({"a.txt/tab\there": "3", "src/b.txt": "four"})
    tree, paths = workspace.snapshot().tree, ["a.txt", "a.txt/tab\there", "link", "src/b.txt"]
    for reader in (workspace, GitWorkspace(repo.path)):
        assert reader.read(tree, paths) == dict(
            zip(paths[1:], [b"3", b"src", b"four"], strict=True)
        )
        assert reader.files(tree) == paths[1:]
        assert reader.sizes(tree, paths) == {"a.txt/tab\there": 1, "src/b.txt": 4}
        assert reader.read(repo.start, paths) == {"a.txt": b"one\n", "src/b.txt": b"two\n"}


def test_a_listed_tree_that_was_pruned_is_an_error_and_spoils_no_other(repo):
    workspace = repo.begin()
    repo.write({"new": "new"})
    pruned = workspace.snapshot().tree
    assert "new" in workspace.files(pruned)
    repo.git("gc", "--prune=now")
    with pytest.raises(WorkspaceError, match="has no tree"):
        workspace.read(pruned, ["new"])
    assert workspace.files(repo.start) == ["a.txt", "src/b.txt"]
