"""What a handoff is made from, and what writing it must not destroy."""

import json

import pytest

from rolebound import HandoffError, Run, effect, prune, roles
from rolebound.stores import MemoryStore
from rolebound.workspaces import MemoryWorkspace
from tests.support.repos import make_repo, sh
from tests.support.toy import (
    BRIEF,
    DONE,
    QUESTION,
    codes,
    has_text,
    resume,
    role_with,
    section,
    start,
    writer,
)


def submitted_with(action):
    run = start(role_with(has_text, effect=effect()(action)))
    run.workspace.write("src/draft.txt", "judged")
    judged = run.workspace.snapshot().head
    assert run.call("submit", DONE).ok
    return run, judged


def test_the_handoff_names_a_commit_that_the_last_effect_made_of_the_judged_files():
    run, judged = submitted_with(lambda context: context.workspace.commit(["src/draft.txt"], "Go"))
    assert run.handoff.head == run.workspace.snapshot().head != judged
    assert section(run.handoff, "Unresolved") == ""


@pytest.mark.parametrize("put_back", [False, True])
def test_but_not_one_of_anything_else(put_back):
    def meanwhile(context):
        context.workspace.write("src/draft.txt", "")
        context.workspace.commit(["src/draft.txt"], "Emptied")
        if put_back:
            context.workspace.write("src/draft.txt", "judged")

    run, judged = submitted_with(meanwhile)
    assert run.handoff.head == judged
    assert "judged, and no part of it: src/draft.txt" in section(run.handoff, "Unresolved")


def test_an_edit_during_the_last_report_is_no_part_of_the_work():
    def slow_report(context):
        if context.run.ended:
            context.workspace.write("src/later.txt", "a person's")
        return []

    run = start(writer.derive(reports=[slow_report]))
    run.workspace.write("src/draft.txt", "text")
    run.call("submit", DONE)
    assert run.handoff.files_changed == ("src/draft.txt",)


@pytest.mark.parametrize("folder", ["repo/docs", "elsewhere"])
def test_a_persons_file_that_the_handoff_replaces_is_saved(tmp_path, folder):
    repo = make_repo(tmp_path / "repo", {"README.md": "hi"})
    page = tmp_path / folder / "handoff.md"
    page.parent.mkdir()
    page.write_text("There before.")
    with Run.start(role_with(), BRIEF, repo=repo, handoff_dir=page.parent) as run:
        page.write_text("Typed meanwhile.")
        assert run.call("submit", DONE).ok

    lines = section(run.handoff, "Files that this handoff replaced").splitlines()
    refs = [line.split("saved as ")[1].split(":")[0] for line in lines]
    saved = [sh(repo, f"git show --format= {ref}") for ref in refs]
    assert ["There before." in saved[0], "Typed meanwhile." in saved[1], len(saved)] == [1, 1, 2]
    assert refs[0] in json.dumps(json.loads((page.parent / "handoff.json").read_text()))


def test_a_workspace_that_cannot_save_it_leaves_it_in_the_store(tmp_path, monkeypatch):
    monkeypatch.delattr(MemoryWorkspace, "save_file")
    (tmp_path / "handoff.md").write_text("Mine.")
    run = start(handoff_dir=tmp_path)
    assert b"Mine." in [run.store.get(run.id, key) for key in run.store.keys(run.id)]
    assert "in the run's store" in (tmp_path / "handoff.md").read_text()


def test_our_own_handoffs_are_replaced_without_a_word(tmp_path):
    ports = {"store": MemoryStore(), "workspace": MemoryWorkspace()}
    for _ in range(2):
        with start(handoff_dir=tmp_path, **ports) as run:
            run.call("ask", QUESTION)
            run.abort("Enough.")
    assert "replaced" not in run.handoff.markdown()

    shelf = run._engine.folder._shelf
    assert run.store.keys(shelf)
    prune(run.id, discard_work=True, **ports)
    assert not run.store.keys(shelf)


def test_a_run_whose_workspace_another_has_taken_cannot_complete_on_its_work(tmp_path):
    first = start(role_with(), handoff_dir=tmp_path)
    second = start(workspace=first.workspace, take_over=True, handoff_dir=tmp_path)
    second.workspace.write("src/draft.txt", "the second's")
    for handle in (first, resume(first)):
        assert codes(handle.call("submit", DONE)) == ["workspace_gone"]
    resume(first).abort("Enough.")
    assert first.handoff.files_changed == ()


def test_a_run_that_is_closed_late_leaves_its_successors_handoff(tmp_path):
    first = start(role_with(), handoff_dir=tmp_path / "out")
    sh(tmp_path, "rm -r out; touch out")
    with pytest.raises(HandoffError):
        first.call("submit", DONE)
    ports = {"workspace": first.workspace, "store": first.store}
    start(**ports).abort("It frees the workspace.")
    sh(tmp_path, "rm out")
    second = start(handoff_dir=tmp_path / "out", **ports)
    first.abort("Close it.")
    assert json.loads((tmp_path / "out/handoff.json").read_text())["run_id"] == second.id


def test_nothing_is_reverted_in_a_new_worktree_at_the_old_path(tmp_path):
    repo = make_repo(tmp_path / "repo", {"src/a": "old"})
    sh(repo, "git worktree add -q ../tree")
    brief = BRIEF | {"checks": []}
    Run.start(roles.mission_worker, brief, repo=tmp_path / "tree", run_id="r1").detach()
    sh(repo, "git worktree remove -f ../tree; git worktree add -qb new ../tree")
    sh(tmp_path, "echo mine > tree/src/a")
    run = Run.resume(roles.mission_worker, "r1", repo=tmp_path / "tree")
    run.abort("Enough.")
    assert sh(tmp_path, "cat tree/src/a") == "mine"
    assert "lost its claim" in section(run.handoff, "Unresolved")
