import asyncio
import json
from collections.abc import Mapping
from typing import Annotated, Any

import pytest
from attrs import frozen
from jsonschema import Draft202012Validator, validate

from rolebound import Action, AsyncRun, Move, define, roles
from rolebound._codec import unstructure
from rolebound.hosts._strict import strict_schema
from rolebound.hosts.plain import RoleTools
from tests.hosts.conformance import FrameworkConformance, own_tools
from tests.support import toy


@pytest.mark.slow
class TestLoop(FrameworkConformance):
    def work(self, run, model):
        role_tools, own = RoleTools(run, strict=True), {f.__name__: f for f in own_tools(run)}
        model.hear(run.briefing())
        while run.status == "running":
            turn = model.turn()
            if isinstance(turn, str):
                model.hear(run.try_stop().text)
                continue
            for call in turn:
                if call.name not in own:
                    model.hear(role_tools.call(call.name, call.json).text)
                elif verdict := run.judge_tool(call.name, call.json):
                    model.hear(own[call.name](**call.arguments))
                else:
                    model.hear(verdict.text)


@frozen
class Row:
    cells: Mapping[str, Any]
    note: str = ""


@frozen
class Record(Action):
    """Record a table."""

    covers: Annotated[Mapping[int, tuple[str, ...]], "Tests by item."]
    value: Any = None
    rows: tuple[str | Row, ...] = ()
    size: int | Mapping[str, int] = 0


recorder = define("recorder", states=["open"], moves=[Move("open", Record, "complete")])


def schemas_within(schema):
    yield schema
    inner = [*schema.get("anyOf", ()), *schema.get("properties", {}).values()]
    for part in [*inner, *([schema["items"]] if "items" in schema else ())]:
        yield from schemas_within(part)


@pytest.mark.parametrize("all_required", [True, False], ids=["openai", "anthropic"])
@pytest.mark.parametrize("name", ["mission_worker", "builder", "spec_worker", None])
def test_every_tool_of_every_role_has_a_strict_form(name, all_required):
    for tool in (getattr(roles, name) if name else recorder).tools():
        strict = strict_schema(tool.schema, all_required=all_required)
        Draft202012Validator.check_schema(strict)
        for schema in schemas_within(strict):
            assert "type" in schema or "anyOf" in schema
            if schema.get("type") == "object":
                assert schema["additionalProperties"] is False
                assert not all_required or schema["required"] == list(schema["properties"])


def tool_named(name, tools):
    return next(tool for tool in tools if tool["name"] == name)


def test_what_a_strict_model_sends_is_accepted_as_what_it_means():
    sent = {
        "covers": [{"key": "1", "value": ["test_a"]}],
        "value": '{"seed": [1, null]}',
        "rows": ["plain", {"cells": [{"key": "a", "value": '"text"'}], "note": None}],
        "size": [{"key": "wide", "value": 2}],
    }
    with toy.start(recorder) as run:
        tools = RoleTools(AsyncRun(run), strict=True)
        validate(sent, tool_named("record", tools.openai_responses())["parameters"])
        assert asyncio.run(tools.acall("record", json.dumps(sent))).ok
    meant = Record(
        {1: ("test_a",)}, {"seed": [1, None]}, ("plain", Row({"a": "text"})), {"wide": 2}
    )
    (moved,) = (event for event in run.events if getattr(event, "action", "") == "record")
    assert json.dumps(moved.arguments) == json.dumps(unstructure(meant))


def test_null_stands_for_a_field_left_out():
    sent = {"covers": [], "value": None, "rows": None, "size": None}
    with toy.start(recorder) as run:
        tools = RoleTools(run, strict=True)
        validate(sent, tool_named("record", tools.openai_responses())["parameters"])
        assert tools.call("record", sent).ok


@pytest.mark.parametrize(
    ("sent", "lesson"),
    [
        ({"covers": [], "value": "{oops"}, "value must be a JSON value"),
        ({"covers": [{"key": [], "value": 1}]}, "covers must be an object"),
        ({"covers": [], "extra": 1}, '"extra" is not a field'),
        ("[" * 100_000, "not JSON"),
    ],
    ids=["text", "pairs", "field", "depth"],
)
def test_what_does_not_fit_is_refused_by_the_run(sent, lesson):
    with toy.start(recorder) as run:
        assert lesson in RoleTools(run, strict=True).call("record", sent).text


def test_without_strict_mode_text_stays_text():
    with toy.start(recorder) as run:
        assert RoleTools(run).call("record", {"covers": {}, "value": "{oops"}).ok


@pytest.mark.slow
@pytest.mark.parametrize("strict", [False, True])
def test_the_shapes_are_those_of_the_providers_own_libraries(strict):
    openai, anthropic = pytest.importorskip("openai"), pytest.importorskip("anthropic")
    from pydantic import TypeAdapter

    with toy.start(recorder) as run:
        tools = RoleTools(run, strict=strict)
    for shaped, kind in [
        (tools.openai(), openai.types.chat.ChatCompletionFunctionToolParam),
        (tools.openai_responses(), openai.types.responses.FunctionToolParam),
        (tools.anthropic(), anthropic.types.ToolParam),
    ]:
        adapter = TypeAdapter(list[kind])
        assert [tool.keys() for tool in adapter.validate_python(shaped)] == [
            t.keys() for t in shaped
        ]
    assert tool_named("record", tools.anthropic()).get("strict", False) is strict
    assert ("record" in tools, "answer" in tools) == (True, False)
