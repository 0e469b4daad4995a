"""`audit`: a recorded conversation, played to an observe-only run in memory."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from attrs import evolve, frozen

from rolebound._codec import MalformedError
from rolebound._core.actions import Briefed
from rolebound._core.calls import Call
from rolebound._core.events import Event, Moved
from rolebound._core.guards import UNJUDGED, Effect, Guard, Unmet
from rolebound._core.machine import AskGuard
from rolebound._core.memory import Memory
from rolebound._core.moves import Move
from rolebound._core.names import name_of
from rolebound._core.observers import Observer
from rolebound._core.status import Status
from rolebound._core.view import BaseRunView
from rolebound._engine import host_news, tool_access, tool_calls
from rolebound._engine.host_step import HostStep
from rolebound._engine.no_workspace import NO_EXECUTOR
from rolebound._engine.payloads import read_call_arguments, text_of
from rolebound._engine.start import start_run
from rolebound._work.brief import Brief
from rolebound._work.role import Role
from rolebound.policies._questions import Answer, Question
from rolebound.stores.memory import MemoryStore
from rolebound.testing._audit_findings import Audit, Verdict
from rolebound.testing._messages import Called, Said, read_conversation
from rolebound.testing._simulation import placeholders
from rolebound.workspaces.memory import MemoryWorkspace

_NOTHING = Effect("nothing", lambda _: None, repeatable=True)
_UNASKED = "unasked"
"""In a reason's facts: the guard that was not asked. One that crashed would refuse, and does."""


def audit(
    role: Role, messages: Iterable[object], *, brief: Brief | Mapping[str, Any] | None = None
) -> Audit:
    """Find the calls in a recorded conversation that a role would have refused. Nothing is run.

    Each call is judged on what really came before it, refused calls included. Budgets are ignored,
    and a wait for confirmation is no refusal. A guard that needs any fact but a memory is not
    asked.

    So a role on files is hardly judged at all. A question is taken to have been answered, and a
    guarded call with no result holds up later ones as `unresolved`. A record has no schemas, so a
    guard that relies on a tool's default or coercion reports `bad_arguments` or `not_judged` where
    a host would not. A message in an unknown form is an error, since passing it over could hide a
    call.

    Args:
        role: The role to judge by.
        messages: OpenAI chat messages or Responses items, or Anthropic or LangChain messages: the
            SDK's objects, or their JSON data.
        brief: The conversation's brief, if the role's guards read one.

    Returns:
        The result, which is true if every call was judged and none refused. Each of its `refusals`
        and its `unjudged` has `call_id`, `tool`, `arguments`, `codes`, `reasons` and `position`.
        `by_rule` counts the refusals, and `never_fired` names the other rules.

    Raises:
        ValueError: A message is in none of those forms.
        BriefError: The brief does not fit the role.
    """
    story = read_conversation(messages)
    hearing = _Hearing(role, brief)
    for part in story:
        if isinstance(part, Said):
            hearing.hear(part)
        else:
            hearing.judge(part)
    return hearing.found


