"""The git workspace against the contract, and how it is found, claimed and begun."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from rolebound.errors import WorkspaceError
from rolebound.ports import Change
from rolebound.testing.contracts import WorkspaceContract
from rolebound.workspaces import GitWorkspace
from tests.support.git import FILES, Container, Repo, shell
from tests.support.programs import needs

pytestmark = pytest.mark.usefixtures("home")


class TestHere(WorkspaceContract):
    def make_workspace(self, folder, files):
        return GitWorkspace(Repo(folder, files).path)

    def reopen(self, workspace):
        return GitWorkspace(workspace.root)


@pytest.mark.slow
@needs("bwrap")
class TestThroughAnExecutor(WorkspaceContract):
    def make_workspace(self, folder, files):
        Repo(folder / "only in there", files)
        self.executor = Container(folder)
        workspace = GitWorkspace("/tmp/only in there", self.executor)
        assert not os.path.exists(workspace.root)
        return workspace

    def reopen(self, workspace):
        return GitWorkspace(workspace.root, self.executor)


@pytest.mark.slow
@needs("bwrap")
def test_a_whole_run_in_a_container(tmp_path):
    repo, box = (
        Repo(tmp_path / "inside", {**FILES, ".gitignore": ".venv/\nbuild/\n"}),
        Container(tmp_path),
    )
    repo.write({".venv/tool": "#!/bin/sh\necho env", "build/tool": "#!/bin/sh\necho built"})
    repo.write({"src/odd\n'name": "theirs"})
    workspace = GitWorkspace("/tmp/inside/src", box)
    assert workspace.claim("run") == workspace.holder() == "run"
    origin = workspace.begin("run")
    assert (origin.dirty, set(origin.linked)) == (("odd\n'name",), {"../.venv", "../build"})
    repo.write({"src/b.txt": "new\n"})
    with workspace.checkout(workspace.snapshot().tree) as copy:
        assert not os.path.exists(copy.folder)
        assert shell(copy, "cat b.txt; ../.venv/tool; ../build/tool", box) == "new\nenv\nbuilt"
    workspace.commit(["b.txt"], "Work")
    assert repo.git("show", "HEAD:src/b.txt") == "new"
    assert workspace.linked() == origin.linked
    workspace.release("run")
    assert os.listdir(tmp_path) == ["inside"]
    with pytest.raises(WorkspaceError, match="not a git repository"):
        GitWorkspace("/tmp", box)


def test_what_a_hook_needs_starts_no_process(repo, monkeypatch):
    repo.begin("src")
    (repo / "alias").symlink_to("src")
    monkeypatch.setattr(subprocess, "Popen", None)
    workspace = GitWorkspace(repo / "src")
    workspace.attach("run", repo.origin)
    assert workspace.holder() == "run"
    assert workspace.locate("../alias/b.txt") == "b.txt"
    assert workspace.locate(str(repo / "a.txt")) == "../a.txt"
    assert workspace.default_store() == f"sqlite:///{repo.path}/.git/rolebound/runs.db"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("..", "not a git"),
        (".git/objects", "not a git"),
        ("nowhere", "no folder"),
        ("a.txt", "no folder"),
        ("\0", "not the path"),
    ],
)
def test_a_place_that_is_no_work_tree_is_named(repo, name, cause):
    with pytest.raises(WorkspaceError, match=cause):
        GitWorkspace(repo / name)


def test_a_missing_git_is_named(repo, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(WorkspaceError, match="Is git installed"):
        GitWorkspace(repo.path).claim("run")
    assert not (repo / ".git/rolebound").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("merge", "merge is in"),
        ("rebase", "rebase is in"),
        ("cherry-pick", "cherry-pick is in"),
        ("cherry-pick -n", "unmerged paths, such as a.txt"),
    ],
)
def test_an_unfinished_operation_is_refused_before_anything_changes(repo, command, cause):
    other = repo.commit({"a.txt": "theirs"})
    repo.git("reset", "--hard", "HEAD^")
    repo.commit({"a.txt": "ours"})
    repo.git(*command.split(), other, check=False)
    workspace = GitWorkspace(repo.path)
    for start in (workspace.claim, workspace.begin):
        with pytest.raises(WorkspaceError, match=cause):
            start("run")
    assert not (repo / ".git/rolebound").exists()


def test_of_many_claims_at_once_one_wins(repo):
    names = [f"../{n} é.lock" for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        (winner,) = set(pool.map(lambda name: GitWorkspace(repo.path).claim(name), names))
        heirs = pool.map(lambda n: GitWorkspace(repo.path).claim(n, replacing=winner), "abcdefgh")
        assert winner in names
        assert set(heirs) == {GitWorkspace(repo.path).holder()}


def test_a_linked_worktree_has_its_own_claim_and_shares_the_store(repo, tmp_path):
    repo.git("worktree", "add", "--detach", tmp_path / "linked")
    main, linked = repo.begin(), GitWorkspace(tmp_path / "linked")
    assert linked.claim("other") == "other"
    assert linked.default_store() == main.default_store()
    linked.begin("other")
    linked.write("a.txt", b"new")
    assert linked.commit(["a.txt"], "Work") == linked.snapshot().head != main.snapshot().head


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
def test_a_repository_with_no_commit_works(tmp_path, algorithm):
    repo = Repo(tmp_path, {}, f"--object-format={algorithm}")
    repo.write(FILES)
    workspace = repo.begin()
    assert (repo.origin.snapshot.head, repo.origin.dirty) == (None, tuple(FILES))
    assert workspace.history(None) == []
    with workspace.checkout(repo.start) as copy:
        assert shell(copy, "git ls-files").split() == list(FILES)
    first = workspace.commit(list(FILES), "First")
    assert [(c.id, c.paths) for c in workspace.history(None)] == [(first, tuple(FILES))]
    assert workspace.snapshot().head_tree == repo.start


def test_a_subfolder_sees_the_whole_repository(repo):
    workspace = repo.begin("src")
    repo.write({"a.txt": "new", "src/c.txt": "new", "src2/d": "new"})
    assert repo.changes() == {"../a.txt": "modified", "../src2/d": "added", "c.txt": "added"}
    assert workspace.read(repo.start, ["../a.txt", "../../a.txt"]) == {"../a.txt": b"one\n"}
    with workspace.checkout(repo.start) as copy:
        assert shell(copy, "cat b.txt ../a.txt") == "two\none"


def test_no_name_is_an_option_or_a_pattern(repo):
    names = ["--all", ":(top)a.txt", "*", "a\nb", 'tab\t"q\\', "é/ü ", os.fsdecode(b"\xff"), "cr\r"]
    workspace = repo.begin()
    repo.write(dict.fromkeys([*names, "a.txt"], "new"))
    assert workspace.read(workspace.snapshot().tree, names) == dict.fromkeys(names, b"new")
    workspace.commit(names, "Work")
    assert sorted(workspace.history(repo.origin.snapshot.head)[0].paths) == sorted(names)
    workspace.restore(repo.start, names, unstage=True)
    assert repo.changes() == {"a.txt": "modified"}
    with pytest.raises(WorkspaceError, match="not the id"):
        workspace.diff("--output=x", repo.start)


def test_nothing_is_written_into_git_or_through_a_link(repo, tmp_path):
    workspace = repo.begin()
    (repo / "out").symlink_to(tmp_path)
    for path in (".git/config", "out/file", "", str(tmp_path / "file"), "src"):
        with pytest.raises(WorkspaceError):
            workspace.write(path, b"")
    assert not (tmp_path / "file").exists()


def test_inherited_git_variables_do_not_mislead(repo, tmp_path, monkeypatch):
    other = Repo(tmp_path / "other", {"other": ""})
    for name, path in {"DIR": ".git", "WORK_TREE": ".", "INDEX_FILE": ".git/index"}.items():
        monkeypatch.setenv(f"GIT_{name}", str(other / path))
    workspace = repo.begin()
    workspace.write("a.txt", b"new")
    workspace.commit(["a.txt"], "Work")
    with workspace.checkout(workspace.snapshot().head_tree) as copy:
        assert shell(copy, "git ls-files").split() == list(FILES)
    assert other.git("rev-list", "--count", "HEAD") == "1"


def test_a_workspace_that_serves_no_run_says_so(repo):
    with pytest.raises(WorkspaceError, match="`begin` or `attach`"):
        GitWorkspace(repo.path).snapshot()


def test_a_range_starts_at_the_merge_base_and_disturbs_nothing(repo):
    fork = repo.commit({".gitignore": "*.local\n"})
    repo.commit({"a.txt": "moved on"})
    repo.git("checkout", "-qb", "feature", fork)
    repo.write({"forced.local": "", "tool.local": ""})
    repo.git("add", "-f", "forced.local")
    head = repo.commit({"src/b.txt": "new"})
    repo.write({"src/b.txt": "live work"})
    live, refs = repo.begin(), repo.git("for-each-ref")

    between = GitWorkspace.between(repo.path, "main", "feature")
    assert between.claim("run") == "run"
    origin, now = between.begin("run"), between.snapshot()
    assert (origin.snapshot.head, origin.dirty, now.head) == (fork, (), head)
    assert between.diff(origin.snapshot.tree, now.tree)[1] == Change("src/b.txt", "modified")
    assert [commit.id for commit in between.history(fork)] == [head]
    with between.checkout(origin.snapshot.tree) as copy:
        assert shell(copy, "cat src/b.txt; ls *.local") == "two\ntool.local"
    for change in (
        lambda: between.write("a.txt", b""),
        lambda: between.save(now.tree, "work"),
        lambda: between.checkout(now.tree, in_place=True),
    ):
        with pytest.raises(WorkspaceError, match="range of commits"):
            change()
    between.forget("run")
    assert (live.holder(), repo.changes(), repo.git("for-each-ref")) == ("run", {}, refs)


def test_a_range_that_is_none_is_named(repo):
    with pytest.raises(WorkspaceError, match="'--all' is not a commit"):
        GitWorkspace.between(repo.path, "--all", "HEAD")
    with pytest.raises(WorkspaceError, match="share no history"):
        GitWorkspace.between(repo.path, repo.git("commit-tree", "-mx", "HEAD^{tree}"), "HEAD")
