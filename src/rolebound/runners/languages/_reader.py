"""Reading a file with tree-sitter. A language's subclass says what its nodes and idioms are."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from attrs import evolve

from rolebound.runners.languages._module import SHADOWED, Comment, Definition, Module
from rolebound.runners.languages._tally import Tally

if TYPE_CHECKING:
    from tree_sitter import Node


class Link(NamedTuple):
    """One step of a chain such as `expect(x).not.toBe(1)`.

    A chain that starts with some other expression has a first link with no name, which holds it.
    """

    name: str
    arguments: Sequence[Node] | None = None
    """None if it is not called."""


Chain = Sequence[Link]


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def parts(node: Node | None) -> list[Node]:
    """Its children, less punctuation and comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def descendants(node: Node) -> Iterator[Node]:
    """The node and all within it, in order."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def parse(grammar: str, data: bytes) -> Node:
    """`grammar` is "module:function". Raises ImportError if it is not installed."""
    from tree_sitter import Parser

    return Parser(_load(grammar)).parse(data).root_node


@cache
def _load(grammar: str) -> Any:
    from tree_sitter import Language

    module, _, function = grammar.partition(":")
    return Language(getattr(import_module(module), function)())


class Reader:
    """One file. The sets below hold the names that the grammar gives to kinds of node."""

    grammars: ClassVar[Sequence[str]]
    """They are tried in order."""
    strings: ClassVar[frozenset[str]]
    literals: ClassVar[frozenset[str]]
    blocks: ClassVar[frozenset[str]]
    exits: ClassVar[frozenset[str]] = kinds("return_statement break_statement continue_statement")
    branches: ClassVar[frozenset[str]] = kinds("if_statement while_statement")
    wrappers: ClassVar[frozenset[str]] = kinds("parenthesized_expression")
    """Those that mean what their first child means."""
    members: ClassVar[frozenset[str]] = kinds("")
    """Names that follow a dot."""
    directive: ClassVar[str] = "(?!)"
    """A regular expression for a comment that is code."""

    def __init__(self, root: Node) -> None:
        self.root = root
        self.definitions: dict[str, Definition] = {}
        self._helpers: dict[str, Definition] = {}
        self.bindings: dict[str, str] = {}
        self._binders = [node for node in parts(root) if self._note_bindings(node)]
        self._starts: list[int] = []
        self._tokens: list[str] = []
        self._names: list[str] = []
        self._split(root)

    @classmethod
    def read(cls, data: bytes) -> Module | None:
        """None if the file cannot be parsed, or its grammar is not installed."""
        try:
            root = cls.tree(data)
            return cls(root).module() if root else None
        except RecursionError:
            return None

    @classmethod
    def tree(cls, data: bytes) -> Node | None:
        try:
            roots = (parse(grammar, data) for grammar in cls.grammars)
            return next((root for root in roots if not root.has_error), None)
        except (ImportError, ValueError):  # The second is for a grammar of another version.
            return None

    def module(self) -> Module:
        self.define_all()
        nodes = list(descendants(self.root))
        comments = filter(self.is_comment, nodes)
        return Module(
            definitions=self._all_definitions(),
            tokens=self.tokens([self.root]),
            imports=tuple(dict.fromkeys(name for node in nodes for name in self.imports(node))),
            strings=tuple(self.string(node) for node in nodes if node.type in self.strings),
            comments=tuple(map(_comment, comments)),
            bindings=self.bindings,
            rest=self.tokens([self.root], without=self._binders),
        )

    # What each language says.

    def define_all(self) -> None:
        """Call `add` for each definition."""
        raise NotImplementedError

    def imports(self, node: Node) -> Iterable[str]:
        """What this very node imports."""
        raise NotImplementedError

    def binds(self, statement: Node) -> Mapping[str, str]:
        """The names that a statement at the top level imports, and what each stands for."""
        return {}

    def link(self, node: Node) -> tuple[Node | None, Link] | None:
        """For a name, a member or a call: what it belongs to, and its own step."""
        raise NotImplementedError

    def count(self, chain: Chain, found: Tally) -> None:
        """Note what a chain asserts and calls. Its arguments are visited afterwards."""
        raise NotImplementedError

    def skips(self, chain: Chain) -> bool:
        """Whether it is a call that skips the test."""
        return False

    def is_comment(self, node: Node) -> bool:
        return node.type.endswith("comment") and node.is_extra

    def spelling(self, node: Node) -> Sequence[Node | str]:
        """What stands for a node among the tokens. It leaves out types and mere layout."""
        if node.is_extra:
            return [" ".join(text(node).split())] if re.match(self.directive, text(node)) else []
        if node.type in self.strings or not node.child_count:
            return [text(node)]
        return node.children

    def string(self, node: Node) -> str:
        """What a string literal says."""
        inside = re.sub(r"(?s)^\w*#*(\"\"\"|[\"'`])(.*)\1#*$", r"\2", text(node))
        return re.sub(r"\\([\\\"'`])", r"\1", inside)

    # Definitions.

    def add(self, name: str, definition: Definition) -> str:
        """Tests of one name are numbered, as runners number them. Other namesakes become one."""
        if not definition.is_test:
            earlier = self._helpers.get(name)
            self._helpers[name] = _joined(earlier, definition) if earlier else definition
            return name
        numbered, number = name, 1
        while numbered in self.definitions:
            number += 1
            numbered = f"{name} #{number}"
        self.definitions[numbered] = definition
        return numbered

    def define(
        self,
        code: Sequence[Node],
        body: Node | None = None,
        *,
        without: Sequence[Node] = (),
        skipped: bool = False,
        **flags: Any,
    ) -> Definition:
        """Define these nodes, less those `without`. If there is a `body`, only that runs."""
        found = Tally(skipped=skipped or bool(body and self.ending(body) == "skip"))
        if not found.skipped:
            self.visit_all([body] if body else code, found)
        uses = {self._names[at] for at in self._span(code, without)} - {""}
        tokens = self.tokens(code, without)
        edges = [edge for node in code for edge in node.byte_range] or [0]
        definition = found.definition(tokens, {*uses, *found.reaches})
        return evolve(definition, span=(min(edges), max(edges)), **flags)

    def tokens(self, code: Sequence[Node], without: Sequence[Node] = ()) -> tuple[str, ...]:
        return tuple(self._tokens[at] for at in self._span(code, without) if self._tokens[at])

    def _all_definitions(self) -> dict[str, Definition]:
        titles = {
            name[: end.start()] for name in self.definitions for end in re.finditer("::|$", name)
        }
        helpers = {
            name + SHADOWED if name in titles and helper.bases is None else name: helper
            for name, helper in self._helpers.items()
        }
        return helpers | self.definitions

    def _note_bindings(self, statement: Node) -> bool:
        bound = self.binds(statement)
        self.bindings.update(bound)
        return bool(bound)

    def _split(self, root: Node) -> None:
        waiting: list[tuple[Node, Node | str]] = [(root, root)]
        while waiting:
            owner, piece = waiting.pop()
            if isinstance(piece, str):
                self._emit(owner, piece)
            else:
                waiting += ((piece, part) for part in reversed(self.spelling(piece)))

    def _emit(self, owner: Node, token: str) -> None:
        if token in (")", "]", "}") and self._tokens[-1:] == [","]:
            self._tokens[-1] = ""  # A trailing comma is layout.
        self._starts.append(max([owner.start_byte, *self._starts[-1:]]))
        self._tokens.append(token)
        is_name = owner.type.endswith(("identifier", "constant"))
        self._names.append("." * (owner.type in self.members) + token if is_name else "")

    def _span(self, code: Sequence[Node], without: Sequence[Node]) -> list[int]:
        def within(nodes: Sequence[Node]) -> Iterator[int]:
            for node in nodes:
                first = bisect_left(self._starts, node.start_byte)
                yield from range(first, bisect_left(self._starts, node.end_byte))

        left_out = set(within(without))
        return [at for at in within(code) if at not in left_out]

    # The code that can run.

    def visit(self, node: Node, found: Tally) -> None:
        if chain := self.chain(node):
            self.visit_chain(chain, found)
        elif node.type in self.branches and (branch := self.only_branch(node)) is not None:
            self.visit_all(branch, found)
        elif node.type in self.blocks:
            for statement in parts(node):
                self.visit(statement, found)
                if self.ending(statement):
                    break
        else:
            self.visit_all(parts(node), found)

    def visit_all(self, nodes: Iterable[Node | None], found: Tally) -> None:
        for node in filter(None, nodes):
            self.visit(node, found)

    def visit_chain(self, chain: Chain, found: Tally) -> None:
        self.count(chain, found)
        for at, link in enumerate(chain):
            if link.name:
                found.reaches.append(mention(chain, at))
            self.visit_all(link.arguments or (), found)

    def visit_swallowed(self, nodes: Iterable[Node | None], found: Tally) -> None:
        """Code whose failure is caught still calls what it calls, but asserts nothing."""
        found.calls |= self.tally(nodes).calls

    def tally(self, nodes: Iterable[Node | None]) -> Tally:
        found = Tally()
        self.visit_all(nodes, found)
        return found

    def chain(self, node: Node) -> Chain:
        """Empty if the node is not a name, a member or a call."""
        links: list[Link] = []
        owner: Node | None = node
        while owner and (step := self.link(owner)):
            owner, link = step
            links.append(link)
        if owner and links:
            links.append(Link("", [owner]))
        return links[::-1]

    def ending(self, node: Node) -> Literal["", "exit", "skip"]:
        """How a statement always ends its block, if it does."""
        if node.type in self.exits:
            return "skip" if "skip" in map(self.ending, parts(node)) else "exit"
        if node.type in self.branches:
            inner = self.only_branch(node) or []
        elif node.type in self.blocks or node.type in ("expression_statement", "else_clause"):
            inner = parts(node)
        else:
            chain = self.chain(node)
            return "skip" if chain and self.skips(chain) else ""
        return next((ending for ending in map(self.ending, inner) if ending), "")

    def only_branch(self, node: Node) -> list[Node] | None:
        """None if the condition is a real one."""
        truth = self.truth(field(node, "condition"))
        if truth is None:
            return None
        if truth != node.type.startswith(("unless", "until")):
            branch = field(node, "consequence") or field(node, "body")
        else:
            branch = field(node, "alternative")
        return [branch] if branch else []

    def truth(self, node: Node | None) -> bool | None:
        """What a condition comes to whatever the code under test does, or None."""
        if node is None:
            return None
        if node.type in self.wrappers and parts(node):
            return self.truth(parts(node)[0])
        if node.type.startswith("unary") and text(node).startswith("!"):
            truth = self.truth(parts(node)[0])
            return None if truth is None else not truth
        if node.type.startswith("binary"):
            return self._binary_truth(node)
        return {"true": True, "1": True, "false": False, "0": False, "nil": False}.get(text(node))

    def _binary_truth(self, node: Node) -> bool | None:
        operator, sides = text(field(node, "operator")), parts(node)
        if operator in ("||", "&&"):
            decisive = operator == "||"
            return decisive if decisive in map(self.truth, sides) else None
        if operator in ("==", "===", "!=", "!==") and _alike(sides):
            return operator.startswith("=")
        return None

    def is_vain(self, arguments: Sequence[Node], *, compares: bool) -> bool:
        """Whether an assertion of these cannot fail. `compares` if it wants the first two equal."""
        if compares:
            return _alike(arguments[:2]) or self.are_literal(arguments[:2])
        holds = len(arguments) > 0 and self.truth(arguments[0]) is True
        return (holds and all(a.type in self.strings for a in arguments[1:])) or (
            self.are_literal(arguments) and self.truth(arguments[0]) is not False
        )

    def are_literal(self, nodes: Sequence[Node]) -> bool:
        return bool(nodes) and all(map(self._is_literal, nodes))

    def _is_literal(self, node: Node) -> bool:
        if node.type in self.strings:
            return not any(re.search("substitution|interpolation", p.type) for p in parts(node))
        if node.type.startswith(("binary", "unary", "parenthesized")):
            return self.are_literal(parts(node))
        return node.type in self.literals


def mention(chain: Chain, at: int) -> str:
    """A link's name, with a dot before it if it is a member of something other than the test."""
    is_own = at == 0 or (at == 1 and chain[0].name in ("this", "self", "super", "Self"))
    return chain[at].name if is_own else f".{chain[at].name}"


def is_equation(arguments: Sequence[Node]) -> bool:
    return bool(arguments) and text(field(arguments[0], "operator")) in ("==", "===")


def _alike(sides: Sequence[Node]) -> bool:
    """Two new objects are not, since comparing them tries their class's equality."""
    words = [text(side).split() for side in sides]
    return len(words) == 2 and words[0] == words[1] and words[0][:1] != ["new"]


def _comment(node: Node) -> Comment:
    said = (node.text or b"").rstrip(b"\r\n")
    return Comment(said.decode(errors="replace"), node.start_byte, node.start_byte + len(said))


def _joined(first: Definition, second: Definition) -> Definition:
    return evolve(
        first,
        tokens=first.tokens + second.tokens,
        assertions=first.assertions + second.assertions,
        exact=first.exact + second.exact,
        calls=first.calls | second.calls,
        uses=first.uses | second.uses,
        reaches=first.reaches + second.reaches,
        presumed=first.presumed + second.presumed,
        bases=second.bases if first.bases is None else first.bases,
    )
