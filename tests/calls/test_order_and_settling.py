"""Calls that overlap, calls that give no result, and calls that a person must approve."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Timer

import pytest
from attrs import frozen

from rolebound import AsyncRun, Move, Run, RunError, call_of, guards, result_of
from rolebound.testing import simulate
from tests.support.shop import CANCELLED, PENDING, codes, play, served, support

SUPPORT, W1 = support(), {"order_id": "W1"}


@pytest.fixture
def run():
    return served(Run.start(SUPPORT))


def elsewhere(run):
    return Run.resume(run.role, run.id, store=run.store)


class TestOrder:
    @pytest.mark.parametrize(
        ("first", "second", "overlap"),
        [
            ("get_order", "get_order", True),
            ("get_order", "cancel_order", False),
            ("cancel_order", "get_order", False),
            ("refund", "cancel_order", False),
            ("chat", "cancel_order", True),
            ("cancel_order", "chat", True),
        ],
    )
    def test_which_calls_may_overlap(self, first, second, overlap):
        run = served(Run.start(support(Move("serving", call_of("chat")))))
        assert run.begin_call(first, W1)
        assert codes(elsewhere(run).begin_call(second, W1, wait=0)) == ([] if overlap else ["busy"])

    def test_a_call_is_judged_after_the_result_that_it_waited_for(self, run):
        first = run.begin_call("cancel_order", W1)
        Timer(0.02, run.end_call, [first.ticket, CANCELLED]).start()
        assert codes(elsewhere(run).begin_call("cancel_order", W1)) == ["order_is_pending"]

    def test_a_call_waits_for_a_result_that_may_open_it(self):
        run = Run.start(support(Move("serving", call_of("chat"))))
        Timer(0.02, run.end_call, [run.begin_call("find_customer").ticket, "ann"]).start()
        assert run.begin_call("chat")

    def test_of_many_racers_one_makes_a_call_that_is_allowed_once(self, run):
        barrier = Barrier(8)

        def race(racer):
            barrier.wait()
            permit = racer.begin_call("refund", W1)
            racer.end_call(permit.ticket, "Done")
            return permit.ok

        with ThreadPoolExecutor(8) as threads:
            assert sum(threads.map(race, [elsewhere(run) for _ in range(8)])) == 1

    def test_async_callers_wait_their_turn_too(self, run):
        async def refund(aio):
            permit = await aio.begin_call("refund", W1)
            await asyncio.sleep(0)
            await aio.end_call(permit.ticket, "Done")
            return codes(permit)

        async def race():
            return await asyncio.gather(*(refund(AsyncRun(run)) for _ in range(3)))

        assert sorted(asyncio.run(race())) == [[], *[["at_most_1_per_order_id"]] * 2]


class TestNoResult:
    @pytest.mark.parametrize(
        ("result", "outcome"), [(TimeoutError(), "raised"), ("Timed out", "error")]
    )
    def test_it_holds_up_guarded_calls_until_it_is_settled(self, run, result, outcome):
        run.end_call(run.begin_call("cancel_order", W1).ticket, result, outcome)
        assert codes(play(run, "cancel_order", **W1)) == ["unresolved"]
        assert codes(play(run, "refund", **W1)) == ["unresolved"]
        assert play(run, "get_order", PENDING, **W1)
        assert "may or may not have taken place" in run.handoff.markdown()
        assert codes(run.decide("settle_call", {"by": "Bo", "outcome": "done"})) == [
            "gives_the_result"
        ]
        result = '{"order_id": "W1", "status": "cancelled"}'
        assert run.decide("settle_call", {"by": "Bo", "outcome": "done", "result": result})
        assert codes(play(elsewhere(run), "cancel_order", **W1)) == ["order_is_pending"]
        assert not run.requests

    @pytest.mark.parametrize(("outcome", "freed"), [("failed", True), ("done", False)])
    def test_only_a_failure_frees_a_call_that_is_allowed_once(self, run, outcome, freed):
        run.end_call(run.begin_call("refund", W1).ticket, OSError(), "raised")
        assert run.decide("settle_call", {"by": "Bo", "outcome": outcome})
        assert play(run, "refund", **W1).ok is freed

    @pytest.mark.parametrize(("text", "outcome"), [("Error: no", "error"), ("Bad", "not_run")])
    def test_a_recognised_error_or_a_call_that_never_ran_is_a_failure(self, run, text, outcome):
        run.end_call(run.begin_call("refund", W1).ticket, text, outcome)
        assert play(run, "refund", **W1)

    def test_a_test_of_failure_that_crashes_frees_nothing(self):
        run = Run.start(support(failed=lambda r: r.tool == "refund" and r.value["error"]))
        play(served(run), "refund", "Done", **W1)
        assert "unresolved" in codes(play(run, "refund", **W1))

    def test_a_settled_call_takes_the_move_on_its_result(self):
        sim = simulate(support(Move("serving", result_of("refund"), "complete")))
        served(sim.run)
        sim.call("refund", **W1).raises()
        sim.decide("settle_call", outcome="done").allowed("complete")

    def test_a_look_up_holds_up_nothing(self):
        lookup = Move(
            "serving", call_of("track"), guards=[guards.after("get_order")], repeatable=True
        )
        sim = simulate(support(lookup))
        served(sim.run)
        sim.call("get_order", **W1).raises()
        sim.call("track", **W1).raises()
        sim.call("cancel_order", **W1).allowed()
        assert not sim.run.requests

    def test_a_late_write_settles_itself_and_a_late_look_up_is_dropped(self):
        sim = simulate(SUPPORT)
        run = served(sim.run)
        lookup = run.begin_call("get_order", W1)
        sim.wait(301)
        write = run.begin_call("cancel_order", W1)
        sim.wait(301)
        assert "300 seconds" in sim.call("refund", **W1).refused("unresolved").text
        run.end_call(write.ticket, CANCELLED)
        run.end_call(lookup.ticket, PENDING)
        assert not run.requests
        sim.call("cancel_order", **W1).refused("order_is_pending")

    @pytest.mark.parametrize(("detached", "code"), [(False, "unresolved"), (True, "busy")])
    def test_a_process_that_dies_leaves_its_call_unanswered(self, tmp_path, detached, code):
        store = f"sqlite:///{tmp_path}/runs.db"
        run = served(Run.start(SUPPORT, store=store))
        script = (
            "import os; from rolebound import Run; from tests.support.shop import support\n"
            f"run = Run.resume(support(), {run.id!r}, store={store!r})\n"
            f"os._exit(not run.begin_call('cancel_order', {W1}, id='c1', detached={detached}))"
        )
        subprocess.run([sys.executable, "-c", script], check=True)
        assert codes(play(run, "cancel_order", **W1)) == [code]
        run.end_call("c1", CANCELLED)
        assert codes(play(run, "cancel_order", **W1)) == ["order_is_pending"]

    def test_a_paused_call_goes_on_once_and_as_the_same_call(self, run):
        run.end_call(run.begin_call("refund", W1, id="c1").ticket, outcome="paused")
        assert "unresolved" in codes(run.begin_call("refund", W1, id="c2"))
        assert "unresolved" in codes(run.begin_call("refund", {"order_id": "W2"}, id="c1"))
        again = elsewhere(run).begin_call("refund", W1, id="c1")
        assert codes(run.begin_call("refund", W1, id="c1", wait=0)) == ["busy"]
        run.end_call(again.ticket, "Done")
        assert codes(run.begin_call("refund", W1, id="c1")) == ["at_most_1_per_order_id"]
        assert not run.requests

    def test_a_paused_look_up_goes_on_without_being_counted_again(self):
        lookup = Move("serving", call_of("track"), guards=[guards.at_most(1)], repeatable=True)
        run = served(Run.start(support(lookup)))
        run.end_call(run.begin_call("track", W1, id="c1").ticket, outcome="paused")
        assert not run.requests
        run.end_call(run.begin_call("track", W1, id="c1").ticket, "On its way.")
        assert codes(run.begin_call("track", W1, id="c1")) == ["at_most_1"]

    def test_a_settlement_that_a_memory_could_not_read_is_refused(self, run):
        run.end_call(run.begin_call("cancel_order", W1).ticket, OSError(), "raised")
        reply = run.decide("settle_call", {"by": "Bo", "outcome": "done", "result": "It went."})
        assert codes(reply) == ["gives_the_result"]
        assert "orders could not read" in reply.text

    def test_an_mcp_result_carries_its_own_mark_of_an_error(self, run):
        result = {"content": [{"type": "text", "text": "Timed out"}], "isError": True}
        run.end_call(run.begin_call("refund", W1).ticket, result)
        assert "does not recognise: Timed out" in run.requests[0].action.cause

    def test_a_secret_in_an_error_is_not_shown(self, run):
        secret = "ghp_" + "a1" * 18
        run.end_call(run.begin_call("refund", W1).ticket, f"Bad token {secret}", "error")
        assert secret not in play(run, "refund", **W1).text + run.handoff.markdown()

    def test_the_handoff_lists_a_call_that_the_end_overtook(self, run):
        permit = run.begin_call("refund", W1)
        run.abort("Closing.")
        run.end_call(permit.ticket, "Done")
        (silent,) = (s for s in run.handoff.sections if "not seen" in s.title)
        assert silent.lines == ('refund(order_id="W1")',)

    def test_an_outcome_must_be_a_known_one(self, run):
        with pytest.raises(RunError, match="no outcome"):
            run.end_call("c1", outcome="failed")


class TestAResultAtABadTime:
    def test_it_makes_its_move_once_a_question_is_answered(self):
        run = Run.start(SUPPORT)
        permit = run.begin_call("find_customer")
        assert run.call("ask", {"question": "May I?"})
        run.end_call(permit.ticket, "ann")
        assert run.status == "waiting"
        assert run.decide("answer", {"by": "Bo", "text": "Yes."})
        assert elsewhere(run).state == "serving"

    def test_it_is_kept_for_the_role_that_the_run_was_upgraded_to(self, run):
        permit = run.begin_call("cancel_order", W1)
        changed = support(Move("serving", call_of("chat")))
        upgraded = Run.resume(changed, run.id, store=run.store, upgrade=True)
        run.end_call(permit.ticket, CANCELLED)
        assert codes(play(upgraded, "cancel_order", **W1)) == ["order_is_pending"]

    def test_a_late_write_is_not_overwritten_by_a_look_up_that_began_before_it_came(self, run):
        write = run.begin_call("cancel_order", W1)
        run.end_call(write.ticket, TimeoutError(), "raised")
        lookup = run.begin_call("get_order", W1)
        run.end_call(write.ticket, CANCELLED)
        run.end_call(lookup.ticket, PENDING)
        assert codes(play(run, "cancel_order", **W1)) == ["order_is_pending"]

    def test_calls_refused_while_a_question_waits_do_not_end_the_run(self, run):
        assert run.call("ask", {"question": "May I?"})
        assert not any(play(run, "refund", **W1) for _ in range(20))
        assert run.decide("answer", {"by": "Bo", "text": "Yes."})
        assert play(run, "refund", **W1)


class TestConfirmation:
    @pytest.fixture
    def sim(self):
        sim = simulate(support(confirm=True))
        served(sim.run)
        return sim

    def test_nobody_is_asked_about_a_call_that_a_guard_refuses(self, sim):
        sim.call("cancel_order", order_id="W2").refused("order_is_pending")
        assert not sim.run.requests

    def test_an_approval_is_for_exactly_those_arguments_and_is_used_once(self, sim):
        assert sim.run.begin_call("cancel_order", {**W1, "why": "a"}).request == "q1"
        sim.says("Yes, I confirm.")
        sim.call("cancel_order", why="a", **W1).refused("needs_confirmation")
        assert not sim.run.decide("approve_call", {"by": " "})
        assert not sim.run.call("approve_call", {"by": "me"})
        sim.decide("approve_call", by="Ann").allowed()
        sim.call("cancel_order", why="b", **W1).refused("needs_confirmation")
        sim.call("cancel_order", why="a", **W1).returns("Error: try later")
        sim.call("cancel_order", why="a", **W1).refused("needs_confirmation")
        assert [request.id for request in sim.run.requests] == ["q2", "q3"]
        assert "Ann approved it" in sim.handoff.markdown()

    def test_the_guards_are_asked_again(self, sim):
        sim.call("cancel_order", **W1)
        sim.call("get_order", **W1).returns({**PENDING, "status": "shipped"})
        sim.decide("approve_call").allowed()
        sim.call("cancel_order", **W1).refused("order_is_pending")

    def test_a_rejection_stands_until_the_user_speaks(self, sim):
        sim.call("cancel_order", **W1)
        sim.decide("reject_call", by="Ann", text="Wrong order.").allowed()
        assert "Wrong order" in sim.call("cancel_order", **W1).refused("rejected").text
        sim.says("Cancel it after all.")
        sim.call("cancel_order", **W1).refused("needs_confirmation")

    def test_no_other_ruling_passes_for_an_approval(self):
        role = support(confirm=True)

        @frozen(kw_only=True)
        class Escalate(role.triggers["reject_call"]):
            """Leave it to another desk."""

        sim = simulate(role.derive(moves=[*role.moves, Move("serving", Escalate)]))
        served(sim.run)
        sim.call("cancel_order", **W1).refused("needs_confirmation")
        sim.decide("escalate").allowed()
        sim.call("cancel_order", **W1).refused("rejected")

    def test_it_does_not_keep_a_question_waiting(self, sim):
        sim.call("cancel_order", **W1)
        sim.call("ask", question="May I?").allowed("waiting")
        sim.decide("answer", text="Yes.").allowed("serving")

    def test_asking_again_and_again_spends_the_budget_but_resuming_does_not(self, sim):
        for _ in range(60):
            sim.run.begin_call("cancel_order", W1, id="c0")
        assert sim.status == "running"
        for number in range(1, 31):
            sim.run.begin_call("cancel_order", W1, id=f"c{number}")
        assert sim.status == "blocked"
