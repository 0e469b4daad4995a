"""A shop's support agent, after the retail policy of Sierra's tau2-bench.

The shop's tools check stock and balances themselves. The role holds what they cannot know.
"""

from rolebound import Move, State, Unmet, call_of, define, guard, guards, memory, result_of

FIND = "find_user_id_by_email", "find_user_id_by_name_zip"
BROWSE = "get_order_details", "get_product_details", "get_item_details", "list_all_product_types"
CANCEL, READDRESS = "cancel_pending_order", "modify_pending_order_address"
REPAY, SWAP = "modify_pending_order_payment", "modify_pending_order_items"
RETURN, EXCHANGE = "return_delivered_order_items", "exchange_delivered_order_items"


@memory(result_of(*FIND), start=str)
def customer(known, result):
    return known or result.text


@memory(result_of("get_order_details", CANCEL, READDRESS, REPAY, SWAP, RETURN, EXCHANGE))
def orders(known, result):
    known[result.value["order_id"]] = result.value


@guard(customer)
def own_profile(run, call, customer):
    """Serve only the customer whom you identified first."""
    return call.arguments["user_id"] == customer


@guard(customer, orders)
def order_is_open(run, call, customer, orders):
    """Change only the customer's pending orders, and return or exchange only delivered ones."""
    order = orders.get(call.arguments["order_id"])
    status = "delivered" if call.tool in (RETURN, EXCHANGE) else "pending"
    if order is None:
        yield Unmet("You have not read that order.", "Call get_order_details first.")
    elif order["user_id"] != customer:
        yield Unmet("It is another customer's order.", "Decline.")
    elif order["status"] != status:
        yield Unmet(f"It is {order['status']}, not {status}.", "Tell the customer.")


@guard
def items_differ(run, call):
    """Each new item must differ from the one that it replaces."""
    pairs = zip(call.arguments["item_ids"], call.arguments["new_item_ids"], strict=False)
    return all(old != new for old, new in pairs)


def write(tools, *rules):
    return Move("serving", call_of(*tools), guards=rules, confirm=True)


ITEMS = result_of("get_product_details", "get_item_details")
CARDS = result_of("get_user_details", "modify_user_address", "get_order_details")
item_seen = guards.came_from("new_item_ids", ITEMS, name="new_item_seen")
card_seen = guards.came_from("payment_method_id", CARDS, name="card_seen")
retail = define(
    "retail",
    workspace=None,
    failed=lambda result: result.text.startswith("Error"),
    states=[
        State("anonymous", "Identify the customer by email, or name and zip.", may_reply=True),
        State("serving", may_reply=True),
    ],
    moves=[
        Move("anonymous", result_of(*FIND), "serving"),
        Move(["anonymous", "serving"], call_of(*FIND, "calculate")),
        Move(["anonymous", "serving"], result_of("transfer_to_human_agents"), "complete"),
        Move("serving", call_of(*BROWSE)),
        Move("serving", call_of("get_user_details"), guards=[own_profile], repeatable=True),
        write(["modify_user_address"], own_profile),
        write([CANCEL, READDRESS], order_is_open),
        write([REPAY, RETURN], order_is_open, card_seen),
        write([SWAP, EXCHANGE], order_is_open, item_seen, items_differ, card_seen),
    ],
)
