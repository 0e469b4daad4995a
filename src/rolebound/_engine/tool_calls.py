"""A call of one of the host's tools, judged before it runs.

Theory of operation. `begin` journals the call before it runs, and `host_news.end` journals what
came of it. Between the two it is *under way*, which every process can see in the journal.

- **Order.** A call that must not overlap one under way is not judged yet. Its caller waits,
  without the run's lock, and tries again. Two processes that both find the way clear race for the
  same position in the journal, and the loser is judged afresh.
- **A host that lost its own record** makes a call again. Its key shows that it has been made.
- **Confirmation** is asked only once every guard is met, and the approved call is judged again.
  A host may put the question itself, and say nothing more until the call has run. Then the call is
  under way from the asking, and the approval is journalled before its result.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from attrs import define, evolve, field, frozen

from rolebound._codec import MalformedError
from rolebound._core.calls import (
    Call,
    Confirmation,
    Continued,
    Unanswered,
)
from rolebound._core.guards import Unmet
from rolebound._core.machine import Trial
from rolebound._core.moves import Move
from rolebound._core.observers import Activity
from rolebound._core.replies import Reply, refusal
from rolebound._core.status import Status
from rolebound._core.tool_rules import ToolRule
from rolebound._engine import tool_access
from rolebound._engine.engine import Engine
from rolebound._engine.host_news import as_id, bring_up_to_date
from rolebound._engine.host_step import HostStep
from rolebound._engine.payloads import (
    Validate,
    read_call_arguments,
    unchecked_arguments,
)
from rolebound._engine.processes import this_process
from rolebound._hashing import short_sha256
from rolebound._secrets import redact
from rolebound._text import clip
from rolebound._work.host_tools import HostTool

_SETTLE = "Do not retry or work around it. Say that a person must check this first."


@frozen
class Permit(Reply):
    """The answer to a call of one of the host's tools. It is true if the tool may run.

    Attributes:
        arguments: Those that were judged. Run the tool with these.
        ticket: What to give `end_call`. It is empty if the role keeps no record of this tool.
        request: If the call waits for a person to approve it, the id of that request.
    """

    arguments: dict[str, Any] = field(factory=dict)
    ticket: str = ""
    request: str | None = None


class MustWaitError(Exception):
    """A call that this one may not overlap is under way."""


@define
class Asked:
    """A call as the host gave it. `Run.begin_call` documents the fields."""

    name: str
    arguments: object = None
    id: str = ""
    tool: HostTool | None = None
    validate: Validate | None = None
    detached: bool = False
    key: str = ""
    host_will_ask: bool = False
    """Whether, given a true permit with a `request`, the host runs it only on a person's yes."""

    def activity(self) -> Activity:
        return Activity("call", self.name, self.arguments, as_id(self.id))


def pauses(patience: float) -> Iterator[float]:
    """How long to sleep before each further try, until patience runs out."""
    deadline, pause = time.monotonic() + patience, 0.002
    while (left := deadline - time.monotonic()) > 0:
        yield min(pause, left)
        pause = min(2 * pause, 0.05)


def begin_in_turn(engine: Engine, asked: Asked, wait: float) -> Permit:
    """Wait for the calls that this one may not overlap. After that it is refused as `busy`."""
    with engine.during(activity := asked.activity()):
        activity.reply = permit = _begin_after_waiting(engine, asked, wait)
    return permit


def _begin_after_waiting(engine: Engine, asked: Asked, wait: float) -> Permit:
    for pause in pauses(wait):
        with suppress(MustWaitError):
            return begin(engine, asked, can_wait=True)
        time.sleep(pause)
    return begin(engine, asked, can_wait=False)


def begin(engine: Engine, asked: Asked, *, can_wait: bool) -> Permit:
    """Raises `MustWaitError`, with nothing journalled, if the caller can wait and has to."""
    view = engine.view
    rule = view.role._tool_rules.named.get(asked.name)
    if engine.obstacle():
        engine.journal.catch_up()  # The run may have been upgraded since.
    permit = _begin(engine, asked, rule, can_wait)
    if view.started.observe_only and (rule or view.role.workspace is None):
        return _waived(permit, asked)
    return permit


