"""The role's tools through LangChain's real Gemini client, with only its HTTP answered here."""

import asyncio
import json
from typing import Any

import pytest

pytest.importorskip("langchain_google_genai")

import httpx
from attrs import frozen
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_google_genai import ChatGoogleGenerativeAI

from rolebound import Action, Conversations, Move, State, define
from rolebound.hosts.langchain import RoleMiddleware
from tests.support.builder import COVERS, ROUNDS, fixed

GO = {"messages": [("user", "Go.")]}
THREAD = {"configurable": {"thread_id": "1"}}


class Gemini:
    """Makes these calls in its first turn, and then says that it is done."""

    def __init__(self, *calls):
        self.parts = [{"functionCall": {"name": name, "args": args}} for name, args in calls]
        self.requests = []
        transport = {"transport": httpx.MockTransport(self.answer)}
        self.model = ChatGoogleGenerativeAI(
            model="gemini-2.5-pro",
            api_key="dummy",
            base_url="http://127.0.0.1",
            client_args=transport,
        )

    def answer(self, request):
        parts = [{"text": "Done."}] if self.requests else self.parts
        self.requests.append(json.loads(request.content))
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        return httpx.Response(200, json={"candidates": [candidate]})

    def fields_of(self, name):
        (tools,) = self.requests[0]["tools"]
        (tool,) = (each for each in tools["functionDeclarations"] if each["name"] == name)
        return tool["parameters"]["properties"]


def pairs(mapping):
    return [{"key": key, "value": value} for key, value in mapping.items()]


def value_of(mapping):
    assert mapping["items"]["required"] == ["key", "value"]
    return mapping["items"]["properties"]["value"]


@pytest.mark.parametrize("form", [pairs, dict])
@pytest.mark.parametrize("covers", [COVERS, {"1": [ROUNDS], "2": {"not_testable": "By eye."}}])
def test_the_builder_is_told_what_covers_holds_and_returns_in_either_form(covers, form):
    sim, gemini = fixed(), Gemini(("finish", {"summary": "Rounded.", "covers": form(covers)}))
    create_agent(gemini.model, middleware=[RoleMiddleware(sim.run)]).invoke(GO)

    tests, excuse = value_of(gemini.fields_of("finish")["covers"])["any_of"]
    assert (tests["items"]["type"], excuse["required"]) == ("STRING", ["not_testable"])
    assert sim.run.state == "returned"
    assert sim.handoff.criteria[0].covered_by == (ROUNDS,)


@frozen
class Stock:
    counts: dict[str, int]


@frozen
class Record(Action):
    """Record the stock."""

    stock: Stock
    prices: list[dict[str, float]]
    note: Any


STRICT = {"stock": {"counts": pairs({"a": 1})}, "prices": [pairs({"a": 0.5})], "note": "[2]"}
clerk = define(
    "clerk", workspace=None, states=[State("open", may_reply=True)], moves=[Move("open", Record)]
)


def recorded(model, *, is_async=False):
    runs = Conversations(clerk, "memory:")
    agent = create_agent(model, middleware=[RoleMiddleware(runs)])
    asyncio.run(agent.ainvoke(GO, THREAD)) if is_async else agent.invoke(GO, THREAD)
    return [taken.action for taken in runs.get("1")._engine.view.taken(Record)]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("calls", [1, 2], ids=["at once", "queued"])
def test_mappings_at_any_depth_and_free_values_make_the_round_trip(calls, is_async):
    gemini = Gemini(*[("record", STRICT)] * calls)
    meant = Record(Stock({"a": 1}), [{"a": 0.5}], [2])
    assert recorded(gemini.model, is_async=is_async) == [meant] * calls

    fields = gemini.fields_of("record")
    assert value_of(fields["stock"]["properties"]["counts"])["type"] == "INTEGER"
    assert value_of(fields["prices"]["items"])["type"] == "NUMBER"


def test_a_model_with_fallbacks_is_still_known_for_gemini():
    gemini = Gemini(("record", STRICT))
    assert recorded(gemini.model.with_fallbacks([Gemini().model]))[0].stock == Stock({"a": 1})


def test_another_model_gets_the_roles_own_schemas_and_its_text_stays_text():
    offered = {}

    class Other(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            offered.update({tool.name: tool.args_schema for tool in tools})
            return self

    arguments = {"stock": {"counts": {"a": 1}}, "prices": [{"a": 0.5}], "note": "[2]"}
    turn = AIMessage("", tool_calls=[{"name": "record", "args": arguments, "id": "1"}])
    (action,) = recorded(Other(messages=iter([turn, "Done."])))
    assert action == Record(Stock({"a": 1}), [{"a": 0.5}], "[2]")
    assert offered == {tool.name: tool.schema for tool in clerk.tools()}
