"""Whole runs on real git, for what their checks' copies hold and lack."""

import os
import shutil

import pytest

from rolebound import Run, roles
from rolebound.errors import BriefError, WorkspaceError
from rolebound.workspaces import GitWorkspace
from rolebound.workspaces.git import _copy_plan, _refs
from tests.support.git import Repo
from tests.support.proof import FIX, SHOP, InMemory, finish, purposes, working

BRIEF = {"id": "F1", "goal": "Mend", "scope": ["src/**"]}
MENDED = "grep -q mended src/b.txt"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


def start(repo, *checks, **brief):
    run = Run.start(roles.mission_worker, BRIEF | {"checks": checks} | brief, repo=repo.path)
    run.briefing()
    repo.write({"src/b.txt": "mended\n"})
    assert run.call("commit", {"message": "Mend"}).ok
    return run


def limits(run):
    return "\n".join(*(s.lines for s in run.handoff.sections if s.title == "Limits of the proof"))


def clone(repo, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", *options, f"file://{repo.path}", "../clone")
    return Repo(repo.path.with_name("clone"), {})


def test_what_was_left_out_is_named_with_the_way_to_share_it(repo, monkeypatch):
    monkeypatch.setattr(_copy_plan, "MOST_BYTES", 3)
    repo.commit({".gitignore": "*.db\n"})
    repo.write({"dev.db": "rows"})
    with start(repo, "cat dev.db") as run:
        for reply in (run.call("run_checks"), finish(run)):
            assert "dev.db is past the" in reply.text
            assert "shared_paths" in reply.text
        run.call("give_up", {"status": "blocked", "reason": "It needs dev.db."})
        assert "dev.db is past the" in limits(run)
    repo.git("reset", "--hard", "HEAD^")
    with start(repo, "cat dev.db", shared_paths=["dev.db"]) as run:
        assert finish(run).ok
        assert "could change them: dev.db" in limits(run)


@pytest.mark.parametrize("folder", [".venv", "env", "tools/env", "node_modules"])
def test_an_environment_made_during_the_run_is_named_with_what_works(repo, folder):
    repo.commit({".gitignore": ".venv/\nnode_modules/\n"})
    marker = {} if folder == "node_modules" else {f"{folder}/pyvenv.cfg": "home = /usr/bin\n"}
    with start(repo, f"grep -q two src/b.txt || {folder}/bin/check") as run:
        repo.write({**marker, f"{folder}/bin/check": "#!/bin/sh"})
        refusal = finish(run).text
        assert f"{folder} is an environment that was made during the run" in refusal
        assert "setup make it, or make it before the run starts" in refusal
        run.call("give_up", {"status": "blocked", "reason": "It needs the environment."})
    repo.git("reset", "--hard", "HEAD^")
    with start(repo, f"{folder}/bin/check") as run:
        assert finish(run).ok
        assert "made during the run" not in limits(run)


@pytest.mark.parametrize("path", ["", ".", "/data", "*.db", "a/.."])
def test_a_shared_path_is_one_place(path):
    with (
        pytest.raises(BriefError, match="shared_paths"),
        working(InMemory(SHOP), shared_paths=[path]),
    ):
        pass


def test_a_workspace_that_cannot_share_says_so():
    with (
        pytest.raises(BriefError, match="cannot link"),
        working(InMemory(SHOP), shared_paths=["a"]),
    ):
        pass


@pytest.mark.parametrize("ending", ["finish", "give_up"])
def test_litter_is_neither_a_breach_nor_committed_nor_reverted(repo, ending):
    litter = {"src/env/pyvenv.cfg": "home = /", "src/.DS_Store": "", "Thumbs.db": ""}
    with start(repo, MENDED) as run:
        repo.write(litter | {"src/new.txt": ""})
        assert run.call("commit", {"message": "More"}).ok
        blocked = {"status": "blocked", "reason": "No time."}
        assert (finish(run) if ending == "finish" else run.call("give_up", blocked)).ok
    assert set(repo.git("ls-files", "--others").split()) == litter.keys()


def test_checks_name_branches_and_cannot_move_them(repo):
    ours = clone(repo)
    ours.git("checkout", "-qb", 'fea"t#ure', "--track", "origin/main")
    names = ["main", "origin/main", "origin/HEAD", "@{upstream}", "main@{upstream}"]
    meddle = "git branch -f main HEAD && git tag new && git push . HEAD:theirs; ! git push origin"
    with start(ours, *(f"git diff --check {name}" for name in names), meddle) as run:
        refs = ours.git("for-each-ref", "refs/heads", "refs/tags"), repo.git("for-each-ref")
        assert finish(run).ok
    assert (ours.git("for-each-ref", "refs/heads", "refs/tags"), repo.git("for-each-ref")) == refs


def test_a_check_is_run_again_once_the_branch_that_it_names_has_moved(repo):
    repo.git("checkout", "-qb", "feature")
    with start(repo, "git merge-base --is-ancestor main HEAD") as run:
        assert "exit code 0" in run.call("run_checks").text
        repo.git("branch", "-f", "main", repo.git("commit-tree", "-mOn", "-pmain", "main^{tree}"))
        assert [unmet.code for unmet in finish(run).unmet] == ["checks_pass"]


def test_the_current_branch_is_given_as_head(repo):
    repo.git("branch", "other")
    first, second = repo.git("rev-parse", "HEAD"), repo.commit({"a.txt": "new"})
    repository = GitWorkspace(repo.path)._repository
    assert _refs.positions(repository) == {"refs/heads/other": first, "HEAD": second}


@pytest.mark.parametrize(
    ("check", "moved", "runs"),
    [("sh check.sh", "refs/heads/main", 2), ("sh check.sh", "HEAD", 1), ("git log", "HEAD", 2)],
)
def test_a_result_does_not_outlive_a_ref_that_it_may_have_read(check, moved, runs):
    project, refs = InMemory(SHOP), {"HEAD": "1", "refs/heads/main": "1"}
    project.workspace.refs = lambda: refs
    with working(project, checks=[check]) as run:
        project.commit(FIX)
        run.call("run_checks")
        refs[moved] = "2"
        assert finish(run).ok
        assert purposes(run).count("work") == runs


def test_a_blobless_sparse_clone_starts_and_finishes_without_fetching(repo):
    repo.commit({"far/.gitignore": "*.o", "far/.gitattributes": "* text", "far/test_a.py": "A"})
    ours = clone(repo, "--filter=blob:none", "--sparse")
    ours.git("sparse-checkout", "set", "src")
    with start(ours, MENDED, 'test -z "$(git status --porcelain)"') as run:
        ours.commit({"src/test_b.py": "def test_b():\n    assert B\n"}, "F1: Test")
        reply = finish(run)
        assert reply.ok, reply.text
        assert "far is outside the sparse checkout" in limits(run)
    assert ours.git("rev-list", "--objects", "--missing=print", "HEAD").count("?") == 3
    assert GitWorkspace(ours.path).only_copies(run.id) == []


def test_a_git_that_is_too_old_is_refused_by_name(repo, tmp_path, monkeypatch):
    real = shutil.which("git")
    old = f'case "$*" in *" version") echo git version 2.31.8;; *) exec {real} "$@";; esac'
    repo.write({"../bin/git": f"#!/bin/sh\n{old}\n"})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    with pytest.raises(WorkspaceError, match=r"git 2\.32 or later, and this is git 2\.31\.8"):
        start(repo, MENDED)
    assert GitWorkspace(repo.path).holder() is None
