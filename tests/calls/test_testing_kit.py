"""The testing kit understands tool policies."""

import pytest

from rolebound import Move, Unmet, call_of, guard, guards, memory, result_of
from rolebound.testing import coverage, explore, mutate, never, only_through, replay, simulate
from tests.support.shop import CANCELLED, PENDING, order_is_pending, served, support

SUPPORT = support(confirm=True)


def serving(role=SUPPORT):
    sim = simulate(role)
    served(sim.run)
    return sim


def test_promises_can_name_calls_and_results():
    writes = call_of("cancel_order", "refund")
    assert explore(SUPPORT, never(writes, before=result_of("find_customer")))
    assert explore(SUPPORT, only_through("cancel_order", order_is_pending))
    assert "call:refund -> serving" in str(explore(SUPPORT, only_through(writes, order_is_pending)))


@memory(result_of("track"))
def parcels(known, result):
    pass


TRACKED = guard(parcels, name="tracked")(lambda run, call, parcels: True)


@pytest.mark.parametrize(
    ("moves", "never_called"),
    [
        ([Move("serving", call_of("a"), guards=[TRACKED])], "track"),
        ([Move("anonymous", call_of("a"), guards=[guards.after("get_order")])], "a"),
        (
            [
                Move("serving", call_of("a"), guards=[guards.after("b")]),
                Move("serving", call_of("b"), guards=[guards.after("a")]),
            ],
            "a, b",
        ),
    ],
    ids=["no-move", "too-early", "each-after-the-other"],
)
def test_a_tool_that_can_never_be_called_is_found(moves, never_called):
    (broken,) = explore(support(*moves)).broken
    assert broken.why.startswith(f"{never_called} can never be called")


def test_coverage_and_mutation_reach_calls_and_conditions():
    large = guard(name="large")(lambda run, call: call.arguments["amount"] > 100)
    pay = call_of("pay")
    role = support(Move("serving", pay, when=large, confirm=True), Move("serving", pay))

    def test_large():
        serving(role).call("pay", amount=101).refused("needs_confirmation")

    def test_small():
        serving(role).call("pay", amount=1).allowed()

    assert "large" in mutate(role, [test_large]).survivors
    assert "large" not in mutate(role, [test_large, test_small]).survivors
    with coverage(role) as seen:
        test_small()
    assert "never taken: serving --call:refund--> serving" in seen.missed
    assert not [line for line in seen.missed if "find_customer" in line]


def test_a_conversation_is_replayed_on_its_memories():
    sim = serving()
    sim.says("Cancel it.")
    sim.call("shell")
    sim.call("cancel_order", order_id="W1")
    sim.decide("approve_call")
    sim.call("cancel_order", order_id="W1").returns(CANCELLED)
    sim.call("cancel_order", order_id="W1").refused()
    assert replay(SUPPORT, sim.run).ok

    (looser,) = replay(SUPPORT.without_guard(order_is_pending), sim.run).differences
    assert (looser.was.refused_by, looser.now.to) == ({"order_is_pending"}, "serving")
    closed = guard(name="closed")(lambda run, call: Unmet("Closed."))
    (stricter,) = replay(SUPPORT.with_guard("get_order", closed), sim.run).differences
    assert stricter.action == "call:get_order"


def test_diagrams_show_calls_results_and_confirmation():
    assert "call cancel_order" in SUPPORT.diagram()
    assert "confirmed" in SUPPORT.diagram()
    assert "result find_customer" in serving().run.diagram("dot")


def test_only_a_call_that_was_allowed_can_return():
    with pytest.raises(AssertionError, match="to be allowed"):
        simulate(SUPPORT).call("refund").returns()
    with pytest.raises(AssertionError, match="a host's tool"):
        simulate(SUPPORT).call("ask", question="Why?").returns()


def test_a_call_that_the_host_made_twice_is_no_difference():
    run = serving(role := support()).run
    for _ in range(2):
        permit = run.begin_call("cancel_order", {"order_id": "W1"}, key="k1")
        run.end_call(permit.ticket, PENDING)
    assert [reason.code for reason in permit.unmet] == ["already_made"]
    assert replay(role, run).ok
