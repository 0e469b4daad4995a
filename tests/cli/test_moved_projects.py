"""A live run whose folder is moved, copied or removed."""

import json

import pytest

from benchmarks.soak.stories import Builder
from rolebound import Run, WorkspaceError, roles
from tests.cli.support import START, Project
from tests.support.repos import sh


def status_in(folder):
    return json.loads((folder / "handoff.json").read_text())["status"]


@pytest.mark.parametrize("store", [(), ("--store", "sqlite:///runs.db")])
def test_the_handoff_and_the_store_move_with_the_project(project, tmp_path, store):
    project.ok(*START, "--handoff-dir", "out", *store)
    sh(tmp_path, "mv shop moved")
    Project(tmp_path / "moved").complete()
    assert status_in(tmp_path / "moved/out") == "complete"
    assert not project.folder.exists()


def test_a_handoff_folder_outside_stays_where_it_is(project, tmp_path):
    project.ok(*START, "--handoff-dir", "../out")
    sh(tmp_path, "mkdir deeper; mv shop deeper")
    Project(tmp_path / "deeper/shop").complete()
    assert status_in(tmp_path / "out") == "complete"


def test_unless_it_moved_too(tmp_path):
    Project.make(tmp_path / "a/shop").ok(*START, "--handoff-dir", "../out")
    sh(tmp_path, "mv a b")
    Project(tmp_path / "b/shop").complete()
    assert status_in(tmp_path / "b/out") == "complete"
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize("how", ["mv", "cp -a"])
def test_a_builder_writes_to_the_vault_where_it_works(tmp_path, how):
    story = Builder(tmp_path).make()
    Run.start(story.role, story.brief(), repo=story.root, run_id="r1").detach()
    sh(tmp_path, f"{how} work there; echo right > there/src/price")
    assert Run.resume(story.role, "r1", repo=tmp_path / "there").call("finish", story.words).ok
    assert sh(tmp_path, "grep -l grep */vault/QA.md") == "there/vault/QA.md"


def test_a_retry_writes_where_the_project_is_now(project, tmp_path):
    project.ok(*START, "--handoff-dir", "out")
    project.ok("abort")
    sh(tmp_path, "mv shop moved")
    Project(tmp_path / "moved").ok("retry", "r1")
    assert not project.folder.exists()


@pytest.mark.parametrize("store", [(), ("--store", "sqlite:///runs.db")])
@pytest.mark.parametrize("folder", ["out", "../out"])
def test_a_copy_never_speaks_for_its_original(project, tmp_path, folder, store):
    project.ok(*START, "--handoff-dir", folder, *store)
    sh(tmp_path, "cp -a shop copy")
    copy = Project(tmp_path / "copy")
    copy.complete()
    assert status_in(project.folder / folder) == "failed"
    assert project.status()["status"] == "running"
    assert copy.status("r1")["handoff_dir"] == (
        str(copy.folder / "out") if folder == "out" else None
    )


def test_a_copy_cannot_move_a_run_whose_journal_it_shares(project, tmp_path):
    store = f"sqlite:///{tmp_path}/runs.db"
    project.ok(*START, "--store", store)
    sh(tmp_path, "cp -a shop copy")
    copy = Project(tmp_path / "copy")

    copy("abort", "r1").failed(f"works in {project.folder}")
    with pytest.raises(WorkspaceError, match="Open it there"):
        Run.resume(roles.mission_worker, "r1", repo=copy.folder, store=store)
    assert copy.use("Write", {"file_path": "README.md"}) == ""
    copy.ok(*START[:-2])
    assert project.status()["status"] == "running"