class _Hearing(Observer):
    """It plays the host, and as the run's observer collects what would have been refused."""

    def __init__(self, role: Role, brief: Brief | Mapping[str, Any] | None) -> None:
        self.found = Audit(role.name, _rules(role))
        self._role = role
        self._reasons: list[Unmet] = []
        self._lost = ""
        """Why the run's state is no longer known, once that is so."""
        if not isinstance(brief, Brief):
            brief = {**placeholders(role), **(brief or {})}
        options: Any = {"store": MemoryStore(), "clock": float, "observe_only": True}
        if role.workspace:
            options |= {"workspace": MemoryWorkspace(), "executor": NO_EXECUTOR}
        self._engine = start_run(_inert(role), brief, options | {"run_id": "audit"})
        self._engine.journal.observers.add(self)
        self._view = self._engine.view
        if (self._view.state, name_of(Briefed)) in role.machine.table:
            self._engine.send("library", Briefed())

    def hear(self, said: Said) -> None:
        if not said.text.startswith("Stopping was refused"):  # A host puts that in the user's turn.
            host_news.hear(self._engine, said.text, None)

    def judge(self, call: Called) -> None:
        try:
            arguments: Any = read_call_arguments(call.arguments)
            fault = ""
        except MalformedError as error:
            given, fault = call.arguments, str(error)
            arguments = given if isinstance(given, str) else reprlib.repr(given)
        ran = not (fault or self._view.ended or _was_held_back(call))
        if ran and self._view.status is Status.WAITING:
            self._end_the_wait()
        self._reasons, lost = [], self._lost
        kind = self._role.triggers.get(call.tool)
        if kind and kind.party == "worker":
            reasons = self._act(call, ran=ran)
        else:
            reasons = self._make(call) if ran else self._try(call, arguments, fault)
        if lost and (kind or self._role._has_moves_for(call.tool) or not reasons):
            reasons = [Unmet(lost, facts={_UNASKED: "state_unknown"})]
        self._report(Verdict(call.id, call.tool, arguments, (), call.position), reasons)

    def _act(self, call: Called, *, ran: bool) -> Sequence[Unmet]:
        if not ran:
            return self._engine.dry_run("worker", call.tool, call.arguments, None, slow=True).unmet
        self._engine.send("worker", call.tool, call.arguments)
        return self._reasons

    def _make(self, call: Called) -> Sequence[Unmet]:
        asked = tool_calls.Asked(call.tool, call.arguments, call.id, detached=True)
        ticket = tool_calls.begin(self._engine, asked, can_wait=False).ticket
        reasons = self._reasons[:]
        if answer := call.answer:
            outcome: host_news.Outcome = "error" if answer.is_error else "returned"
            host_news.end(self._engine, ticket, outcome, answer.content)
        else:
            host_news.end(self._engine, ticket, "raised", "something, or the record lacks it")
        return reasons

    def _try(self, call: Called, arguments: Any, fault: str) -> Sequence[Unmet]:
        """Judge a call that is no part of the run's history."""
        engine = self._engine
        tool_access.before_any_call(engine, call.tool, call.arguments, None)
        if fault and call.tool in self._role._tool_rules.named:
            return [*self._reasons, tool_calls.bad_arguments(call.tool, fault)]
        if not self._role._has_moves_for(call.tool):
            return self._reasons
        event = Call(id=call.id, tool=call.tool, arguments=arguments)
        trial = HostStep(engine.journal, engine.context(), event, self._view.turn).judge(
            enforce=False
        )
        return [*self._reasons, *trial.unmet]

    def _end_the_wait(self) -> None:
        """A record has no decisions. If the agent went on, its questions had been answered."""
        for key, request in list(self._view.open.items()):
            if isinstance(request.action, Question):
                self._engine.send("coordinator", Answer(id=key, by="audit", text="Not recorded."))
        if self._view.status is Status.WAITING:
            self._lost = self._lost or "The run waited for a decision, which no message shows."

    def _report(self, call: Verdict, reasons: Sequence[Unmet]) -> None:
        refusing: list[Unmet] = []
        unasked: list[Unmet] = []
        for reason in reasons:
            among = unasked if _UNASKED in reason.facts else refusing
            if among is unasked:
                reason = Unmet(reason.message, code=reason.facts[_UNASKED])
            if reason not in among:
                among.append(reason)
        self.found.calls += 1
        for verdicts, among in ((self.found.refusals, refusing), (self.found.unjudged, unasked)):
            if among:
                verdicts.append(evolve(call, reasons=tuple(among)))

    # As the run's observer

    def journalled(self, run: BaseRunView, event: Event) -> None:
        if isinstance(event, Moved):
            self._reasons += event.waived

    def refused(self, run: BaseRunView, action: str, unmet: Sequence[Unmet]) -> None:
        kind = self._role.triggers.get(action)
        if kind is None or kind.party != "library":
            self._reasons += unmet

    def asking(self, run: BaseRunView, guard: Guard, ask: AskGuard) -> Sequence[Unmet]:
        facts = (self._role.facts.get(need, need) for need in guard.needs)
        if not (lacking := [fact.name for fact in facts if not isinstance(fact, Memory)]):
            return ask(guard)
        why = f"{guard.name} needs {', '.join(lacking)}, which no message shows."
        if not self._lost and _steers(self._role, run.state, guard):
            self._lost = f"The run's state is not known, since {why}"
        return [Unmet(why, facts={_UNASKED: guard.name}, code=UNJUDGED)]


@frozen(eq=False, repr=False, kw_only=True)
class _Inert(Role):
    """A role's machine, with none of its effects, reports or facts. The role was checked."""

    def _check(self) -> None:
        pass


@lru_cache(8)
def _inert(role: Role) -> Role:
    kept = ("name", "states", "tool_guards", "brief", "defaults", "workspace", "failed")
    return _Inert(
        **{name: getattr(role, name) for name in kept},
        moves=[evolve(move, effect=move.effect and _NOTHING) for move in role.moves],
        facts={fact: other for fact, other in role.facts.items() if isinstance(other, Memory)},
        other_tools=role.other_tools,
    )


def _rules(role: Role) -> tuple[str, ...]:
    on_moves = (guard for move in role.moves if _is_the_workers(move) for guard in move.guards)
    return tuple(dict.fromkeys(guard.name for guard in (*on_moves, *role.tool_guards)))


def _is_the_workers(move: Move) -> bool:
    return move.on.party in ("call", "worker")


def _steers(role: Role, state: str, guard: Guard) -> bool:
    """Whether the next state may hang on a guard. What the worker did, it did whatever they say."""
    return any(
        guard is move.when or (guard in move.guards and not _is_the_workers(move))
        for (source, _), branches in role.machine.table.items()
        if source == state and any(branch.to not in (None, state) for branch in branches)
        for move in branches
    )


def _was_held_back(call: Called) -> bool:
    """Whether a role was enforced at the time, so that its reply stands in place of a result."""
    try:
        text = text_of(call.answer.content) if call.answer else ""
    except (ValueError, TypeError, RecursionError):
        return False
    return text.startswith((f"{call.tool} was refused", f"{call.tool} has not run. It waits"))
