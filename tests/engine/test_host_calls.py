import pytest

from rolebound import Budget, reads, writes
from tests.support.toy import ANSWER, QUESTION, Clock, codes, resume, start


@pytest.mark.parametrize(
    ("name", "arguments", "tool", "refused"),
    [
        ("write_file", {"path": "src/a.txt"}, None, False),
        ("write_file", {"path": "/workspace/src/a.txt"}, None, False),
        ("write_file", {"path": "README.md"}, None, True),
        ("write_file", '{"file_path": "src/../README.md"}', None, True),
        ("write_file", {"path": "/etc/hosts"}, None, True),
        ("write_file", {"path": "src/.git/config"}, None, True),
        ("write_file", {"path": 7}, None, False),
        ("write_file", "{", None, False),
        ("read_file", {"path": "README.md"}, None, False),
        ("move", {"from": "src/a", "to": "b"}, writes("from", "to"), True),
        ("remove", {"paths": ["src/a", "b"]}, writes("paths"), True),
        ("shell", {"command": "echo > README.md"}, None, False),
    ],
)
def test_a_hosts_tool_may_write_only_in_scope(name, arguments, tool, refused):
    assert codes(start().judge_tool(name, arguments, tool)) == ["write_in_scope"] * refused


def test_a_waiting_run_permits_only_reading_until_another_process_answers():
    run = start()
    run.call("ask", QUESTION)
    assert run.judge_tool("search", {}, reads()).ok
    assert codes(run.judge_tool("undescribed")) == ["not_permitted"]
    resume(run).decide("answer", ANSWER)
    assert run.judge_tool("undescribed").ok


def test_a_worker_that_only_uses_the_hosts_tools_still_runs_out_of_time():
    clock = Clock()
    run = start(budget=Budget(seconds=5), clock=clock)
    clock.now += 6
    assert not run.judge_tool("shell")
    assert run.status == "blocked"


def test_asking_whether_it_may_stop_changes_nothing():
    run = start()
    assert not any(run.may_stop() for _ in range(10))
    assert len(run.events) == 1
    run.call("ask", QUESTION)
    assert run.may_stop()
    assert run.try_stop()
    assert run.status == "waiting"


def test_stopping_is_vetoed_within_a_budget_that_progress_renews():
    run = start()
    assert [run.try_stop().ok for _ in range(3)] == [False] * 3
    run.workspace.write("src/draft.txt", "text")
    assert [resume(run).try_stop().ok for _ in range(4)] == [False, False, False, True]
    assert (run.status, run.handoff.files_changed) == ("failed", ("src/draft.txt",))


def test_an_observe_only_run_vetoes_no_stop():
    run = start(observe_only=True)
    assert run.try_stop().ok
    assert run.status == "failed"
