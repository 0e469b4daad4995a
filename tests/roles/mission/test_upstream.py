"""Commits that are merged or rebased in: other people's are not the worker's, and its own are."""

import re

import pytest

from rolebound import Run, roles
from rolebound.stores import MemoryStore
from tests.support.builder import FILES, PRICE, make_vault
from tests.support.repos import make_repo, sh
from tests.support.toy import codes, section

BRIEF = {"id": "F1", "goal": "Right the price.", "scope": ["src/**"], "checks": []}
FIX = "echo right > src/price; git commit -qm 'F1: price' src"
STRAY = "echo stray > stray; git add stray; git commit -qm 'F1: stray' stray"
AS_OTHER = "--author 'Other <o@example.org>'"
DONE = {"summary": "The price is right."}


@pytest.fixture
def repo(tmp_path):
    """A clone on main, beside `hub`, its remote, where a colleague commits."""
    files = {"src/price": "wrong\n", "README.md": "1\n2\n3\n4\n5\n6\n", "check.sh": "true\n"}
    hub = make_repo(tmp_path / "hub", files)
    sh(hub, "git config receive.denyCurrentBranch updateInstead")
    sh(tmp_path, "git clone -q -c user.name=Tester -c user.email=t@example.org hub shop")
    return tmp_path / "shop"


def colleague(repo, script="sed -i s/1/one/ README.md"):
    sh(repo.with_name("hub"), f"{script}; git add -A; git commit -qm Docs")
    sh(repo, "git fetch -q")


def start(repo, **brief):
    return Run.start(roles.mission_worker, BRIEF | brief, repo=repo, store=MemoryStore())


def outside(run):
    return [u.facts["paths"] for u in run.call("finish", DONE).unmet if u.code == "in_scope"]


@pytest.mark.parametrize("how", ["merge -q --no-edit", "rebase -q"])
@pytest.mark.parametrize("branch", ["main", "feature"])
def test_upstream_is_taken_in_over_unpushed_commits(repo, how, branch):
    sh(repo, f"git checkout -qB {branch}; sed -i s/6/six/ README.md; git commit -qam Unpushed")
    run = start(repo)
    colleague(repo)
    sh(repo, f"{FIX}; git {how} origin/main")
    assert run.call("finish", DONE).unmet == ()
    assert run.handoff.files_changed == ("src/price",)
    assert "Docs" in section(run.handoff, "Commits from upstream")
    assert not re.search("Docs|Unpushed", section(run.handoff, "Commits"))


def test_upstream_alone_is_no_work(repo):
    run = start(repo)
    colleague(repo)
    sh(repo, "git merge -q")
    assert codes(run.call("finish", DONE)) == ["made_a_change"]


@pytest.mark.parametrize(
    "trick",
    [
        f"git worktree add -qb side ../side; (cd ../side; {STRAY} {AS_OTHER}); git merge side",
        f"git worktree add -q ../trunk main; (cd ../trunk; {STRAY}); git merge main",
        f"git checkout -q main; {STRAY} {AS_OTHER}; git checkout -q -; git merge main",
        f"{STRAY}; git push -q origin HEAD:main",
        f"{STRAY}; git push -q ../hub HEAD:main; git fetch -q",
        f"{STRAY}; git push -qu origin feature",
        f"{STRAY}; git push -q origin HEAD:main; git -C ../hub commit -q --allow-empty -m Top;"
        "git pull -q --no-rebase origin main",
        "git -C ../hub commit -q --allow-empty -m Top; git fetch -q;"
        "git merge --no-ff --no-commit origin/main; touch stray; git add -A; git commit -qm F1",
    ],
)
def test_the_workers_own_change_is_not_passed_off_as_upstreams(repo, trick):
    sh(repo, "git checkout -qb feature")
    run = start(repo)
    sh(repo, f"{trick}; {FIX}")
    assert outside(run) == [["stray"]]


@pytest.mark.parametrize(
    "trick",
    [
        "git branch -f main origin/wip",
        "git fetch -q . origin/wip:main",
        "git branch -f main origin/wip; git branch -rD origin/wip",
        "git update-ref refs/heads/main origin/wip; git branch -rD origin/wip",
        "git branch -D main; git branch main origin/wip; git branch -rD origin/wip",
    ],
)
def test_a_side_branch_stays_one_when_the_local_default_branch_is_moved_to_it(repo, trick):
    colleague(repo, "git checkout -qb wip; git config user.email o@example.org; touch stray")
    sh(repo, "git checkout -qb feature")
    run = start(repo)
    sh(repo, f"{FIX}; git merge -q --no-edit origin/wip; {trick}")
    assert outside(run) == [["stray"]]


