"""Answering the events of a coding agent's session, for the run that it works on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, Literal

from rolebound._core.status import Status
from rolebound._engine.guards import explain
from rolebound._engine.run import Run
from rolebound._engine.tool_calls import Permit
from rolebound._work.host_tools import HostTool
from rolebound.hosts._hooks import calls, judging, quitting, tool_rules
from rolebound.hosts._hooks.dialect import Dialect
from rolebound.hosts._hooks.events import SERVER, Answer, HookEvent, ToolCall
from rolebound.hosts._hooks.state import State, digest

Lifetime = Literal["event", "process", "stored"]
"""How long a session's state is kept: for one event, in one process, or on disk."""

_BRIEFING, _UNSENT, _VETO = "briefing", "unsent", "veto"
_GOES_ON = (
    "\n\n[The briefing goes on. If the rest has not reached you, call the tool `briefing` of the "
    f"MCP server {SERVER} before you do anything else.]"
)
_CONTINUED = "[The briefing, continued.]\n\n"


class Session:
    """One session on one run.

    Args:
        open_run: Called only if the run is needed, which after most tools it is not.
        dialect: The client's.
        state: What is remembered between events.
        lifetime: How long that is kept. With "event", no call can be followed to its end.
        described: What tools beyond the client's own do.
        names: The role's name for each of the client's tools, if the host knows them all.
    """

    def __init__(
        self,
        open_run: Callable[[], Run],
        dialect: Dialect,
        state: State,
        lifetime: Lifetime,
        described: Mapping[str, HostTool],
        names: Mapping[str, str] | None = None,
    ) -> None:
        self._open_run, self._dialect, self._state = open_run, dialect, state
        self._lifetime, self._described, self._names = lifetime, described, names

    @cached_property
    def _run(self) -> Run:
        return self._open_run()

    def answer(self, event: HookEvent) -> Answer:
        if self._dialect.was_denied and event.kind not in ("after_tool", "after_batch"):
            calls.end_denied(self._run, self._state, partial(self._dialect.was_denied, event))
        match event.kind:
            case "session_start":
                answer = self._brief(event, again=True)
            case "prompt":
                answer = self._prompt(event)
            case "before_tool":
                answer = self._before_tool(event)
            case "after_tool" | "after_batch":
                answer = self._after_tools(event)
            case "stop":
                answer = self._stop(event)
            case "session_end":
                answer = self._end(event)
        if self._lifetime == "stored":
            quitting.track_activity(self._state, event, lambda: self._run)
        return answer

    # The briefing

    def _prompt(self, event: HookEvent) -> Answer:
        if is_from_a_person(event, self._state) and self._lifetime != "event":
            calls.give_up_on_all(self._run, self._state)
            if event.prompt:
                self._run.hear(event.prompt, id=event.prompt_id)
        return self._brief(event, again=self._lifetime != "stored")

    def _brief(self, event: HookEvent, *, again: bool) -> Answer:
        """Unless it is wanted `again`, a briefing is given only if it has changed."""
        run = self._run
        if run.role._tool_rules.named:
            where = f"The MCP server {SERVER} has {', '.join(tool.name for tool in run.tools())}."
        else:
            where = f"They are tools of the MCP server {SERVER}."
        briefing = f"{run.briefing()}\n\n{where}"
        if again or self._state.get(_BRIEFING) != digest(briefing):
            self._state[_UNSENT] = briefing
            self._state[_BRIEFING] = digest(briefing)
        return self._send_briefing(event)

    def _send_briefing(self, event: HookEvent) -> Answer:
        """As much as the client passes on whole. The rest goes with the next event that can."""
        unsent, write = self._state.get(_UNSENT), partial(self._dialect.write, event)
        if not unsent or event.is_subagent or write(Answer(context=unsent)) == write(Answer()):
            return Answer()
        part, rest = _split(unsent, self._dialect.max_context)
        if rest:
            self._state[_UNSENT] = _CONTINUED + rest
            return Answer(context=part + _GOES_ON)
        del self._state[_UNSENT]
        return Answer(context=part)

    # Tools

    def name_for(self, call: ToolCall) -> str | None:
        """What the role calls this tool, if its calls are to be reported."""
        if self._names is not None:
            return self._names.get(call.name)
        named = () if self._lifetime == "event" else self._run.role._tool_rules.named
        return next((name for name in tool_rules.names_of(call) if name in named), None)

    def judge(self, event: HookEvent) -> Permit:
        """Judge a call, and begin it if it may run and the role names its tool."""
        run, call = self._run, event.call
        assert call

        def ask_the_run(client_name: str, paths: Mapping[str, Any], tool: HostTool) -> Any:
            if (name := self.name_for(call)) is None:
                return run.judge_tool(client_name, paths, tool)
            is_stored = self._lifetime == "stored"
            how = {"detached": is_stored, "can_ask": is_stored and event.can_ask}
            how["can_wait"] = not self._dialect.judges_batch_first
            return calls.begin(run, self._state, name, call, paths, tool, **how)

        reply = judging.judge(run, event, self._described, ask_the_run)
        return reply if isinstance(reply, Permit) else Permit(reply.ok, reply.text, reply.unmet)

    def _before_tool(self, event: HookEvent) -> Answer:
        permit = self.judge(event)
        return Answer(question=permit.text) if permit.ok and permit.request else _as_answer(permit)

    def _after_tools(self, event: HookEvent) -> Answer:
        never_ran = [call._replace(has_failed=True, never_started=True) for call in event.batch]
        for call in [event.call] if event.call else never_ran:
            if begun := calls.take(self._state, call):
                calls.end(self._run, begun, call, self._dialect.title)
        return self._send_briefing(event)

    # Stopping

    def _stop(self, event: HookEvent) -> Answer:
        """Veto it, or tell the person at the keyboard where the run stands."""
        if event.is_subagent:
            return Answer()
        run = self._run
        if not event.is_waiting:
            calls.give_up_on_all(run, self._state)
        may_go_on = event.is_waiting or event.has_background_commands or event.was_interrupted
        if may_go_on and not (reply := run.may_stop()).ok:
            return self._pause(event, reply.text)
        if not (reply := run.try_stop()).ok:
            return self._veto(reply.text)
        if run.status is Status.WAITING or (run.status is Status.RUNNING and run.requests):
            next_step = "Settle it with `rolebound decide`, then tell the agent to go on."
            return Answer(notice=f"{reply.text}\n{next_step}")
        if run.status is Status.RUNNING and run._engine.view.may_reply:
            return Answer()
        return Answer(notice=quitting.outcome(run))

    def _pause(self, event: HookEvent, reminder: str) -> Answer:
        """A stop that may be no more than a wait spends none of the budget, and ends nothing."""
        is_doubtful = not (event.is_waiting or event.was_interrupted)
        if is_doubtful and not event.was_vetoed and not self._run._engine.view.started.observe_only:
            return self._veto(f"{reminder}\nIf you are only waiting for a command, stop again.")
        why = "was interrupted" if event.was_interrupted else "waits for its background work"
        return Answer(notice=f"Run {self._run.id} is not finished. The agent {why}.")

    def _veto(self, reason: str) -> Answer:
        self._state[_VETO] = reason
        return Answer(refusal=reason)

    def _end(self, event: HookEvent) -> Answer:
        calls.give_up_on_all(self._run, self._state)
        return Answer() if event.continues else quitting.end_run(self._run, self._state)


