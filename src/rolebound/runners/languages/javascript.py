"""JavaScript and TypeScript, with the tests of Jest, Vitest, Mocha, node:test and their kin."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from attrs import evolve

from rolebound.runners.languages._javascript_checks import CONTEXT, FUNCTIONS, Checks
from rolebound.runners.languages._module import SETUP, Language
from rolebound.runners.languages._reader import Chain, descendants, field, kinds, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

IN_SOURCE = "import.meta.vitest"
"""What marks a source file that has tests inside."""

_TESTS = kinds("it test specify xit xtest xspecify fit")
_GROUPS = kinds("describe context suite xdescribe xcontext fdescribe")
_HOOKS = kinds("before after beforeEach afterEach beforeAll afterAll setup teardown")
_MUTES = kinds("skip todo failing fails")
_MODIFIERS = _MUTES | kinds("only each for concurrent sequential serial skipIf runIf shuffle")
_LOADERS = kinds("require import mock doMock requireActual importActual resolve")
_PLACEHOLDER = re.compile(r"%[sdifjoOp#$]|\$(?!\{)[\w#]+(?:\.\w+)*")

_DECLARATIONS = kinds("lexical_declaration variable_declaration")
_NAMED = kinds("function_declaration generator_function_declaration enum_declaration")
_TYPES = kinds(
    """type_annotation type_arguments type_parameters type_alias_declaration interface_declaration
    implements_clause type_predicate_annotation asserts_annotation ambient_declaration
    function_signature"""
)
_CASTS = kinds("as_expression satisfies_expression non_null_expression parenthesized_expression")
# These are always spelt within brackets, so that those which a formatter adds make no difference.
_GROUPED = kinds(
    """binary_expression ternary_expression unary_expression await_expression yield_expression
    assignment_expression sequence_expression arrow_function new_expression"""
)


class _Scope(NamedTuple):
    prefix: str = ""
    muted: bool = False
    tables: tuple[Node, ...] = ()
    """What the loops around a test go through."""


class _JavaScript(Checks):
    # The second reads most of Flow's types.
    grammars: ClassVar[Sequence[str]] = (
        "tree_sitter_javascript:language",
        "tree_sitter_typescript:language_tsx",
    )
    directive = r"(?s).*@(jest|vitest)-environment"

    def spelling(self, node: Node) -> Sequence[Node | str]:
        kind = node.type
        if self._is_only_a_type(node):
            return []
        if kind in _CASTS or kind == "type_assertion":
            return parts(node)[-1:] if kind == "type_assertion" else parts(node)[:1]
        if kind in self.strings:
            return node.children if _is_template(node) else [repr(self.string(node))]
        if kind in ("formal_parameters", "optional_parameter", "named_imports"):
            return parts(node)
        if kind in _GROUPED:
            return ["(", *node.children, ")"]
        if kind in ("expression_statement", "return_statement"):
            return [*node.children, ";"]
        return [" ".join(text(node).split())] if kind == "jsx_text" else super().spelling(node)

    def _is_only_a_type(self, node: Node) -> bool:
        return node.type in (";", "empty_statement")

    def imports(self, node: Node) -> Iterable[str]:
        if node.type in ("import_statement", "export_statement", "import_require_clause"):
            source = field(node, "source")
            return [self.string(source)] if source else []
        if node.type == "call_expression":
            *owner, last = self.chain(node)
            is_loader = not owner or owner[0].name in ("jest", "vi", "require")
            if last.name in _LOADERS and is_loader and (owner or last.name != "resolve"):
                return [
                    self.string(a) for a in (last.arguments or ())[:1] if a.type in self.strings
                ]
        return []

    def binds(self, statement: Node) -> Mapping[str, str]:
        if statement.type == "import_statement":
            return dict(self._imported(statement))
        declarators = parts(statement) if statement.type in _DECLARATIONS else []
        required = [dict(self._required(declarator)) for declarator in declarators]
        return {k: v for each in required for k, v in each.items()} if all(required) else {}

    def _imported(self, statement: Node) -> Iterator[tuple[str, str]]:
        nodes = list(descendants(statement))
        module = next((name for node in nodes for name in self.imports(node)), "")
        for node in nodes:
            if node.type == "import_specifier":
                name = text(field(node, "name"))
                yield text(field(node, "alias")) or name, f"{module}.{name}"
            elif (
                node.type == "identifier" and node.parent and node.parent.type != "import_specifier"
            ):
                yield text(node), module

    def _required(self, declarator: Node) -> Iterator[tuple[str, str]]:
        """For `a = require("m")`, `a = require("m").b` and `{a, b: c} = require("m")`."""
        target, value = field(declarator, "name"), field(declarator, "value")
        chain = self.chain(value) if value else ()
        if not target or not chain or chain[0].name != "require" or not chain[0].arguments:
            return
        if any(link.arguments is not None for link in chain[1:]):
            return
        module = ".".join([self.string(chain[0].arguments[0]), *(link.name for link in chain[1:])])
        if target.type == "identifier":
            yield text(target), module
        for part in parts(target):
            yield text(field(part, "value") or part), f"{module}.{text(field(part, 'key') or part)}"

    def define_all(self) -> None:
        self._statements(self.root, _Scope())

    def _statements(self, block: Node, scope: _Scope) -> None:
        for statement in parts(block):
            if not self.binds(statement):
                self._statement(statement, scope)
            scope = scope._replace(muted=scope.muted or bool(self.ending(statement)))

    def _statement(self, node: Node, scope: _Scope) -> None:
        if node.type == "export_statement":
            node = field(node, "declaration") or node
        holds_tests = self._search(node, scope)
        if node.type in ("class_declaration", "abstract_class_declaration"):
            self._class(node, scope)
        elif holds_tests:
            return
        elif values := list(_values(node)):
            for name, code in values:
                self.add(scope.prefix + name, self.define(code))
        elif self.tokens([node]) and not self.ending(node):
            self.add(scope.prefix + SETUP, self.define([node], is_hook=True))

    def _class(self, node: Node, scope: _Scope) -> None:
        name = scope.prefix + text(field(node, "name"))
        heritage = [part for part in parts(node) if part.type == "class_heritage"]
        bases = tuple(
            base for part in heritage for base in re.findall(r"extends (\w+)", text(part))
        )
        self.add(name, self.define(heritage, bases=bases))
        for member in parts(field(node, "body")):
            own = text(field(member, "name") or field(member, "property"))
            self.add(f"{name}::{own}", self.define([member]))

    def _search(self, node: Node, scope: _Scope) -> bool:
        """Define the tests and groups within a node, and say whether there were any."""
        if node.type == "call_expression":
            chain = self.chain(node)
            if kind := self._kind(chain):
                (self._test if kind == "test" else self._group)(chain, scope)
                return True
            if chain[-1].name in ("forEach", "map") and (callee := field(node, "function")):
                scope = scope._replace(tables=(*scope.tables, callee))
        elif node.type in ("for_in_statement", "for_statement"):
            scope = scope._replace(tables=(*scope.tables, *parts(node)[:-1]))
        elif node.type in self.branches and self.only_branch(node) == []:
            scope = scope._replace(muted=True)
        elif node.type == "statement_block":
            holds_tests = any(self._tests_in(node))
            if holds_tests:
                self._statements(node, scope)
            return holds_tests
        return sum(self._search(part, scope) for part in parts(node)) > 0

    def _tests_in(self, node: Node) -> Iterator[Node]:
        """The outermost tests and groups within a node."""
        for part in parts(node):
            if part.type == "call_expression" and self._kind(self.chain(part)):
                yield part
            else:
                yield from self._tests_in(part)

    def _kind(self, chain: Chain) -> str:
        """Whether a call makes a "test" or a "group". Otherwise ""."""
        names = [link.name for link in chain if link.name]
        arguments = chain[-1].arguments
        if not arguments or not chain[0].name or chain[-1].name in ("each", "for", "skipIf"):
            return ""
        if names[1:2] and names[1] in ("test", "describe") and CONTEXT.fullmatch(names[0]):
            names = names[1:] if len(arguments) > 1 else [""]
        if self._is_wrapped_test(chain):
            return "test"
        if not _MODIFIERS.issuperset(names[1:]) or self.truth(arguments[0]) is not None:
            return ""
        if names[0] in _GROUPS:
            return "group" if _callback(arguments) else ""
        is_titled = arguments[0].type in self.strings or _callback(arguments) is not None
        return "test" if names[0] in _TESTS and is_titled else ""

    def _is_wrapped_test(self, chain: Chain) -> bool:
        """Whether it is a project's own kind of test, such as `withClock("adds up", () => …)`."""
        title, *rest = chain[-1].arguments or ()
        if not rest or title.type not in self.strings or " " not in text(title):
            return False
        is_known = any(link.name in _TESTS | _GROUPS | _HOOKS for link in chain)
        if is_known or chain[0].name not in self.bindings or rest[-1].type not in FUNCTIONS:
            return False
        return not any(self._tests_in(rest[-1])) and self.tally(rest[-1:]).assertions > 0

    def _group(self, chain: Chain, scope: _Scope) -> None:
        callback = _callback(chain[-1].arguments or ())
        body = field(callback, "body") if callback else None
        muted = scope.muted or self._is_muted(chain) or self._hook_skips(body)
        prefix = f"{scope.prefix}{self._title(chain)}::"
        inner = _Scope(prefix, muted, (*scope.tables, *_tables(chain)))
        if body:
            (self._statements if body.type == "statement_block" else self._statement)(body, inner)

    def _hook_skips(self, body: Node | None) -> bool:
        calls = (self.chain(call) for statement in parts(body) for call in parts(statement)[:1])
        hooks = (_callback(c[0].arguments or ()) for c in calls if c and c[0].name in _HOOKS)
        bodies = (field(hook, "body") for hook in hooks if hook)
        return any(self.ending(each) == "skip" for each in bodies if each)

    def _test(self, chain: Chain, scope: _Scope) -> None:
        arguments = chain[-1].arguments or ()
        callback = _callback(arguments)
        given = arguments if callback == arguments[0] else arguments[1:]
        code = [*scope.tables, *_tables(chain), *given]
        muted = scope.muted or self._is_muted(chain) or not given
        body = field(callback, "body") if callback else None
        if body is None:  # Its function is defined elsewhere, or made by a call.
            test = self.define(given, skipped=muted, is_test=True)
            self.add(scope.prefix + self._title(chain), evolve(test, tokens=self.tokens(code)))
            return
        test = self.define(code, body, skipped=muted, is_test=True)
        name = self.add(scope.prefix + self._title(chain), test)
        if subtests := list(self._tests_in(body)):
            self.add(f"{name}::{SETUP}", self.define(code, body, without=subtests, is_hook=True))
            for subtest in subtests:
                self._search(subtest, _Scope(f"{name}::", test.skipped))

    def _is_muted(self, chain: Chain) -> bool:
        for name, arguments in chain:
            condition = self.truth(arguments[0]) if arguments else None
            if name in _MUTES or (name, condition) in (("skipIf", True), ("runIf", False)):
                return True
        options = (each for each in chain[-1].arguments or () if each.type == "object")
        pairs = ((field(p, "key"), field(p, "value")) for each in options for p in parts(each))
        return chain[0].name.startswith("x") or any(
            text(key) in _MUTES and value and (self.truth(value) or value.type in self.strings)
            for key, value in pairs
        )

    def _title(self, chain: Chain) -> str:
        title = self._words((chain[-1].arguments or ())[0])
        if any(link.name in ("each", "for") for link in chain):
            return _PLACEHOLDER.sub(r"${\g<0>}", title).replace("%%", "%")
        return title

    def _words(self, node: Node) -> str:
        if node.type in FUNCTIONS:
            return text(field(node, "name")) or "<anonymous>"
        if node.type == "binary_expression" and text(field(node, "operator")) == "+":
            return "".join(map(self._words, parts(node)))
        if node.type in self.strings:
            return "".join(map(self._words, parts(node)))
        if node.type == "string_fragment":
            return text(node)
        if node.type == "escape_sequence":
            return text(node).encode().decode("unicode_escape" if _is_code(node) else "utf-8")[-1:]
        return "${" + re.sub(r"[${}:]", "", text(node)) + "}"


