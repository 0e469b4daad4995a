import pytest

from tests.support.toy import QUESTION, start


@pytest.mark.parametrize("waiting", [False, True])
def test_a_run_whose_journal_is_full_ends_blocked_with_a_handoff(monkeypatch, waiting):
    monkeypatch.setattr("rolebound._engine.engine.MAX_EVENTS", 4)
    run = start()
    run.call("ask", QUESTION) if waiting else run.judge_tool("write_file", {"path": "README.md"})
    run.judge_tool("write_file", {"path": "README.md"})
    assert run.handoff.provisional
    assert "limit of 4 events" in run.call("nonsense").text
    assert (run.handoff.status, run.handoff.provisional) == ("blocked", False)
    length = len(run.events)
    run.call("nonsense")
    assert len(run.events) == length
