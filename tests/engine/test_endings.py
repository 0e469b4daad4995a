"""What a handoff is made from, and what writing it must not destroy."""

import json

import pytest

from rolebound import Run, effect, prune
from rolebound.stores import MemoryStore
from rolebound.workspaces import MemoryWorkspace
from tests.support.repos import make_repo, sh
from tests.support.toy import BRIEF, DONE, QUESTION, has_text, role_with, section, start, writer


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
