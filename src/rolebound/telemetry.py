"""OpenTelemetry: spans for a run, its steps, its checks and its verdicts, and a count of refusals.

Each span is a child of whichever is current, so they nest under the host's own. A call's verdict
and its result are two spans. The span between them, `execute_tool`, is the host's to make.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from attrs import Factory, define

from rolebound._codec import to_json, unstructure
from rolebound._core.actions import Trigger
from rolebound._core.events import Event, Moved, Refused
from rolebound._core.guards import Unmet
from rolebound._core.observers import Activity, Observer
from rolebound._core.status import Status
from rolebound._core.view import BaseRunView
from rolebound._engine.guards import explain, scrub
from rolebound._engine.payloads import text_of
from rolebound._secrets import redact
from rolebound._text import clip
from rolebound.hosts._extras import needs_extra

with needs_extra("opentelemetry"):
    from opentelemetry import metrics, trace

__all__ = ["OpenTelemetry"]

_Attributes = dict[str, str | int | bool | tuple[str, ...]]

# The GenAI conventions have only a draft for guardrails, whose names have changed before.
_GUARDRAIL = {
    "operation": "run_guardrail",
    "component": "gen_ai.guardrail.component.name",
    "target": "gen_ai.guardrail.target.type",
    "subtype": "gen_ai.guardrail.target.subtype",
    "verdict": "gen_ai.guardrail.verdict.type",
    "action": "gen_ai.guardrail.action.type",
}
_CONTENT = {
    "call": "gen_ai.tool.call.arguments",
    "result": "gen_ai.tool.call.result",
    "step": "rolebound.arguments",
    "dry_run": "rolebound.arguments",
}
_LONGEST_CONTENT = 10_000
_LONGEST_NAME = 200


@define
class _Open:
    """A span that has not ended."""

    run_id: str
    activity: Activity
    span: trace.Span
    waived: list[Unmet] = Factory(list)
    """What would have refused the activity, had the run not been observe-only."""


class OpenTelemetry(Observer):
    """An observer that traces runs, and counts their refusals. One serves any number of runs.

    | Span | Covers |
    |---|---|
    | `rolebound.run ROLE` | The run's `with` block. A conversation has none. |
    | `rolebound.step ACTION` | An action, a decision, an abort or a stop |
    | `rolebound.dry_run ACTION` | `run.dry_run` |
    | `rolebound.check` | A command, with `rolebound.check` and `process.exit.code` |
    | `run_guardrail ROLE` | Judging a call of a host's tool, with any wait for its turn |
    | `rolebound.result TOOL` | Taking in that call's result |

    Every span has `rolebound.run_id`, `rolebound.role`, the `rolebound.state` that it began in, and
    the `rolebound.to` and `rolebound.status` that it ended in. A step has `rolebound.action`, and a
    host's call `gen_ai.tool.name` and `gen_ai.tool.call.id`. A verdict is `rolebound.allowed` and
    `rolebound.codes`. Each move and refusal is a span event, with its `rolebound.position`. A
    refusal is no error, but an exception or a failed run is. The `gen_ai.guardrail.*` attributes
    follow a draft of the GenAI conventions, and will change with it.

    The counter `rolebound.refusals` counts once for each code, with `rolebound.role`,
    `rolebound.code` and `rolebound.enforced`. A dry run and a wait for confirmation do not count.
    Captured content goes in `gen_ai.tool.call.arguments`, `gen_ai.tool.call.result`,
    `rolebound.arguments` and `rolebound.reasons`.

    Args:
        tracer_provider: Where spans go. The default is the global provider.
        meter_provider: Where counts go. The default is the global provider.
        capture_content: Record arguments, results and the words of refusals and errors, with
            secrets redacted. They may still hold personal data.
    """

    def __init__(
        self,
        *,
        tracer_provider: trace.TracerProvider | None = None,
        meter_provider: metrics.MeterProvider | None = None,
        capture_content: bool = False,
    ) -> None:
        self._tracer = trace.get_tracer("rolebound", tracer_provider=tracer_provider)
        self._refusals = metrics.get_meter(
            "rolebound", meter_provider=meter_provider
        ).create_counter("rolebound.refusals", "{refusal}", "Refusals, by the rule that was unmet.")
        self._capture_content = capture_content
        self._innermost: ContextVar[_Open | None] = ContextVar("rolebound_span", default=None)

    @contextmanager
    def during(self, run: BaseRunView, activity: Activity) -> Iterator[None]:
        """Called by the library, around whatever gets a span."""
        outer = self._innermost.get()
        with self._tracer.start_as_current_span(
            _span_name(run, activity),
            attributes=_known_before(run, activity),
            # Either would record an exception's message, which is content.
            record_exception=False,
            set_status_on_exception=False,
        ) as span:
            self._innermost.set(this := _Open(run.run_id, activity, span))
            try:
                yield
            except Exception as error:
                span.set_attribute("error.type", type(error).__name__)
                said = explain(error) if self._capture_content else None
                span.set_status(trace.StatusCode.ERROR, said)
                raise
            finally:
                self._innermost.set(outer)
                self._finish(run, this)
                # A stop that is judged by a move is one refusal, though it is two steps.
                is_inner = outer and outer.run_id == run.run_id and outer.activity.kind == "step"
                if activity.kind != "dry_run" and not is_inner:
                    self._count(run, this)

    def appended(self, run: BaseRunView, event: Event) -> None:
        """Called by the library, with each event that this process journals."""
        this = self._innermost.get()
        if this is None or this.run_id != run.run_id:
            return
        position: _Attributes = {"rolebound.position": event.position}
        if isinstance(event, Moved):
            this.waived += event.waived
            move = {"rolebound.action": event.action, "rolebound.to": event.to}
            this.span.add_event("rolebound.moved", position | move)
        elif isinstance(event, Refused):
            this.waived += event.unmet if event.waived else ()
            refusal = {"rolebound.action": event.action, "rolebound.codes": _codes(event.unmet)}
            this.span.add_event("rolebound.refused", {**position, **refusal})

    def _finish(self, run: BaseRunView, this: _Open) -> None:
        span, activity = this.span, this.activity
        if not span.is_recording():
            return
        span.set_attributes({"rolebound.to": run.state, "rolebound.status": run.status.value})
        if activity.exit_code is not None:
            span.set_attribute("process.exit.code", activity.exit_code)
        if activity.kind == "run" and run.status is Status.FAILED:
            span.set_status(trace.StatusCode.ERROR)
        if activity.reply is not None:
            span.set_attributes(_verdict(this))
        if self._capture_content:
            span.set_attributes(_content(this))

    def _count(self, run: BaseRunView, this: _Open) -> None:
        for code in _codes(_unmet(this)):
            if code != "needs_confirmation":  # That is a wait.
                rule = {"rolebound.role": run.role.name, "rolebound.code": code}
                self._refusals.add(1, {**rule, "rolebound.enforced": not this.activity.reply})


def _span_name(run: BaseRunView, activity: Activity) -> str:
    """A model can make up any name, and backends index spans by theirs."""
    kind, name = activity.kind, activity.name
    if kind == "call":
        return f"{_GUARDRAIL['operation']} {run.role.name}"
    is_known = kind in ("run", "result") or name in run.role.triggers or name == "stop"
    return f"rolebound.{kind} {name}" if is_known else f"rolebound.{kind}"


def _known_before(run: BaseRunView, activity: Activity) -> _Attributes:
    name = clip(redact(str(activity.name)), _LONGEST_NAME)
    known: _Attributes = {
        "rolebound.run_id": run.run_id,
        "rolebound.role": run.role.name,
        "rolebound.state": run.state,
    }
    if activity.kind in ("step", "dry_run"):
        known["rolebound.action"] = name
    if activity.kind == "check":
        known["rolebound.check"] = name
    if activity.kind in ("call", "result"):
        known["gen_ai.tool.name"] = name
    if activity.call_id:
        known["gen_ai.tool.call.id"] = activity.call_id
    if activity.kind == "call":
        known["gen_ai.operation.name"] = _GUARDRAIL["operation"]
        known[_GUARDRAIL["component"]] = run.role.name
        known[_GUARDRAIL["target"]], known[_GUARDRAIL["subtype"]] = "input", "tool_call"
    return known


def _verdict(this: _Open) -> _Attributes:
    is_allowed, codes = bool(this.activity.reply), _codes(_unmet(this))
    verdict: _Attributes = {"rolebound.allowed": is_allowed}
    if codes:
        verdict["rolebound.codes"] = codes
    if this.activity.kind == "call":
        verdict[_GUARDRAIL["verdict"]] = "deny" if codes else "allow"
        verdict[_GUARDRAIL["action"]] = "allow" if is_allowed else "block"
    return verdict


def _content(this: _Open) -> _Attributes:
    content: _Attributes = {}
    if this.activity.content is not None:
        with suppress(Exception):  # It may be any object, and a trace must not stop a step.
            text = redact(_as_text(this.activity.content))
            content[_CONTENT[this.activity.kind]] = clip(text, _LONGEST_CONTENT)
    if unmet := _unmet(this):
        content["rolebound.reasons"] = tuple(clip(redact(r.message), 1000) for r in unmet)
    return content


def _as_text(content: object) -> str:
    if isinstance(content, BaseException):
        return explain(content)
    if isinstance(content, Trigger | dict):
        return to_json(scrub(unstructure(content)))
    return text_of(content)


def _unmet(this: _Open) -> list[Unmet]:
    reply = this.activity.reply
    return [] if reply is None else [*reply.unmet, *this.waived]


def _codes(unmet: Iterable[Unmet]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(reason.code for reason in unmet))
