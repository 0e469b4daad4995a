"""The role's tools for Gemini, whose schemas LangChain converts with a loss.

The conversion empties a mapping and makes text of a free value. The strict form has neither, so
Gemini is offered that. Its turn is marked, since the calls may be made by another process.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, ToolCall
from langchain_core.tools import BaseTool

from rolebound._core.tools import Tool
from rolebound.hosts._strict import from_strict, strict_schema

_MARK = "rolebound_strict"


def serves(request: ModelRequest[Any]) -> bool:
    # Not by its class, since a model with retries or fallbacks only passes on its attributes.
    return getattr(request.model, "_llm_type", None) == "chat-google-generative-ai"


def with_strict_tools(request: ModelRequest[Any], tools: Mapping[str, Tool]) -> ModelRequest[Any]:
    def offered(tool: BaseTool | dict[str, Any]) -> BaseTool | dict[str, Any]:
        if isinstance(tool, dict) or tool.name not in tools:
            return tool
        schema = strict_schema(tools[tool.name].schema, all_required=False)
        return tool.model_copy(update={"args_schema": schema})

    return request.override(tools=list(map(offered, request.tools)))


def marked(response: ModelResponse[Any]) -> ModelResponse[Any]:
    for message in response.result:
        message.response_metadata[_MARK] = True  # No model is sent it.
    return response


def as_meant(call: ToolCall, messages: Sequence[AnyMessage], tool: Tool) -> ToolCall:
    """The call with its arguments brought back from the strict form, if its turn was given that."""
    turns = (message for message in reversed(messages) if isinstance(message, AIMessage))
    its_own = (turn for turn in turns if any(c["id"] == call["id"] for c in turn.tool_calls))
    if next(its_own, AIMessage("")).response_metadata.get(_MARK):
        return {**call, "args": from_strict(call["args"], tool.schema)}
    return call
