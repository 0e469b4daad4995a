"""What is left of the role's schemas after LangChain has converted them for Gemini."""

import json

import pytest

pytest.importorskip("langchain_google_genai")

from attrs import frozen
from langchain_google_genai._function_utils import convert_to_genai_function_declarations

from rolebound import Action, Conversations, Move, State, define
from rolebound.hosts.langchain import RoleMiddleware
from rolebound.roles._builder.finish import Finish


@frozen
class Stock:
    counts: dict[str, int]


@frozen
class Record(Action):
    """Record the stock."""

    stock: Stock
    prices: list[dict[str, float]]
    notes: str | dict[str, bool]


def converted(action):
    moves = [Move("open", action, "complete")]
    role = define("clerk", workspace=None, states=[State("open")], moves=moves)
    tools = RoleMiddleware(Conversations(role, "memory:")).tools
    (gemini,) = convert_to_genai_function_declarations(tools)
    (tool,) = (each for each in gemini.function_declarations if each.name in ("finish", "record"))
    return tool.parameters.properties


def values_of(mapping):
    return json.loads(mapping.description.partition("have the schema ")[2])


def test_the_builders_covers_still_says_what_it_holds():
    covers = converted(Finish)["covers"]
    tests, excuse = values_of(covers)["anyOf"]
    assert covers.description.startswith("By criterion number")
    assert (tests["items"], excuse["required"]) == ({"type": "string"}, ["not_testable"])


def test_so_does_a_mapping_at_any_depth():
    fields = converted(Record)
    assert values_of(fields["stock"].properties["counts"]) == {"type": "integer"}
    assert values_of(fields["prices"].items) == {"type": "number"}
    assert values_of(fields["notes"].any_of[1]) == {"type": "boolean"}
