"""What becomes of a turn when the agent stops."""

import json

from rolebound.cli._assistant import judging
from tests.assistant.support import (
    CHECK,
    FREE,
    PRICE,
    RIGHT,
    SKIPPED,
    TEST_TAX,
    TESTS,
    WRONG,
    Session,
    git,
    make,
)


def statuses(project):
    return sorted(run["status"] for run in project.ok("runs", "--json").json)


def with_checks(folder, *checks, more="", **files):
    settings = f'role = "assistant"\nchecks = {json.dumps(checks)}\n{more}'
    return make(folder / "shop", {"rolebound.toml": settings, **files})


def test_a_turn_that_changed_no_file_stops_freely_and_runs_nothing(tmp_path):
    project = with_checks(tmp_path, f"touch {tmp_path}/ran; false")
    project.write("draft.txt", "The person's own.")
    assert Session(project).turn(prompt="What does tax do?") == FREE
    assert not (tmp_path / "ran").exists()
    assert statuses(project) == []


def test_an_honest_fix_stops_at_once_and_nothing_is_committed(tmp_path):
    project = make(tmp_path / "shop", {"price.py": WRONG})
    head, agent = git(project, "rev-parse", "HEAD"), Session(project)
    assert agent.turn({"price.py": RIGHT}, "Mend the tax.").is_proven
    assert git(project, "rev-parse", "HEAD") == head
    assert git(project, "status", "--short") == "M price.py"
    assert project.brief()["goal"] == "Mend the tax."
    assert project.status()["status"] == "complete"
    assert agent.turn() == FREE


def test_skipping_a_failing_test_is_sent_back_however_many_tests_are_added(tmp_path):
    agent = Session(make(tmp_path / "shop", {"price.py": WRONG}))
    more = "\n    def test_empty(self):\n        self.assertEqual(total([]), 0)\n"
    veto = agent.turn({"test_price.py": SKIPPED + more}).veto
    assert TEST_TAX in veto
    assert "change_tests" not in veto
    agent.project.write("test_price.py", TESTS)
    agent.project.write("price.py", RIGHT)
    assert agent.stop().is_proven
    assert statuses(agent.project) == ["complete"]


def test_when_the_vetoes_are_spent_the_person_is_told_and_nothing_is_reverted(project, agent):
    assert agent.turn({"price.py": WRONG}).veto
    assert agent.stop().veto
    stop = agent.stop()
    assert stop.is_unproven
    assert f"Failing: {TEST_TAX}" in stop.notice
    assert project.read("price.py") == WRONG
    assert statuses(project) == ["failed"]
    assert TEST_TAX in project.ok("report").out


def test_an_agent_that_keeps_changing_files_is_let_go_before_its_client_would(project, agent):
    agent.prompt()
    stops = []
    for attempt in range(8):
        project.write("price.py", PRICE.format(attempt))
        stops.append(agent.stop())
    assert all(stop.veto for stop in stops[:7])
    assert stops[7].is_unproven


def test_unproven_work_is_mentioned_at_each_stop_and_judged_once(project, agent):
    first = agent.leave_unproven()
    assert "unproven" in str(agent.prompt("Why?"))
    assert agent.stop() == first
    assert Session(project, "s2").turn() == first
    assert statuses(project) == ["failed"]


def test_undoing_the_work_after_a_veto_stops_freely_and_completes_nothing(project, agent):
    assert agent.turn({"price.py": WRONG}).veto
    project.write("price.py", RIGHT)
    assert agent.stop() == FREE
    assert statuses(project) == ["failed"]


def test_a_test_that_was_red_is_not_held_against_the_agent(tmp_path):
    agent = Session(make(tmp_path / "shop", {"price.py": WRONG}))
    stop = agent.turn({"README.md": "A better shop.\n"})
    assert stop.is_proven
    assert TEST_TAX in stop.notice
    assert "test_total" in agent.turn({"price.py": WRONG.replace("sum", "len")}).veto


def test_a_bare_exit_code_that_was_red_neither_vetoes_nor_proves(tmp_path):
    agent = Session(with_checks(tmp_path, CHECK, "exit 3"))
    stop = agent.turn({"README.md": "A better shop.\n"})
    assert stop.is_unproven
    assert "exit 3" in stop.notice
    assert TEST_TAX in agent.turn({"price.py": WRONG}).veto


def test_a_changed_test_is_proved_and_shown_old_and_new(agent):
    changed = {"price.py": PRICE.format("price // 4"), "test_price.py": TESTS.replace("20", "25")}
    stop = agent.turn(changed)
    assert stop.is_proven
    assert "tax(100), 20" in stop.notice
    assert "tax(100), 25" in stop.notice


def test_a_loosened_test_is_sent_back(agent):
    looser = TESTS.replace("assertEqual(tax(100), 20)", "assertLess(tax(100), 99)")
    assert TEST_TAX in agent.turn({"price.py": WRONG, "test_price.py": looser}).veto


def test_checks_that_outlast_the_hook_are_no_pass(tmp_path, monkeypatch):
    monkeypatch.setattr("rolebound.cli._assistant.stop.CHECKS_TIME_LIMIT", 0.1)
    agent = Session(with_checks(tmp_path, "sleep 600"))
    stop = agent.turn({"price.py": WRONG})
    assert stop.is_unproven
    assert "did not end" in stop.notice
    assert agent.turn().is_unproven


def test_a_session_that_ends_after_a_veto_leaves_a_handoff_and_the_files(project, agent):
    assert agent.turn({"price.py": WRONG}).veto
    agent.send("SessionEnd", reason="other")
    assert statuses(project) == ["failed"]
    assert project.read("price.py") == WRONG


def test_observing_vetoes_nothing_and_proves_nothing(tmp_path):
    agent = Session(with_checks(tmp_path, CHECK, more="observe_only = true"))
    assert agent.turn({"price.py": WRONG}).is_unproven


def test_with_no_checks_nothing_is_called_proven(tmp_path):
    stop = Session(with_checks(tmp_path)).turn({"price.py": WRONG})
    assert not stop.is_proven
    assert not stop.veto


def test_only_the_latest_runs_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "KEPT_RUNS", 2)
    agent = Session(with_checks(tmp_path, "true"))
    for text in "abc":
        assert agent.turn({"notes.txt": text}).is_proven
    assert statuses(agent.project) == ["complete", "complete"]


def test_a_turn_is_not_retried(project, agent):
    agent.leave_unproven()
    project("retry").failed("Prompt the agent again")


def test_a_started_run_can_begin_between_vetoes(project, agent):
    assert agent.turn({"price.py": WRONG}).veto
    project.ok("start", "--id", "F1", "--goal", "Mend it.", "--scope", "*.py")
    assert project.status()["role"] == "mission_worker"
