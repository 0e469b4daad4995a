"""A mission's run, begun from the prompt that pi's extension passes to the hook."""

import json

import pytest

from tests.cli.support import ASK
from tests.support.missions import FILES, lay_out

WRITE = {"name": "write", "arguments": {"path": "README.md"}}


@pytest.fixture
def directory(tmp_path):
    return lay_out(tmp_path / "mission")


def send(project, kind, session="worker", **fields):
    event = {"kind": kind, "session": session, "folder": str(project.folder), **fields}
    return project.ok("hook", "pi", stdin=json.dumps(event).encode()).json


def assign(project, directory, session="worker"):
    return send(project, "prompt", session, prompt="Go.", run_directory=str(directory))


def handoff(directory):
    return json.loads((directory / "handoff.json").read_text("utf-8"))


def another_attempt(mission):
    ownership = FILES["runs/1-worker-F2/run-ownership.json"]
    return lay_out(mission, {"runs/2/run-ownership.json": ownership}).with_name("2")


def test_the_prompt_begins_a_run_whose_handoff_is_never_missing(project, directory):
    briefing = assign(project, directory)["context"]
    assert "Add tax." in briefing
    assert "Do not write handoff.json" in briefing
    assert handoff(directory)["status"] == "failed"
    project.complete()
    send(project, "session_end")
    assert handoff(directory)["status"] == "complete"


def test_the_runners_own_session_is_not_held_to_the_workers_run(project, directory):
    assign(project, directory)
    assert send(project, "session_start", "runner") == {}
    assert "not guarded" in send(project, "prompt", "runner", prompt="How is it?")["notice"]
    assert send(project, "before_tool", "runner", call=WRITE) == {}
    assert send(project, "stop", "runner") == send(project, "session_end", "runner") == {}
    assert project.status()["status"] == "running"
    assert "Outside the scope" in send(project, "before_tool", call=WRITE)["refusal"]


def test_a_question_ends_the_run_blocked_on_a_clean_tree(project, directory):
    assign(project, directory)
    project.write("shop/price.py", "half\n")
    project.ok(*ASK)
    send(project, "session_end")
    found = handoff(directory)
    assert (found["status"], found["rolebound"]["provisional"]) == ("blocked", False)
    assert any("Up or down?" in line for line in found["leftUndone"])
    assert project.read("shop/price.py") == "broken\n"


def test_the_next_attempt_takes_over_from_a_worker_that_was_killed(project, directory, tmp_path):
    assign(project, directory)
    second = another_attempt(tmp_path / "mission")
    assert "context" in assign(project, second, "next")
    project.complete()
    assert [handoff(each)["status"] for each in (directory, second)] == ["failed", "complete"]


def test_a_run_that_is_not_the_missions_is_left_alone(started, directory):
    answer = assign(started, directory)
    assert answer.keys() == {"notice"}
    assert "Run r1 is live" in answer["notice"]
    assert started.status("r1")["status"] == "running"


def test_so_is_the_worker_of_another_mission(project, directory, tmp_path):
    assign(project, directory)
    assert "is live" in assign(project, lay_out(tmp_path / "other"), "next")["notice"]


def test_a_run_directory_is_used_once(project, directory):
    assign(project, directory)
    assert "has a handoff already" in assign(project, directory, "next")["notice"]


def test_a_worker_that_gives_up_reports_its_risks_and_what_it_left(project, directory):
    assign(project, directory)
    project.ok(
        "call", "give_up", "status=blocked", "reason=No rate.", "risks=Low.", "left_undone=Tax."
    )
    assert handoff(directory)["leftUndone"] == ["Tax."]
    assert [line for line in handoff(directory)["risks"] if "Low." in line] == ["Low."]
    assert (directory / "handoff.md").read_text("utf-8").count("Low.") == 1
