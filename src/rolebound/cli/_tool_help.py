"""The help of one of a role's tools, from its schema."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from rolebound._core.tools import Tool

Schema = Mapping[str, Any]

_PLACEHOLDERS = {"string": "TEXT", "integer": "N", "number": "NUMBER", "boolean": "true|false"}


def tool_help(tool: Tool) -> str:
    fields, required = tool.schema["properties"], tool.schema["required"]
    words = {name: f"{name}={_placeholder(schema)}" for name, schema in fields.items()}
    usage = [word if name in required else f"[{word}]" for name, word in words.items()]
    width = max(map(len, words.values()), default=0)
    rows = [
        f"  {words[name]:<{width}}  {_about(schema, is_required=name in required)}"
        for name, schema in fields.items()
    ]
    parts = [
        " ".join(["usage: rolebound call", tool.name, *usage]),
        tool.description,
        "\n".join(["arguments:", *rows]) if rows else "It takes no arguments.",
    ]
    return "\n\n".join(filter(None, parts))


def _placeholder(schema: Schema) -> str:
    if _is_repeatable(schema):
        return _placeholder(schema["items"])
    if "enum" in schema:
        return "|".join(map(str, schema["enum"]))
    return _PLACEHOLDERS.get(schema.get("type", ""), "JSON")


def _about(schema: Schema, *, is_required: bool) -> str:
    shape = {key: value for key, value in schema.items() if key != "description"}
    sentences = [
        "Required." if is_required else "Optional.",
        schema.get("description", ""),
        "Repeat it for more." if _is_repeatable(schema) else "",
        f"Its schema: {json.dumps(shape)}" if _placeholder(schema) == "JSON" else "",
    ]
    return " ".join(filter(None, sentences))


def _is_repeatable(schema: Schema) -> bool:
    """A list of anything but text is given whole, as JSON."""
    return schema.get("type") == "array" and schema["items"].get("type") == "string"
