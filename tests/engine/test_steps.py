"""One step: what is accepted, what is refused, and what a refusal says."""

import logging
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest

from rolebound import (
    Budget,
    Move,
    Progress,
    Signal,
    StoreError,
    Unmet,
    WorkspaceError,
    define,
    fact,
    guard,
)
from rolebound.policies._questions import Answer
from tests.support.toy import (
    ANSWER,
    DONE,
    QUESTION,
    Clock,
    Submit,
    codes,
    has_text,
    resume,
    role_with,
    section,
    start,
)


def slow_guard(looks, then=lambda context: None):
    @fact(slow=True)
    def suite(context):
        looks.append(context.action)
        context.progress("Running the suite", 1.0)
        then(context)
        return True

    @guard(suite)
    def suite_green(run, action, green):
        return green

    return suite_green


def test_a_refusal_lists_every_unmet_guard_with_its_facts_and_next_step():
    run = start()
    run.workspace.write("README.md", "changed")
    reply = run.call("submit", DONE)
    assert not reply
    assert codes(reply) == ["in_scope", "has_text"]
    assert reply.unmet[0].facts == {"paths": ["README.md"]}
    assert "The draft is empty.\n  Next: Write src/draft.txt." in reply.text
    assert run.status == "running"


def test_typed_callers_pass_values():
    run = start()
    run.workspace.write("src/draft.txt", "text")
    assert codes(run.call(Answer(text="Mine.", by="me"))) == ["unknown_action"]
    assert run.call(Submit("Drafted.")).ok
    assert (run.status, run.handoff.summary) == ("complete", "Drafted.")


def test_slow_checks_wait_for_the_cheap_ones_and_the_reply_says_so():
    looks = []
    run = start(role_with(slow_guard(looks), has_text))
    assert "slow checks were not run" in run.call("submit", DONE).text
    assert looks == []
    run.workspace.write("src/draft.txt", "text")
    assert run.call("submit", DONE).ok
    assert looks == [Submit("Drafted.")]


def test_an_edit_made_during_the_checks_voids_them():
    run = start(role_with(slow_guard([], lambda context: context.workspace.write("src/b", "late"))))
    assert codes(run.call("submit", DONE)) == ["tree_steady"]


@pytest.mark.parametrize(
    ("name", "arguments", "code", "hint"),
    [
        ("fly", {}, "unknown_action", "submit"),
        (None, None, "unknown_action", "submit"),
        ("answer", ANSWER, "unknown_action", "Only the coordinator"),
        ("halt", {"status": "failed", "reason": "x"}, "unknown_action", "give_up"),
        ("submit", {"summary": 7}, "bad_arguments", "summary must be text"),
        ("submit", 7, "bad_arguments", "must be an object"),
        ("submit", {3: 4}, "bad_arguments", '"3" is not a field'),
        (
            "give_up",
            {"status": "complete", "reason": "x"},
            "bad_arguments",
            "'blocked' or 'failed'",
        ),
        ("ask", QUESTION | {"options": []}, "bad_arguments", "options may not be empty"),
    ],
)
def test_a_models_mistake_is_a_refusal_that_teaches(name, arguments, code, hint):
    reply = start().call(name, arguments)
    assert codes(reply) == [code]
    assert hint in reply.text


def test_a_silent_signal_adds_nothing_to_the_refusal_that_raised_it():
    @attrs.frozen
    class Noticed(Signal):
        pass

    stern = guard(raises=Noticed)(lambda run, action: False)
    moves = [Move("writing", Submit, "complete", guards=[stern]), Move("writing", Noticed)]
    run = start(define("writer", states=["writing"], moves=moves))
    assert run.call("submit", DONE).text.endswith("Meet the rule, or ask.")
    assert run.events[-1].action == "noticed"


def test_the_coordinator_cannot_take_the_workers_actions():
    assert codes(start().decide("submit", DONE)) == ["unknown_action"]


def test_nothing_moves_an_ended_run():
    run = start()
    run.call("give_up", {"status": "blocked", "reason": "No paper."})
    length = len(run.events)
    assert codes(run.call("submit", DONE)) == ["out_of_turn"]
    run.abort("Too late.")
    assert (run.status, len(run.events)) == ("blocked", length)


@pytest.mark.parametrize(
    "check", [lambda run, action: 1 / 0, lambda run, action: None, lambda r, a: ""]
)
def test_a_guard_that_cannot_answer_is_not_met(check):
    with start(role_with(guard(check))) as run:
        assert codes(run.call("submit", DONE)) == ["not_judged"]
    assert "could not judge" in section(run.handoff, "Last refusal")


def test_a_workspace_that_cannot_be_seen_still_ends_in_a_handoff(monkeypatch):
    def gone():
        raise WorkspaceError("The disk is gone.")

    with start() as run:
        monkeypatch.setattr(run.workspace, "snapshot", gone)
        assert codes(run.call("submit", DONE)) == ["not_judged"]
    assert run.handoff.status == "failed"
    assert "The disk is gone." in section(run.handoff, "Unresolved")


def test_a_move_that_cannot_be_journalled_is_not_taken(monkeypatch):
    def full(run_id, entry):
        raise StoreError("The disk is full.")

    run = start(role_with())
    monkeypatch.setattr(run.store, "append", full)
    with pytest.raises(StoreError):
        run.call("submit", DONE)
    assert run.status == "running"


