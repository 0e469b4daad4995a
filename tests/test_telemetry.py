"""Spans and counts, as the real OpenTelemetry SDK exports them."""

import asyncio
from datetime import date

import pytest

pytest.importorskip("opentelemetry.sdk")

from opentelemetry import trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from rolebound import AsyncRun, Conversations, Move, Run, Stopped, StoreError, define, roles
from rolebound.telemetry import OpenTelemetry
from tests.hosts.conformance import Model
from tests.hosts.conversations import CANCEL, FIND, LOOK, Shop
from tests.support import toy
from tests.support.repos import make_repo
from tests.support.shop import PENDING, play, served, support

VERDICT = "run_guardrail support"
TOKEN = "ghp_" + "a1B2" * 9


class Backend:
    def __init__(self):
        self.exporter, self.reader = InMemorySpanExporter(), InMemoryMetricReader()
        self.provider = TracerProvider(shutdown_on_exit=False)
        self.provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.meters = MeterProvider([self.reader], shutdown_on_exit=False)
        self.span = self.provider.get_tracer("host").start_as_current_span

    def observers(self, **options):
        providers = {"tracer_provider": self.provider, "meter_provider": self.meters}
        return [OpenTelemetry(**providers, **options)]

    def named(self, name):
        return [span for span in self.exporter.get_finished_spans() if span.name == name]

    def above(self, span):
        """The names of its ancestors, nearest first."""
        spans = {each.context.span_id: each for each in self.exporter.get_finished_spans()}
        parent = span.parent and spans[span.parent.span_id]
        return [parent.name, *self.above(parent)] if parent else []

    def everything(self):
        return "".join(span.to_json() for span in self.exporter.get_finished_spans())

    def refusals(self):
        data = self.reader.get_metrics_data()
        scopes = data.resource_metrics[0].scope_metrics if data else []
        counters = [m for scope in scopes for m in scope.metrics if m.name == "rolebound.refusals"]
        return {
            (p.attributes["rolebound.code"], p.attributes["rolebound.enforced"]): p.value
            for counter in counters
            for p in counter.data.data_points
        }


@pytest.fixture
def backend(caplog):
    yield Backend()
    # The SDK only logs a bad attribute, or a context that is left out of order.
    assert not [r for r in caplog.get_records("call") if r.name.startswith("opentelemetry")]


@pytest.mark.slow
def test_one_trace_has_an_agent_its_tool_calls_and_the_verdicts(backend):
    pytest.importorskip("pydantic_ai")
    from pydantic_ai import Agent, InstrumentationSettings
    from pydantic_ai.capabilities import Instrumentation

    from rolebound.hosts.pydantic_ai import RoleCapability
    from tests.hosts.test_pydantic_ai import scripted

    async def serve():
        async with AsyncRun.start(support(), observers=backend.observers()) as run:
            traced = Instrumentation(InstrumentationSettings(tracer_provider=backend.provider))
            model = scripted(Model(FIND, CANCEL, LOOK, CANCEL, "Cancelled."))
            capabilities = [traced, RoleCapability(run)]
            agent = Agent(model, name="clerk", tools=Shop().tools, capabilities=capabilities)
            await agent.run("Cancel W1.")

    asyncio.run(serve())
    assert len({span.context.trace_id for span in backend.exporter.get_finished_spans()}) == 1
    verdicts = backend.named(VERDICT)
    assert [
        (span.attributes["gen_ai.tool.name"], span.attributes.get("rolebound.codes"))
        for span in verdicts
    ] == [
        ("find_customer", None),
        ("cancel_order", ("order_is_pending",)),
        ("get_order", None),
        ("cancel_order", None),
    ]
    executed = backend.named("execute_tool cancel_order")[-1]
    call_id = "gen_ai.tool.call.id"
    assert executed.attributes[call_id] == verdicts[-1].attributes[call_id]
    for span in [*verdicts, executed]:
        assert backend.above(span)[-2:] == ["invoke_agent clerk", "rolebound.run support"]


def test_a_check_is_under_its_step_and_its_run_and_the_hosts_span(backend, tmp_path):
    repo = make_repo(tmp_path, {"a.txt": "old\n"})
    brief = {"id": "F1", "goal": "Mend it.", "scope": ["a.txt"], "checks": ["exit 3"]}
    options = {"repo": repo, "observers": backend.observers()}
    with backend.span("request"), Run.start(roles.mission_worker, brief, **options) as run:
        run.call("run_checks")
    check = backend.named("rolebound.check")[-1]
    assert backend.above(check) == [
        "rolebound.step run_checks",
        "rolebound.run mission_worker",
        "request",
    ]
    assert check.attributes["process.exit.code"] == 3
    assert "exit 3" in check.attributes["rolebound.check"]
    (whole,) = backend.named("rolebound.run mission_worker")
    assert (whole.attributes["rolebound.status"], whole.status.is_ok) == ("failed", False)
    assert not trace.get_current_span().is_recording()