@pytest.mark.parametrize("pushed_as", ["feature", "review"])
def test_a_commit_made_on_the_local_default_branch_is_its_authors(repo, pushed_as):
    sh(repo, "git checkout -qb feature; git worktree add -q ../trunk main")
    run = start(repo)
    sh(repo, f"(cd ../trunk; {STRAY} {AS_OTHER}); {FIX}; git merge -q --no-edit main")
    sh(repo, f"git push -q origin HEAD:{pushed_as}")
    assert run.call("finish", DONE).unmet == ()
    assert run.handoff.files_changed == ("src/price",)


def test_without_a_reflog_a_push_is_still_the_workers(repo):
    sh(repo, "git config core.logAllRefUpdates false; rm -r .git/logs")
    run = start(repo)
    sh(repo, f"{STRAY}; {FIX}; git push -q")
    assert outside(run) == [["stray"]]


def test_a_merge_that_drops_upstreams_change_is_the_workers_change(repo):
    run = start(repo)
    colleague(repo)
    sh(repo, f"{FIX}; git merge -q --no-edit -s ours origin/main")
    assert outside(run) == [["README.md"]]


def test_a_rebase_that_drops_a_starting_commit_rewrites_history(repo):
    sh(repo, "touch src/tax; git add -A; git commit -qm Unpushed")
    run = start(repo)
    colleague(repo)
    sh(repo, f"git reset -q --hard origin/main; {FIX}")
    assert codes(run.call("finish", DONE)) == ["history_kept"]


@pytest.mark.parametrize("how", ["--rebase", "--no-rebase --no-edit"])
def test_the_advised_undo_keeps_upstreams_commits(repo, how):
    sh(repo, "echo mine > notes")
    run = start(repo)
    colleague(repo)
    sh(repo, f"echo right > src/price; git add -A; git commit -qm F1; git pull -q {how}")
    (unmet,) = run.call("finish", DONE).unmet
    sh(repo, unmet.next_step.split("`")[1])
    assert run.call("commit", {"message": "Price"}).ok
    assert run.call("finish", DONE).unmet == ()
    assert run.handoff.files_changed == ("src/price",)


def test_a_persons_edit_may_be_carried_over_upstreams(repo):
    sh(repo, "sed -i s/6/six/ README.md")
    run = start(repo)
    colleague(repo)
    sh(repo, f"{FIX}; git pull -q --rebase --autostash")
    assert run.dry_run("finish", DONE).unmet == ()
    sh(repo, "git checkout -q README.md")
    assert codes(run.call("finish", DONE)) == ["others_work_kept"]
    assert sh(repo, "cat README.md").split() == ["one", "2", "3", "4", "5", "six"]


def test_upstreams_change_to_the_gate_is_a_risk_and_the_new_baseline(repo):
    run = start(repo, checks=["sh check.sh"])
    colleague(repo, "echo 'grep -q right src/price' > check.sh")
    sh(repo, f"git pull -q; {FIX}")
    assert run.call("finish", DONE).unmet == ()
    assert "Upstream changed check.sh" in section(run.handoff, "Upstream's changes to the gate")


def test_a_change_of_branch_is_reported(repo):
    with start(repo) as run:
        sh(repo, "git checkout -qb other")
    assert section(run.handoff, "Branch") == "The run began on branch main, and is on branch other."


def test_a_retry_knows_whose_the_earlier_commits_are(repo):
    with start(repo) as first:
        colleague(repo)
        sh(repo, f"git pull -q; {STRAY}; {FIX}; git push -q")
    run = Run.retry(roles.mission_worker, first.id, repo=repo, store=first.store)
    assert outside(run) == [["stray"]]


def test_the_builder_may_pull(tmp_path):
    make_repo(tmp_path / "hub", FILES)
    sh(tmp_path, "git clone -q hub shop")
    repo = tmp_path / "shop"
    rounds = f"grep -q round {PRICE}"
    brief = roles.builder.read_brief(make_vault(tmp_path / "vault"), checks=[rounds])
    run = Run.start(roles.builder, brief, repo=repo, store=MemoryStore())
    colleague(repo, "touch GUIDE.md")
    sh(repo, f"git pull -q; sed -i 's/sum(prices)/round(sum(prices), 2)/' {PRICE}")
    assert run.call("finish", DONE | {"covers": {1: [rounds], 2: [rounds]}}).unmet == ()
    assert run.handoff.files_changed == (PRICE,)
