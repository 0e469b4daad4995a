"""The common rule for tool calls, "cancel only an order that you have looked up", as a role.

A contender is a class whose instance guards one conversation. `look_up(order)` is a whole call of
`get_order`. `may_cancel(order)` is the verdict on a call of `cancel_order`, and if that is true,
`cancelled()` reports its result.
"""

import json

from benchmarks.compare.timing import require
from rolebound import Move, Run, State, call_of, define, guard, memory, result_of
from rolebound.stores import MemoryStore


@memory(result_of("get_order"))
def orders(known, result):
    known[result.value["order_id"]] = result.value


@guard(orders)
def was_looked_up(run, call, orders):
    """Cancel only an order that you have looked up."""
    return call.arguments["order_id"] in orders


SUPPORT = define(
    "support",
    workspace=None,
    states=[State("serving", may_reply=True)],
    moves=[
        Move("serving", call_of("get_order")),
        Move("serving", call_of("cancel_order"), guards=[was_looked_up]),
    ],
)


class Rolebound:
    def __init__(self, run=None):
        self._run = run or Run.start(SUPPORT, store=MemoryStore())

    def look_up(self, order):
        permit = self._run.begin_call("get_order", {"order_id": order})
        require(permit, permit.text)
        self._run.end_call(permit.ticket, json.dumps({"order_id": order}))

    def may_cancel(self, order):
        self._permit = self._run.begin_call("cancel_order", {"order_id": order})
        return self._permit.ok

    def cancelled(self):
        self._run.end_call(self._permit.ticket, "Cancelled.")
