"""A run's worker tools as an MCP server. Decisions are never among them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from importlib.metadata import version
from itertools import count
from typing import Any

from rolebound._core.observers import Progress
from rolebound._core.replies import Reply
from rolebound._core.tools import Tool
from rolebound._engine.async_run import AsyncRun
from rolebound._engine.guards import explain
from rolebound._engine.run import Run
from rolebound._log import log_error
from rolebound._work.role import Role
from rolebound.hosts._extras import needs_extra

with needs_extra("mcp", python=(3, 11)):
    from mcp import types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.stdio import stdio_server

__all__ = ["server"]

Request = ServerRequestContext[Any]

_BRIEFING = Tool(
    "briefing",
    "Read your assignment, the rules, and where the run stands.",
    {"type": "object", "properties": {}},
)
_INSTRUCTIONS = (
    "While a rolebound run is live, only an accepted call of one of these tools ends it. "
    "If you have not been given its briefing, call briefing first."
)


def server(run: Run | AsyncRun) -> Server[Any]:
    """Make an MCP server with a run's worker tools, and a `briefing` tool.

    Args:
        run: A `Run`, or an `AsyncRun` that has been opened.

    Returns:
        The server, ready to run on any transport.
    """
    sync = run.sync if isinstance(run, AsyncRun) else run
    return following(lambda: sync, lambda: sync.role)


def following(current_run: Callable[[], Run], current_role: Callable[[], Role]) -> Server[Any]:
    """A server that asks which run it serves at each request, since it may outlive several."""

    async def list_tools(_: Request, __: object) -> types.ListToolsResult:
        role = await asyncio.to_thread(current_role)
        tools = {tool.name: tool for tool in (_BRIEFING, *role.tools())}
        return types.ListToolsResult(
            tools=[
                types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema)
                for tool in tools.values()
            ]
        )

    async def call_tool(request: Request, call: types.CallToolRequestParams) -> Any:
        try:
            reply = await _call(AsyncRun(await asyncio.to_thread(current_run)), request, call)
        except Exception as error:
            log_error("mcp.call_failed", tool=call.name)
            reply = Reply(False, f"rolebound could not do this: {explain(error)}")
        content = types.TextContent(type="text", text=reply.text.encode(errors="replace").decode())
        return types.CallToolResult(content=[content], is_error=not reply.ok)

    return Server(
        "rolebound",
        version=version("rolebound"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def over_stdio(served: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await served.run(incoming, outgoing, served.create_initialization_options())


async def _call(run: AsyncRun, request: Request, call: types.CallToolRequestParams) -> Reply:
    if call.name == _BRIEFING.name and call.name not in run.role.triggers:
        return Reply(True, await run.briefing())
    loop, ticks = asyncio.get_running_loop(), count(1)

    def forward(news: object) -> None:
        if isinstance(news, Progress):
            # The protocol wants a number that always rises, and seconds restart at each command.
            text = f"{news.text} ({news.seconds:.0f} s)" if news.seconds else news.text
            sending = request.session.report_progress(next(ticks), message=text)
            asyncio.run_coroutine_threadsafe(sending, loop)

    unsubscribe = run.subscribe(forward)
    try:
        return await run.call(call.name, call.arguments)
    finally:
        unsubscribe()