def _waived(permit: Permit, asked: Asked) -> Permit:
    """Whatever could not be judged, the host runs the call as it would have with no role."""
    if permit.ok and permit.arguments:
        return permit
    given = unchecked_arguments(asked.arguments or {})
    if given is None and asked.validate:  # The host runs what the permit has, and there is nothing.
        return _permit(
            refusal(asked.name, [bad_arguments(asked.name, "The arguments must be an object.")])
        )
    return Permit(True, "", arguments=given or {}, ticket=permit.ticket)


def _begin(engine: Engine, asked: Asked, rule: ToolRule | None, can_wait: bool) -> Permit:
    early = tool_access.before_any_call(engine, asked.name, asked.arguments, asked.tool)
    if not early.ok:
        return _permit(early)
    try:
        arguments, fault = read_call_arguments(asked.arguments, asked.validate), ""
    except MalformedError as error:
        arguments, fault = {}, str(error)
    if rule is None:  # Unless the host has asked for a check, the tool itself says what is wrong.
        if fault and asked.validate:
            return _permit(
                tool_access.refuse_tool(engine, asked.name, [bad_arguments(asked.name, fault)])
            )
        given = unchecked_arguments(asked.arguments) if fault else arguments
        return Permit(True, "", arguments=given or {})
    ticket = f"{'' if asked.detached else this_process()}#{os.urandom(6).hex()}"
    is_keyed = asked.key and rule.must_be_settled
    key = short_sha256(str(asked.key).encode(errors="surrogatepass")) if is_keyed else ""
    call = Call(id=as_id(asked.id), tool=asked.name, arguments=arguments, ticket=ticket, key=key)
    attempt = _Attempt(engine, call, rule, fault, can_wait, asked.host_will_ask)
    return _permit(engine.advance(asked.name, attempt.take))


