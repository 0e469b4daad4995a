"""A loop of your own: the role's tools in the shapes that the model APIs take. Needs no extra."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any, TypeVar

from attrs import evolve

from rolebound._awaiting import awaited
from rolebound._core.replies import Reply
from rolebound._core.tools import Tool
from rolebound._engine.async_run import AsyncRun, off_loop
from rolebound._engine.payloads import as_taken_by, text_of
from rolebound._engine.run import Arguments, Run
from rolebound.hosts._binding import Binding
from rolebound.hosts._strict import from_strict, strict_schema

__all__ = ["RoleTools"]

T = TypeVar("T")
Function = Callable[..., Any]


class RoleTools:
    """A run's tools: offer them to a model, and pass its calls to `call`.

    Strict mode has no open objects or untyped values. So a mapping becomes a list of `{"key": ...,
    "value": ...}`, any JSON value becomes JSON text, and for OpenAI a field that may be left out is
    sent as null. `call` changes them back.

    Args:
        run: A `Run`, or an `AsyncRun` that has been opened.
        strict: Give schemas that a provider's strict mode accepts.
        functions: Your own tools, as functions or by name. `call` then runs them under the role's
            rules. Describe them to the model yourself.

    Raises:
        TypeError: `run` is not a run.
        RoleError: There are `functions`, and the role names a tool that is not among them.
    """

    def __init__(
        self,
        run: Run | AsyncRun,
        *,
        strict: bool = False,
        functions: Iterable[Function] | Mapping[str, Function] = (),
    ) -> None:
        self._bound, self._strict = Binding(run), strict
        self._own: Mapping[str, Function] = (
            functions if isinstance(functions, Mapping) else {f.__name__: f for f in functions}
        )
        if self._own:
            self._bound.require_tools(self._own)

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

    def call(self, name: str, arguments: Arguments = None, *, id: str = "") -> Reply:
        """Make one of the model's calls, of the role's tools or of your `functions`.

        It reads the forms that strict mode gives some arguments. What a function raises is raised
        here, and leaves its call unanswered.

        Args:
            name: The tool's name.
            arguments: A mapping, or JSON text, as the model sent it.
            id: The model's id for the call.

        Returns:
            The reply. Give its `text` to the model, whether or not it is `ok`. For a function it is
            a `Permit`, whose text is the result if it ran.
        """
        run = self._bound.run
        if (function := self._own.get(name)) is None:
            return run.call(name, self._read(name, arguments))
        permit = self._begin(run.begin_call, name, arguments, id)
        if not permit.ok:
            return permit
        try:
            result = awaited(function(**permit.arguments))
        except BaseException as error:
            run.end_call(permit.ticket, error, "raised")
            raise
        run.end_call(permit.ticket, result)
        return evolve(permit, text=text_of(result))

    async def acall(self, name: str, arguments: Arguments = None, *, id: str = "") -> Reply:
        """Like `call`, without blocking the event loop.

        Args:
            name: The tool's name.
            arguments: A mapping, or JSON text, as the model sent it.
            id: The model's id for the call.

        Returns:
            The reply. Give its `text` to the model, whether or not it is `ok`.
        """
        run = self._bound.aio
        if (function := self._own.get(name)) is None:
            return await run.call(name, self._read(name, arguments))
        permit = await self._begin(run.begin_call, name, arguments, id)
        if not permit.ok:
            return permit
        try:
            result = await off_loop(partial(function, **permit.arguments))
            result = await result if inspect.isawaitable(result) else result
        except BaseException as error:
            await run.end_call(permit.ticket, error, "raised")
            raise
        await run.end_call(permit.ticket, result)
        return evolve(permit, text=text_of(result))

    def _begin(self, begin: Callable[..., T], name: str, arguments: Arguments, id: str) -> T:
        return begin(name, arguments, id=id, validate=as_taken_by(self._own[name]))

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
