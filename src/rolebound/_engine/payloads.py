"""Reading what hosts hand over, in whatever form, as the JSON data and text that guards see."""

from __future__ import annotations

import dataclasses
import inspect
import json
from collections.abc import Callable, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from types import NoneType
from typing import Any, NoReturn, TypeGuard

import attrs

from rolebound._codec import MAX_DEPTH, MalformedError, structure
from rolebound._core.actions import MAX_ARGUMENT_SIZE, parse_arguments, too_large

Validate = Callable[[dict[str, Any]], Mapping[str, Any]]

_SCALARS = (str, int, float, bool, NoneType)
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_OTHER_BLOCKS = (
    *("image", "image_url", "input_image", "audio", "input_audio", "video"),
    *("file", "input_file", "document", "resource", "resource_link"),
)


def read_call_arguments(given: object, validate: Validate | None = None) -> dict[str, Any]:
    """Raises `MalformedError` unless they are an object that JSON can hold."""
    arguments = _as_object(given)
    try:
        checked = validate(arguments) if validate else arguments
        text = _strict_json(checked)
        if len(text) > MAX_ARGUMENT_SIZE:
            raise too_large()
        data = json.loads(text)
        may_be_too_deep = text.count("{") + text.count("[") > MAX_DEPTH
        is_sound = isinstance(data, dict) and not may_be_too_deep
        return data if is_sound else structure(data, dict[str, Any])
    except (ValueError, TypeError, RecursionError) as error:
        raise MalformedError(str(error)) from error


def as_taken_by(function: Callable[..., object]) -> Validate:
    """It adds the defaults that JSON holds unchanged, and raises `TypeError` at a misfit."""

    def validate(arguments: dict[str, Any]) -> Mapping[str, Any]:
        signature = inspect.signature(function)
        signature.bind(**arguments)
        parameters = signature.parameters.values()
        return {p.name: p.default for p in parameters if type(p.default) in _SCALARS} | arguments

    return validate


def refusing(fault: str) -> Validate:
    """For arguments that the host has found to be wrong already."""

    def validate(_: object) -> NoReturn:
        raise ValueError(fault)

    return validate


def unchecked_arguments(given: object) -> dict[str, Any] | None:
    """Just as they were given, for a call that runs unjudged. None if they are no object."""
    try:
        arguments = json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        return None
    return dict(arguments) if isinstance(arguments, Mapping) else None


def _as_object(given: object) -> dict[str, Any]:
    arguments = parse_arguments(given) if isinstance(given, str) else {} if given is None else given
    if not isinstance(arguments, (dict, Mapping)):
        raise MalformedError("The arguments must be an object.")
    return dict(arguments)


def says_it_is_an_error(content: object) -> bool:
    """An MCP result carries the mark itself."""
    data = _as_data(content) if hasattr(content, "model_dump") else content
    return _is_mcp_result(data) and True in (data.get("isError"), data.get("is_error"))


def text_of(content: object) -> str:
    """Text as it is, the text of content blocks, and anything else as JSON."""
    if isinstance(content, str):
        return content
    if isinstance(content, bytes):
        return content.decode(errors="replace")
    data = json.loads(json.dumps(_with_plain_keys(content), default=_as_json))
    if _is_mcp_result(data) and _are_blocks(data["content"]):
        data = data["content"]
    blocks = data if isinstance(data, list) else [data]
    if _are_blocks(blocks) and any(block["type"] in _TEXT_BLOCKS for block in blocks):
        return "\n".join(block["text"] for block in blocks if block["type"] in _TEXT_BLOCKS)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def _are_blocks(items: object) -> bool:
    def is_block(item: object) -> bool:
        if not isinstance(item, dict):
            return False
        has_text = item.get("type") in _TEXT_BLOCKS and isinstance(item.get("text"), str)
        return has_text or item.get("type") in _OTHER_BLOCKS

    return isinstance(items, list) and bool(items) and all(map(is_block, items))


def _is_mcp_result(data: object) -> TypeGuard[Mapping[str, Any]]:
    if not isinstance(data, Mapping) or not isinstance(data.get("content"), list):
        return False
    words = {str(key).replace("_", "").lower() for key in data}
    return words <= {"content", "iserror", "structuredcontent", "meta", "resulttype"}


def _as_json(value: object) -> Any:
    return _with_plain_keys(_as_data(value))


def _as_data(value: Any) -> Any:
    if hasattr(value, "model_dump"):  # Pydantic's. Its own JSON would make text of a decimal.
        return value.model_dump(by_alias=True)
    if attrs.has(type(value)):
        return attrs.asdict(value, recurse=False)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for kinds, convert in _CONVERSIONS:
        if isinstance(value, kinds):
            return convert(value)
    return str(value)


def _with_plain_keys(data: Any) -> Any:
    """`json` converts a date or an enum that is a value, and not one that is a key."""
    if isinstance(data, dict):
        keys = (key if isinstance(key, _SCALARS) else str(_as_data(key)) for key in data)
        return dict(zip(keys, map(_with_plain_keys, data.values()), strict=True))
    return [*map(_with_plain_keys, data)] if isinstance(data, list | tuple) else data


# NaN is on neither side of any limit, so a guard that compares it would let it by.
_strict_json = json.JSONEncoder(default=_as_json, allow_nan=False, ensure_ascii=False).encode

_CONVERSIONS: tuple[tuple[Any, Callable[[Any], Any]], ...] = (
    (Mapping, dict),
    (set | frozenset, lambda items: sorted(items, key=repr)),
    (bytes, lambda data: data.decode(errors="replace")),
    (Enum, lambda member: member.value),
    (date | time, lambda moment: moment.isoformat()),
    (Decimal, float),  # A guard compares it with numbers, as it would under a host with no types.
)