class _TypeScript(_JavaScript):
    grammars = ("tree_sitter_typescript:language_typescript",)

    def _is_only_a_type(self, node: Node) -> bool:
        if self._tests_types:
            return super()._is_only_a_type(node)
        if node.type == "export_statement":
            return any(part.type in _TYPES for part in parts(node))
        if node.type in ("import_statement", "import_specifier"):
            names = {text(each) for each in descendants(node) if each.type == "identifier"}
            is_marked = any(child.type == "type" for child in node.children)
            return is_marked or (bool(names) and names <= self._type_names)
        return node.type in _TYPES or super()._is_only_a_type(node)

    @cached_property
    def _tests_types(self) -> bool:
        return bool(re.search(r"\b(expect|assert)Type|@ts-expect-error", text(self.root)))

    @cached_property
    def _type_names(self) -> set[str]:
        """Those used only as types. The compiler drops their imports."""
        code = (part for part in parts(self.root) if part.type != "import_statement")
        names = [node for part in code for node in descendants(part) if "identifier" in node.type]
        values = {text(name) for name in names if name.type != "type_identifier"}
        return set(map(text, names)) - values


class _Tsx(_TypeScript):
    grammars = ("tree_sitter_typescript:language_tsx",)


def _is_code(escape: Node) -> bool:
    return bool(re.fullmatch(r"\\([nrt]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})", text(escape)))


