"""One call of a LangChain tool that the role names: what it will run with, and what came of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache, wraps
from typing import Any

from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.messages import ToolMessage, convert_to_messages
from langchain_core.tools import BaseTool
from langgraph.errors import GraphInterrupt
from langgraph.types import Command
from pydantic import BaseModel, create_model

from rolebound._engine.host_news import Outcome

_VARIADIC = ("args", "kwargs")


class WatchedCall:
    """Give `request` to the handler, in place of the one that this was made from."""

    def __init__(self, request: ToolCallRequest) -> None:
        self._call, self._tool = request.tool_call, request.tool
        self._returned: list[object] = []
        self.request = request.override(tool=self._watched(self._tool)) if self._tool else request

    def validate(self, _: object) -> Mapping[str, Any]:
        """The arguments after the tool's own defaults, coercions and validators."""
        given = self._call["args"]
        if self._tool is None or not _is_model(self._tool.args_schema):
            return given
        schema: Any = self._tool.args_schema
        shown: Any = self._tool.tool_call_schema
        model = _less_injected(schema, shown).model_validate(given)
        return {
            name: getattr(model, name)
            for name, field in shown.model_fields.items()
            if name in model.model_fields_set or (name not in _VARIADIC and _is_steady(field))
        }

    def outcome(self, answer: object) -> tuple[object, Outcome]:
        """What to tell `end_call` of the handler's answer."""
        if (message := _message_in(answer, self._call["id"])) is None:
            return "", "returned"
        # A value that is not JSON, such as a Pydantic model, reaches the model as its `str`.
        values = [value for value in self._returned if str(value) == message.content]
        content = values[-1] if values else message.content
        return content, "error" if message.status == "error" else "returned"

    def _watched(self, tool: BaseTool) -> BaseTool:
        """A copy that runs the tool itself, and keeps what that returns."""

        @wraps(tool._run)
        def run(*arguments: Any, **options: Any) -> object:
            self._returned.append(tool._run(*arguments, **options))
            return self._returned[-1]

        @wraps(tool._arun)
        async def arun(*arguments: Any, **options: Any) -> object:
            self._returned.append(await tool._arun(*arguments, **options))
            return self._returned[-1]

        methods: dict[str, Callable[..., object]] = {"_run": run, "_arun": arun}
        watched = tool.model_copy()
        vars(watched).update(methods)
        return watched


def outcome_of(error: BaseException) -> tuple[object, Outcome]:
    """What to tell `end_call` of the handler's exception."""
    return error, "paused" if isinstance(error, GraphInterrupt) else "raised"


def _is_model(schema: object) -> bool:
    """LangChain checks nothing against a JSON schema."""
    return isinstance(schema, type) and issubclass(schema, BaseModel)


@lru_cache(1024)
def _less_injected(schema: Any, shown: Any) -> Any:
    """The schema with its validators, which `shown` lacks, needing nothing that the graph adds."""
    injected: Any = dict.fromkeys(schema.model_fields.keys() - shown.model_fields, (Any, None))
    return create_model(schema.__name__, __base__=schema, **injected) if injected else schema


def _is_steady(field: Any) -> bool:
    """A default such as a new id or the time would be another one when the tool runs."""
    return field.default_factory in (None, list, dict, set, tuple)


def _message_in(answer: object, call_id: str | None) -> ToolMessage | None:
    if isinstance(answer, Command):
        update = answer.update
        answer = (
            update.get("messages")
            if isinstance(update, Mapping)
            else getattr(update, "messages", update)
        )
    if isinstance(answer, Mapping) and "tool_call_id" in answer:
        [answer] = convert_to_messages([dict(answer)])
    if isinstance(answer, list | tuple):
        return next(filter(None, (_message_in(each, call_id) for each in answer)), None)
    return answer if isinstance(answer, ToolMessage) and answer.tool_call_id == call_id else None
