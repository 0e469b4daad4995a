"""Facts and effects reach the application, and actions take its types."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timezone
from decimal import Decimal
from enum import Enum

import pytest
from attrs import frozen

from rolebound import Action, AsyncRun, Move, Run, call_of, define, effect, fact, guard
from rolebound._awaiting import awaited
from rolebound.testing import simulate
from tests.support.shop import support


@fact
async def balance(context):
    await asyncio.sleep(0)
    context.deps["loops"].append(asyncio.get_running_loop())
    return context.deps["balance"]


@guard(balance)
def covered(run, call, balance):
    return call.arguments["amount"] <= balance


@effect()
async def reserve(context):
    await asyncio.sleep(0)
    context.deps["balance"] -= context.action.arguments["amount"]


PAYING = support(Move("anonymous", call_of("pay"), guards=[covered], effect=reserve))


def test_async_facts_and_effects_are_awaited_with_the_runs_dependencies():
    sim = simulate(PAYING, deps={"balance": 10, "loops": []})
    sim.call("pay", amount=7).returns()
    sim.call("pay", amount=7).refused("covered")


def test_they_run_on_the_callers_loop_and_do_not_hang_one_that_is_blocked():
    async def main():
        deps = {"balance": 10, "loops": []}
        run = await AsyncRun.start(PAYING, deps=deps)
        assert await run.begin_call("pay", {"amount": 1})
        assert Run.start(PAYING, deps=deps).begin_call("pay", {"amount": 1})
        return [loop is asyncio.get_running_loop() for loop in deps["loops"]]

    assert asyncio.run(main()) == [True, False]


def test_a_sync_runs_facts_can_reuse_a_connection_from_any_thread():
    bank, ours = socket.socketpair()
    streams = []

    @fact
    async def remote_balance(context):
        if not streams:
            streams.extend(await asyncio.open_connection(sock=ours))
        asyncio.get_running_loop().call_soon(bank.send, b"10\n")
        return int(await streams[0].readline())

    @guard(remote_balance)
    def affordable(run, call, balance):
        return call.arguments["amount"] <= balance

    async def hang_up():
        streams[1].close()
        await streams[1].wait_closed()

    sim = simulate(support(Move("anonymous", call_of("pay"), guards=[affordable])))
    with bank, ThreadPoolExecutor(1) as thread:
        sim.call("pay", amount=7).returns()
        thread.submit(lambda: sim.call("pay", amount=11)).result().refused("affordable")
        awaited(hang_up())


def test_one_that_raises_refuses():
    simulate(PAYING, deps={"loops": []}).call("pay", amount=1).refused("not_judged")


class Size(Enum):
    SMALL = "s"
    LARGE = "l"


@frozen
class Order(Action):
    """Place an order."""

    items: list[str]
    sizes: dict[str, Size]
    due: date
    at: datetime
    price: Decimal


ORDERING = define("ordering", states=["on"], moves=[Move("on", Order, "complete")])
GIVEN = {
    "items": ["a"],
    "sizes": {"a": "l"},
    "due": "2030-02-01",
    "at": "2030-01-01T10:00:00Z",
    "price": "0.10",
}


def test_an_action_takes_lists_dicts_enums_dates_and_decimals():
    sim = simulate(ORDERING)
    sim.call("order", **GIVEN).allowed()
    at = datetime(2030, 1, 1, 10, tzinfo=timezone.utc)
    expected = Order(["a"], {"a": Size.LARGE}, date(2030, 2, 1), at, Decimal("0.10"))
    run = Run.resume(ORDERING, sim.run.id, store=sim.run.store, workspace=sim.workspace)
    assert run._engine.view.taken(Order)[0].action == expected
    assert simulate(ORDERING).run.call(expected).ok
    schemas = ORDERING.tools()[0].schema["properties"]
    assert schemas["sizes"]["additionalProperties"] == {"type": "string", "enum": ["s", "l"]}
    assert schemas["due"] == {"type": "string", "format": "date"}


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"items": "ab"}, "items must be a list"),
        ({"sizes": {"a": "xl"}}, "must be 's' or 'l'"),
        ({"due": "2030-02-30"}, "due must be a date"),
        ({"at": 5}, "at must be a datetime"),
        ({"price": "NaN"}, "price must be a decimal"),
        ({"price": True}, "price must be a decimal"),
    ],
)
def test_a_wrong_value_is_named(wrong, message):
    assert (
        message in simulate(ORDERING).call("order", **GIVEN | wrong).refused("bad_arguments").text
    )