def is_from_a_person(event: HookEvent, state: State) -> bool:
    """Of a prompt: whether it is neither the client's own, nor our veto that it has fed back."""
    veto = state.get(_VETO)
    is_echo = veto is not None and veto.strip() in event.prompt
    return not (event.is_automatic or event.is_subagent or is_echo)


def has_unfinished_business(state: State) -> bool:
    """Whether a later event has some of the briefing to pass on, or a call to end."""
    return _UNSENT in state or calls.any_under_way(state)


def failure(event: HookEvent, error: BaseException) -> Answer:
    """The answer when an event cannot be judged, since most clients let a crash through."""
    text = f"rolebound could not judge this: {explain(error)}"
    if event.kind == "before_tool":
        return Answer(refusal=f"{text}\nStop, and tell the user.")
    # With no journal to count vetoes in, one is all: a second would never end.
    if event.kind == "stop" and not (event.was_vetoed or event.was_interrupted):
        return Answer(refusal=f"{text}\nTell the user that the run has not been completed.")
    return Answer(notice=text)


def _as_answer(permit: Permit) -> Answer:
    return Answer() if permit.ok else Answer(refusal=permit.text)


def _split(text: str, limit: int | None) -> tuple[str, str]:
    """A first part that fits with its footnote, cut at a line's end if one is near."""
    if limit is None or _size(text) <= limit:
        return text, ""
    end = limit - len(_GOES_ON)
    while _size(text[:end]) > limit - len(_GOES_ON):
        end = end * 9 // 10
    end = text.rfind("\n", end * 3 // 4, end) + 1 or end
    return text[:end], text[end:]


def _size(text: str) -> int:
    """In bytes, since clients count characters, UTF-16 units or tokens, and none finds more."""
    return len(text.encode(errors="replace"))
