"""What every framework adapter needs of a run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from rolebound._codec import unstructure
from rolebound._core.events import Refused
from rolebound._core.replies import Reply
from rolebound._core.status import Status
from rolebound._engine.async_run import AsyncRun
from rolebound._engine.run import Arguments, Run
from rolebound._text import listing, suggest
from rolebound._work.host_tools import HostTool
from rolebound.errors import RoleError, RunError

Descriptions = Mapping[str, HostTool]

DECIDED = "The coordinator has decided. Your briefing says where the run stands now."


class Binding:
    """A run for sync and async callers, with the user's descriptions of their own tools."""

    def __init__(self, run: Run | AsyncRun, describe: Descriptions | None = None) -> None:
        if not isinstance(run, Run | AsyncRun):
            raise TypeError(f"Expected a Run or an opened AsyncRun, not {type(run).__name__}.")
        self.run = run.sync if isinstance(run, AsyncRun) else run
        self.aio = AsyncRun(self.run)
        self.tools = {tool.name: tool for tool in self.run.tools()}
        self.described = dict(describe or {})
        for name, description in self.described.items():
            if not isinstance(description, HostTool):
                raise TypeError(f'Describe {name} as reads(), writes("path") or executes().')
        self._had_final_turn = False

    @property
    def waiting(self) -> bool:
        return self.run.status is Status.WAITING

    def judge(self, name: str, arguments: Arguments) -> Reply:
        return self.run.judge_tool(name, arguments, self.described.get(name))

    async def ajudge(self, name: str, arguments: Arguments) -> Reply:
        return await self.aio.judge_tool(name, arguments, self.described.get(name))

    def grant_turn(self) -> bool:
        """Whether the model may speak again. Once the run stops running, it gets one more turn."""
        running = self.run.status is Status.RUNNING
        granted = running or not self._had_final_turn
        self._had_final_turn = granted and not running
        return granted

    def question(self) -> dict[str, Any]:
        """What a waiting run waits for, as plain data, and why the last decision was refused."""
        last = self.run.events[-1]
        refused = last.unmet if isinstance(last, Refused) and last.party == "coordinator" else ()
        return {
            "run_id": self.run.id,
            "text": self.run.may_stop().text,
            "requests": [
                {"id": r.id, "action": r.event.action, "arguments": unstructure(r.action)}
                for r in self.run.requests
            ],
            "refused": [f"{reason.message} {reason.next_step}".strip() for reason in refused],
        }

    def require_tools(self, host_tools: Iterable[str]) -> None:
        """A rule on a misspelt tool would hold nothing."""
        names = set(host_tools)
        self.refuse_name_clashes(names)
        if missing := sorted(self.run.role._tool_rules.named.keys() - names):
            raise RoleError(
                f"The role {self.run.role.name} names {listing(missing)}, which the agent does "
                f"not have.{suggest(missing[0], names)}"
            )

    def refuse_name_clashes(self, host_tools: Iterable[str]) -> None:
        if taken := sorted(self.tools.keys() & host_tools):
            raise RunError(f"The role has its own tool named {listing(taken)}. Rename yours.")
