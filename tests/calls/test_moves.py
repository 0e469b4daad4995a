"""Calls, results, failures and messages move the machine."""

import json
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest
from attrs import frozen
from pydantic import BaseModel

from rolebound import (
    Action,
    Budget,
    Call,
    Move,
    RoleError,
    Run,
    State,
    Unmet,
    UserMessage,
    call_of,
    define,
    effect,
    facts,
    failure_of,
    guard,
    memory,
    result_of,
)
from rolebound.testing import simulate
from tests.support.shop import CANCELLED, PENDING, codes, play, served, support

SUPPORT = support()


def serving(role=SUPPORT, **options):
    sim = simulate(role, **options)
    served(sim.run)
    return sim


def talking(*moves, states=(), **fields):
    states = [State("talking", may_reply=True), *states]
    return define("talker", workspace=None, states=states, moves=moves, **fields)


def test_a_tool_is_open_only_where_a_move_has_it():
    sim = simulate(SUPPORT)
    refusal = sim.call("get_order", order_id="W1").refused("out_of_turn")
    assert "find_customer" in refusal.text
    assert sim.call("find_customer", email="x").returns("Error: nobody").state == "anonymous"
    assert sim.call("find_customer", email="y").returns("ann").state == "serving"
    sim.call("find_customer", email="z").refused("out_of_turn")
    assert [sim.run.offers(t) for t in ("find_customer", "refund", "ask", "shell")] == [
        *(False, True, True, False)
    ]


def test_a_move_on_a_result_does_not_open_a_tool_whose_calls_are_guarded_elsewhere():
    role = talking(
        Move("talking", call_of("pay"), "paying"),
        Move("paying", result_of("pay"), "complete"),
        Move("paying", failure_of("pay"), "talking"),
        states=["paying"],
        failed=lambda result: result.value == "no",
    )
    sim = simulate(role)
    assert sim.call("pay").returns("no").state == "talking"
    paying = sim.call("pay")
    sim.stop().refused("still_running")
    paying.raises()
    sim.call("pay").refused("out_of_turn", "unresolved")
    sim.stop().allowed()  # It must be able to tell the user that a person is needed.


def test_a_refusal_never_advises_making_a_rule_on_calls_hold():
    not_frozen = guard(name="not_frozen")(lambda run, call: False)
    refused = simulate(talking(Move("talking", call_of("pay"), guards=[not_frozen]))).call("pay")
    assert "Do not work around this" in refused.refused("not_frozen").text


def test_a_memory_follows_results_and_not_failures():
    sim = serving()
    assert "get_order first" in sim.call("cancel_order", order_id="W2").refused().text
    sim.call("cancel_order", order_id="W1").returns("Error: try later")
    sim.call("cancel_order", order_id="W1").returns(CANCELLED)
    assert "It is cancelled" in sim.call("cancel_order", order_id="W1").refused().text


def test_a_memory_takes_each_event_in_once_and_again_in_another_process():
    taken = []

    @memory(result_of("tick"), start=int)
    def ticks(count, result):
        taken.append(result.value)
        return count + 1

    @guard(ticks)
    def few(run, call, count):
        return count < 3

    role = talking(Move("talking", call_of("tick"), guards=[few]))
    run = Run.start(role)
    assert [play(run, "tick", n).ok for n in range(5)] == [True] * 3 + [False] * 2
    assert taken == [0, 1, 2]
    assert not play(Run.resume(role, run.id, store=run.store), "tick")
    assert all(getattr(event, "facts", None) is None for event in run.events)


@pytest.mark.parametrize("unreadable", ["<html>", {"status": "pending"}, "x" * (1 + (1 << 20))])
def test_a_result_that_a_memory_cannot_read_closes_its_guards_until_it_is_read(unreadable):
    sim = serving()
    sim.call("get_order", order_id="W2").returns(unreadable)
    assert (
        "orders could not read"
        in sim.call("cancel_order", order_id="W1").refused("not_judged").text
    )
    sim.call("refund", order_id="W1").returns()
    sim.call("get_order", order_id="W1").returns(PENDING)
    sim.call("cancel_order", order_id="W1").refused("not_judged")
    sim.call("get_order", order_id="W2").returns({"order_id": "W2"})
    sim.call("cancel_order", order_id="W1").allowed()


