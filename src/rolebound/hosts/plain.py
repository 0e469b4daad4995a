"""A loop of your own: the role's tools in the shapes that the model APIs take. Needs no extra."""

from __future__ import annotations

import json
from contextlib import suppress
from copy import deepcopy
from typing import Any

from rolebound._core.replies import Reply
from rolebound._core.tools import Tool
from rolebound._engine.async_run import AsyncRun
from rolebound._engine.run import Arguments, Run
from rolebound.hosts._binding import Binding
from rolebound.hosts._strict import from_strict, strict_schema

__all__ = ["RoleTools"]


class RoleTools:
    """A run's tools: offer them to a model, and pass its calls to `call`.

    Args:
        run: A `Run`, or an `AsyncRun` that has been opened.
        strict: Give schemas that a provider's strict mode accepts.

    Raises:
        TypeError: `run` is not a run.
    """

    def __init__(self, run: Run | AsyncRun, *, strict: bool = False) -> None:
        self._bound, self._strict = Binding(run), strict

    def openai(self) -> list[dict[str, Any]]:
        """Describe the tools for OpenAI's Chat Completions API.

        Returns:
            The value for `tools=`.
        """
        return [{"type": "function", "function": function} for function in self._functions()]

    def openai_responses(self) -> list[dict[str, Any]]:
        """Describe the tools for OpenAI's Responses API.

        Returns:
            The value for `tools=`.
        """
        return [{"type": "function", **function} for function in self._functions()]

    def anthropic(self) -> list[dict[str, Any]]:
        """Describe the tools for Anthropic's Messages API.

        Returns:
            The value for `tools=`.
        """
        return [
            {
                "name": tool.name,
                "description": tool.description,
                "input_schema": self._schema(tool, all_required=False),
                **({"strict": True} if self._strict else {}),
            }
            for tool in self._bound.tools.values()
        ]

    def __contains__(self, name: object) -> bool:
        """Whether a tool of this name is the role's."""
        return name in self._bound.tools

    def call(self, name: str, arguments: Arguments = None) -> Reply:
        """Like `Run.call`, and it also reads the forms that strict mode gives some arguments.

        Args:
            name: The tool's name.
            arguments: A mapping, or JSON text, as the model sent it.

        Returns:
            The reply. Give its `text` to the model, whether or not it is `ok`.
        """
        return self._bound.run.call(name, self._read(name, arguments))

    async def acall(self, name: str, arguments: Arguments = None) -> Reply:
        """Like `call`, without blocking the event loop.

        Args:
            name: The tool's name.
            arguments: A mapping, or JSON text, as the model sent it.

        Returns:
            The reply. Give its `text` to the model, whether or not it is `ok`.
        """
        return await self._bound.aio.call(name, self._read(name, arguments))

    def _functions(self) -> list[dict[str, Any]]:
        return [
            {
                "name": tool.name,
                "description": tool.description,
                "parameters": self._schema(tool, all_required=True),
                "strict": self._strict,
            }
            for tool in self._bound.tools.values()
        ]

    def _schema(self, tool: Tool, *, all_required: bool) -> dict[str, Any]:
        schema = deepcopy(tool.schema)
        return strict_schema(schema, all_required=all_required) if self._strict else schema

    def _read(self, name: str, arguments: Arguments) -> Arguments:
        if self._strict and name in self:
            with suppress(ValueError, RecursionError):
                given = json.loads(arguments) if isinstance(arguments, str) else arguments
                if isinstance(given, dict):
                    return dict(from_strict(given, self._bound.tools[name].schema))
        return arguments
