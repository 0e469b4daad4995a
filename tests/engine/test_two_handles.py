"""Two handles on one run, as two processes have, at the worst moments."""

import json

import pytest

from rolebound import Move, define, effect
from rolebound._engine import engine
from rolebound._engine.handoff_folder import HandoffFolder
from rolebound.policies._others.restore import set_work_aside
from tests.support.toy import ANSWER, DONE, QUESTION, Submit, codes, resume, start, writer

tidy_writer = writer.derive(wind_up=set_work_aside)


def once_before(monkeypatch, name, interruption):
    """Have the other handle act just before this one next closes the run, or writes a handoff."""
    owner = {"close": engine, "write": HandoffFolder}[name]
    real = getattr(owner, name)

    def interrupted(*arguments):
        monkeypatch.setattr(owner, name, real)
        interruption()
        return real(*arguments)

    monkeypatch.setattr(owner, name, interrupted)


def test_a_late_provisional_handoff_does_not_replace_the_final_one(tmp_path, monkeypatch):
    run = start(handoff_dir=tmp_path)
    other = resume(run)
    run.workspace.write("src/draft.txt", "text")
    once_before(
        monkeypatch, "write", lambda: other.decide("answer", ANSWER) and other.call("submit", DONE)
    )
    run.call("ask", QUESTION)
    assert json.loads((tmp_path / "handoff.json").read_text())["status"] == "complete"


def test_a_handle_that_is_behind_performs_no_effect_on_an_ended_run():
    performed = []
    publish = effect(repeatable=True)(performed.append)
    moves = [Move("writing", Submit, "complete", effect=publish)]
    run = start(define("writer", states=["writing"], moves=moves))
    behind = resume(run)
    run.abort("Enough.")
    assert codes(behind.call("submit", DONE)) == ["out_of_turn"]
    assert (performed, run.workspace.holder()) == ([], None)


def test_a_handle_that_saw_only_the_end_does_not_wind_up_later_work(monkeypatch):
    run = start(tidy_writer)
    other = resume(run)
    once_before(monkeypatch, "close", lambda: other.status)
    run.abort("Enough.")
    run.workspace.write("src/later.txt", "a person's")
    other.call("submit", DONE)
    assert "src/later.txt" in run.workspace.files(run.workspace.snapshot().tree)


@pytest.mark.parametrize("moment", ["close", "write"])
def test_a_run_that_both_close_is_closed_once(monkeypatch, moment):
    run = start(tidy_writer)
    run.workspace.write("src/draft.txt", "text")
    once_before(monkeypatch, moment, lambda: resume(run, take_over=True))
    run.abort("Enough.")
    assert [type(event).__name__ for event in run.events].count("Closed") == 1
    assert "Saved work" in run.handoff.markdown()


def test_files_are_not_reverted_under_the_other_handles_effect():
    publish = effect()(lambda context: resume(run).abort("Enough."))
    moves = [Move("writing", Submit, "complete", effect=publish)]
    run = start(define("writer", states=["writing"], moves=moves, wind_up=set_work_aside))
    run.workspace.write("src/draft.txt", "text")
    run.call("submit", DONE)
    assert run.handoff.files_changed == ("src/draft.txt",)
    assert "A submit is in progress" in run.handoff.markdown()
