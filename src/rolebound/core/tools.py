"""Tools as a model sees them: the role's own, and what the host's tools do."""

from __future__ import annotations

from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import attrs
from attrs import frozen

from rolebound._text import first_paragraph
from rolebound.core.actions import Trigger
from rolebound.core.names import name_of

Access = Literal["read", "write", "execute"]

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


@frozen
class Tool:
    """One of the role's tools. `schema` is the JSON Schema of its arguments."""

    name: str
    description: str
    schema: dict[str, Any]


@frozen
class HostTool:
    """What one of the host's own tools does, and which of its arguments hold paths."""

    access: Access
    path_arguments: tuple[str, ...] = ()


@frozen
class ToolUse:
    """One call of a host's tool, as tool guards see it."""

    name: str
    access: Access
    paths: tuple[str, ...] = ()


def reads(*path_arguments: str) -> HostTool:
    """Describe a tool that changes nothing."""
    return HostTool("read", path_arguments)


def writes(*path_arguments: str) -> HostTool:
    """Describe a tool that creates, changes or deletes the files that these arguments name."""
    return HostTool("write", path_arguments)


def executes() -> HostTool:
    """Describe a tool that runs commands or code."""
    return HostTool("execute")


def tool_for(kind: type[Trigger]) -> Tool:
    return Tool(name_of(kind), first_paragraph(kind.__doc__), schema_of(kind))


def schema_of(kind: Any) -> dict[str, Any]:
    origin, args = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return schema_of(args[0]) | {"description": args[1]}
    if origin in (Union, UnionType):
        members = [schema_of(member) for member in args if member is not NoneType]
        return members[0] if len(members) == 1 else {"anyOf": members}
    if origin is Literal:
        return {"type": _JSON_TYPES[type(args[0])], "enum": list(args)}
    if origin is tuple and args[-1] is Ellipsis:
        return {"type": "array", "items": schema_of(args[0])}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": schema_of(args[1])}
    if attrs.has(kind):
        fields, hints = attrs.fields(kind), get_type_hints(kind, include_extras=True)
        return {
            "type": "object",
            "properties": {field.name: schema_of(hints[field.name]) for field in fields},
            "required": [field.name for field in fields if field.default is attrs.NOTHING],
            "additionalProperties": False,
        }
    if kind is Any:
        return {}
    if kind in _JSON_TYPES:
        return {"type": _JSON_TYPES[kind]}
    raise TypeError(
        f"{kind} has no JSON form. Use str, int, float, bool, Literal, tuple[X, ...], "
        "Mapping[str, X], a union or an attrs class."
    )
