"""What the library has seen of a person's is saved, and "restored" is said only of what is back."""

import pytest

from rolebound import Run, roles
from rolebound.stores import MemoryStore
from rolebound.workspaces import FolderWorkspace, GitWorkspace
from tests.support.crashes import killed
from tests.support.repos import make_repo, sh
from tests.support.toy import codes, section

BRIEF = {"id": "F1", "goal": "Right the price.", "scope": ["src/**"], "checks": []}
FIX = "echo right > src/price; git commit -qm 'F1: price' src"
DONE = {"summary": "The price is right."}
HARM = "Harm to other people's work"


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "shop", {"src/price": "wrong\n", "README.md": "A shop.\n"})


def start(repo):
    return Run.start(roles.mission_worker, BRIEF, repo=repo, store=MemoryStore())


@pytest.mark.parametrize(
    ("path", "look"),
    [
        ("README.md", lambda run: run.handoff),
        ("README.md", lambda run: run.dry_run("finish", DONE)),
        ("src/notes", lambda run: run.call("finish", DONE)),
    ],
)
def test_an_edit_is_saved_once_when_it_is_seen(repo, path, look):
    run = start(repo)
    sh(repo, f"{FIX}; echo typed > {path}; chmod 600 {path}")
    look(run)
    refs = sh(repo, "git for-each-ref")
    look(run)
    assert sh(repo, "git for-each-ref") == refs
    sh(repo, "git checkout -q .; git clean -qf")
    assert run.call("finish", DONE).ok
    assert run.workspace.only_copies(run.id) == [path]
    sh(repo, section(run.handoff, "Edits seen during the run").partition("back: ")[2])
    assert sh(repo, f"cat {path}; stat -c %a {path}") == "typed\n600"


def test_an_edit_that_was_swept_into_a_commit_outlives_that_commit(repo):
    run = start(repo)
    sh(repo, f"{FIX}; echo typed > README.md; git commit -qam F1")
    assert codes(run.call("finish", DONE)) == ["in_scope"]
    sh(repo, "git reset -q --hard HEAD~")
    assert run.call("finish", DONE).ok
    ref = section(run.handoff, "Edits seen during the run").split("saved as ")[1].split(",")[0]
    assert sh(repo, f"git show {ref}:README.md") == "typed"


def test_a_dropped_stash_entry_can_be_got_back(repo):
    sh(repo, "echo old > notes; git stash -qu; echo new > README.md; git stash -q")
    with start(repo) as run:
        assert run.workspace.only_copies(run.id) == []
        sh(repo, "git stash drop -q 'stash@{1}'; git gc -q --prune=now")
    (line,) = section(run.handoff, HARM).splitlines()
    sh(repo, line.partition("back: ")[2])
    assert sh(repo, "cat notes") == "old"


@pytest.mark.parametrize("kind", [GitWorkspace, FolderWorkspace])
def test_modes_come_back(repo, kind):
    sh(repo, "echo a > key; echo b > 'my tool'; chmod 600 key; chmod 750 'my tool'")
    workspace = kind(repo)
    tree = workspace.begin("run").snapshot.tree
    sh(repo, "rm key 'my tool'")
    workspace.restore(tree, ["key", "my tool"])
    assert sh(repo, "stat -c %a key 'my tool'") == "600\n750"


def test_reverting_a_file_keeps_its_mode(repo):
    sh(repo, "chmod 600 src/price")
    with start(repo):
        sh(repo, "echo right > src/price")
    assert sh(repo, "cat src/price; stat -c %a src/price") == "wrong\n600"


def test_a_file_too_large_to_save_is_not_said_to_be_restored(repo):
    sh(repo, "truncate -s 40M data.bin")
    with start(repo) as run:
        sh(repo, f"{FIX}; rm data.bin")
        (unmet,) = run.call("finish", DONE).unmet
        assert "no copy was kept: data.bin" in unmet.message
        assert "restore" not in unmet.next_step
    assert section(run.handoff, HARM) == "data.bin is wiped. The library has no copy of it."


def test_what_a_workspace_leaves_alone_is_not_said_to_be_restored_or_reverted(repo, monkeypatch):
    sh(repo, "echo mine > notes")
    monkeypatch.setattr(GitWorkspace, "restore", lambda *args, **options: None)
    with start(repo) as run:
        sh(repo, "rm notes; echo right > src/price")
    assert "restored" not in section(run.handoff, HARM)
    assert "not seen to be taken out" in section(run.handoff, "Saved work")


@pytest.mark.parametrize("operation", ["rebase", "merge"])
def test_nothing_is_written_into_an_operation_in_progress(repo, operation):
    sh(repo, "git checkout -qb other; echo other > src/price; git commit -qam Other")
    sh(repo, "git checkout -q main; echo mine >> README.md")
    with start(repo) as run:
        sh(repo, f"{FIX}; git {operation} --autostash other || true")
        assert f"Nothing is restored during a {operation}" in run.call("finish", DONE).text
    assert sh(repo, "cat README.md") == "A shop."
    assert f"while a {operation} is in progress" in section(run.handoff, HARM)
    assert sh(repo, f"git {operation} --abort >&2; tail -1 README.md") == "mine"


@pytest.mark.parametrize("point", ["before", "after"])
def test_winding_up_again_after_a_crash_says_each_thing_once(repo, point):
    def work():
        with Run.start(roles.mission_worker, BRIEF, repo=repo, run_id="run"):
            sh(repo, "rm notes; echo right > src/price")

    sh(repo, "echo mine > notes")
    killed(work, **{point: "workspaces.git._saved_work:restore"})
    run = Run.resume(roles.mission_worker, "run", repo=repo, take_over=True)
    assert sh(repo, "cat notes src/price") == "mine\nwrong"
    (line,) = section(run.handoff, "Saved work").splitlines()
    assert "then reverted" in line
    assert section(run.handoff, HARM).count("restored it") == 1
