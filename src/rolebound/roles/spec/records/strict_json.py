"""JSON as Vibe2Spec allows it, with every fault located by a pointer."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from attrs import frozen

MAX_DEPTH = 64
MAX_JSON_BYTES = 16 << 20

NO_REPAIR = (
    "Fingerprints cover exact bytes, so this cannot be forgiven: "
    "a repaired file is not the one that was approved."
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"Values nest more than {MAX_DEPTH} deep."


@frozen
class Finding:
    """Something wrong in a file, located by a JSON pointer."""

    code: str
    path: str
    pointer: str
    message: str

    def __str__(self) -> str:
        text = f"{self.path}#{self.pointer}: {self.message}"
        return text.encode(errors="backslashreplace").decode()


def parse(data: bytes, path: str) -> tuple[Any, list[Finding]]:
    """The value and its faults. The value means nothing unless there are none."""
    found = []
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return None, [Finding("invalid-utf8", path, "", f"This is UTF-16, not UTF-8. {NO_REPAIR}")]
    # Broken bytes become surrogates, so that the walk below can say where they are.
    text = data.decode(errors="surrogateescape")
    if text.startswith("\ufeff"):
        found.append(Finding("bom", path, "", f"It starts with a byte order mark. {NO_REPAIR}"))
    try:
        value = json.loads(
            text.removeprefix("\ufeff"),
            object_pairs_hook=_Object,
            parse_int=_number,
            parse_float=_number,
            parse_constant=_Inexact,
        )
    except json.JSONDecodeError as error:
        if _SURROGATE.match(error.doc, error.pos):
            message = f"Line {error.lineno} is not valid UTF-8. {NO_REPAIR}"
            return None, [*found, Finding("invalid-utf8", path, "", message)]
        return None, [*found, Finding("invalid-json", path, "", f"Not JSON: {error}.")]
    except RecursionError:
        return None, [*found, Finding("limit-exceeded", path, "", _TOO_DEEP)]
    return value, found + [Finding(c, path, at, m) for c, at, m in _faults(value, "", 1)]


def dump(value: Any) -> bytes:
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    return text.encode(errors="backslashreplace")


def child(pointer: str, key: str | int) -> str:
    return f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"


def select(value: Any, pointer: str) -> Any:
    """The part of a value that a JSON pointer names. Raises `LookupError` if there is none."""
    for part in pointer.split("/")[1:]:
        if isinstance(value, dict):
            value = value[part.replace("~1", "/").replace("~0", "~")]
        elif isinstance(value, list) and re.fullmatch("0|[1-9][0-9]{0,8}", part):
            value = value[int(part)]
        else:
            raise LookupError(part)
    return value


class _Object(dict[str, Any]):
    """A JSON object that remembers its repeated keys."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__()
        self.repeated = []
        for key, value in pairs:
            if key in self:
                self.repeated.append(key)
            self[key] = value


@frozen
class _Inexact:
    """Stands for a number that a double cannot hold exactly."""

    text: str


def _number(text: str) -> int | float | _Inexact:
    """A number as JavaScript holds it: 1.0 is 1, and -0 is not 0."""
    number = float(text)
    try:
        if abs(number) >= 2**53 or Decimal(repr(number)) != Decimal(text):
            return _Inexact(text)
    except InvalidOperation:
        return _Inexact(text)
    negative_zero = number == 0 and math.copysign(1, number) < 0
    return int(number) if number.is_integer() and not negative_zero else number


def _faults(value: Any, at: str, depth: int) -> Iterator[tuple[str, str, str]]:
    """The code, pointer and message of each fault in a parsed value."""
    match value:
        case _Inexact(text):
            yield "invalid-number", at, f"{text[:40]} is not a number that a double holds exactly."
        case str() if _SURROGATE.search(value):
            yield "invalid-utf8", at, f"This text is not valid UTF-8. {NO_REPAIR}"
        case list() | _Object() if depth > MAX_DEPTH:
            yield "limit-exceeded", at, _TOO_DEEP
        case list():
            for index, item in enumerate(value):
                yield from _faults(item, f"{at}/{index}", depth + 1)
        case _Object():
            yield from _member_faults(value, at, depth)


def _member_faults(value: _Object, at: str, depth: int) -> Iterator[tuple[str, str, str]]:
    for key in value.repeated:
        yield "duplicate-key", child(at, key), "This key appears twice. Keep one of them."
    for key, item in value.items():
        for part in (key, item):
            if not (isinstance(part, str) and part.isascii()):  # most are, and have no fault
                yield from _faults(part, child(at, key), depth + 1)
