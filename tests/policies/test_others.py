"""Files that someone else had uncommitted when the run began."""

import pytest

from rolebound.workspaces import MemoryWorkspace
from tests.support.toy import DONE, codes, role_with, section, start

THEIRS = {"src/old.txt": b"their edit", "src/new.txt": b"their draft"}


def beside_others(**brief):
    workspace = MemoryWorkspace({"src/old.txt": "old"})
    for path, text in THEIRS.items():
        workspace.write(path, text)
    return start(role_with(), brief, workspace=workspace)


def on_disk(run):
    return run.workspace.read(run.workspace.snapshot().tree, THEIRS)


def test_they_are_reported_and_are_no_change_of_the_workers():
    run = beside_others()
    assert codes(run.judge_tool("write_file", {"path": "src/new.txt"})) == ["write_spares_others"]
    assert run.call("submit", DONE).ok
    assert run.handoff.files_changed == ()
    assert all(path in section(run.handoff, "Other people's work") for path in THEIRS)


def test_wiped_ones_are_restored_and_that_finish_is_refused_to_say_so():
    run = beside_others()
    run.workspace.write("src/old.txt", "old")
    run.workspace.remove("src/new.txt")
    assert codes(run.call("submit", DONE)) == ["others_work_kept"]
    assert on_disk(run) == THEIRS
    assert run.call("submit", DONE).ok
    assert "restored" in section(run.handoff, "Harm to other people's work")


def test_wiped_ones_are_restored_when_the_run_fails():
    with beside_others() as run:
        run.workspace.remove("src/new.txt")
    assert on_disk(run) == THEIRS


@pytest.mark.parametrize("disown", [True, False])
def test_one_with_new_content_is_left_alone_until_the_coordinator_disowns_the_change(disown):
    with beside_others() as run:
        run.workspace.write("src/new.txt", "still typing")
        assert codes(run.call("submit", DONE)) == ["others_work_untouched"]
        if disown:
            run.decide("disown", {"paths": ["./src/new.txt"], "by": "editor"})
        assert run.call("submit", DONE).ok is disown
    assert (on_disk(run)["src/new.txt"], run.handoff.files_changed) == (b"still typing", ())
    assert ("new content" in section(run.handoff, "Harm to other people's work")) is not disown


def test_committing_one_is_refused():
    run = beside_others()
    run.workspace.commit(["src/new.txt"], "Everything")
    assert "were committed: src/new.txt" in run.call("submit", DONE).text


def test_adopted_ones_are_the_workers_own():
    run = beside_others(adopt=["src/new.txt"])
    run.workspace.write("src/new.txt", "finished")
    assert run.call("submit", DONE).ok
    assert run.handoff.files_changed == ("src/new.txt",)
