"""Go, with the tests of `testing` and testify."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from attrs import evolve

from rolebound.runners.languages._module import SETUP, Definition, Language
from rolebound.runners.languages._reader import (
    Chain,
    Link,
    Reader,
    descendants,
    field,
    kinds,
    mention,
    parts,
    text,
)
from rolebound.runners.languages._tally import Tally, sounds_exact

if TYPE_CHECKING:
    from tree_sitter import Node

_FAILS = kinds("Error Errorf Fatal Fatalf Fail FailNow")
_SKIPS = kinds("Skip Skipf SkipNow")
_TEST = re.compile(r"(Test|Fuzz|Example)(?![a-z])")
_HOOK = re.compile(r"init|TestMain|(Setup|TearDown)(Suite|Test|SubTest)|(Before|After)Test")
_OUTPUT = r"(?i:(//|/\*)\s*(unordered )?output:)"
_LIBRARIES = kinds("assert require is qt Expect Ω Eventually Consistently")
_TESTIFY = re.compile(
    r"(Not?)?(Equal|Exactly|Same|Nil|True|False|Error|Contains|Len|Empty|Zero|Panics|Greater|Less"
    r"|ElementsMatch|JSONEq|Regexp|InDelta|IsType|Subset|Fail)\w*"
)
_STANDARD = kinds(
    """bufio bytes cmp context crypto encoding errors flag fmt io log maps math net os path reflect
    regexp runtime slices sort strconv strings sync testing time unicode unsafe"""
)
_BUILTINS = kinds(
    """append bool byte cap clear close copy delete error float32 float64 int int8 int16 int32 int64
    len make max min new print println recover rune string uint uint8 uint16 uint32 uint64"""
)


class _Go(Reader):
    grammars = ("tree_sitter_go:language",)
    strings = kinds("interpreted_string_literal raw_string_literal")
    literals = kinds("true false nil int_literal float_literal rune_literal")
    blocks = kinds("block statement_list")
    members = kinds("field_identifier")
    directive = rf"//go:|// *\+build|{_OUTPUT}"

    def spelling(self, node: Node) -> Sequence[Node | str]:
        if node.type in (";", "\n"):
            return []
        if node.is_extra and self._continues_output(node):
            return [text(node).removeprefix("//").strip()]
        return super().spelling(node)

    def _continues_output(self, comment: Node) -> bool:
        earlier = comment.prev_sibling
        while earlier and earlier.is_extra:
            if re.match(_OUTPUT, text(earlier)):
                return True
            earlier = earlier.prev_sibling
        return False

    def imports(self, node: Node) -> Iterable[str]:
        return [self.string(parts(node)[-1])] if node.type == "import_spec" else []

    def binds(self, statement: Node) -> Mapping[str, str]:
        if statement.type != "import_declaration":
            return {}
        bound = {}
        for spec in descendants(statement):
            for path in self.imports(spec):
                package = re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2].removeprefix("go-")
                name = text(field(spec, "name")) or package
                bound[f".{path}" if name in ("_", ".") else name] = path
        return bound

    @cached_property
    def _contexts(self) -> set[str]:
        """The names that this file gives to a `*testing.T` or the like."""
        typed = re.findall(r"(\w+) +\*?testing\.(?:T|B|F|TB)\b", text(self.root))
        return {"t", "T", *typed}

    def define_all(self) -> None:
        for node in parts(self.root):
            if node.type in ("function_declaration", "method_declaration"):
                self._function(node)
            elif node.type in ("var_declaration", "const_declaration", "type_declaration"):
                for spec in _specs(node):
                    self._value(spec)

    def _value(self, spec: Node) -> None:
        names = spec.children_by_field_name("name")
        code = [part for part in parts(spec) if part not in names]
        for name in filter(lambda name: name.is_named, names):
            bases = () if spec.type == "type_spec" else None
            self.add(text(name), self.define(code, bases=bases))

    def _function(self, node: Node) -> None:
        name, body = text(field(node, "name")), field(node, "body")
        if body is None:
            return
        is_hook = bool(_HOOK.fullmatch(name))
        is_test = bool(_TEST.match(name)) and not is_hook
        function = self.define([body], body, is_test=is_test, is_hook=is_hook)
        if name.startswith("Example") and is_test:
            function = _as_example(function)
        if receiver := re.search(r"(\w+)(\[.*\])?\s*\)$", text(field(node, "receiver"))):
            name = f"{receiver[1]}::{name}"
        name = self.add(name, function)
        if is_test:
            self._subtests(name, body, function.skipped)

    def _subtests(self, name: str, body: Node, skipped: bool) -> None:
        """One whose title is only known when it runs is taken as a part of its parent."""
        runs = list(self._runs(body))
        if runs:
            self.add(f"{name}::{SETUP}", self.define([body], body, without=runs, is_hook=True))
        for run in runs:
            title, function = parts(field(run, "arguments"))
            inner = field(function, "body") or function
            subtest = self.define([inner], inner, skipped=skipped, is_test=True)
            own = self.add(f"{name}::{self.string(title).replace(' ', '_')}", subtest)
            self._subtests(own, inner, subtest.skipped)

    def _runs(self, node: Node) -> Iterator[Node]:
        for part in parts(node):
            if not text(field(part, "function")).endswith(".Run"):
                yield from self._runs(part)
                continue
            given = [argument.type for argument in parts(field(part, "arguments"))]
            if given == ["interpreted_string_literal", "func_literal"]:
                yield part

    def link(self, node: Node) -> tuple[Node | None, Link] | None:
        match node.type:
            case "identifier" | "type_identifier" | "package_identifier":
                return None, Link(text(node))
            case "selector_expression" | "qualified_type":
                owner, member = parts(node)
                return owner, Link(text(member))
            case "call_expression" | "composite_literal":
                callee, *_, arguments = parts(node)
                step = self.link(callee)
                if step and step[1].arguments is None:
                    return step[0], Link(step[1].name, parts(arguments))
                return callee, Link("", parts(arguments))
        return None

    def skips(self, chain: Chain) -> bool:
        return chain[-1].name in _SKIPS and self._is_on_context(chain)

    def _is_on_context(self, chain: Chain) -> bool:
        return len(chain) > 1 and chain[-2].name in self._contexts

    def visit(self, node: Node, found: Tally) -> None:
        before = found.assertions, found.exact
        super().visit(node, found)
        # `if got != want { t.Error(…) }` demands an exact result.
        if (
            node.type == "if_statement"
            and found.assertions > before[0]
            and found.exact == before[1]
        ):
            condition = text(field(node, "condition"))
            found.exact += bool(re.search(r"!=(?! *nil\b)|![\w.]*Equal", condition))

    def count(self, chain: Chain, found: Tally) -> None:
        last = chain[-1]
        if last.arguments is not None and self._is_assertion(chain):
            self._count_assertion(last.name, last.arguments, found)
        elif self._is_on_context(chain):
            found.assertions += last.name in _FAILS
        elif chain[0].name == "panic" or last.name in ("Fatal", "Fatalf"):
            found.check()
        elif not self._is_tool(chain[0].name):
            self._count_calls(chain, found)

    def _is_assertion(self, chain: Chain) -> bool:
        root, name = chain[0].name, chain[-1].name
        if len(chain) == 1 or name == "New" or self._is_on_context(chain):
            return False
        if root in _LIBRARIES or chain[-2].name in ("Require", "Assert", "Expect"):
            return True
        # A suite, or what `assert.New` made, has the assertions as its methods.
        has_testify = any("/testify/" in path for path in self.bindings.values())
        is_method = len(chain) == 2 and bool(chain[-1].arguments) and root not in self.bindings
        is_suite = bool(re.fullmatch(r"\w{1,2}|\w*[sS]uite|assert\w*|req\w*", root))
        return has_testify and is_method and is_suite and bool(_TESTIFY.fullmatch(name))

    def _count_assertion(self, name: str, arguments: Sequence[Node], found: Tally) -> None:
        arguments = [each for each in arguments if text(each) not in self._contexts]
        compares = name in ("Equal", "Equalf", "EqualValues", "Exactly", "Same")
        if name.startswith("Fail") or not self.is_vain(arguments, compares=compares):
            found.check(exact=sounds_exact(name))

    def _is_tool(self, name: str) -> bool:
        path = self.bindings.get(name)
        if path is None:
            return name in _BUILTINS
        return path.partition("/")[0] in _STANDARD or "/testify/" in path or "/go-cmp/" in path

    def _count_calls(self, chain: Chain, found: Tally) -> None:
        for at, link in enumerate(chain):
            name = mention(chain, at)
            if link.arguments and text(link.arguments[0]) in self._contexts:
                found.presume(name)  # What is handed the test can fail it.
            elif link.arguments is not None and name not in (".Error", ".String", ".Run"):
                found.call(name)
            elif at == 1 and chain[0].name in self.bindings:
                found.calls.add(link.name)


def _specs(declaration: Node) -> Iterator[Node]:
    for part in parts(declaration):
        yield from parts(part) if part.type.endswith("_list") else [part]


def _as_example(function: Definition) -> Definition:
    """An example is run only if it says what it prints, and that is its assertion."""
    has_output = any(re.match(_OUTPUT, token) for token in function.tokens)
    assertions, exact = function.assertions + has_output, function.exact + has_output
    return evolve(function, is_test=has_output, assertions=assertions, exact=exact)


GO = (Language((".go",), _Go.read, ambient=r".*\.go"),)
