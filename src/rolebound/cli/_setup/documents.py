"""JSON and TOML text that is edited in place, so that comments and layout stay as they are."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import tomlkit

from rolebound.cli._command import UsageError
from rolebound.cli._input import Table, from_json, from_toml
from rolebound.runners.languages._reader import descendants, parse

if TYPE_CHECKING:
    from tree_sitter import Node

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

_LONGEST_ON_ONE_LINE = 70


class Document:
    """A file's text. It is empty if there is no file, and again once nothing is left in it."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text

    def get(self, place: Place) -> Any:
        """The value, or None if there is none.

        Raises:
            UsageError: The text cannot be read, or has another kind of value on the way there.
        """
        value: Any = self._load() if self.text.strip() else {}
        for depth, step in enumerate(place):
            if value is None:
                break
            if not isinstance(value, list if isinstance(step, int) else dict):
                wanted = "a list" if isinstance(step, int) else "an object"
                raise UsageError(f'In {self.name}, "{place[depth - 1]}" must be {wanted}.')
            value = dict(enumerate(value) if isinstance(value, list) else value).get(step)
        return value

    def items(self, place: Place) -> list[Any]:
        """The list there, which is empty if there is none."""
        self.get((*place, 0))  # It raises for anything else.
        return self.get(place) or []

    def set(self, place: Place, value: object) -> None:
        """Put a value there, with whatever is needed to hold it. An index past the end appends."""
        parent, step = place[:-1], place[-1]
        present, holder = self.get(place), self.get(parent)
        if holder is None:
            self.set(parent, [value] if isinstance(step, int) else {step: value})
        elif present != value or (value is None and step not in holder):
            self._put(place, value)

    def delete(self, place: Place) -> None:
        """Take a value out, with whatever held nothing else."""
        if self.get(place) is None:
            return
        self._cut(place)
        if not self._is_empty(place[:-1]):
            return
        if place[:-1]:
            self.delete(place[:-1])
        else:
            self.text = ""

    def _load(self) -> Table:
        raise NotImplementedError

    def _put(self, place: Place, value: object) -> None:
        raise NotImplementedError

    def _cut(self, place: Place) -> None:
        raise NotImplementedError

    def _is_empty(self, place: Place) -> bool:
        """Whether it holds no value, and no comment either."""
        raise NotImplementedError


class TOML(Document):
    def _load(self) -> Table:
        return from_toml(self.text, self.name)

    def _put(self, place: Place, value: object) -> None:
        document, expected = tomlkit.parse(self.text), self._load()
        is_long = isinstance(value, list) and len(str(value)) > _LONGEST_ON_ONE_LINE
        _descend(document, place[:-1])[place[-1]] = _multiline(value) if is_long else value
        _descend(expected, place[:-1])[place[-1]] = value
        self.text = document.as_string()
        # A new heading among dotted keys would capture the keys that follow it.
        if self._load() != expected:
            heading = ".".join(map(str, place[:-1]))
            raise UsageError(f"{self.name} cannot be edited safely. Give [{heading}] a heading.")

    def _cut(self, place: Place) -> None:
        document = tomlkit.parse(self.text)
        del _descend(document, place[:-1])[place[-1]]
        self.text = document.as_string()

    def _is_empty(self, place: Place) -> bool:
        return (
            self.get(place) == {}
            and not _descend(tomlkit.parse(self.text), place).as_string().strip()
        )


def _multiline(items: Any) -> object:
    array = tomlkit.array()
    array.extend(items)
    return array.multiline(True)


def _descend(value: Any, place: Place) -> Any:
    for step in place:
        value = value[step]
    return value


