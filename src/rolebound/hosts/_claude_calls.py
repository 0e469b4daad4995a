"""What claude-agent-sdk adds to the hooks: its tools' names, and its permission callback."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from claude_agent_sdk import CanUseTool, PermissionResultAllow, PermissionResultDeny
from mcp import Client

from rolebound._awaiting import awaited
from rolebound._engine.async_run import off_loop
from rolebound.hosts import claude
from rolebound.hosts._binding import Binding
from rolebound.hosts._hooks import calls
from rolebound.hosts._hooks.claude import dialect
from rolebound.hosts._hooks.events import Answer, HookEvent, ToolCall
from rolebound.hosts._hooks.session import Session
from rolebound.hosts._hooks.state import State


class SDKSession:
    """Answers the hooks and the permission callback of one client."""

    def __init__(self, bound: Binding, servers: Mapping[str, Any], ask: CanUseTool | None) -> None:
        self._bound, self._run, self._ask = bound, bound.run, ask
        self._state: State = {}
        self._names: dict[str, str] = {}
        """What the role calls each tool, by the client's name for it."""
        if bound.named:
            self._learn_names(servers)
        self._session = Session(
            lambda: bound.run, dialect, self._state, "process", bound.described, self._names
        )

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

    def respond(self, payload: Mapping[str, Any]) -> dict[str, Any]:
        """As `claude.respond`, it never raises."""
        return claude._respond(self._run, payload, self._respond)

    def _respond(self, event: HookEvent) -> dict[str, Any]:
        answer = self._answer(event)
        is_a_turn = event.kind == "after_batch" and self._run.role.workspace is None
        if is_a_turn and not self._bound.grant_turn():
            return {"continue_": False, "stopReason": self._run.may_stop().text}
        return dialect.write(event, answer)

    def _answer(self, event: HookEvent) -> Answer:
        if event.kind == "prompt":
            self._bound.begin_turns()
        if event.kind != "before_tool":
            return self._session.answer(event)
        permit = self._session.judge(event)
        if permit.request and self._ask:
            return Answer(question=self._bound.question(permit.request)["text"])
        return Answer() if permit.ok else Answer(refusal=permit.text)

    async def can_use_tool(self, name: str, given: dict[str, Any], context: Any) -> Any:
        """The host's own callback may approve a call in the run, or edit it. So judge it after."""
        assert self._ask
        answer = await self._ask(name, given, context)
        if name not in self._names:
            return answer
        call = ToolCall(name, given, context.tool_use_id)
        if not isinstance(answer, PermissionResultAllow):
            await off_loop(partial(self._withdraw, call))
            return answer
        final = given if answer.updated_input is None else answer.updated_input
        if (begun := calls.find(self._state, call)) and begun.has_arguments(final):
            return answer
        await off_loop(partial(self._withdraw, call))
        payload = {"tool_name": name, "tool_input": final, "tool_use_id": call.id}
        event = dialect.read({"hook_event_name": "PreToolUse", **payload})
        assert event
        permit = await off_loop(partial(self._session.judge, event))
        return answer if permit.ok else PermissionResultDeny(message=permit.text)

    def _withdraw(self, call: ToolCall) -> None:
        if begun := calls.take(self._state, call):
            self._run.end_call(begun.ticket, "It was not permitted as it stood.", "not_run")


def _tools_of(name: str, server: Any) -> Iterator[tuple[str, str]]:
    async def list_tools() -> Any:
        async with Client(server) as client:
            return (await client.list_tools()).tools

    for tool in awaited(list_tools()):
        yield f"mcp__{name}__{tool.name}", tool.name
