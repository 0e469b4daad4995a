"""Telling LangChain's callbacks, and so its tracers, of a call that no `ToolNode` runs."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import (
    ensure_config,
    get_async_callback_manager_for_config,
    get_callback_manager_for_config,
)

Call = Mapping[str, Any]


def traced(
    call: Call, config: RunnableConfig | None, make: Callable[[], ToolMessage]
) -> ToolMessage:
    """Make a call's message as one run of its tool."""
    span = get_callback_manager_for_config(ensure_config(config)).on_tool_start(**_start(call))
    try:
        message = make()
    except BaseException as error:
        span.on_tool_error(error)
        raise
    span.on_tool_end(message, name=call["name"])
    return message


async def atraced(
    call: Call, config: RunnableConfig | None, make: Callable[[], Awaitable[ToolMessage]]
) -> ToolMessage:
    manager = get_async_callback_manager_for_config(ensure_config(config))
    span = await manager.on_tool_start(**_start(call))
    try:
        message = await make()
    except BaseException as error:
        await span.on_tool_error(error)
        raise
    await span.on_tool_end(message, name=call["name"])
    return message


def refused(call: Call, config: RunnableConfig | None, message: ToolMessage) -> ToolMessage:
    """Show a call that did not run, with the message that stands in for its result."""
    return traced(call, config, lambda: message)


async def arefused(call: Call, config: RunnableConfig | None, message: ToolMessage) -> ToolMessage:
    async def made() -> ToolMessage:
        return message

    return await atraced(call, config, made)


def _start(call: Call) -> dict[str, Any]:
    arguments = call["args"]  # Text, if the model did not send JSON.
    return {
        "serialized": {"name": call["name"]},
        "input_str": str(arguments),
        "inputs": arguments if isinstance(arguments, dict) else None,
        "name": call["name"],
        "tool_call_id": call["id"],
    }
