"""Reporting the calls of a claude-agent-sdk session, for a role that names some of its tools.

A call begins in `PreToolUse`, and ends in `PostToolUse` or `PostToolUseFailure`. The client sends
neither for a call that it denies after all, so that one ends with its batch.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from claude_agent_sdk import CanUseTool, PermissionResultAllow, PermissionResultDeny
from mcp import Client

from rolebound._awaiting import awaited
from rolebound._core.replies import Reply
from rolebound._engine.async_run import off_loop
from rolebound._engine.tool_calls import Outcome, Permit
from rolebound._log import log_error
from rolebound.errors import RunError
from rolebound.hosts import claude
from rolebound.hosts._binding import Binding

EVENTS = ("PostToolUse", "PostToolUseFailure", "PostToolBatch")

_WAIT = 20  # Seconds. A hook that outlasts its time limit lets the call through.


class Session:
    """Answers the hooks and the permission callback of one client."""

    def __init__(self, bound: Binding, servers: Mapping[str, Any], ask: CanUseTool | None) -> None:
        self._bound, self._run, self._ask = bound, bound.run, ask
        self._begun: dict[str, tuple[str, object]] = {}
        """The ticket and the arguments of each call that is under way, by the client's id."""
        self._names: dict[str, str] = {}
        """What the role calls each tool, by the client's name for it."""
        if bound.named:
            self._learn_names(servers)

    def _learn_names(self, servers: Mapping[str, Any]) -> None:
        """Only a server in this process can say now what it has. Others' tools go by full name."""
        own = {name: s["instance"] for name, s in servers.items() if s.get("type") == "sdk"}
        short = dict(pair for name, server in own.items() for pair in _tools_of(name, server))
        self._names |= {full: name for full, name in short.items() if name in self._bound.named}
        self._names |= {name: name for name in self._bound.named}
        elsewhere = (
            name
            for name in self._bound.named
            if name[0].isupper() or (name.startswith("mcp__") and name.split("__")[1] not in own)
        )
        named = (name for name in short.values() if name in self._bound.named)
        self._bound.require_tools({*short, *named, *elsewhere})

    def respond(self, event: claude.HookEvent) -> claude.Answer:
        """As `claude.respond`, it never raises."""
        try:
            answer = self._respond(event)
        except Exception as error:
            log_error("hook.failed", run_id=self._run.id)
            return claude.failure(event, error)
        return claude.respond(self._run, event, self._bound.described) if answer is None else answer

    def _respond(self, event: claude.HookEvent) -> claude.Answer | None:
        match event["hook_event_name"]:
            case "UserPromptSubmit":
                self._bound.begin_turns()
                self._run.hear(event["prompt"], id=event.get("prompt_id", ""))
            case "PreToolUse" if event["tool_name"] in self._names:
                return self._before(event)
            case "PostToolUse" | "PostToolUseFailure":
                self._after(event)
            case "PostToolBatch":
                for call in event["tool_calls"]:
                    self._end(call["tool_use_id"], call.get("tool_response"), "not_run")
                if self._run.role.workspace is None and not self._bound.grant_turn():
                    return {"continue_": False, "stopReason": self._run.may_stop().text}
        return None

    def _before(self, event: claude.HookEvent) -> claude.Answer:
        reply = self._begin(event)
        if isinstance(reply, Permit) and reply.request and self._ask:
            return claude.permission("ask", self._bound.question(reply.request)["text"])
        return {} if reply.ok else claude.permission("deny", reply.text)

    def _begin(self, event: claude.HookEvent) -> Reply:
        id, given = event["tool_use_id"], event["tool_input"]

        def begin(name: str, paths: Any, tool: Any) -> Permit:
            permit = self._run.begin_call(
                self._names[name], paths, id=id, wait=_WAIT, tool=tool, validate=lambda _: given
            )
            if permit.ok:
                self._begun[id] = permit.ticket, given
            return permit

        return claude.judge(self._run, event, self._bound.described, begin)

    def _after(self, event: claude.HookEvent) -> None:
        id, error = event["tool_use_id"], event.get("error")
        if id in self._begun and self._begun[id][1] != event["tool_input"] and _is_mcp(event):
            self._end(id, RunError("Another hook changed its arguments"), "raised")
        elif error is None:
            self._end(id, event["tool_response"], "returned")
        else:
            self._end(id, error, "not_run" if error.startswith("Input validation") else "error")

    def _end(self, id: str, result: object, outcome: Outcome) -> None:
        # It is forgotten first: if the store fails now, its batch must not say that it never ran.
        if begun := self._begun.pop(id, None):
            self._run.end_call(begun[0], result, outcome)

    async def can_use_tool(self, name: str, given: dict[str, Any], context: Any) -> Any:
        """The host's own callback may approve a call in the run, or edit it. So judge it after."""
        assert self._ask
        answer, id = await self._ask(name, given, context), context.tool_use_id
        if name not in self._names:
            return answer
        withdraw = partial(self._end, id, "It was not permitted as it stood.", "not_run")
        if not isinstance(answer, PermissionResultAllow):
            await off_loop(withdraw)
            return answer
        final = given if answer.updated_input is None else answer.updated_input
        if id in self._begun and self._begun[id][1] == final:
            return answer
        await off_loop(withdraw)
        event = {"tool_name": name, "tool_input": final, "tool_use_id": id}
        reply = await off_loop(partial(self._begin, event))
        return answer if reply.ok else PermissionResultDeny(message=reply.text)


def _is_mcp(event: claude.HookEvent) -> bool:
    """The client itself fills in the arguments of its own tools."""
    return str(event["tool_name"]).startswith("mcp__")


def _tools_of(name: str, server: Any) -> Iterator[tuple[str, str]]:
    async def list_tools() -> Any:
        async with Client(server) as client:
            return (await client.list_tools()).tools

    for tool in awaited(list_tools()):
        yield f"mcp__{name}__{tool.name}", tool.name