@pytest.mark.parametrize("removal", ["git worktree remove --force ../other", "rm -r ../other"])
def test_a_run_whose_worktree_is_gone_is_aborted_and_pruned(project, tmp_path, removal):
    sh(project.folder, "git worktree add -q ../other; echo mine > ../other/README.md")
    project.ok(*START, "-C", "../other", "--handoff-dir", "../other/out")
    sh(project.folder, removal)

    assert "is gone" in project("call", "finish", "summary=Done.", "--run", "r1").out
    assert project.ok("abort", "r1", "--json").json["closed"]
    assert not (tmp_path / "other").exists()
    project("prune", "r1").failed("only copy", "README.md")
    project.ok("prune", "r1", "--discard-work")
    assert sh(project.folder, "git for-each-ref refs/rolebound") == ""


@pytest.mark.parametrize("store", [(), ("--store", "sqlite:///runs.db")])
@pytest.mark.parametrize("how", ["mv", "cp -a"])
def test_an_ended_run_is_found_without_its_id(project, tmp_path, how, store):
    project.ok(*START, *store)
    project.write("shop/price.py", "half mended\n")
    project.ok("abort")
    sh(tmp_path, f"{how} shop there")
    there = Project(tmp_path / "there")

    assert there.status()["run_id"] == "r1"
    assert there.ok("retry", "--run-id", "r2", "--json").json["run_id"] == "r2"
    assert there.read("shop/price.py") == "half mended\n"


def test_so_is_one_that_python_started(project, tmp_path):
    brief = {"id": "F1", "goal": "Mend it.", "scope": ["shop/**"], "checks": ["true"]}
    Run.start(roles.mission_worker, brief, repo=project.folder, run_id="r1").abort("Enough.")
    sh(tmp_path, "mv shop there")
    assert Project(tmp_path / "there").status()["run_id"] == "r1"


@pytest.mark.parametrize(
    "then",
    [
        "true",
        "rm -r ../other",
        "git worktree move ../other ../elsewhere",
        "git worktree remove ../other; git checkout -q other",
    ],
)
def test_a_run_of_another_worktree_is_not_picked(project, tmp_path, then):
    sh(project.folder, "git worktree add -q ../other")
    project.ok(*START[:-1], "theirs", "-C", "../other")
    project.ok("abort", "theirs")
    sh(project.folder, then)
    project("status").failed("No run has begun")


def test_nor_after_the_project_has_moved(started, tmp_path):
    started.ok("abort")
    sh(started.folder, "git worktree add -q ../other")
    started.ok(*START[:-1], "theirs", "-C", "../other")
    started.ok("abort", "theirs")
    sh(started.folder, "git worktree remove ../other; mv ../shop ../there")
    assert Project(tmp_path / "there").status()["run_id"] == "r1"


def test_nor_in_a_copy_of_a_worktree(project, tmp_path):
    sh(project.folder, "git worktree add -q ../other")
    project.ok(*START, "-C", "../other")
    sh(tmp_path, "cp -a other copy")
    Project(tmp_path / "copy")("abort").failed("No run has begun")


def test_a_run_is_followed_to_where_its_worktree_was_moved(project, tmp_path):
    sh(project.folder, "git worktree add -q ../other")
    project.ok(*START, "-C", "../other")
    sh(project.folder, "echo mine > ../other/shop/price.py; git worktree move ../other ../there")
    there = Project(tmp_path / "there")

    aborted = project.ok("abort", "r1", "--json").json
    assert aborted["root"] == str(there.folder)
    assert there.read("shop/price.py") == "broken\n"
    assert there.status()["run_id"] == "r1"
    project.ok("retry", "r1")
    assert (there.read("shop/price.py"), project.read("shop/price.py")) == ("mine\n", "broken\n")


def test_a_run_whose_subfolder_is_gone_is_aborted_and_pruned(project):
    project.ok(*START, "-C", "shop", "--scope", "**", "--check", "true")
    sh(project.folder, "git mv shop store")

    assert "is gone" in project.ok("status").out
    assert project.ok("abort", "--json").json["closed"]
    project.ok("prune", "r1")
    project.ok(*START[:-1], "r2")
    assert project.read("store/price.py") == "broken\n"
