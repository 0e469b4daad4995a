import functools
from collections.abc import Mapping
from typing import Any, Literal

import jsonschema
import pytest
from attrs import frozen

from rolebound import Action
from rolebound._codec import MalformedError
from rolebound._core.actions import read_arguments
from rolebound._core.tools import tool_for


@frozen
class Reason:
    why: str


@frozen
class FileReport(Action):
    """File a report.

    This paragraph is for maintainers.
    """

    title: str
    level: Literal["low", "high"] = "low"
    count: int = 0
    weight: float = 1.0
    urgent: bool = False
    tags: tuple[str, ...] = ()
    covers: Mapping[str, tuple[str, ...] | Reason] | None = None
    extra: Any = None


def read(**arguments):
    return read_arguments(FileReport, {"title": "t"} | arguments)[0]


def test_a_tool_is_derived_from_its_class():
    tool = tool_for(FileReport)
    assert (tool.name, tool.description) == ("file_report", "File a report.")
    assert tool.schema["required"] == ["title"]
    jsonschema.validate({"title": "t", "covers": {"1": ["a"], "2": {"why": "w"}}}, tool.schema)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"title": 7}, "title must be text, not 7"),
        ({"level": "mid"}, "level must be 'low' or 'high', not 'mid'"),
        ({"count": True}, "count must be a whole number"),
        ({"count": "3"}, "count must be a whole number"),
        ({"urgent": "yes"}, "urgent must be true or false"),
        ({"tags": "ab"}, "tags must be a list"),
        ({"tags": ["a", 2]}, r"tags\[1\] must be text"),
        ({"covers": ["a"]}, "covers must be an object"),
        ({"covers": {"1": 5}}, "must be a list, not 5. Or: must be an object"),
        ({"titel": "x"}, '"titel" is not a field. Did you mean "title"'),
    ],
)
def test_the_reader_and_the_schema_refuse_the_same_things(arguments, problem):
    with pytest.raises(MalformedError, match=problem):
        read(**arguments)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"title": "t"} | arguments, tool_for(FileReport).schema)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({}, "title is missing"),
        ({"title": " \n"}, "title may not be empty"),
        ({"title": None}, "title must be text"),
        ({"title": "t", "weight": float("nan")}, "weight must be a number"),
        ({"title": "t", "extra": object()}, "extra must be a JSON value"),
        ({"title": "t", "extra": functools.reduce(lambda a, _: [a], range(99), [])}, "nested"),
        ({"title": "t" * (2 << 20)}, "over the limit"),
        ("{" * (2 << 20), "over the limit"),
        ("[" * 100_000, "not JSON"),
        ('{"title": ', "not JSON"),
        (["title"], "must be an object"),
        (FileReport(title=7), "title must be text"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_no_schema_can_say_is_refused_too(arguments, problem):
    with pytest.raises(MalformedError, match=problem):
        read_arguments(FileReport, arguments)


def test_every_problem_comes_at_once():
    with pytest.raises(MalformedError) as caught:
        read(title=1, count="x", nope=2)
    assert len(caught.value.problems) == 3


def test_json_text_nulls_and_number_keys_read_as_a_model_means_them():
    assert read_arguments(FileReport, '{"title": "t", "tags": null}')[0] == FileReport("t")
    assert read(covers={1: ["a"], "2": {"why": "w"}}).covers == {"1": ("a",), "2": Reason("w")}
    assert read(extra={"a": [1, None]}).extra == {"a": [1, None]}
