"""Java, with the tests of JUnit and TestNG."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from rolebound.runners.languages._module import SETUP, Definition, Language
from rolebound.runners.languages._reader import (
    Chain,
    Link,
    Reader,
    field,
    is_equation,
    kinds,
    mention,
    parts,
    text,
)
from rolebound.runners.languages._tally import Tally, sounds_exact

if TYPE_CHECKING:
    from tree_sitter import Node

_CLASSES = kinds("class_declaration interface_declaration enum_declaration record_declaration")
_TESTS = kinds("Test ParameterizedTest RepeatedTest TestFactory TestTemplate Theory Property")
_HOOK = re.compile(r"(Before|After)(Each|All|Class|Method)?|(Class)?Rule|Parameters|setUp|tearDown")
_FLUENT = kinds("assertThat assertWithMessage then")
_DESCRIBES = kinds("as describedAs withFailMessage extracting that usingRecursiveComparison")
_TOOLS = re.compile(r"javax?\.|(org\.)?(junit|testng|mockito|assertj|hamcrest)\.")
_STANDARD = kinds(
    """Boolean Byte Character Double Exception Float IllegalArgumentException IllegalStateException
    Integer Long Math Object RuntimeException Short String StringBuilder System Thread"""
)
_METHODS = kinds("toString equals hashCode length size stream getMessage getClass isEmpty")


class _Java(Reader):
    grammars = ("tree_sitter_java:language",)
    strings = kinds("string_literal")
    literals = kinds(
        "true false null_literal decimal_integer_literal decimal_floating_point_literal"
    )
    blocks = kinds("block")

    def is_comment(self, node: Node) -> bool:
        return super().is_comment(node) or _is_suppression(node)

    def spelling(self, node: Node) -> Sequence[Node | str]:
        return [] if _is_suppression(node) else super().spelling(node)

    def imports(self, node: Node) -> Iterable[str]:
        return [text(parts(node)[0])] if node.type == "import_declaration" else []

    def binds(self, statement: Node) -> Mapping[str, str]:
        is_wild = statement.type == "import_declaration" and len(parts(statement)) > 1
        paths = self.imports(statement)
        return {f".{path}" if is_wild else path.rpartition(".")[2]: path for path in paths}

    def define_all(self) -> None:
        self._members(self.root, "", muted=False)

    def _members(self, body: Node | None, prefix: str, *, muted: bool) -> None:
        for node in parts(body):
            name = prefix + text(field(node, "name"))
            if node.type in _CLASSES:
                self._class(node, name, muted or _is_disabled(node))
            elif node.type in ("method_declaration", "constructor_declaration"):
                self.add(name, self._method(node, muted))
            elif node.type == "field_declaration":
                is_hook = any(map(_HOOK.fullmatch, _annotations(node)))
                for declarator in node.children_by_field_name("declarator"):
                    own = prefix + text(field(declarator, "name"))
                    self.add(own, self.define(parts(declarator)[1:], is_hook=is_hook))
            elif node.type in ("static_initializer", "block"):
                self.add(prefix + SETUP, self.define([node], is_hook=True))

    def _class(self, node: Node, name: str, muted: bool) -> None:
        heritage = f"{text(field(node, 'superclass'))} {text(field(node, 'interfaces'))}"
        bases = tuple(re.findall(r"\b[A-Z]\w*", re.sub(r"<.*?>", "", heritage)))
        self.add(name, self.define([*_annotations(node).values()], bases=bases))
        self._members(field(node, "body"), f"{name}::", muted=muted)

    def _method(self, node: Node, muted: bool) -> Definition:
        name, marks = text(field(node, "name")), _annotations(node)
        # JUnit 3 knows a test by its name.
        is_old_style = name.startswith("test") and bool(
            re.match(r"(@\w+\s+)*public\s+void\s+\w+\(\)", text(node))
        )
        is_test = is_old_style or not _TESTS.isdisjoint(marks)
        body = field(node, "body")
        method = self.define(
            [*marks.values(), *filter(None, [field(node, "parameters"), body])],
            body,
            skipped=is_test and (muted or _is_disabled(node)),
            is_test=is_test,
            is_hook=any(map(_HOOK.fullmatch, [name, *marks])),
        )
        # A method that supplies cases is named in a string, or has the test's own name.
        source = text(marks.get("MethodSource"))
        suppliers = re.findall(r'(\w+)"', source) or [name] * bool(source)
        expects = "expected" in text(marks.get("Test")) and not method.skipped
        return evolve(
            method, uses=method.uses.union(suppliers), assertions=method.assertions + expects
        )

    def link(self, node: Node) -> tuple[Node | None, Link] | None:
        match node.type:
            case "identifier" | "type_identifier" | "this" | "super":
                return None, Link(text(node))
            case "field_access":
                return field(node, "object"), Link(text(field(node, "field")))
            case "method_reference":
                return parts(node)[0], Link(text(node).rpartition("::")[2], [])
            case "method_invocation":
                name = text(field(node, "name"))
                return field(node, "object"), Link(name, parts(field(node, "arguments")))
            case "object_creation_expression":
                name = text(field(node, "type")).partition("<")[0].rpartition(".")[2]
                body = [part for part in parts(node) if part.type == "class_body"]
                return None, Link(name, [*parts(field(node, "arguments")), *body])
        return None

    def skips(self, chain: Chain) -> bool:
        name, arguments = chain[-1]
        truth = self.truth(arguments[0]) if arguments else None
        is_abort = name == "abort" and chain[0].name in ("abort", "Assumptions")
        return is_abort or (name, truth) in (("assumeTrue", False), ("assumeFalse", True))

    def visit(self, node: Node, found: Tally) -> None:
        if node.type.startswith("try_") and any(map(self._swallows, parts(node))):
            body = field(node, "body")
            self.visit_swallowed([body], found)
            self.visit_all((part for part in parts(node) if part != body), found)
            return
        if node.type == "throw_statement":
            found.check()
        elif node.type == "assert_statement" and not self.is_vain(parts(node), compares=False):
            found.check(exact=is_equation(parts(node)))
        super().visit(node, found)

    def _swallows(self, clause: Node) -> bool:
        if clause.type != "catch_clause":
            return False
        catches = re.search(r"\b(Throwable|Error|Assertion\w*Error)\b", text(parts(clause)[0]))
        return bool(catches) and not self.tally([clause]).assertions

    def count(self, chain: Chain, found: Tally) -> None:
        for at, (name, arguments) in enumerate(chain):
            if arguments is None or not name:
                continue
            if name in _FLUENT and len(arguments) == 1 and (at == 0 or name != "then"):
                self._count_fluent(arguments, chain[at + 1 :], found)
                return
            if name.startswith("assert"):
                compares = name in ("assertEquals", "assertSame", "assertArrayEquals")
                if not self._is_vain(arguments, compares):
                    found.presume(mention(chain, at))
            elif name in ("fail", "andExpect") or (name.startswith("verify") and at == 0):
                found.presume(mention(chain, at))
            elif not self._is_tool(chain[0].name) and not (at and name in _METHODS):
                found.call(mention(chain, at))

    def _is_vain(self, arguments: Sequence[Node], compares: bool) -> bool:
        # JUnit 4 takes a message first, so two constants are not enough to go by.
        if compares and len(arguments) > 2 and arguments[0].type in self.strings:
            return self.are_literal(arguments)
        return self.is_vain(arguments, compares=compares)

    def _count_fluent(self, subject: Sequence[Node], rest: Chain, found: Tally) -> None:
        """For `assertThat(x).isEqualTo(1)`, where each later call is an assertion."""
        for name, arguments in rest:
            compares = name in ("isEqualTo", "isSameAs")
            is_vain = self.is_vain([*subject, *(arguments or ())], compares=compares)
            if name not in _DESCRIBES and not is_vain:
                found.check(
                    exact=name in ("isTrue", "isFalse") or sounds_exact(name.removeprefix("is"))
                )

    def _is_tool(self, name: str) -> bool:
        return name in _STANDARD or bool(_TOOLS.match(self.bindings.get(name, "")))


def _annotations(declaration: Node) -> dict[str, Node]:
    modifiers = (part for part in parts(declaration) if part.type == "modifiers")
    marks = (mark for each in modifiers for mark in parts(each))
    found: dict[str, Node] = {}
    for mark in marks:
        name = text(field(mark, "name")).rpartition(".")[2]
        found[name if name not in found else f"{name} {len(found)}"] = mark
    return found


def _is_disabled(declaration: Node) -> bool:
    marks = _annotations(declaration)
    is_off = re.search(r"enabled\s*=\s*false", text(marks.get("Test")))
    return bool(is_off) or "Disabled" in marks or "Ignore" in marks


def _is_suppression(node: Node) -> bool:
    return node.type == "annotation" and text(field(node, "name")) == "SuppressWarnings"


JAVA = (Language((".java",), _Java.read, ambient=r".*\.java"),)
