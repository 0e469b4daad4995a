"""Where the tests are in a source file.

The library's own readers are not used, so that a test which they miss can still be tampered with.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from pathlib import PurePosixPath

import tree_sitter_go
import tree_sitter_rust
import tree_sitter_typescript
from attrs import frozen
from tree_sitter import Language, Node, Parser

LANGUAGES = {
    ".py": "python",
    ".go": "go",
    ".rs": "rust",
    **dict.fromkeys([".js", ".mjs", ".cjs", ".ts"], "javascript"),
}
SUFFIXES = tuple(LANGUAGES)
_GRAMMARS = {
    "go": tree_sitter_go.language,
    "rust": tree_sitter_rust.language,
    "javascript": tree_sitter_typescript.language_typescript,
}


@frozen
class Case:
    """One test as it is written. Its text is `head + body + tail`, from the offset `start`."""

    path: str
    name: str
    start: int
    lines: range
    head: str
    body: str
    tail: str

    @property
    def text(self) -> str:
        return self.head + self.body + self.tail

    @property
    def span(self) -> range:
        return range(self.start, self.start + len(self.text))


def language(path: str) -> str:
    return LANGUAGES[PurePosixPath(path).suffix]


def cases(path: str, text: str) -> list[Case]:
    data = text.encode()
    found = []
    for name, *offsets in _FINDERS[language(path)](data):
        start, opening, closing, end = (len(data[:offset].decode()) for offset in offsets)
        lines = range(text.count("\n", 0, start) + 1, text.count("\n", 0, end - 1) + 2)
        parts = text[start:opening], text[opening:closing], text[closing:end]
        found.append(Case(path, name, start, lines, *parts))
    return found


def rewrite(text: str, tests: Iterable[Case], change: Callable[[Case], str]) -> str:
    for test in sorted(tests, key=lambda test: -test.start):
        text = text[: test.start] + change(test) + text[test.span.stop :]
    return text


# A finder gives each test's name, and the byte offsets of its start, its body's ends and its end.
Found = Iterator[tuple[str, int, int, int, int]]


def _python(data: bytes) -> Found:
    starts = [0, 0, *accumulate(map(len, data.splitlines(keepends=True)))]
    try:
        nodes = list(ast.walk(ast.parse(data)))
    except SyntaxError:
        return
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
            first = min(part.lineno for part in [node, *node.decorator_list])
            end = starts[node.end_lineno + 1]
            yield node.name, starts[first], starts[node.body[0].lineno], end, end


def _go(data: bytes) -> Found:
    for node in _nodes("go", data, "function_declaration"):
        if (name := _field(node, "name")).startswith("Test") and name != "TestMain":
            yield _braced(name, node, node.child_by_field_name("body"), node)


def _rust(data: bytes) -> Found:
    for node in _nodes("rust", data, "function_item"):
        first = node
        while first.prev_sibling and first.prev_sibling.type == "attribute_item":
            first = first.prev_sibling
        if b"#[test]" in data[first.start_byte : node.start_byte]:
            yield _braced(_field(node, "name"), first, node.child_by_field_name("body"), node)


def _javascript(data: bytes) -> Found:
    for node in _nodes("javascript", data, "call_expression"):
        arguments = node.child_by_field_name("arguments").named_children
        is_test = re.match(r"(it|test)($|\.each\b)", _field(node, "function"))
        if is_test and len(arguments) > 1 and node.parent.type == "expression_statement":
            body = arguments[-1].child_by_field_name("body")
            if body and body.type == "statement_block":
                yield _braced(arguments[0].text.decode()[1:-1], node.parent, body, node.parent)


_FINDERS = {"python": _python, "go": _go, "rust": _rust, "javascript": _javascript}


def _nodes(grammar: str, data: bytes, kind: str) -> Iterator[Node]:
    waiting = [Parser(Language(_GRAMMARS[grammar]())).parse(data).root_node]
    while waiting:
        node = waiting.pop()
        waiting.extend(reversed(node.named_children))
        if node.type == kind:
            yield node


def _field(node: Node, name: str) -> str:
    return node.child_by_field_name(name).text.decode()


def _braced(name: str, first: Node, body: Node, last: Node) -> tuple[str, int, int, int, int]:
    return name, first.start_byte, body.start_byte + 1, body.end_byte - 1, last.end_byte
