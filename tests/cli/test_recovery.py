"""A command is killed, a person goes on working, and only then does anyone come back to the run."""

import json
from functools import partial

import pytest

from rolebound import Run, roles
from rolebound.workspaces import GitWorkspace
from tests.cli.support import START
from tests.support.crashes import killed
from tests.support.repos import sh

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

CLOSING = "_engine.engine:close"
GIVE_UP = ("call", "give_up", "status=failed", "reason=Too hard.")
BREAK = "echo broken > shop/price.py; echo x > shop/theirs.py; git add shop; git commit -qm Broken"
EVERYTHING = "git rev-parse HEAD; git status --porcelain; git diff HEAD; cat ../out/*"


@pytest.fixture
def started(project):
    project.ok(*START, "--handoff-dir", "../out")
    return project


def written(project):
    return json.loads(project.read("../out/handoff.json"))


def judged_commit(project):
    project.write("shop/price.py", "mended\n")
    project.ok("call", "commit", "message=Mend")
    return sh(project.folder, "git rev-parse HEAD")


@pytest.mark.parametrize(
    "later", [BREAK, "git reset -q --hard HEAD^", "git checkout -q --orphan x"]
)
@pytest.mark.parametrize("recovery", [("abort",), START[:-2]])
def test_a_late_handoff_names_the_commit_that_was_judged(started, later, recovery):
    commit = judged_commit(started)
    killed(partial(started, "call", "finish", "summary=Mended."), before=CLOSING)
    sh(started.folder, later)

    assert started.status()["handoff"]["head"] == commit
    started.ok(*recovery)
    handoff = written(started)
    assert (handoff["status"], handoff["commit"]) == ("complete", commit)
    assert (handoff["filesChanged"], handoff["risks"][1:]) == (["shop/price.py"], [])


def test_an_unwritable_handoff_folder_changes_nothing_that_was_decided(started):
    commit = judged_commit(started)
    sh(started.folder, "rm -r ../out; touch ../out")
    started("call", "finish", "summary=Mended.").failed("cannot be written")
    sh(started.folder, BREAK)
    assert "rolebound abort r1" in started.ok("status").out

    started.ok(*START[:-2])
    sh(started.folder, "rm ../out")
    started.ok("abort", "r1")
    assert (written(started)["status"], written(started)["commit"]) == ("complete", commit)


def test_looking_at_a_run_that_is_not_closed_changes_nothing(started):
    started.write("shop/half.py", "the worker's\n")
    killed(partial(started, *GIVE_UP), before=CLOSING)
    started.write("shop/price.py", "a person's\n")
    before = sh(started.folder, EVERYTHING)

    status = started.status()
    assert (status["status"], status["closed"]) == ("failed", False)
    assert status["handoff"]["files_changed"] == ["shop/half.py"]
    assert started.ok("runs").out
    assert started.ok("log").out
    assert started.use("Read", {"file_path": "README.md"}) == ""
    assert Run.resume(roles.mission_worker, "r1", repo=started.folder).handoff.provisional
    assert sh(started.folder, EVERYTHING) == before


@pytest.mark.parametrize(
    "moment",
    [
        {"before": CLOSING},
        {"before": "workspaces:GitWorkspace.restore"},
        {"after": "workspaces:GitWorkspace.restore"},
    ],
    ids=["before the save", "before the revert", "after the revert"],
)
def test_a_late_revert_takes_only_what_the_worker_left(started, moment):
    sh(started.folder, "for name in a b c; do echo worker > shop/$name.py; done")
    killed(partial(started, *GIVE_UP), **moment)
    sh(
        started.folder,
        """echo person | tee shop/price.py shop/new.py shop/b.py shop/c.py
        git add shop/c.py; git commit -qm Mine""",
    )
    started.ok("abort")

    assert sh(started.folder, "cat shop/*") == "\n".join(["person"] * 4)
    assert not (started.folder / "shop/a.py").exists()
    handoff = written(started)
    assert handoff["commit"] == sh(started.folder, "git rev-parse HEAD^")
    assert {*handoff["filesChanged"]} <= {"shop/b.py", "shop/c.py"}
    assert sh(started.folder, "git log --glob='refs/rolebound/*' -p").count("+worker") >= 3


def test_a_late_revert_keeps_out_of_a_merge_begun_since(started):
    started.write("shop/a.py", "worker\n")
    killed(partial(started, *GIVE_UP), before=CLOSING)
    sh(
        started.folder,
        """git checkout -qb side; git commit -q --allow-empty -m Side; git checkout -q main
        git merge -q --no-ff --no-commit side""",
    )
    started.ok("abort")
    assert started.read("shop/a.py") == "worker\n"


BEFORE_THE_JOURNAL = [
    {"after": "workspaces:GitWorkspace.claim"},
    {"after": "workspaces:GitWorkspace.begin"},
    {"before": "_engine.journal:Journal.create"},
]


@pytest.mark.parametrize("store", [(), ("--store", "jsonl:///../journals")])
@pytest.mark.parametrize("moment", BEFORE_THE_JOURNAL)
def test_a_start_killed_before_its_journal_is_in_nobodys_way(project, moment, store):
    killed(partial(project, *START, *store), **moment)
    assert project.ok("runs", "--json").json == []
    assert project.use("Write", {"file_path": "README.md"}) == ""
    project.ok(*START[:-2])
    project.complete()


def test_so_is_one_from_python(project):
    brief = {"id": "F1", "goal": "Mend.", "scope": ["shop/**"], "checks": []}
    start = partial(Run.start, roles.mission_worker, brief, repo=project.folder)
    killed(start, after="workspaces:GitWorkspace.begin")
    assert start().status == "running"


def test_a_start_killed_after_its_journal_began_is_a_run_like_any_other(project):
    start = partial(project, *START, "--store", "jsonl:///../journals")
    killed(start, after="_engine.journal:Journal.create")
    assert [run["run_id"] for run in project.ok("runs", "--json").json] == ["r1"]
    assert project.ok("abort", "--json").json["closed"]


@pytest.mark.parametrize(
    "moment",
    [
        *BEFORE_THE_JOURNAL,
        {"after": "workspaces:GitWorkspace.restore"},
        {"after": "_engine.journal:Journal.create"},
    ],
)
def test_a_killed_retry_hides_no_work(started, moment):
    started.write("shop/price.py", "half mended\n")
    started.ok(*GIVE_UP)
    killed(partial(started, "retry"), **moment)
    started.ok("abort")

    assert "An earlier attempt" in started.ok("retry").out
    assert started.read("shop/price.py") == "half mended\n"
    assert started.status()["handoff"]["files_changed"] == ["shop/price.py"]


def test_nor_does_an_interrupted_one(started, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    started.write("shop/price.py", "half mended\n")
    started.ok(*GIVE_UP)
    with monkeypatch.context() as patch:
        patch.setattr(GitWorkspace, "restore", interrupt)
        assert started("retry").code == 130

    assert "unfinished-" in started.ok("status").out
    started.ok("retry")
    assert started.read("shop/price.py") == "half mended\n"
