"""The role in a host of one's own, which says when the agent has stopped."""

from rolebound import Run, roles
from rolebound.testing import explore
from tests.assistant.support import CHECK, RIGHT, SKIPPED, TEST_TAX, WRONG


def start(project):
    return Run.start(roles.assistant, {"goal": "Help.", "checks": [CHECK]}, repo=project.folder)


def test_the_briefing_asks_for_no_tool_call(project):
    with start(project) as run:
        assert "judged when you stop" in run.briefing()
        assert "original tests must still pass" in run.briefing()


def test_the_persons_uncommitted_work_is_neither_judged_nor_protected(project):
    project.write("price.py", WRONG)
    with start(project) as run:
        project.write("price.py", f"{RIGHT}# Mended.\n")
        assert run.may_stop()
        assert run.status == "running"
        assert run.try_stop()
    assert (run.handoff.status, run.handoff.files_changed) == ("complete", ("price.py",))


def test_a_run_that_is_let_go_says_why_and_reverts_nothing(project):
    with start(project) as run:
        project.write("test_price.py", SKIPPED)
        assert not run.may_stop()
        assert [run.try_stop().ok for _ in range(3)] == [False, False, True]
    assert run.handoff.status == "failed"
    assert "unproven" in run.handoff.reason
    assert TEST_TAX in run.handoff.markdown()
    assert project.read("test_price.py") == SKIPPED


def test_changed_files_complete_only_through_the_checks():
    found = explore(roles.assistant)
    completing = [move for move in roles.assistant.moves if move.to == "complete"]
    assert found.ok
    assert [move.when.name if move.when else None for move in completing] == [
        "changed_nothing",
        None,
    ]
    assert "checks_pass" in {guard.name for guard in completing[1].guards}
