"""The same work in other libraries. See `work` for what a contender is.

Each has a guard on both moves and keeps only the latest message, unless it says otherwise. None
validates the message or stops to wait for the answer, so each does less than a rolebound step.
"""

import asyncio
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Annotated, TypedDict

import burr.core
import pydantic_graph
import statemachine
from burr.core.persistence import InMemoryPersister, SQLitePersister
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph

from benchmarks.compare.timing import require
from benchmarks.compare.work import ANSWER, QUESTION, connect


class _Latest(TypedDict):
    left: int
    messages: list


def _extend(messages, writes):
    return [*messages, *(message for write in writes for message in write)]


class _History(TypedDict):
    left: int
    messages: Annotated[list, DeltaChannel(_extend)]


@contextmanager
def langgraph(path=None, sync=None, schema=_Latest):
    builder = StateGraph(schema)
    builder.add_node("ask", lambda state: {"left": state["left"] - 1, "messages": [QUESTION]})
    builder.add_node("answer", lambda state: {"left": state["left"] - 1, "messages": [ANSWER]})
    builder.add_edge(START, "ask")
    builder.add_conditional_edges("ask", lambda state: "answer" if state["left"] else END)
    builder.add_conditional_edges("answer", lambda state: "ask" if state["left"] else END)

    def take(steps):
        config = {"configurable": {"thread_id": "1"}, "recursion_limit": steps + 1}
        state = graph.invoke({"left": steps}, config, durability="sync" if path else None)
        require(state["left"] == 0 and state["messages"][-1] == ANSWER, "LangGraph stopped early")

    with connect(path, sync) if path else nullcontext() as connection:
        graph = builder.compile(checkpointer=connection and SqliteSaver(connection))
        if connection:
            graph.checkpointer.setup()
        yield take


def langgraph_delta(path, sync):
    """With every message kept in the state, in the channel that is meant for that."""
    return langgraph(path, sync, _History)


@burr.core.action(reads=[], writes=["message"])
def _ask(state):
    return state.update(message=QUESTION)


@burr.core.action(reads=[], writes=["message"])
def _answer(state):
    return state.update(message=ANSWER)


@contextmanager
def apache_burr(path=None, sync=None, persister=None):
    has_message = burr.core.Condition.lmda(lambda state: bool(state["message"]), ["message"])
    builder = (
        burr.core.ApplicationBuilder()
        .with_actions(ask=_ask, answer=_answer)
        .with_transitions(("ask", "answer", has_message), ("answer", "ask", has_message))
        .with_entrypoint("ask")
    )

    def take(steps):
        for _ in range(steps):
            application.step()
        require(application.state["message"] == ANSWER, "Burr stopped early")

    with connect(path, sync) if path else nullcontext() as connection:
        if connection:
            persister = SQLitePersister(str(path), connection=connection)
            persister.initialize()
        if persister:
            builder = builder.with_state_persister(persister)
        application = builder.build()
        yield take


@dataclass
class _Conversation:
    left: int
    message: dict | None = None


@dataclass
class _Asking(pydantic_graph.BaseNode[_Conversation]):
    async def run(self, ctx) -> "_Answering | pydantic_graph.End[None]":
        ctx.state.message, ctx.state.left = QUESTION, ctx.state.left - 1
        return _Answering() if ctx.state.left else pydantic_graph.End(None)


@dataclass
class _Answering(pydantic_graph.BaseNode[_Conversation]):
    async def run(self, ctx) -> "_Asking | pydantic_graph.End[None]":
        ctx.state.message, ctx.state.left = ANSWER, ctx.state.left - 1
        return _Asking() if ctx.state.left else pydantic_graph.End(None)


@cache
def _pydantic_graph():
    builder = pydantic_graph.GraphBuilder(state_type=_Conversation, auto_instrument=False)

    @builder.step
    async def begin(ctx) -> _Asking:
        return _Asking()

    start = builder.edge_from(builder.start_node).to(begin)
    builder.add(builder.node(_Asking), builder.node(_Answering), start)
    return builder.build()


@contextmanager
def pydantic():
    graph = _pydantic_graph()

    def take(steps):
        state = _Conversation(steps)
        runner.run(graph.run(state=state))
        require(state.left == 0, "pydantic-graph stopped early")

    with asyncio.Runner() as runner:
        yield take


class _Chart(statemachine.StateChart):
    working = statemachine.State(initial=True)
    waiting = statemachine.State()
    ask = working.to(waiting, cond="has_message", on="keep")
    answer = waiting.to(working, cond="has_message", on="keep")

    def has_message(self, message):
        return bool(message)

    def keep(self, message):
        self.message = message


@contextmanager
def python_statemachine():
    chart = _Chart()

    def take(steps):
        for _ in range(steps // 2):
            chart.send("ask", message=QUESTION)
            chart.send("answer", message=ANSWER)
        require(chart.message == ANSWER, "python-statemachine stopped early")

    yield take


IN_MEMORY = {
    "Burr": lambda: apache_burr(persister=InMemoryPersister()),
    "Burr, no persister": apache_burr,
    "pydantic-graph": pydantic,
    "python-statemachine": python_statemachine,
    "LangGraph": langgraph,
}
DURABLE = {"Burr": apache_burr, "LangGraph": langgraph, "LangGraph, delta channel": langgraph_delta}
