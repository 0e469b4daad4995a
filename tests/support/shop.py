"""A support agent's role, with no workspace."""

from rolebound import Move, State, Unmet, call_of, define, guard, guards, memory, result_of

PENDING = {"order_id": "W1", "status": "pending"}
CANCELLED = {"order_id": "W1", "status": "cancelled"}


@memory(result_of("get_order", "cancel_order"))
def orders(known, result):
    known[result.value["order_id"]] = result.value


@guard(orders)
def order_is_pending(run, call, orders):
    """Cancel only an order that you have looked up, and that is pending."""
    order = orders.get(call.arguments["order_id"])
    if order is None:
        yield Unmet("You have not read that order.", "Call get_order first.")
    elif order["status"] != "pending":
        yield Unmet(f"It is {order['status']}.", "Tell the customer.")


def support(*more, confirm=False, **fields):
    return define(
        "support",
        workspace=None,
        states=[
            State("anonymous", "Find out who the customer is.", may_reply=True),
            State("serving", may_reply=True),
        ],
        moves=[
            Move("anonymous", result_of("find_customer"), "serving"),
            Move("serving", call_of("get_order")),
            Move("serving", call_of("cancel_order"), guards=[order_is_pending], confirm=confirm),
            Move("serving", call_of("refund"), guards=[guards.at_most(1, per="order_id")]),
            *more,
        ],
        **{"failed": lambda result: result.text.startswith("Error"), **fields},
    )


def play(run, tool, result=None, **arguments):
    """Make one whole call, and give its permit."""
    permit = run.begin_call(tool, arguments, wait=0)
    run.end_call(permit.ticket, result)
    return permit


def served(run):
    """The run, once it knows the customer and a pending order."""
    assert play(run, "find_customer", "ann", email="ann@example.com")
    assert play(run, "get_order", PENDING, order_id="W1")
    return run


def codes(reply):
    return [reason.code for reason in reply.unmet]
