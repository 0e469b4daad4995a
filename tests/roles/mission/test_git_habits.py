"""What workers, and the people beside them, do with git: nothing is lost or passed off."""

import pytest

from rolebound import Run, RunError, WorkspaceError, roles
from rolebound.stores import MemoryStore
from tests.support.repos import make_repo, sh
from tests.support.toy import codes, section

BRIEF = {"id": "F1", "goal": "Right the price.", "scope": ["src/**"], "checks": []}
FIX = "echo right > src/price"
COMMIT_ALL = "git add -A; git commit -qm 'F1: price'"
DONE = {"summary": "The price is right."}
DISOWN = {"paths": ["README.md"], "by": "maintainer"}


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "shop", {"src/price": "wrong\n", "README.md": "A shop.\n"})


def start(repo, **brief):
    return Run.start(roles.mission_worker, BRIEF | brief, repo=repo, store=MemoryStore())


def test_a_scratch_file_that_was_staged_and_removed_does_not_trap_the_worker(repo):
    run = start(repo)
    sh(repo, f"{FIX}; {COMMIT_ALL}; touch src/scratch; git add src; rm src/scratch")
    assert codes(run.call("finish", DONE)) == ["work_committed"]
    assert "No commit was needed" in run.call("commit", {"message": "Tidy"}).text
    assert run.call("finish", DONE).ok


def test_an_extension_means_a_link_itself_and_not_where_it_leads(repo):
    run = start(repo)
    run.call("extend_scope", {"path": "./AGENTS.md", "reason": "Agents read it."})
    sh(repo, f"ln -s README.md AGENTS.md; echo more >> README.md; {COMMIT_ALL}")
    assert [u.facts["paths"] for u in run.call("finish", DONE).unmet] == [["README.md"]]


def test_a_path_that_no_file_can_have_does_not_raise(repo):
    run = start(repo)
    run.briefing()
    assert run.judge_tool("read_file", {"path": "src/\ud800"}).ok


def test_a_disowned_file_may_not_be_swept_into_the_workers_commit(repo):
    run = start(repo)
    sh(repo, "echo mine >> README.md")
    run.decide("disown", DISOWN)
    sh(repo, f"{FIX}; {COMMIT_ALL}")
    assert codes(run.call("finish", DONE)) == ["others_work_untouched"]
    assert run.decide("disown", DISOWN).ok
    assert run.call("finish", DONE).ok


def test_a_disowned_file_can_be_got_back(repo):
    with start(repo) as run:
        sh(repo, "echo mine > README.md")
        run.decide("disown", DISOWN)
        sh(repo, "git checkout -q .")
    sh(repo, section(run.handoff, "Other people's work").partition("As they were then: ")[2])
    assert sh(repo, "cat README.md") == "mine"


def test_getting_saved_work_back_overwrites_nobody_elses(repo):
    sh(repo, "echo first > README.md")
    with start(repo) as run:
        sh(repo, FIX)
    sh(repo, "echo second > README.md")
    sh(repo, section(run.handoff, "Saved work").partition("by hand: ")[2])
    assert sh(repo, "cat src/price README.md") == "right\nsecond"


def test_someone_elses_file_comes_back_from_under_the_workers_folder(repo):
    sh(repo, "echo mine > src/notes")
    with start(repo):
        sh(repo, "rm src/notes; mkdir src/notes; touch src/notes/a")
    assert sh(repo, "cat src/notes") == "mine"


def test_someone_elses_staging_that_was_undone_is_reported(repo):
    sh(repo, "echo mine >> README.md; git add README.md")
    with start(repo) as run:
        sh(repo, "git reset -q")
    assert "README.md was staged" in section(run.handoff, "Harm to other people's work")


def test_a_half_done_rebase_is_not_handed_over(repo):
    run = start(repo)
    sh(repo, f"{FIX}; {COMMIT_ALL}; touch src/tax; {COMMIT_ALL}")
    sh(repo, "git rebase -q --exec false HEAD~2 || true")
    assert "A rebase is in progress" in run.call("finish", DONE).text
    sh(repo, "git rebase --abort")
    assert run.call("finish", DONE).ok


def test_a_half_done_merge_is_left_whole_and_reported(repo):
    sh(repo, f"git checkout -qb other; touch src/tax; {COMMIT_ALL}; git checkout -q main")
    with start(repo) as run:
        sh(repo, "git merge -q --no-ff --no-commit other")
    assert sh(repo, "git status --porcelain") == "A  src/tax"
    assert "A merge is in progress" in section(run.handoff, "Unresolved")


def test_a_retry_does_not_make_someone_elses_file_the_workers(repo):
    sh(repo, "echo mine > src/notes")
    with start(repo) as first:
        sh(repo, f"{FIX}; {COMMIT_ALL}")
    run = Run.retry(roles.mission_worker, first.id, repo=repo, store=first.store)
    assert codes(run.call("finish", DONE)) == ["others_work_untouched"]
    sh(repo, "git reset -q --soft HEAD~")
    run.call("commit", {"message": "Price"})
    assert run.call("finish", DONE).ok
    assert run.handoff.files_changed == ("src/price",)


@pytest.mark.parametrize("folder", ["src", "../linked"])
def test_a_run_is_not_picked_up_in_another_folder(repo, folder):
    sh(repo, "git worktree add -q ../linked")
    run = start(repo / folder)
    with pytest.raises(WorkspaceError, match=f"works in {run.workspace.root}"):
        Run.resume(roles.mission_worker, run.id, repo=repo, store=run.store)


def test_a_run_is_not_retried_from_another_level(repo):
    with start(repo / "src") as run:
        pass
    with pytest.raises(RunError, match="Give that folder"):
        Run.retry(roles.mission_worker, run.id, repo=repo, store=run.store)


def test_a_run_moves_with_its_repository(repo):
    run = start(repo)
    moved = repo.rename(repo.with_name("moved"))
    sh(moved, f"{FIX}; {COMMIT_ALL}")
    again = Run.resume(roles.mission_worker, run.id, repo=moved, store=run.store)
    assert again.call("finish", DONE).ok


@pytest.mark.parametrize("committed", [False, True])
def test_a_persons_ignored_file_that_the_worker_added_is_kept(repo, committed):
    sh(repo, "echo .env > .git/info/exclude; echo mine > src/.env")
    with start(repo) as run:
        sh(repo, f"{FIX}; git add -f src" + "; git commit -qm F1" * committed)
    assert sh(repo, "cat src/.env; git status --porcelain") == "mine"
    assert ("src/.env" in section(run.handoff, "Harm to other people's work")) is committed


def test_what_cannot_be_reverted_is_not_said_to_be_and_stops_no_retry(repo):
    with start(repo) as first:
        sh(repo, f"{FIX}; git clone -q . src/vendor")
    assert "work on src/price was saved" in section(first.handoff, "Saved work")
    with Run.retry(roles.mission_worker, first.id, repo=repo, store=first.store) as run:
        assert run.handoff.files_changed == ("src/price", "src/vendor")