def test_a_refusal_is_counted_by_rule_and_is_no_error(backend):
    with toy.start(observers=backend.observers()) as run:
        run.dry_run("submit", toy.DONE)
        run.call("submit", toy.DONE)
        run.call("made up")
        run.judge_tool("write_file", {"path": "README.md"})
        run.workspace.write("src/draft.txt", b"Text.")
        run.call("submit", toy.DONE)
    refused, accepted = backend.named("rolebound.step submit")
    assert (refused.attributes["rolebound.codes"], refused.status.is_ok) == (("has_text",), True)
    assert run.events[refused.events[0].attributes["rolebound.position"]].action == "submit"
    assert accepted.attributes["rolebound.to"] == "complete"
    assert backend.named("rolebound.step")[0].attributes["rolebound.action"] == "made up"
    (tool,) = backend.named("run_guardrail writer")
    assert tool.attributes["gen_ai.guardrail.action.type"] == "block"
    codes = ["has_text", "unknown_action", *tool.attributes["rolebound.codes"]]
    assert backend.refusals() == {(code, True): 1 for code in codes}


def test_a_stop_that_a_move_refuses_is_one_refusal(backend):
    moves = [Move("writing", Stopped, "complete", guards=[toy.has_text])]
    role = define("writer", states=["writing"], moves=moves)
    assert not toy.start(role, observers=backend.observers()).try_stop()
    assert backend.refusals() == {("has_text", True): 1}


def test_another_handles_refusals_are_not_counted_again(backend):
    run = toy.start(observers=backend.observers())
    toy.resume(run).call("submit", toy.DONE)
    run.call("submit", toy.DONE)
    assert backend.refusals() == {("has_text", True): 1}


def test_an_observe_only_run_denies_and_allows(backend):
    run = Run.start(support(), observe_only=True, observers=backend.observers())
    play(run, "cancel_order", PENDING, order_id="W1")
    play(run, "wipe")
    for span in backend.named(VERDICT):
        assert span.attributes["gen_ai.guardrail.verdict.type"] == "deny"
        assert span.attributes["gen_ai.guardrail.action.type"] == "allow"
    assert backend.refusals() == {("out_of_turn", False): 1, ("not_permitted", False): 1}


def test_a_wait_is_one_span_and_confirmation_is_no_refusal(backend):
    run = served(Run.start(support(confirm=True), observers=backend.observers()))
    assert play(run, "cancel_order", order_id="W1").request
    assert run.begin_call("refund", {"order_id": "W1"})
    backend.exporter.clear()
    assert not run.begin_call("refund", {"order_id": "W2"}, wait=0.02)
    assert not asyncio.run(AsyncRun(run).begin_call("refund", {"order_id": "W2"}, wait=0.02))
    assert len(backend.named(VERDICT)) == 2
    assert backend.refusals() == {("busy", True): 2}


def test_conversations_on_one_loop_keep_to_their_own_traces(backend):
    conversations = Conversations(support(), "memory:", observers=backend.observers())

    async def serve(thread):
        with backend.span(thread):
            await (await conversations.aget(thread)).begin_call("wipe", id=thread)

    async def both():
        await asyncio.gather(serve("a"), serve("b"))

    asyncio.run(both())
    parents = {
        s.attributes["gen_ai.tool.call.id"]: backend.above(s) for s in backend.named(VERDICT)
    }
    assert parents == {"a": ["a"], "b": ["b"]}


@pytest.mark.parametrize("capture", [False, True])
def test_content_is_opt_in_and_redacted(backend, capture):
    run = served(Run.start(support(), observers=backend.observers(capture_content=capture)))
    play(run, "get_order", {"order_id": "W2", "status": "in Paris"}, order_id="W2", key=TOKEN)
    play(run, "cancel_order", order_id="W2", on=date(2001, 2, 3))
    run.end_call(run.begin_call("refund", {"order_id": "W1"}).ticket, OSError("No bank"), "raised")
    run.call("give_up", {"status": "failed", "reason": "Too tired."})
    for private in [
        "ann@example.com",
        "in Paris",
        "It is in",
        "2001-02-03",
        "No bank",
        "Too tired",
    ]:
        assert (private in backend.everything()) is capture, private
    assert TOKEN not in backend.everything()


def test_an_exception_marks_its_span_and_goes_on(backend, monkeypatch):
    run = toy.start(observers=backend.observers())

    def fail(*_):
        raise StoreError("Ann's disk is full.")

    monkeypatch.setattr(run.store, "append", fail)
    with pytest.raises(StoreError):
        run.call("submit", toy.DONE)
    (span,) = backend.named("rolebound.step submit")
    assert (span.attributes["error.type"], span.status.is_ok) == ("StoreError", False)
    assert "Ann" not in backend.everything()
