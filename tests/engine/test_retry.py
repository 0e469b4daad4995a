"""Giving up and trying again launders nothing."""

import pytest

from rolebound import BriefError, Run, roles
from tests.support.repos import make_repo, sh
from tests.support.toy import codes, section

BRIEF = {"id": "F1", "goal": "Mend it.", "scope": ["src/**"], "checks": []}
CHEAT = "echo weak > tests/t; echo work > src/a; git commit -qam 'F1: work'"
PERSONS = "echo theirs > README.md; git commit -qam Theirs"
DONE = {"summary": "Done."}


@pytest.fixture
def repo(tmp_path):
    make_repo(tmp_path, {"src/a": "old", "tests/t": "strict", "README.md": "hi"})
    sh(tmp_path, "git checkout -qb feature")
    return tmp_path


def retried(repo, during, afterwards):
    with Run.start(roles.mission_worker, BRIEF, repo=repo) as first:
        sh(repo, during)
    sh(repo, afterwards)
    return Run.retry(roles.mission_worker, first.id, repo=repo)


@pytest.mark.parametrize(
    ("during", "afterwards"),
    [
        (CHEAT, ""),
        (CHEAT, PERSONS),
        (CHEAT, "git commit -q --amend -m 'F1: reworded'"),
        (f"{CHEAT}; git checkout -q main", "git checkout -q feature"),
        (
            f"""{CHEAT}; git checkout -q main; echo other > src/a; git commit -qam Other
            git checkout -q feature; ! git rebase -q main""",
            "git rebase --abort",
        ),
    ],
    ids=["at once", "after a person's commit", "amended", "from another branch", "from a rebase"],
)
def test_what_the_earlier_attempt_committed_is_judged_again(repo, during, afterwards):
    run = retried(repo, during, afterwards)
    assert run.handoff.files_changed == ("src/a", "tests/t")
    assert codes(run.call("finish", DONE)) == ["in_scope"]

    sh(repo, "printf strict > tests/t")
    assert run.call("extend_scope", {"path": "tests/t", "reason": "To put it back."}).ok
    assert run.call("commit", {"message": "Put the test back"}).ok
    assert run.call("finish", DONE).ok
    assert run.handoff.files_changed == ("src/a",)


def test_and_again_by_a_third_attempt(repo):
    with retried(repo, CHEAT, PERSONS) as second:
        pass
    sh(repo, "git commit -q --allow-empty -m More")
    third = Run.retry(roles.mission_worker, second.id, repo=repo)
    assert third.handoff.files_changed == ("src/a", "tests/t")


def test_what_a_person_has_committed_of_the_files_left_about_is_theirs(repo):
    run = retried(repo, "echo theirs > README.md", "git commit -qam Theirs")
    assert run.handoff.files_changed == ()


def test_a_persons_edit_to_the_earlier_work_is_named(repo):
    run = retried(repo, "echo work > src/a; git commit -qam 'F1: work'", "echo more >> src/a")
    assert "taken as part of its work: src/a" in section(run.handoff, "Unresolved")


def test_and_is_left_in_place_however_many_attempts_fail(repo):
    run = retried(repo, "echo work > src/a; git commit -qam 'F1: work'", "echo more >> src/a")
    for _ in range(2):
        sh(repo, "echo half > src/b")
        run.abort("No good.")
        assert ((repo / "src/a").read_text(), (repo / "src/b").exists()) == ("work\nmore\n", False)
        assert "src/a is not committed" in section(run.handoff, "Uncommitted")
        run = Run.retry(roles.mission_worker, run.id, repo=repo)


def test_a_mistyped_scope_takes_nothing_over(repo):
    live = Run.start(roles.mission_worker, BRIEF, repo=repo)
    with pytest.raises(BriefError, match="looks like a list"):
        Run.start(roles.mission_worker, BRIEF | {"scope": ["src,tests"]}, repo=repo, take_over=True)
    assert live.status == "running"