@define
class _Attempt:
    """Judging one call. Like any step, it is taken again if another process gets in first."""

    engine: Engine
    call: Call
    rule: ToolRule
    fault: str
    """What is wrong with its arguments, if anything."""
    can_wait: bool
    host_will_ask: bool

    def take(self) -> Reply:
        engine = self.engine
        turn = bring_up_to_date(engine)
        step = HostStep(engine.journal, engine.context(), self.call, turn)
        if step.view.started.observe_only:
            return self._observe(step)
        if obstacle := self._malformed() or self._overlap() or self._made_already():
            return step.refuse([obstacle])
        if self._continue(step):
            return self._allowed()
        trial = self._judge(step, enforce=True)
        if unmet := (*self._unsettled(), *trial.unmet):
            return step.refuse(unmet, trial.signal)
        if trial.move and trial.move.confirm:
            return self._allow_if_confirmed(step, trial, trial.move)
        return self._allow(step, trial)

    def _allow_if_confirmed(self, step: HostStep, trial: Trial, move: Move) -> Reply:
        approval = step.view.calls.approvals.get(self.call._signature)
        # A move that does more than note the call cannot be made before the person has answered.
        host_asks = self.host_will_ask and not (move.to or move.effect)
        if not host_asks or (approval and approval.ruling):
            held = self._confirm(step)
            return self._allow(step, trial) if held is None else held
        if approval is None:
            step.instead(self.call._followed_by(Confirmation)).stay(opens=True)
            return self.take()
        if not (permit := _permit(self._allow(step, trial))).ok:
            return permit
        question = (
            f"{step.view.open[approval.request].action.describe()} If it is not approved here, "
            f"it waits for `rolebound decide` as request {approval.request}."
        )
        return evolve(permit, text=question, request=approval.request)

    def _observe(self, step: HostStep) -> Reply:
        """The call is made whatever the role says, so it is journalled as made."""
        if step.view.ended:
            return Permit(True, "", arguments=dict(self.call.arguments))
        if malformed := self._malformed():
            step.stay(waived=(malformed,))
            return self._allowed()
        if self._continue(step):
            return self._allowed()
        trial = self._judge(step, enforce=False)
        trial.unmet = (*self._unsettled(), *trial.unmet)
        return self._allow(step, trial)

    def _judge(self, step: HostStep, *, enforce: bool) -> Trial:
        view = step.view
        if self.rule.has_moves or view.status is not Status.RUNNING:
            return step.judge(enforce=enforce)
        return Trial(view.state, view.asked_in, step.ask)  # Only a memory names it.

    def _allow(self, step: HostStep, trial: Trial) -> Reply:
        if trial.move is None:
            step.stay(waived=trial.unmet)
            return self._allowed()
        reply = step.move(trial.move, trial)
        return self._allowed() if reply.ok else reply

    def _allowed(self) -> Permit:
        return Permit(True, "", arguments=dict(self.call.arguments), ticket=self.call.ticket)

    def _malformed(self) -> Unmet | None:
        return bad_arguments(self.call.tool, self.fault) if self.fault else None

    def _overlap(self) -> Unmet | None:
        view, rules = self.engine.view, self.engine.view.role._tool_rules.named
        busy = [view.intent.move.action] if view.intent else []
        for other in view.calls.open.values():
            rule = rules.get(other.event.tool)
            if rule and self.rule.waits_for(rule) and other.request is None:
                busy.append(other.event.tool)
        if not busy:
            return None
        is_open = (view.state, self.call._stored_name) in view.role.machine.table
        if not (is_open or view.status is Status.RUNNING):
            return None
        if self.can_wait:
            raise MustWaitError
        next_step = "Wait for its result, then call again if you still need to."
        return Unmet(f"{busy[0]} is still under way.", next_step, code="busy")

    def _made_already(self) -> Unmet | None:
        if not self.call.key:
            return None
        made = self.engine.view.calls.results.get((self.call.key, self.call._signature))
        if made is None:
            return None
        gave = f" It gave: {clip(redact(made.content), 4000)}" if made.content else ""
        message = f"This very call has been made already, and did not fail.{gave}"
        return Unmet(message, "Take it as done.", code="already_made")

    def _continue(self, step: HostStep) -> bool:
        """If this is a call that was paused, journal that it goes on."""
        calls = step.view.calls
        requests: dict[tuple[str, str], str | None] = dict.fromkeys(calls.paused)
        for other in calls.open.values():
            if isinstance(other.event, Unanswered) and other.event.paused:
                requests[other.event.id, other.event._signature] = other.request
        if (
            not requests
            or step.view.ended
            or (key := (self.call.id, self.call._signature)) not in requests
        ):
            return False
        step.instead(self.call._followed_by(Continued)).stay(settles=requests[key])
        return True

    def _unsettled(self) -> Iterator[Unmet]:
        for other in self.engine.view.calls.open.values() if self.rule.must_be_settled else ():
            if other.request:
                message = f"Request {other.request} is open: {other.event.describe()}"
                yield Unmet(message, _SETTLE, {"request": other.request}, "unresolved")

    def _confirm(self, step: HostStep) -> Reply | None:
        """None if a person has approved exactly this call, and that has not been used."""
        approval = step.view.calls.approvals.get(self.call._signature)
        if approval is None:
            opened = step.instead(self.call._followed_by(Confirmation)).stay(opens=True)
            return self._awaiting(str(opened.opens))
        if approval.ruling is None:
            waiting = self._awaiting(approval.request)
            if not self.call.id or approval.call_id != self.call.id:  # Else the host has resumed.
                step.refuse(waiting.unmet)
            return waiting
        if approval.is_granted:
            return None
        by, text = (approval.ruling.arguments.get(name, "") for name in ("by", "text"))
        next_step = "Do not call it again unless the user asks for it."
        return step.refuse([Unmet(f"{by} rejected it. {text}".strip(), next_step, code="rejected")])

    def _awaiting(self, request: str) -> Permit:
        message = f"It waits for a person to approve it, as request {request}."
        next_step = (
            "Say so, and end your turn. Once it is approved, call it with the same arguments."
        )
        unmet = (Unmet(message, next_step, {"request": request}, "needs_confirmation"),)
        text = f"{self.call.tool} has not run. {message} {next_step}"
        return Permit(False, text, unmet, dict(self.call.arguments), request=request)


def bad_arguments(tool: str, fault: str) -> Unmet:
    next_step = f"Send {tool} again, with arguments that fit its schema."
    return Unmet(clip(redact(fault), 1000), next_step, code="bad_arguments")


def _permit(reply: Reply) -> Permit:
    return reply if isinstance(reply, Permit) else Permit(reply.ok, reply.text, reply.unmet)
