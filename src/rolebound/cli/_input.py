"""Input that people save and type: JSON and TOML files, and `name=value` words."""

from __future__ import annotations

import codecs
import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rolebound.cli._command import UsageError

Table = dict[str, Any]

_MAX_SIZE = 16 << 20


def read_bytes(name: str | Path) -> bytes:
    """A file's content, or for "-", standard input's."""
    try:
        if name == "-":
            data = sys.stdin.buffer.read(_MAX_SIZE + 1)
        else:
            with open(name, "rb") as file:
                data = file.read(_MAX_SIZE + 1)
    except OSError as error:
        raise UsageError(f"{name} cannot be read: {error.strerror}.") from error
    if len(data) > _MAX_SIZE:
        raise UsageError(f"{name} is over the limit of {_MAX_SIZE >> 20} MiB.")
    return data


def decode(data: bytes, source: str | Path) -> str:
    """Text with "\\n" line ends, however an editor or a shell's redirection saved it."""
    encoding = json.detect_encoding(data)
    try:
        text = codecs.decode(data, encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{source} is not UTF-8, at line {line}. Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")


def from_json(text: str, source: str | Path) -> Table:
    def once_each(pairs: list[tuple[str, Any]]) -> Table:
        table: Table = {}
        for key, value in pairs:
            if key in table:
                raise UsageError(f'{source} gives "{key}" twice. Keep one.')
            table[key] = value
        return table

    try:
        table = json.loads(text, object_pairs_hook=once_each)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{source} is not JSON: {error}.") from error
    if not isinstance(table, dict):
        raise UsageError(f"{source} must hold a JSON object.")
    return table


def from_toml(text: str, source: str | Path) -> Table:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{source} is not TOML: {error}.") from error


def read_table(name: str) -> Table:
    """A JSON object or a TOML table. No TOML document starts with a brace."""
    source = "Standard input" if name == "-" else name
    text = decode(read_bytes(name), source)
    is_json = text.lstrip().startswith("{") or name.lower().endswith(".json")
    return from_json(text, source) if is_json else from_toml(text, source)


def read_arguments(words: Iterable[str], types: Mapping[str, str]) -> Table:
    """Words that are each `name=value`, a JSON object, or "-" for one on standard input.

    `types` gives each name's JSON type. Text is taken as it is, and a list grows by repetition.
    """
    table: Table = {}
    for word in words:
        name, equals, value = word.partition("=")
        name = name.replace("-", "_")
        if word == "-":
            table |= read_table(word)
        elif word.lstrip().startswith("{"):
            table |= from_json(word, "The argument")
        elif not equals:
            names = f" The names are {', '.join(types)}." if types else ""
            raise UsageError(
                f'"{word}" is not name=value or a JSON object. Quote any spaces.{names}'
            )
        elif types.get(name) == "array":
            table[name] = _extended(table.get(name), value)
        elif name in table:
            raise UsageError(f"{name} is given twice. Keep one.")
        else:
            table[name] = value if types.get(name) == "string" else _json_or_text(value)
    return table


def _extended(earlier: object, value: str) -> list[object]:
    """A list with one more item; or with several, if the value is a JSON list."""
    items = _json_or_text(value)
    added = items if isinstance(items, list) else [value]
    return [*earlier, *added] if isinstance(earlier, list) else added


def _json_or_text(value: str) -> object:
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def without_none(**values: Any) -> Table:
    return {name: value for name, value in values.items() if value is not None}
