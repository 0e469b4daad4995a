"""LangChain's own tracer sees each call once, whether it ran, was queued or was refused."""

import asyncio
import re

import pytest

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from rolebound import Run
from rolebound.hosts.langchain import RoleMiddleware
from tests.hosts.chat import GO, Chat
from tests.hosts.conformance import Call, Model
from tests.hosts.conversations import CANCEL, FIND, LOOK, Shop
from tests.support import toy
from tests.support.shop import support


@pytest.fixture(params=["sync", "async"])
def trace(request):
    def tool_spans(run, model, tools):
        agent = create_agent(Chat(script=model), tools, middleware=[RoleMiddleware(run)])
        config = {"callbacks": [tracer := RunCollectorCallbackHandler()]}
        if request.param == "sync":
            agent.invoke(GO, config)
        else:
            asyncio.run(agent.ainvoke(GO, config))
        (root,) = tracer.traced_runs
        spans = sorted(tools_under(root), key=lambda span: span.start_time)
        return [(span.name, span.outputs["output"]) for span in spans]

    return tool_spans


def tools_under(span):
    yield from [span] * (span.run_type == "tool")
    for child in span.child_runs:
        yield from tools_under(child)


def codes(message):
    return message.response_metadata.get("rolebound_codes")


def test_refused_and_queued_calls_are_shown_with_their_codes(trace):
    run, submit = toy.start(), Call("submit", toy.DONE)

    def write_file(path: str) -> str:
        """Write a file."""
        run.workspace.write(path, b"Text.")
        return "Written."

    outside, inside = (Call("write_file", {"path": p}) for p in ("README.md", "src/draft.txt"))
    spans = trace(run, Model(submit, [outside, submit], [inside, submit]), [write_file])
    assert [(name, re.findall(r"\[(\w+)\]", message.text)) for name, message in spans] == [
        ("submit", ["has_text"]),
        ("write_file", codes(spans[1][1])),
        ("submit", ["has_text"]),
        ("write_file", []),
        ("submit", []),
    ]
    assert (codes(spans[2][1]), run.status) == (["has_text"], "complete")


def test_a_call_that_is_put_off_or_is_not_json_is_shown_once(trace):
    model = Model(FIND, CANCEL, Call("refund", "{oops"), [LOOK, CANCEL], "Cancelled.")
    spans = trace(Run.start(support()), model, Shop().tools)
    assert [(name, codes(message)) for name, message in spans] == [
        ("find_customer", None),
        ("cancel_order", ["order_is_pending"]),
        ("refund", ["bad_arguments"]),
        ("get_order", None),
        ("cancel_order", None),
    ]
