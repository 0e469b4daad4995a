"""Schemas that a provider's strict mode takes, and the way back from what a model then sends.

Strict mode has no open objects and no untyped values. So a mapping travels as a list of key and
value pairs, and a free JSON value as text.
"""

from __future__ import annotations

import json
from typing import Any

Schema = dict[str, Any]

_PYTHON_TYPES = {"string": str, "array": list, "object": dict}


class TextThatIsNotJSON:
    """Stands in for such text, so that the run refuses it and names the field."""


def strict_schema(schema: Schema, *, all_required: bool) -> Schema:
    """With `all_required`, as OpenAI has it, a field that may be left out may be null instead."""

    def convert(inner: Schema) -> Schema:
        return strict_schema(inner, all_required=all_required)

    if "anyOf" in schema:
        return schema | {"anyOf": [convert(member) for member in schema["anyOf"]]}
    if "type" not in schema:
        about = f"{schema.get('description', '')} Any JSON value, written out as JSON text."
        return {"type": "string", "description": about.lstrip()}
    if "items" in schema:
        return schema | {"items": convert(schema["items"])}
    if _is_mapping(schema):
        pair = {
            "type": "object",
            "properties": {"key": {"type": "string"}, "value": schema["additionalProperties"]},
            "required": ["key", "value"],
            "additionalProperties": False,
        }
        return {"type": "array", "items": convert(pair), **_about(schema)}
    if "properties" in schema:
        fields = {name: convert(field) for name, field in schema["properties"].items()}
        converted = schema | {"properties": fields}
        return _with_all_required(converted) if all_required else converted
    return schema


def _with_all_required(schema: Schema) -> Schema:
    fields = {
        name: field if name in schema["required"] else _nullable(field)
        for name, field in schema["properties"].items()
    }
    return schema | {"properties": fields, "required": list(fields)}


def from_strict(value: Any, schema: Schema) -> Any:
    """The value as `schema` has it. What does not fit is left for the run to refuse."""
    if "anyOf" in schema:
        return from_strict(value, _fitting_member(value, schema))
    if not _fits(value, schema):
        return value
    if "type" not in schema:
        return _parsed(value)
    if "items" in schema:
        return [from_strict(item, schema["items"]) for item in value]
    if _is_mapping(schema):
        return {p["key"]: from_strict(p["value"], schema["additionalProperties"]) for p in value}
    if "properties" in schema:
        return {name: from_strict(v, schema["properties"][name]) for name, v in value.items()}
    return value


def _fitting_member(value: Any, union: Schema) -> Schema:
    return next((member for member in union["anyOf"] if _fits(value, member)), {"type": "null"})


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return TextThatIsNotJSON()


def _fits(value: Any, schema: Schema) -> bool:
    if _is_mapping(schema):
        return isinstance(value, list) and all(map(_is_pair, value))
    if "properties" in schema:
        return isinstance(value, dict) and value.keys() <= schema["properties"].keys()
    return isinstance(value, _PYTHON_TYPES.get(schema.get("type", "string"), ()))


def _is_mapping(schema: Schema) -> bool:
    return isinstance(schema.get("additionalProperties"), dict)


def _is_pair(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() == {"key", "value"} and type(item["key"]) is str


def _nullable(schema: Schema) -> Schema:
    bare = {key: value for key, value in schema.items() if key != "description"}
    return {"anyOf": [*bare.get("anyOf", [bare]), {"type": "null"}], **_about(schema)}


def _about(schema: Schema) -> Schema:
    return {"description": schema["description"]} if "description" in schema else {}
