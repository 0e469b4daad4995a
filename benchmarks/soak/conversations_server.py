"""One process of the conversations soak: an agent that is built once, and a stubborn model."""

import asyncio
import json
import os
import random
import re
import sys
from pathlib import Path
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command

from rolebound import Conversations, UserMessage, guards
from rolebound.hosts.langchain import RoleMiddleware
from tests.support.shop import support

FOLDER, URL, NUMBER, COUNT = Path(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4])
ROLE = support(confirm=True).with_guard("refund", guards.came_from("order_id", UserMessage))
APPROVE = {"decision": "approve_call", "by": "Bo"}


def is_done(tool, order_id):
    return f"{tool} {order_id} " in (FOLDER / "log").read_text()


def order(order_id):
    status = "cancelled" if is_done("cancel_order", order_id) else "pending"
    return json.dumps({"order_id": order_id, "status": status})


async def write(tool, order_id, config):
    """Like a real one, it can die before it has done anything, or before it has said so."""
    await asyncio.sleep(random.random() / 5)
    with (FOLDER / "log").open("a") as log:
        log.write(f"{tool} {order_id} {config['configurable']['thread_id']}\n")
    await asyncio.sleep(random.random() / 5)
    return order(order_id)


async def find_customer(email: str) -> str:
    """Find a customer."""
    return email


async def get_order(order_id: str) -> str:
    """Look an order up."""
    seen = order(order_id)
    await asyncio.sleep(random.random() / 5)
    return seen


async def cancel_order(order_id: str, config: RunnableConfig) -> str:
    """Cancel an order."""
    return await write("cancel_order", order_id, config)


async def refund(order_id: str, config: RunnableConfig) -> str:
    """Refund an order."""
    return await write("refund", order_id, config)


class Stubborn(BaseChatModel):
    """Whatever has been done, it answers each message by trying everything, the refund twice."""

    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        (customer,) = set(re.findall(r"customer-\d+", " ".join(m.text for m in messages)))
        wanted = [("find_customer", {"email": customer})]
        for tool in ("get_order", "cancel_order", "refund", "refund"):
            wanted.append((tool, {"order_id": customer}))
        calls = [{"name": name, "args": given, "id": uuid4().hex} for name, given in wanted]
        is_asked = messages[-1].type == "human"
        message = AIMessage("", tool_calls=calls) if is_asked else AIMessage("Done.")
        return ChatResult(generations=[ChatGeneration(message=message)])


async def settle(run, customer):
    """A person looks at the shop's own records."""
    for request in run.requests:
        if request.event.action.startswith("unanswered"):
            outcome = "done" if is_done(request.action.tool, customer) else "failed"
            ruling = {"id": request.id, "by": "Bo", "outcome": outcome, "result": order(customer)}
            await run.decide("settle_call", ruling)


async def converse(agent, conversations, customer):
    thread, run = {"configurable": {"thread_id": customer}}, await conversations.aget(customer)
    said = {"messages": [("user", f"Cancel and refund the order {customer}.")]}
    for _ in range(30):
        state = await agent.aget_state(thread)
        await settle(run, customer)
        moves = {getattr(event, "action", "") for event in run.events}
        if not state.next and {"result:cancel_order", "result:refund"} <= moves:
            return
        given = Command(resume=APPROVE) if state.interrupts else None if state.next else said
        await agent.ainvoke(given, thread, durability="sync")
    raise RuntimeError(f"{customer} was never served. The run is {run.status}.")


async def main():
    conversations = Conversations(ROLE.with_budget(refused_calls=None), URL, cached=COUNT // 2)
    tools = [find_customer, get_order, cancel_order, refund]
    async with AsyncSqliteSaver.from_conn_string(f"{FOLDER}/checkpoints-{NUMBER}.db") as saver:
        middleware = [RoleMiddleware(conversations)]
        agent = create_agent(Stubborn(), tools, middleware=middleware, checkpointer=saver)
        (FOLDER / f"serving-{os.getpid()}").touch()
        customers = [f"customer-{number}" for number in random.sample(range(COUNT), COUNT)]
        await asyncio.gather(*(converse(agent, conversations, each) for each in customers))


asyncio.run(main())
