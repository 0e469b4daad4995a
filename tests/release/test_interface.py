"""Whatever a release offered is still offered. If this fails, mend the code, not the listing."""

import argparse
import json
from typing import Protocol, TypedDict

import attrs
import pytest

from tests.release.archive import FIXTURES, RELEASES
from tests.release.compatibility import breaks
from tests.release.interface import describe, describe_class, describe_command, describe_schema

LISTINGS = {
    release: json.loads((FIXTURES / f"release-{release}/interface.json").read_text())
    for release in RELEASES
}
NEEDS = {
    "rolebound.hosts.langchain": "langchain",
    "rolebound.hosts.langgraph": "langgraph",
    "rolebound.hosts.deepagents": "deepagents",
    "rolebound.hosts.openai_agents": "agents",
    "rolebound.hosts.pydantic_ai": "pydantic_ai",
    "rolebound.hosts.claude_sdk": "claude_agent_sdk",
    "rolebound.hosts.mcp": "mcp",
    "rolebound.hosts.temporal": "temporalio",
}


@pytest.mark.parametrize(
    ("release", "section"),
    [
        pytest.param(release, section, marks=[pytest.mark.slow] if section in NEEDS else [])
        for release, listing in LISTINGS.items()
        for section in listing
    ],
)
def test_the_released_interface_is_kept(release, section):
    if section in NEEDS:
        pytest.importorskip(NEEDS[section])
    assert breaks(LISTINGS[release][section], describe(section)) == []


# The check itself can fail.


def of_class(*bases, **members):
    kind = type(Protocol)("Thing", bases, {"__module__": "rolebound.things", **members})
    return dict(describe_class("Thing", kind))


@pytest.mark.parametrize(
    ("then", "now", "faults"),
    [
        (lambda _, a, b=1: 0, lambda _, a, b=2, c=3, *, d=4: 0, []),
        (lambda _, a, /, *, b: 0, lambda _, renamed, b=1: 0, []),
        (lambda _, *, a, b: 0, lambda _, *, b, a: 0, []),
        (lambda _, a, b: 0, lambda _, a: 0, ["no longer takes b"]),
        (lambda _, a=1: 0, lambda _, b=1: 0, ["no longer takes a"]),
        (lambda _, a: 0, lambda _, a, /: 0, ["no longer takes a", "now requires a"]),
        (lambda _, a, b: 0, lambda _, b, a: 0, ["has moved a", "has moved b"]),
        (lambda _, a=1: 0, lambda _, new=1, a=1: 0, ["has moved a"]),
        (lambda _, a: 0, lambda _, *, a: 0, ["has moved a"]),
        (lambda _, a=1: 0, lambda _, a: 0, ["now requires a"]),
        (lambda _: 0, lambda _, *, a: 0, ["now requires a"]),
        (lambda _, *a: 0, lambda _, new=1, *a: 0, ["has moved *a"]),
        (lambda _, **a: 0, lambda _: 0, ["no longer takes **a"]),
        (lambda _: 0, property(lambda _: 0), ["is no longer of the kind function"]),
    ],
)
def test_a_changed_method(then, now, faults):
    assert breaks(of_class(go=then), of_class(go=now)) == [f"Thing.go {f}." for f in faults]


def test_a_removed_attribute():
    def init(self):
        self.size = 1

    assert breaks(of_class(__init__=init), of_class()) == ["Thing.size is gone."]


def test_a_new_field_needs_a_default():
    def with_fields(**fields):
        return dict(describe_class("Thing", attrs.make_class("Thing", fields)))

    assert breaks(with_fields(), with_fields(a=attrs.field(default=1))) == []
    assert breaks(with_fields(), with_fields(a=attrs.field())) == ["Thing now requires a."]


def test_a_removed_option(monkeypatch):
    def with_options(**keys):
        def go(self, **options): ...

        go.__annotations__["options"] = "Unpack[ThingOptions]"
        options = TypedDict("ThingOptions", keys, total=False)
        monkeypatch.setattr("rolebound.ThingOptions", options, raising=False)
        return of_class(go=go)

    faults = breaks(with_options(a=int, b=int), with_options(a=int))
    assert faults == ["Thing.go no longer takes b."]


def test_a_protocol_gains_no_method_and_no_parameter():
    then = of_class(Protocol, go=lambda _: 0)
    now = of_class(Protocol, go=lambda _, fast=False: 0, stop=lambda _: 0)
    assert breaks(then, now) == ["Thing now requires go(fast=).", "Thing now requires stop()."]


def test_a_changed_tool():
    def tool(required, **properties):
        schema = {"type": "object", "properties": properties, "required": required}
        return dict(describe_schema("tool", schema))

    text = {"type": "string"}
    then = tool([], a=text, b=text, c={"enum": ["x", "y"]})
    assert breaks(then, tool(["a"], a={"type": "integer"}, c={"enum": ["x", "z"]})) == [
        "tool now requires a.",
        "tool.a no longer offers string.",
        "tool.b is gone.",
        "tool.c no longer offers y.",
    ]


@pytest.mark.parametrize(
    ("then", "now", "faults"),
    [
        ({"--a": {}}, {"--b": {}, "-a --a": {"metavar": "OTHER"}, "run": {"nargs": "?"}}, []),
        ({"-a --all": {}}, {"--all": {}}, ["go -a is gone."]),
        ({"--a": {}}, {"--a": {"required": True}}, ["go now requires --a."]),
        ({"--a": {"action": "count"}}, {"--a": {}}, ["go --a is no longer of the kind switch."]),
        ({"--a": {"choices": "xy"}}, {"--a": {"choices": "xz"}}, ["go --a no longer offers y."]),
        ({"--a": {}}, {"--a": {"choices": "x"}}, ["go --a no longer offers anything."]),
        ({"run": {"nargs": "?"}}, {"run": {}}, ["go now requires argument1."]),
        ({"run": {}}, {}, ["go no longer takes argument1."]),
    ],
)
def test_a_changed_command(then, now, faults, monkeypatch):
    def command(arguments):
        parser = argparse.ArgumentParser("go")
        for names, how in arguments.items():
            parser.add_argument(*names.split(), **how)
        return dict(describe_command("go", parser.format_help()))

    monkeypatch.setenv("PYTHON_COLORS", "0")
    monkeypatch.setenv("COLUMNS", "1000")
    assert breaks(command(then), command(now)) == faults