def inline_tests(data: bytes) -> list[tuple[int, int]]:
    """Where a source file has Vitest's `if (import.meta.vitest) {…}` blocks."""
    root = _JavaScript.tree(data) or _TypeScript.tree(data)
    if root is None:
        raise ValueError("it cannot be parsed")
    return [node.byte_range for node in parts(root) if IN_SOURCE in text(field(node, "condition"))]


def _is_template(node: Node) -> bool:
    return any(part.type == "template_substitution" for part in parts(node))


def _callback(arguments: Sequence[Node]) -> Node | None:
    return next((each for each in reversed(arguments) if each.type in FUNCTIONS), None)


def _tables(chain: Chain) -> list[Node]:
    return [argument for link in chain[:-1] for argument in link.arguments or ()]


def _values(node: Node) -> Iterator[tuple[str, list[Node]]]:
    """The names that a statement defines or exports, each with its code."""
    if node.type in _NAMED:
        yield text(field(node, "name")), parts(node)[1:]
    for declarator in parts(node) if node.type in _DECLARATIONS else ():
        target, *code = parts(declarator)
        names = (each for each in descendants(target) if re.search("identifier(_pat|$)", each.type))
        yield from ((text(name), code) for name in names)
    assignment = parts(node)[0] if node.type == "expression_statement" else node
    if assignment.type == "assignment_expression":
        yield from _exports(*parts(assignment))


def _exports(target: Node, value: Node) -> Iterator[tuple[str, list[Node]]]:
    if re.fullmatch(r"(module\.)?exports\.\w+", text(target)):
        yield text(field(target, "property")), [value]
    elif text(target) == "module.exports" and value.type == "object":
        for member in parts(value):
            yield text(field(member, "key") or field(member, "name") or member), [member]


JAVASCRIPT = (
    Language((".js", ".cjs", ".mjs", ".jsx"), _JavaScript.read),
    Language((".ts", ".cts", ".mts"), _TypeScript.read),
    Language((".tsx",), _Tsx.read),
)
