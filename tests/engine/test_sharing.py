"""Read-only runs that share one checkout."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from rolebound import Move, Run, RunError, State, WorkspaceError, define, effect, proof
from rolebound.testing import replay
from tests.support.repos import make_repo, sh
from tests.support.toy import DONE, Submit, codes, has_text, section, start, writer


def reviewer(workspace="git", **move):
    return define(
        "reviewer",
        workspace=workspace,
        states=[State("reading", permits=["read"])],
        moves=[Move("reading", Submit, "complete", guards=[has_text], **move)],
    )


@pytest.fixture
def repo(tmp_path):
    repo = make_repo(tmp_path / "repo", {"src/draft.txt": "Text.\n", "notes.txt": "Old.\n"})
    (repo / "notes.txt").write_text("Ann's, uncommitted.\n")
    return repo


@pytest.mark.parametrize("workspace", ["git", "folder"])
def test_several_readers_complete_at_once(repo, workspace):
    role = reviewer(workspace)
    with ThreadPoolExecutor(3) as threads:
        runs = list(threads.map(lambda _: start(role, repo=repo, shared=True), range(3)))
        runs[0] = Run.resume(role, runs[0].id, repo=repo)
        assert not runs[0].judge_tool("write_file", {"path": "src/draft.txt"})
        assert all(threads.map(lambda run: run.call("submit", DONE), runs))
    assert {(run.handoff.status, run.handoff.files_changed) for run in runs} == {("complete", ())}


def test_a_reader_neither_needs_nor_drops_a_writers_claim(repo):
    first = start(reviewer(), repo=repo, shared=True)
    writing = start(repo=repo)
    second = start(reviewer(), repo=repo, shared=True, take_over=True)
    assert Run.resume(first.role, first.id, repo=repo).call("submit", DONE)
    second.abort("No time.")
    with pytest.raises(RunError, match="one live run"):
        start(repo=repo)
    assert writing.call("submit", DONE)


def test_a_changed_checkout_is_not_the_readers_work_and_stops_it_completing(repo):
    run = start(reviewer(), repo=repo, shared=True)
    sh(repo, "git checkout -q notes.txt; echo New >src/draft.txt; git commit -qam New; touch extra")
    before = sh(repo, "git status --short; git rev-parse HEAD; cat notes.txt")
    refused = Run.resume(run.role, run.id, repo=repo).call("submit", DONE)
    assert codes(refused) == ["checkout_changed"]
    assert "extra, notes.txt, src/draft.txt" in refused.text
    assert run.call("give_up", {"status": "blocked", "reason": "It changed."})
    assert sh(repo, "git status --short; git rev-parse HEAD; cat notes.txt") == before
    assert (run.handoff.files_changed, run.handoff.head) == ((), sh(repo, "git rev-parse HEAD~"))
    assert "has changed since this run began" in section(run.handoff, "Unresolved")
    assert replay(run.role, run).ok
    assert Run.retry(run.role, run.id, repo=repo, shared=True).call("submit", DONE)


def test_an_effect_cannot_write(repo):
    @effect(repeatable=True)
    def stamp(context):
        context.workspace.write("src/draft.txt", b"Reviewed.")

    refused = start(reviewer(effect=stamp), repo=repo, shared=True).call("submit", DONE)
    assert (refused.ok, (repo / "src/draft.txt").read_text()) == (False, "Text.\n")
    assert "shares its checkout" in refused.text


@pytest.mark.parametrize("workspace", ["git", "folder"])
def test_a_copy_of_the_checkout_does_not_speak_for_it(repo, workspace):
    run = start(reviewer(workspace), repo=repo, shared=True)
    copy = shutil.copytree(repo, repo.parent / "copy")
    with pytest.raises(WorkspaceError, match="Open it there"):
        Run.resume(run.role, run.id, repo=copy)


def test_a_role_that_may_write_cannot_share(repo):
    with pytest.raises(RunError, match="may write or run commands in writing"):
        start(writer, repo=repo, shared=True)


@pytest.mark.parametrize("workspace", ["git", "folder"])
def test_a_reader_whose_checkout_has_moved_can_only_be_ended(repo, workspace):
    run = start(reviewer(workspace), repo=repo, shared=True)
    moved = Run.resume(run.role, run.id, repo=repo.rename(repo.parent / "moved"))
    assert codes(moved.call("submit", DONE)) == ["workspace_gone"]
    moved.abort("It has moved.")
    assert (moved.handoff.status, moved.handoff.provisional) == ("failed", False)


@pytest.mark.slow
def test_readers_run_their_checks_side_by_side(repo):
    role = define(
        "tester",
        brief=proof.CheckedBrief,
        states=[State("reading", permits=["read"])],
        moves=[Move("reading", Submit, "complete")],
        policies=[proof.policy("reading")],
    )

    def completes(word):
        brief = {"checks": [f"grep -q {word} src/draft.txt"], "allow_no_change": True}
        with start(role, brief, repo=repo, shared=True) as run:
            return run.call("submit", DONE).ok

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(completes, ["Text", "Missing", "Text"])) == [True, False, True]
