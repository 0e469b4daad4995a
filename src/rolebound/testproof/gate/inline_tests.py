"""Putting the tests of one version of a Rust file among the code of another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rolebound.runners.languages._reader import field, parse, text
from rolebound.runners.languages.rust import GRAMMAR, Item, doc_tests, items

if TYPE_CHECKING:
    from tree_sitter import Node

_CONTAINERS = ("mod_item", "impl_item", "trait_item")


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: bytes = b""


def graft_rust(code: bytes, gate: bytes) -> bytes:
    """`code`, with the items for tests and the doc tests that `gate` has.

    Syntax that the grammar does not know spoils only the item that it is in.
    """
    try:
        ours, theirs = parse(GRAMMAR, code), parse(GRAMMAR, gate)
    except ImportError:
        return gate if b"test]" in gate else code
    edits = _Graft(code, gate).block(ours, theirs, len(code))
    for start, end, replacement in sorted(edits, reverse=True):
        code = code[:start] + replacement + code[end:]
    return code


class _Graft(NamedTuple):
    code: bytes
    gate: bytes

    def block(self, ours: Node, theirs: Node | None, end: int) -> Iterator[_Edit]:
        """The edits for a file or a pair of braces. What it lacks is added at `end`."""
        own, wanted = _by_name(ours), _by_name(theirs)
        for key, item in own.items():
            yield from self._item(item, wanted.get(key))
        lost = [item for key, item in wanted.items() if key not in own and item.is_for_tests]
        if lost:
            yield _Edit(end, end, b"".join(b"\n%b\n" % _source(self.gate, item) for item in lost))
        first = ours.start_byte + (ours.parent is not None)
        yield from _documentation(_inner_comments(ours), _inner_comments(theirs), first)

    def _item(self, item: Item, other: Item | None) -> Iterator[_Edit]:
        if item.is_for_tests:
            wanted = _source(self.gate, other) if other else b""
            if wanted != _source(self.code, item):
                yield _Edit(_start(item), item.node.end_byte, wanted)
            return
        if other:
            yield from _documentation(item.before, other.before, _start(item))
        if item.node.type in _CONTAINERS and (body := field(item.node, "body")):
            yield from self.block(body, other and field(other.node, "body"), body.end_byte - 1)


def _by_name(block: Node | None) -> dict[object, Item]:
    """Each item, under a key that it also has in another version of the block."""
    seen: Counter[object] = Counter()
    found: dict[object, Item] = {}
    for item in items(block):
        key = (item.node.type, item.name, text(field(item.node, "trait")), item.is_for_tests)
        seen[key] += 1
        found[key, seen[key]] = item
    return found


def _documentation(ours: Sequence[Node], theirs: Sequence[Node], at: int) -> Iterator[_Edit]:
    """Take their comments if those hold examples, and ours hold others."""
    own, wanted = ([node for node in nodes if field(node, "doc")] for nodes in (ours, theirs))
    if doc_tests(wanted) not in ([], doc_tests(own)):
        yield from (_Edit(node.start_byte, node.end_byte) for node in own)
        yield _Edit(at, at, "".join(f"{text(node).rstrip()}\n" for node in wanted).encode())


def _inner_comments(block: Node | None) -> list[Node]:
    return [node for node in block.children if field(node, "inner")] if block else []


def _start(item: Item) -> int:
    """Where it starts, with its attributes and its documentation but no plain comment."""
    own = [node for node in item.before if not node.is_extra or field(node, "doc")]
    return [*own, item.node][0].start_byte


def _source(data: bytes, item: Item) -> bytes:
    return data[_start(item) : item.node.end_byte]
