"""A small language for record shapes, and the one walk that checks a value against a shape.

A dict is a closed object whose keys come in that order; a set is a choice of strings.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any

from attrs import Factory, define, frozen

from rolebound.roles.spec.records.strict_json import Finding, child

Shape = Any


@frozen
class Leaf:
    code: str
    wanted: str
    holds: Callable[[Any], object]


@frozen
class Items:
    item: Shape
    at_least: int = 0
    unique: tuple[str, ...] = ()
    """Keys that no two items may share. The empty key is the whole item."""


@frozen
class Ref:
    """A link to a record of one of these kinds; with none, to any file."""

    kinds: tuple[str, ...] = ()
    sized: bool = False


@frozen
class Variant:
    key: str
    shapes: Mapping[str, Mapping[str, Shape]]


@frozen
class Table:
    """An object with any identifiers for keys."""

    value: Shape


@frozen
class Nullable:
    shape: Shape


@frozen
class Omissible:
    shape: Shape


@frozen
class Link:
    """One Ref, as a record holds it."""

    pointer: str
    path: str
    sha256: str | None = None
    size: int | None = None
    kinds: tuple[str, ...] = ()


def is_path(value: Any) -> bool:
    if not isinstance(value, str) or re.search(r"[\\\0\ud800-\udfff]|^[A-Za-z]:(?!/)", value):
        return False
    return not {"", ".", ".."} & set(value.removeprefix("/").split("/"))


def _matches(pattern: str) -> Callable[[Any], object]:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value)


def _is_time(value: Any) -> bool:
    try:
        return bool(datetime.strptime(value, "%Y-%m-%dT%H:%M:%SZ").isoformat() + "Z" == value)
    except (TypeError, ValueError):
        return False


ANY = Leaf("invalid-type", "JSON", lambda _: True)
STRING = Leaf("invalid-type", "a string", lambda v: isinstance(v, str))
TEXT = Leaf("invalid-type", "a string that is not empty", lambda v: isinstance(v, str) and v)
ID = Leaf("invalid-identifier", "an id like step-1 (80 at most)", _matches("[a-z][a-z0-9-]{0,79}"))
COUNT = Leaf("invalid-integer", "a whole number from 0", lambda v: type(v) is int and v >= 0)
REVISION = Leaf("invalid-integer", "a whole number from 1", lambda v: type(v) is int and v >= 1)
DIGEST = Leaf("invalid-digest", "64 lowercase hex digits", _matches("[0-9a-f]{64}"))
PATH = Leaf("invalid-path", "a path with / and no empty, . or .. part", is_path)
FOLDER = Leaf("invalid-path", f". or {PATH.wanted}", lambda v: v == "." or is_path(v))
TIME = Leaf("invalid-timestamp", "a time like 2026-01-31T12:00:00Z", _is_time)
TOLERANCE = Leaf(
    "invalid-number",
    "a number from 0, or one written as a string",
    lambda v: (
        v >= 0
        if type(v) in (int, float)
        else _matches(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")(v)
    ),
)


@define
class Walk:
    """Collects the findings and the links of one file. In a draft, any value may be null."""

    path: str
    draft: bool = False
    findings: list[Finding] = Factory(list)
    links: list[Link] = Factory(list)

    def fault(self, code: str, at: str, message: str) -> None:
        self.findings.append(Finding(code, self.path, at, message))

    def check(self, value: Any, shape: Shape, at: str) -> None:
        if value is None and (self.draft or isinstance(shape, Nullable)):
            return
        match shape:
            case Nullable() | Omissible():
                self.check(value, shape.shape, at)
            case Leaf():
                self._leaf(value, shape, at)
            case set():
                self._choice(value, shape, at)
            case Items():
                self._items(value, shape, at)
            case _:
                self._mapping(value, shape, at)

    def _leaf(self, value: Any, shape: Leaf, at: str) -> None:
        if not shape.holds(value):
            self.fault(shape.code, at, f"Expected {shape.wanted}, found {value!r:.80}.")

    def _choice(self, value: Any, choices: set[str], at: str) -> None:
        if not isinstance(value, str) or value not in choices:
            wanted = ", ".join(sorted(choices))
            self.fault("invalid-enumeration", at, f"Expected one of {wanted}: {value!r:.80}.")

    def _mapping(self, value: Any, shape: Shape, at: str) -> None:
        """Check against any of the shapes that JSON writes as an object."""
        if not isinstance(value, dict):
            self.fault("invalid-type", at, f"Expected an object, found {value!r:.80}.")
        elif isinstance(shape, Ref):
            self._ref(value, shape, at)
        elif isinstance(shape, Variant):
            self._variant(value, shape, at)
        elif isinstance(shape, Table):
            for key, item in value.items():
                self.check(key, ID, child(at, key))
                self.check(item, shape.value, child(at, key))
        else:
            self._object(value, shape, at)

    def _object(self, value: dict[str, Any], shape: Mapping[str, Shape], at: str) -> None:
        self._keys(value, shape, at)
        for key, inner in shape.items():
            if key in value:
                self.check(value[key], inner, f"{at}/{key}")
            elif not isinstance(inner, Omissible):
                self.fault("missing-field", f"{at}/{key}", "This key is required.")

    def _keys(self, value: dict[str, Any], shape: Mapping[str, Shape], at: str) -> None:
        for key in value:
            if key not in shape:
                self.fault("unknown-field", child(at, key), "The format has no such key.")
        order = [key for key in shape if key in value]
        if order != [key for key in value if key in shape]:
            self.fault("invalid-field-order", at, f"Keys must come in order: {', '.join(order)}.")

    def _items(self, value: Any, shape: Items, at: str) -> None:
        if not isinstance(value, list):
            return self.fault("invalid-type", at, f"Expected an array, found {value!r:.80}.")
        if len(value) < shape.at_least:
            self.fault("empty-value", at, "Expected at least one item.")
        for index, item in enumerate(value):
            self.check(item, shape.item, f"{at}/{index}")
        for key in shape.unique:
            for index in _repeats(value, key):
                self.fault("duplicate-value", f"{at}/{index}", f"This {key or 'item'} is repeated.")
        return None

    def _ref(self, value: dict[str, Any], shape: Ref, at: str) -> None:
        size = {"size_bytes": COUNT} if shape.sized else {}
        self._object(value, {"path": PATH, "sha256": DIGEST, **size}, at)
        path, digest = value.get("path"), value.get("sha256")
        if isinstance(path, str) and is_path(path) and DIGEST.holds(digest):
            self.links.append(Link(at, path, digest, value.get("size_bytes"), shape.kinds))

    def _variant(self, value: dict[str, Any], shape: Variant, at: str) -> None:
        name = value.get(shape.key)
        if isinstance(name, str) and name in shape.shapes:
            self._object(value, {shape.key: {name}, **shape.shapes[name]}, at)
        else:
            self.check(name, set(shape.shapes), f"{at}/{shape.key}")


def _repeats(items: list[Any], key: str) -> Iterator[int]:
    seen = set()
    for index, item in enumerate(items):
        value = item.get(key) if key and isinstance(item, dict) else item
        if value is not None and repr(value) in seen:
            yield index
        seen.add(repr(value))