class JSON(Document):
    """Python's parser keeps no positions, so they come from JavaScript's, of which JSON is part."""

    def _load(self) -> Table:
        return from_json(self.text, self.name)

    def _put(self, place: Place, value: object) -> None:
        if not self.text.strip():
            self.text = "{}\n"
        container, step = self._node(place[:-1]), place[-1]
        if member := _member(container, step):
            old = _value(member)
            self._splice(old.start_byte, old.end_byte, self._format(value, self._margin(member)))
        else:
            self._append(container, "" if isinstance(step, int) else f"{json.dumps(step)}: ", value)

    def _append(self, container: Node, label: str, value: object) -> None:
        members, end = _members(container), container.children[-2].end_byte
        if not members:
            outer = self._margin(container)
            margin = outer + self._indent()
            closing = "" if "\n" in self._between(end, container.end_byte) else f"\n{outer}"
            self._splice(end, end, f"\n{margin}{label}{self._format(value, margin)}{closing}")
            return
        last = members[-1]
        if "\n" in self._between(container.start_byte, last.start_byte):
            margin = self._margin(last)
            addition = f"\n{margin}{label}{self._format(value, margin)}"
        else:
            addition, end = f" {label}{json.dumps(value)}", (_comma_after(last) or last).end_byte
        if _comma_after(last):
            self._splice(end, end, f"{addition},")
        else:
            self._splice(end, end, addition)
            self._splice(last.end_byte, last.end_byte, ",")

    def _cut(self, place: Place) -> None:
        container = self._node(place[:-1])
        member = _member(container, place[-1])
        assert member
        assert member.prev_sibling
        others = [other for other in _members(container) if other != member]
        comma = _comma_after(member) or (_comma_after(others[-1]) if others else None)
        # A comment that ends at the line's end must not swallow what follows the member.
        rest = self._between((_comma_after(member) or member).end_byte, container.end_byte)
        keeps_break = member.prev_sibling.type == "comment" and not rest.startswith("\n")
        spans = [
            (member.start_byte if keeps_break else member.prev_sibling.end_byte, member.end_byte)
        ]
        spans += [(comma.start_byte, comma.end_byte)] if comma else []
        for start, end in sorted(spans, reverse=True):
            self._splice(start, end, "")

    def _is_empty(self, place: Place) -> bool:
        if not place:
            return "".join(self.text.split()) == "{}"
        return not self._node(place).named_children

    def _tree(self) -> Node:
        return parse("tree_sitter_javascript:language", self._source())

    def _source(self) -> bytes:
        """In brackets, or the outer braces would be a block. Nodes' positions refer to this."""
        return f"({self.text}\n)".encode()

    def _node(self, place: Place) -> Node:
        node = next(node for node in descendants(self._tree()) if node.type == "object")
        for step in place:
            member = _member(node, step)
            assert member
            node = _value(member)
        return node

    def _between(self, start: int, end: int) -> str:
        return self._source()[start:end].decode()

    def _splice(self, start: int, end: int, text: str) -> None:
        data = self.text.encode()
        self.text = data[: start - 1].decode() + text + data[end - 1 :].decode()

    def _margin(self, node: Node) -> str:
        """The indent of the line that it starts on."""
        line = self._between(1, node.start_byte).rpartition("\n")[2]
        return line.removesuffix(line.lstrip())

    def _indent(self) -> str:
        found = re.search(r'\n([ \t]+)"', self.text)
        return found[1] if found else "  "

    def _format(self, value: object, margin: str) -> str:
        return json.dumps(value, indent=self._indent()).replace("\n", f"\n{margin}")


class JSONC(JSON):
    """JSON with comments and trailing commas."""

    def _load(self) -> Table:
        source = bytearray(self._source())
        for node in descendants(self._tree()):
            extras = [node] if node.type == "comment" else []
            if node.type in ("object", "array") and (members := _members(node)):
                extras += filter(None, [_comma_after(members[-1])])
            for extra in extras:  # Blanks keep the line numbers of an error right.
                span = slice(extra.start_byte, extra.end_byte)
                source[span] = re.sub(rb"[^\n]", b" ", source[span])
        text = source[1:-2].decode()
        return from_json(text, self.name)


def _members(container: Node) -> Sequence[Node]:
    return [child for child in container.named_children if child.type != "comment"]


def _member(container: Node, step: str | int) -> Node | None:
    """An item of an array, or a pair of an object."""
    for index, member in enumerate(_members(container)):
        if step == (index if isinstance(step, int) else json.loads(member.children[0].text or "")):
            return member
    return None


def _value(member: Node) -> Node:
    return member.child_by_field_name("value") or member


def _comma_after(member: Node) -> Node | None:
    following = member.next_sibling
    while following and following.type == "comment":
        following = following.next_sibling
    return following if following and following.type == "," else None