class OrderModel(BaseModel):
    order_id: str
    status: str


@dataclass
class OrderRecord:
    order_id: str
    status: str


TEXT = json.dumps(PENDING)


@pytest.mark.parametrize(
    "result",
    [
        TEXT,
        TEXT.encode(),
        OrderModel(**PENDING),
        OrderRecord(**PENDING),
        [{"type": "text", "text": TEXT}, {"type": "image", "source": {}}],
        {"type": "output_text", "text": TEXT},
        {"content": [{"type": "text", "text": TEXT}], "isError": False},
    ],
    ids=["json", "bytes", "pydantic", "dataclass", "blocks", "block", "mcp"],
)
def test_a_result_reads_the_same_in_any_form(result):
    sim = simulate(SUPPORT)
    sim.call("find_customer").returns("ann")
    sim.call("get_order", order_id="W1").returns(result)
    sim.call("cancel_order", order_id="W1").allowed()


@pytest.mark.parametrize(
    "arguments",
    ["{", "[1]", {}, '{"order_id": NaN}', {"order_id": "x" * (1 << 20)}, "[" * 100_000],
    ids=["not-json", "not-an-object", "missing", "nan", "large", "deep"],
)
def test_malformed_arguments_get_a_refusal(arguments):
    assert codes(serving().run.begin_call("cancel_order", arguments)) == ["bad_arguments"]


@frozen
class Refund:
    amount: Decimal
    due: date


class RefundModel(BaseModel):
    amount: Decimal
    due: date


@pytest.mark.parametrize("kind", [Refund, RefundModel])
def test_a_guard_can_read_typed_arguments(kind):
    @guard
    def small(run, call):
        refund = call.read(kind)
        return refund.amount <= Decimal("0.3") and refund.due.year == 2030

    sim = simulate(talking(Move("talking", call_of("refund"), guards=[small])))
    sim.call("refund", amount=0.3, due="2030-01-01", note="extra").returns()
    sim.call("refund", amount="0.31", due="2030-01-01").refused("small")
    assert "due" in sim.call("refund", amount=1, due="soon").refused("bad_arguments").text


def test_a_condition_that_lacks_its_argument_does_not_fall_through():
    large = guard(name="large")(lambda run, call: call.arguments["amount"] > 100)
    pay = call_of("pay")
    role = talking(Move("talking", pay, when=large, confirm=True), Move("talking", pay))
    simulate(role).call("pay").refused("bad_arguments")


def test_only_what_is_read_is_stored_and_that_as_it_was():
    token = "ghp_" + "a1" * 20
    run = served(Run.start(SUPPORT))
    run.hear("My card is 4111.")
    play(run, "get_order", {**PENDING, "link": token}, order_id="W1")
    play(run, "refund", "Refunded to 4111.", order_id=token)
    journal = "".join(entry.body for entry in run.store.read(run.id))
    assert "4111" not in journal
    assert journal.count(token) == 3
    run.end_call(run.begin_call("refund", {"order_id": f"{token} 2"}).ticket, outcome="raised")
    assert token not in run.briefing() + run.handoff.markdown()


def test_what_the_user_says_can_move_the_machine():
    wants_a_person = guard(name="wants")(lambda run, message: "human" in message.text)
    role = talking(Move("talking", UserMessage, "blocked", when=wants_a_person))
    run = Run.start(role)
    run.hear("Hello", id="m1")
    run.hear("a human", id="m1")
    assert run.status == "running"
    run.hear([{"type": "text", "text": "A human, please"}], id="m2")
    assert run.status == "blocked"


def test_a_result_is_kept_though_its_effect_fails():
    @effect()
    def notify(context):
        raise OSError

    sim = serving(support(Move("serving", result_of("cancel_order"), "complete", effect=notify)))
    assert sim.call("cancel_order", order_id="W1").returns(CANCELLED).state == "serving"
    sim.call("cancel_order", order_id="W1").refused("order_is_pending")


