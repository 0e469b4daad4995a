"""What every framework adapter needs of a run, or of the runs of many conversations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any

from rolebound._codec import unstructure
from rolebound._core.calls import tools_in
from rolebound._core.events import Refused
from rolebound._core.replies import Reply
from rolebound._core.status import Status
from rolebound._core.tools import Tool
from rolebound._engine.async_run import AsyncRun, off_loop
from rolebound._engine.conversations import Conversations
from rolebound._engine.payloads import Validate
from rolebound._engine.run import Arguments, Run
from rolebound._engine.tool_calls import Permit
from rolebound._text import listing, suggest
from rolebound._work.host_tools import HostTool
from rolebound._work.role import Role
from rolebound.errors import RoleError, RunError

Descriptions = Mapping[str, HostTool]

DECIDED = "The coordinator has decided. Your briefing says where the run stands now."


class Toolbox:
    """What a role says of an agent's tools, with the user's descriptions of their own.

    Attributes:
        named: The host's tools that a move or a memory names, whose calls must be reported.
    """

    def __init__(self, role: Role, describe: Descriptions | None = None) -> None:
        self.role = role
        self.named = role._tool_rules.named.keys()
        self.described = dict(describe or {})
        for name, description in self.described.items():
            if not isinstance(description, HostTool):
                raise TypeError(f'Describe {name} as reads(), writes("path") or executes().')

    @cached_property
    def tools(self) -> dict[str, Tool]:
        """The role's own."""
        return {tool.name: tool for tool in self.role.tools()}

    @cached_property
    def confirmed(self) -> set[str]:
        """The host's tools that may wait for a person's approval."""
        return {tool for move in self.role.moves if move.confirm for tool in tools_in(move.on)}

    def must_follow(self, tool: str, earlier: str) -> bool:
        """Whether a call must be judged after the result of one that comes before it in a turn."""
        rules = self.role._tool_rules.named
        return tool in rules and earlier in rules and rules[tool].waits_for(rules[earlier])

    def require_tools(self, host_tools: Iterable[str]) -> None:
        """A rule on a misspelt tool would hold nothing."""
        names = set(host_tools)
        self.refuse_name_clashes(names)
        if missing := sorted(self.named - names):
            raise RoleError(
                f"The role {self.role.name} names {listing(missing)}, which the agent does "
                f"not have.{suggest(missing[0], names)}"
            )

    def refuse_name_clashes(self, host_tools: Iterable[str]) -> None:
        if taken := sorted(self.tools.keys() & host_tools):
            raise RunError(f"The role has its own tool named {listing(taken)}. Rename yours.")

    def refuse_unseen(self, unseen: Iterable[str]) -> None:
        """Of the tools whose calls the host never shows, the role must have nothing to say."""
        names = set(unseen)
        if ruled := sorted(names & self.named if self.role._allows_other_tools else names):
            raise RoleError(
                f"The role {self.role.name} could not judge {listing(ruled)}, whose calls this "
                "host does not show it. Give the agent function tools instead."
            )


class Bindings(Toolbox):
    """What an agent is built on: one run, or a run for each of its threads."""

    def __init__(
        self, runs: Run | AsyncRun | Conversations, describe: Descriptions | None = None
    ) -> None:
        if not isinstance(runs, Run | AsyncRun | Conversations):
            kind = type(runs).__name__
            raise TypeError(f"Expected a Run, an opened AsyncRun or Conversations, not {kind}.")
        super().__init__(runs.role, describe)
        self._source = runs if isinstance(runs, Conversations) else Binding(runs, describe)
        self.only = self._source if isinstance(self._source, Binding) else None

    def find(self, thread_id: object) -> Binding:
        """A thread's binding is new each time, so nothing is kept of a thread that has gone."""
        if isinstance(self._source, Binding):
            return self._source
        return Binding(self._source.get(thread_id), self.described)

    async def afind(self, thread_id: object) -> Binding:
        return self.only or await off_loop(partial(self.find, thread_id))


class Binding(Toolbox):
    """A run for sync and async callers."""

    def __init__(self, run: Run | AsyncRun, describe: Descriptions | None = None) -> None:
        if not isinstance(run, Run | AsyncRun):
            raise TypeError(f"Expected a Run or an opened AsyncRun, not {type(run).__name__}.")
        super().__init__(run.role, describe)
        self.run = run.sync if isinstance(run, AsyncRun) else run
        self.aio = AsyncRun(self.run)
        self._had_final_turn = False

    @property
    def waiting(self) -> bool:
        return self.run.status is Status.WAITING

    @property
    def running(self) -> bool:
        return self.run.status is Status.RUNNING

    def awaits(self, request: str | None) -> bool:
        return any(each.id == request for each in self.run.requests)

    def judge(self, name: str, arguments: Arguments) -> Reply:
        return self.run.judge_tool(name, arguments, self.described.get(name))

    async def ajudge(self, name: str, arguments: Arguments) -> Reply:
        return await self.aio.judge_tool(name, arguments, self.described.get(name))

    async def abegin(
        self, name: str, arguments: Arguments, id: str, validate: Validate | None = None
    ) -> Permit:
        tool = self.described.get(name)
        return await self.aio.begin_call(name, arguments, id=id, tool=tool, validate=validate)

    def begin_turns(self) -> None:
        """The user has spoken, and is owed a reply whatever the run's status."""
        self._had_final_turn = False

    def grant_turn(self) -> bool:
        """Whether the model may speak again. Once the run stops running, it gets one more turn."""
        running = self.running
        granted = running or not self._had_final_turn
        self._had_final_turn = granted and not running
        return granted

    def question(self, request: str | None = None) -> dict[str, Any]:
        """What a waiting run or call waits for, as data, and why the last decision was refused."""
        last = self.run.events[-1]
        refused = last.unmet if isinstance(last, Refused) and last.party == "coordinator" else ()
        requests = [each for each in self.run.requests if request in (None, each.id)]
        question = {
            "run_id": self.run.id,
            "text": self.run.may_stop().text,
            "requests": [
                {"id": r.id, "action": r.event.action, "arguments": unstructure(r.action)}
                for r in requests
            ],
            "refused": [f"{reason.message} {reason.next_step}".strip() for reason in refused],
        }
        if request and requests:
            question |= {"request": request, "text": requests[0].action.describe()}
        return question
