"""A role's own tools, as a model sees them."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import attrs
from attrs import frozen

from rolebound._core.actions import Trigger
from rolebound._core.names import name_of
from rolebound._text import first_paragraph

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}
_AS_TEXT: Mapping[type, Mapping[str, str]] = {
    date: {"format": "date"},
    datetime: {"format": "date-time"},
    time: {"format": "time"},
    Decimal: {"pattern": r"^-?\d+(\.\d+)?$"},  # As a number, it would pass through a float.
}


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
    if origin is list or (origin is tuple and args[-1] is Ellipsis):
        return {"type": "array", "items": schema_of(args[0])}
    if origin in (Mapping, dict):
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
    if kind in _AS_TEXT:
        return {"type": "string", **_AS_TEXT[kind]}
    if kind in (list, dict):
        return schema_of(list[Any] if kind is list else dict[str, Any])
    if isinstance(kind, type) and issubclass(kind, Enum):
        values = [member.value for member in kind]
        if len(kinds := {*map(type, values)}) == 1 and kinds <= _JSON_TYPES.keys():
            return {"type": _JSON_TYPES[kinds.pop()], "enum": values}
    raise TypeError(
        f"{kind} has no JSON form. Use str, int, float, bool, Decimal, a date, Literal, an enum, "
        "list[X], tuple[X, ...], dict[str, X], a union or an attrs class."
    )
