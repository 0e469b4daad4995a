"""A run in claude-agent-sdk: the hooks of `rolebound hook claude`, and the tools, in process."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from typing import Any

from rolebound._engine.async_run import AsyncRun
from rolebound._engine.run import Run
from rolebound.errors import RunError
from rolebound.hosts import claude
from rolebound.hosts._binding import Binding, Descriptions
from rolebound.hosts._extras import needs_extra

with needs_extra("claude", python=(3, 11)):
    from claude_agent_sdk import ClaudeAgentOptions, HookMatcher

    from rolebound.hosts import mcp

__all__ = ["bind"]


def bind(
    run: Run | AsyncRun,
    options: ClaudeAgentOptions | None = None,
    *,
    describe: Descriptions | None = None,
) -> ClaudeAgentOptions:
    """Add a run's briefing, tools and hooks to the SDK's options.

    Args:
        run: A `Run`, or an `AsyncRun` that has been opened.
        options: Your own options, whose hooks and servers are kept.
        describe: What your own tools do, by full name. Any other is taken to run commands.

    Returns:
        A copy of the options, with the additions.

    Raises:
        RunError: `options.mcp_servers` is not a dict.
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
    """
    sync = Binding(run, describe).run
    options = options or ClaudeAgentOptions()
    if not isinstance(options.mcp_servers, dict):
        raise RunError("Give mcp_servers as a dict, so that the run's server can be added to it.")

    async def callback(event: Any, _tool_use_id: str | None, _context: object) -> Any:
        return await asyncio.to_thread(claude.respond, sync, event, describe)

    hooks: dict[Any, list[HookMatcher]] = dict(options.hooks or {})
    # The session's end is not the run's: leaving the run's `with` block is.
    for name in (*claude.BRIEFING_EVENTS, "PreToolUse", "Stop"):
        hooks[name] = [*hooks.get(name, ()), HookMatcher(hooks=[callback])]
    ours: Any = {"type": "sdk", "name": claude.SERVER, "instance": mcp.server(sync)}
    return replace(
        options,
        cwd=options.cwd or sync.workspace.root,
        hooks=hooks,
        mcp_servers={**options.mcp_servers, claude.SERVER: ours},
        allowed_tools=[*options.allowed_tools, f"mcp__{claude.SERVER}"],
    )
