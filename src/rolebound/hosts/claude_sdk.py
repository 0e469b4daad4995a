"""A run in claude-agent-sdk: the hooks of `rolebound hook claude`, and the tools, in process."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from rolebound._engine.async_run import AsyncRun, off_loop
from rolebound._engine.run import Run
from rolebound.errors import RunError
from rolebound.hosts._binding import Binding, Descriptions
from rolebound.hosts._extras import needs_extra
from rolebound.hosts._hooks.claude import EVENTS
from rolebound.hosts._hooks.events import SERVER

with needs_extra("claude", python=(3, 11)):
    from claude_agent_sdk import ClaudeAgentOptions, HookMatcher

    from rolebound.hosts import _claude_calls, mcp

__all__ = ["bind"]


def bind(
    run: Run | AsyncRun,
    options: ClaudeAgentOptions | None = None,
    *,
    describe: Descriptions | None = None,
) -> ClaudeAgentOptions:
    """Add a run's briefing, tools and hooks to the SDK's options.

    A client is one conversation, so bind each to its own run: `conversations.get(thread_id)`.

    After a question the agent stops, and the run is waiting. Call `run.decide`, then send any
    prompt, which carries the briefing with what was decided. A call that needs confirmation goes to
    your `can_use_tool` callback. Decide `run.requests` there and allow the call, since the run has
    the last word.

    In a tool policy, name a tool of an in-process server as `refund`, and one of the client's own
    as `Read`. What the callback edits is judged again. What another `PreToolUse` hook edits is not:
    it runs, and an MCP call is then left unanswered.

    Args:
        run: A `Run`, or an `AsyncRun` that has been opened.
        options: Your own options, whose hooks and servers are kept.
        describe: What your own tools do, by full name. Any other is taken to run commands.

    Returns:
        A copy of the options, with the additions.

    Raises:
        RunError: `options.mcp_servers` is not a dict.
        RoleError: The role names a tool that no server in this process has. Name the tools of any
            other server in full, as `mcp__server__tool`.
        TypeError: `run` is not a run, or a description is not from `reads`, `writes` or `executes`.
    """
    bound = Binding(run, describe)
    options = options or ClaudeAgentOptions()
    if not isinstance(options.mcp_servers, dict):
        raise RunError("Give mcp_servers as a dict, so that the run's server can be added to it.")
    session = _claude_calls.SDKSession(bound, options.mcp_servers, options.can_use_tool)

    async def callback(event: Any, _tool_use_id: str | None, _context: object) -> Any:
        return await off_loop(partial(session.respond, event))

    hooks: dict[Any, list[HookMatcher]] = dict(options.hooks or {})
    # The session's end is not the run's: leaving the run's `with` block is.
    for name in EVENTS.keys() - {"SessionEnd"}:
        hooks[name] = [*hooks.get(name, ()), HookMatcher(hooks=[callback])]
    ours: Any = {"type": "sdk", "name": SERVER, "instance": mcp.server(bound.run)}
    return replace(
        options,
        cwd=options.cwd or (bound.run.workspace.root if bound.role.workspace else None),
        hooks=hooks,
        can_use_tool=session.can_use_tool if options.can_use_tool else None,
        mcp_servers={**options.mcp_servers, SERVER: ours},
        allowed_tools=[*options.allowed_tools, f"mcp__{SERVER}"],
    )
