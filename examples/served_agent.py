"""A support agent that is built once, serves two customers, and waits for a person's approval.

Needs `pip install 'rolebound[langchain]'`, and no API key: the model is scripted.
"""

import tempfile

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from rolebound import Move, State, Unmet, call_of, define, guard, memory, result_of
from rolebound.hosts.langchain import RoleMiddleware

STATUS = {"W1": "pending", "W2": "delivered"}


def get_order(order_id: str) -> dict:
    """Look an order up."""
    return {"order_id": order_id, "status": STATUS[order_id]}


def cancel_order(order_id: str) -> dict:
    """Cancel an order."""
    STATUS[order_id] = "cancelled"
    return get_order(order_id)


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


support = define(
    "support",
    workspace=None,
    states=[State("serving", may_reply=True)],
    moves=[
        Move("serving", call_of("get_order")),
        Move("serving", call_of("cancel_order"), guards=[order_is_pending], confirm=True),
    ],
)


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def calls(order_id, *names):
    made = [{"name": name, "args": {"order_id": order_id}, "id": name} for name in names]
    return AIMessage("", tool_calls=made)


script = [
    calls("W1", "cancel_order"),  # Ann's thread: refused, since nothing was looked up.
    calls("W1", "get_order", "cancel_order"),  # It pauses for approval.
    calls("W2", "get_order", "cancel_order"),  # Bo's thread, meanwhile.
    "Sorry, W2 has been delivered.",
    "W1 is cancelled.",
]


def send(agent, customer, given):
    """What a request handler does."""
    result = agent.invoke(given, {"configurable": {"thread_id": customer}})
    if pauses := result.get("__interrupt__"):
        print(f"{customer} waits: {pauses[0].value['text']}")
    else:
        print(f"--- {customer}", *filter(None, (m.text for m in result["messages"])), sep="\n")


with tempfile.TemporaryDirectory() as folder:
    agent = create_agent(
        ScriptedModel(messages=iter(script)),
        [get_order, cancel_order],
        middleware=[RoleMiddleware(support, store=f"sqlite:///{folder}/runs.db")],
        checkpointer=InMemorySaver(),
    )
    send(agent, "ann", {"messages": [("user", "Cancel W1.")]})
    send(agent, "bo", {"messages": [("user", "Cancel W2.")]})
    approval = {"decision": "approve_call", "id": "q1", "by": "the supervisor"}
    send(agent, "ann", Command(resume=approval))
    print(STATUS)