def test_secrets_reach_neither_refusals_nor_the_handoff(monkeypatch):
    secret = "hunter2-hunter2-hunter2"
    monkeypatch.setenv("SHOP_API_KEY", secret)
    leak = guard(lambda run, action: Unmet(f"Saw {secret}.", facts={"output": secret}))
    with start(role_with(leak)) as run:
        reply = run.call("submit", DONE)
        run.call("give_up", {"status": "failed", "reason": f"The key {secret} is wrong."})
    assert secret not in repr(reply) + repr(run.handoff)


def test_the_fifth_refusal_on_one_tree_ends_the_run_as_blocked():
    run = start()
    replies = [run.call("submit", DONE) for _ in range(4)]
    assert run.status == "running"
    replies.append(run.call("fly"))
    assert run.status == "blocked"
    assert "5 times on an unchanged tree" in replies[-1].text
    assert "5 times" in run.handoff.reason


@pytest.mark.parametrize(
    "progress",
    [
        lambda run, n: run.workspace.write("src/notes.txt", str(n)),
        lambda run, n: run.call("extend_scope", {"path": f"docs/{n}", "reason": "Needed."}),
    ],
)
def test_progress_renews_the_refusal_budget(progress):
    run = start()
    for n in range(3):
        for _ in range(4):
            run.call("submit", DONE)
        progress(run, n)
    assert run.status == "running"


def test_pestering_does_not_end_a_waiting_run():
    run = start()
    run.call("ask", QUESTION)
    for _ in range(10):
        assert codes(run.call("submit", DONE)) == ["out_of_turn"]
    assert run.status == "waiting"


def test_the_last_step_of_the_budget_can_still_complete():
    short, enough = start(budget=Budget(steps=2)), start(budget=Budget(steps=2))
    for run in (short, enough):
        run.call("submit", DONE)
    enough.workspace.write("src/draft.txt", "text")
    for run in (short, enough):
        run.call("submit", DONE)
    assert (short.status, enough.status) == ("blocked", "complete")


def test_time_spent_waiting_is_free_and_time_spent_running_is_not():
    clock = Clock()
    run = start(role_with(), budget=Budget(seconds=60), clock=clock)
    run.call("ask", QUESTION)
    clock.now += 3600
    run.decide("answer", ANSWER)
    assert run.status == "running"
    clock.now += 61
    assert not run.call("submit", DONE)
    assert (run.status, run.handoff.reason) == (
        "blocked",
        "The time budget of 60 seconds is spent.",
    )


def test_a_run_that_another_process_paused_in_time_has_not_run_out_of_it():
    clock = Clock()
    run = start(budget=Budget(seconds=60), clock=clock)
    resume(run, clock=clock).call("ask", QUESTION)
    clock.now += 3600
    assert run.decide("answer", ANSWER).ok


def test_a_dry_run_gives_the_verdict_and_makes_no_move():
    looks = []
    run = start(role_with(has_text, slow_guard(looks)))
    for _ in range(6):
        assert codes(run.dry_run("submit", DONE)) == ["has_text"]
    assert codes(run.dry_run("answer", ANSWER)) == ["out_of_turn"]
    run.workspace.write("src/draft.txt", "text")
    assert "slow checks were not run" in run.dry_run("submit", DONE, slow=False).text
    assert not looks
    assert run.dry_run(Submit("Drafted.")).ok
    assert (run.status, len(looks)) == ("running", 1)
    assert [getattr(event, "subject", None) for event in run.events] == [None, "seen_edits"]


def test_an_observe_only_run_refuses_nothing_and_never_hands_off_as_complete():
    with start(observe_only=True, budget=Budget(steps=1)) as run:
        assert run.judge_tool("write_file", {"path": "README.md"}).ok
        run.workspace.write("README.md", "changed")
        run.call("extend_scope", {"path": "docs", "reason": "Needed."})
        assert run.call("submit", DONE).ok
    assert (run.handoff.observe_only, run.handoff.status) == (True, "blocked")
    recorded = section(run.handoff, "Observe-only")
    assert all(f"[{code}]" in recorded for code in ("write_in_scope", "in_scope", "has_text"))


def test_parallel_calls_take_turns():
    run = start()
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda _: run.call("ask", QUESTION).ok, range(40)))
    assert [request.id for request in resume(run).requests] == [f"q{n}" for n in range(1, 41)]


def test_subscribers_hear_events_and_progress_and_cannot_break_the_run():
    run, heard = start(role_with(slow_guard([]))), []
    run.subscribe(lambda news: 1 / 0)
    stop = run.subscribe(heard.append)
    run.dry_run("submit", DONE)
    run.call("ask", QUESTION)
    stop()
    run.decide("answer", ANSWER)
    assert heard == [Progress("Running the suite", 1.0), run.events[1]]


def test_the_log_is_silent_until_configured_and_then_has_stable_names(capsys, caplog):
    with start() as run:
        run.call("submit", DONE)
    assert (*capsys.readouterr(), caplog.records) == ("", "", [])
    with caplog.at_level(logging.INFO, "rolebound"), start() as run:
        run.call("submit", DONE)
    names = [record.msg for record in caplog.records]
    assert names == ["run.started", "run.refused", "run.moved", "run.ended"]
    assert (caplog.records[1].codes, caplog.records[1].run_id) == (["has_text"], run.id)