def test_tools_that_no_move_names_are_as_the_role_says():
    simulate(SUPPORT).call("shell").refused("not_permitted")
    sim = simulate(support(other_tools="allow"))
    sim.call("weather").returns("Fine")
    assert len(sim.run.events) == 1
    sim.call("give_up", status="failed", reason="Enough.")
    sim.call("weather").refused("out_of_turn")


def test_a_host_that_reports_no_results_cannot_use_a_governed_tool():
    assert codes(serving().run.judge_tool("refund", {"order_id": "W1"})) == ["not_reported"]


@pytest.mark.parametrize("tool", ["cancel_order", "shell"])
def test_refused_calls_have_a_budget_that_only_the_user_resets(tool):
    sim = serving(budget=Budget(refused_calls=3))
    for _ in range(2):
        sim.says("Try again.")
        sim.call(tool, order_id="W2").refused()
        sim.call("get_order", order_id="W1").returns(PENDING)
        sim.call(tool, order_id="W2").refused()
    assert "3 calls were refused" in sim.call(tool, order_id="W2").text
    assert sim.handoff.status == sim.status == "blocked"
    assert SUPPORT.budget.refused_calls == 30
    assert Budget().refused_calls is None


def test_an_observed_run_follows_what_really_happened():
    sim = simulate(support(confirm=True), observe_only=True)
    sim.call("get_order", order_id="W1").returns(PENDING)
    sim.call("find_customer").returns("ann")
    for _ in range(2):
        sim.call("cancel_order", order_id="W1").returns(CANCELLED)
    waived = [reason.code for e in sim.run.events for reason in getattr(e, "waived", ())]
    assert waived == ["out_of_turn", "order_is_pending"]


def test_a_coding_role_can_use_the_same_moves():
    @frozen
    class Approve(Action):
        """Approve the change."""

    @memory(result_of("read_file"), start=set)
    def files_read(paths, result):
        paths.add(result.arguments["path"])

    @guard(files_read, facts.changes)
    def read_every_change(run, action, read, changes):
        yield from (Unmet(f"Read {path}.") for path in changes.paths if path not in read)

    moves = [Move("reviewing", Approve, "complete", guards=[read_every_change])]
    sim = simulate(define("reviewer", states=["reviewing"], moves=moves))
    sim.write("a.py", "1")
    sim.call("approve").refused("read_every_change")
    sim.use("read_file", path="a.py").returns("1")
    sim.use("shell").allowed()
    sim.call("approve").allowed("complete")


def test_a_guard_is_added_to_a_tool_by_its_name_or_to_several():
    never = guard(name="never")(lambda run, call: False)
    simulate(SUPPORT.with_guard("find_customer", never)).call("find_customer").refused("never")
    sim = simulate(SUPPORT.with_guard(call_of("refund", "get_order"), never))
    sim.call("find_customer").returns("ann")
    sim.call("get_order").refused("never")


def test_a_guard_can_look_back_at_calls():
    @guard
    def third(run, call):
        earlier = run.taken(call_of("get_order", "find_customer"))
        return [each.action.tool for each in earlier] == ["find_customer", "get_order"]

    serving(support(Move("serving", call_of("note"), guards=[third]))).call("note").allowed()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: call_of(), "at least one"),
        (lambda: call_of("a, b"), "no tool's name"),
        (lambda: memory(lambda known, event: None), "Say what a memory reads"),
        (lambda: memory(Call)(lambda event: None), r"\(known, event\)"),
        (lambda: memory(Call, start={}), "Give a function"),
        (lambda: talking(Move("talking", Call)), "name its tools"),
        (lambda: talking(Move("talking", call_of("ask"))), "role's own tools"),
        (lambda: talking(Move("talking", call_of("a"), "complete")), "before the tool has run"),
        (lambda: talking(Move("talking", result_of("a"), confirm=True)), "only a move on call_of"),
        (lambda: talking(Move("talking", call_of("a"), opens=True)), "use confirm=True"),
        (lambda: talking(failed="Error"), "plain function"),
        (lambda: talking(other_tools="deny"), '"allow" or "refuse"'),
        (lambda: define("x", workspace=None, states=["a"], moves=[]), "may_reply=True"),
    ],
)
def test_a_mistake_in_the_role_is_named(build, message):
    with pytest.raises(RoleError, match=message):
        build()
