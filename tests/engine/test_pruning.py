import pytest

from rolebound import Run, RunError, StoreError, roles, stores
from rolebound._engine.prune import prune
from rolebound.workspaces import FolderWorkspace, GitWorkspace
from tests.support.repos import make_repo, sh
from tests.support.toy import start

BRIEF = {"id": "F1", "goal": "Price.", "scope": ["price", "tax"], "checks": []}
REFS = "git for-each-ref refs/rolebound"


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path, {"price": "old", "notes": "old"})


def given_up(repo, work="true"):
    with Run.start(roles.mission_worker, BRIEF, repo=repo) as run:
        sh(repo, work)
    return run


def drop(run, **options):
    workspace = type(run.workspace)(run.workspace.root)
    prune(run.id, store=run.store, workspace=workspace, **options)


def test_a_run_whose_saved_files_are_all_elsewhere_goes_whole(repo):
    sh(repo, "echo mine > notes")
    run, other = given_up(repo), given_up(repo)
    drop(run)
    assert [info.run_id for info in run.store.runs()] == [other.id]
    assert (run.store.keys(run.id), run.id in sh(repo, REFS)) == ([], False)
    assert other.id in sh(repo, REFS)


def test_reverted_work_is_dropped_only_when_told_to(repo):
    run = given_up(repo, "echo new > price; echo 5 > tax")
    with pytest.raises(RunError, match="only copy of a version of price, tax"):
        drop(run)
    assert run.store.read(run.id)
    assert "unfinished" in sh(repo, REFS)
    drop(run, discard_work=True)
    assert (run.store.runs(), sh(repo, REFS)) == ([], "")


def test_work_that_has_been_committed_since_is_no_obstacle(repo):
    run = given_up(repo, "echo new > price")
    sh(repo, "echo new > price; git commit -qam Recovered; echo newer > price")
    drop(run)
    assert sh(repo, REFS) == ""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("echo mine > notes", "echo other > notes"),
        ("echo staged > notes; git add notes; echo mine > notes", "git reset -q"),
        ("echo mine > notes; git commit -qam Mine", "git reset -q --hard HEAD^"),
    ],
)
def test_someone_elses_work_that_is_gone_since_is_kept(repo, before, after):
    sh(repo, before)
    run = given_up(repo)
    sh(repo, after)
    with pytest.raises(RunError, match="only copy of a version of notes"):
        drop(run)


def test_a_live_run_is_never_pruned(repo):
    run = Run.start(roles.mission_worker, BRIEF, repo=repo)
    with pytest.raises(RunError, match="no final handoff"):
        drop(run, discard_work=True)
    assert GitWorkspace(repo).holder() == run.id


def test_a_plain_folder_keeps_what_was_overwritten_or_saved(tmp_path):
    (tmp_path / "old").write_text("first")
    with start(workspace=FolderWorkspace(tmp_path)) as run:
        sh(tmp_path, "echo second > old; echo draft > new")
        run.workspace.save(run.workspace.snapshot().tree, "draft")
    sh(tmp_path, "rm new")
    with pytest.raises(RunError, match="only copy of a version of new, old"):
        drop(run)
    sh(tmp_path, "printf first > old.bak; echo draft > new")
    drop(run)
    assert not list(tmp_path.glob(".rolebound/runs/*"))


def test_a_workspace_that_cannot_tell_must_be_told():
    with start() as run:
        pass
    with pytest.raises(RunError, match="cannot tell"):
        prune(run.id, store=run.store, workspace=run.workspace)
    prune(run.id, store=run.store, workspace=run.workspace, discard_work=True)
    assert run.store.runs() == []


def test_only_an_ended_run_moves_and_never_onto_itself(tmp_path):
    source, target = stores.JSONLinesStore(tmp_path / "a"), stores.SQLiteStore(tmp_path / "b")
    with start(store=source) as run, pytest.raises(StoreError, match="is running"):
        stores.move_run(run.id, source, target)
    entries, keys = source.read(run.id), source.keys(run.id)
    (tmp_path / "link").symlink_to(tmp_path / "a")
    with pytest.raises(StoreError, match="one store"):
        stores.move_run(run.id, source, stores.JSONLinesStore(tmp_path / "link"))
    stores.move_run(run.id, source, target)
    assert (target.read(run.id), target.keys(run.id)) == (entries, keys)
    assert (source.runs(), source.keys(run.id)) == ([], [])
