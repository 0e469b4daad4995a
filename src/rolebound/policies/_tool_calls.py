"""The coordinator's part in the host's tool calls: approving one, or settling a silent one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Literal

from attrs import evolve, frozen

from rolebound._core.actions import Ruling
from rolebound._core.calls import Confirmation, Failure, Result, Unanswered
from rolebound._core.guards import Unmet, guard
from rolebound._core.handoff import Section
from rolebound._core.ledger import APPROVE
from rolebound._core.moves import ANY_LIVE, Move
from rolebound._core.names import stored_as
from rolebound._core.policy import Policy
from rolebound._text import clip
from rolebound._work.context import Context
from rolebound._work.view import RunView
from rolebound.policies._questions import names_an_open_request, recent


@stored_as(APPROVE)
@frozen(kw_only=True)
class ApproveCall(Ruling):
    """Let a call that waits for confirmation be made once, with exactly its arguments."""

    settles = Confirmation
    grants = True
    text: str = ""

    def describe(self) -> str:
        return f"{self.by} approved it. {self.text}".rstrip()


@stored_as("reject_call")
@frozen(kw_only=True)
class RejectCall(Ruling):
    """Refuse a call that waits for confirmation."""

    settles = Confirmation
    text: str = ""

    def describe(self) -> str:
        return f"{self.by} rejected it. {self.text}".rstrip()


@stored_as("settle_call")
@frozen(kw_only=True)
class SettleCall(Ruling):
    """Say what became of a call that gave no result."""

    settles = Unanswered
    outcome: Annotated[Literal["done", "failed"], "failed: it changed nothing."]
    result: Annotated[str, "What the tool would have returned, as text or JSON."] = ""

    def describe(self) -> str:
        return f"{self.by} found that it {'took place' if self.outcome == 'done' else 'failed'}."


@guard(name="gives_the_result")
def gives_the_result(run: RunView, ruling: SettleCall) -> Iterator[Unmet]:
    request = run.request_for(ruling)
    if request is None or not isinstance(call := request.action, Unanswered):
        return
    rules, kind = run.role._tool_rules, Result if ruling.outcome == "done" else Failure
    result = call._followed_by(kind, content=ruling.result)
    if kind is Result and not ruling.result and rules.content_is_read(result._stored_name):
        yield Unmet(f"The role's rules read the result of {call.tool}.", "Give it as `result`.")
        return
    # Nobody could put it right afterwards, so the memory's guards would refuse for good.
    for memory in rules.memories_of(result._stored_name):
        if why := run.calls.why_unreadable(memory, evolve(result)):
            yield Unmet(why, "Give `result` in the form that the tool returns.")


def report_calls(context: Context) -> Iterator[Section]:
    run, calls = context.run, context.run.calls
    under_way = [call.event for call in calls.open.values() if call.is_under_way]
    silent = [clip(call._written, 400) for call in (*recent(run, calls.lost), *under_way)]
    for title, counts in (("Calls", calls.made), ("Calls refused", calls.refusals)):
        yield Section(title, tuple(f"{name}: {count}" for name, count in dict(counts).items()))
    yield Section("Calls whose result was not seen", tuple(silent), "risk")


tool_calls = Policy(
    name="tool_calls",
    moves=[
        Move(ANY_LIVE, ApproveCall, guards=[names_an_open_request]),
        Move(ANY_LIVE, RejectCall, guards=[names_an_open_request]),
        Move(ANY_LIVE, SettleCall, guards=[names_an_open_request, gives_the_result]),
    ],
    reports=[report_calls],
)
"""A coordinator can approve, reject and settle calls, and the handoff lists them."""
