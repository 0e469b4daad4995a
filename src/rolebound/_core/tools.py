"""A role's own tools, as a model sees them."""

from __future__ import annotations

from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import attrs
from attrs import frozen

from rolebound._core.actions import Trigger
from rolebound._core.names import name_of
from rolebound._text import first_paragraph

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


@frozen
class Tool:
    """One of the role's tools. `schema` is the JSON Schema of its arguments."""

    name: str
    description: str
    schema: dict[str, Any]


def tool_for(kind: type[Trigger]) -> Tool:
    return Tool(name_of(kind), first_paragraph(kind.__doc__), schema_of(kind))


def schema_of(kind: Any) -> dict[str, Any]:
    """The JSON Schema of a type. Raises `TypeError` if it has no JSON form."""
    if attrs.has(kind):
        return _record_schema(kind)
    if get_origin(kind) in (Union, UnionType):
        members = [schema_of(member) for member in get_args(kind) if member is not NoneType]
        return members[0] if len(members) == 1 else {"anyOf": members}
    return _generic_schema(get_origin(kind), get_args(kind)) or _scalar_schema(kind)


def _generic_schema(origin: Any, args: tuple[Any, ...]) -> dict[str, Any] | None:
    if origin is Annotated:
        return schema_of(args[0]) | {"description": args[1]}
    if origin is Literal:
        return {"type": _JSON_TYPES[type(args[0])], "enum": list(args)}
    if origin is tuple and args[-1] is Ellipsis:
        return {"type": "array", "items": schema_of(args[0])}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": schema_of(args[1])}
    return None


def _record_schema(kind: Any) -> dict[str, Any]:
    fields, hints = attrs.fields(kind), get_type_hints(kind, include_extras=True)
    return {
        "type": "object",
        "properties": {field.name: schema_of(hints[field.name]) for field in fields},
        "required": [field.name for field in fields if field.default is attrs.NOTHING],
        "additionalProperties": False,
    }


def _scalar_schema(kind: Any) -> dict[str, Any]:
    if kind is Any:
        return {}
    if kind in _JSON_TYPES:
        return {"type": _JSON_TYPES[kind]}
    raise TypeError(
        f"{kind} has no JSON form. Use str, int, float, bool, Literal, tuple[X, ...], "
        "Mapping[str, X], a union or an attrs class."
    )
