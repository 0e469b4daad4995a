"""A tool policy over another MCP server's tools, under each real client."""

import sys

import pytest

from rolebound.cli._setup.agents import AGENTS
from rolebound.cli._setup.edits import read_document
from tests.agents.apis import Call
from tests.agents.model import Model, Shell
from tests.agents.sandbox import HERE, needs_clients
from tests.support.repos import make_repo

pytestmark = [pytest.mark.slow, needs_clients]

POLICY = """
from rolebound import Move, State, Unmet, call_of, define, guard, memory, result_of

@memory(result_of("get_order", "cancel_order"))
def orders(known, result):
    known[result.value["order_id"]] = result.value["status"]

@guard(orders)
def order_is_pending(run, call, orders):
    "Cancel only a pending order."
    status = orders.get(call.arguments["order_id"], "unread")
    if status != "pending":
        yield Unmet(f"That order is {status}.", "Tell the customer.")

support = define(
    "support",
    workspace=None,
    states=[State("serving", may_reply=True)],
    moves=[
        Move("serving", call_of("get_order")),
        Move("serving", call_of("cancel_order"), guards=[order_is_pending]),
    ],
)
"""


def add_shop(client, cancelled):
    """List its server beside ours, in the same form."""
    root = client.sandbox.project
    ours = AGENTS[client.name].server(root)
    document = read_document(root, ours.file)
    argv = [sys.executable, str(HERE / "shop.py"), str(cancelled)]
    for key, value in ours.fields(argv).items():
        document.set((ours.table, "shop", key), value)
    (root / ours.file.path).write_text(document.text)


def begin(client):
    sandbox, cancelled = client.sandbox, client.sandbox.folder / "cancelled"
    make_repo(sandbox.project, {"policy.py": POLICY})
    sandbox.run("rolebound", "install", client.name)
    add_shop(client, cancelled)
    sandbox.run("rolebound", "start", "--role", "policy:support")
    return cancelled


def test_a_call_is_judged_on_the_results_of_those_before_it(client):
    cancelled = begin(client)
    look = Call("get_order", {"order_id": "W1"}, "shop")
    cancel = Call("cancel_order", {"order_id": "W1"}, "shop")
    model = Model(cancel, look, [cancel, cancel], cancel, Shell("touch stray"), "Cancelled.")
    shown = client.ask("Cancel W1.", model)

    assert model.turns_taken == 6, shown
    assert "That order is unread." in model.heard(1)
    assert "That order is cancelled." in model.heard(4)
    assert cancelled.read_text() == "W1\n"
    assert not (client.sandbox.project / "stray").exists()
