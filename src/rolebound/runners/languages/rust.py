"""Rust, whose tests may share a file with the code that they test."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve

from rolebound.runners.languages._module import Definition, Language
from rolebound.runners.languages._reader import (
    Chain,
    Link,
    Reader,
    field,
    is_equation,
    kinds,
    mention,
    parse,
    parts,
    text,
)
from rolebound.runners.languages._tally import Tally, sounds_like_check

if TYPE_CHECKING:
    from tree_sitter import Node

GRAMMAR = "tree_sitter_rust:language"

_TEST = re.compile(r"#\[(\w+::)*(\w+_test|test|rstest|test_case|quickcheck|proptest)\b")
_FOR_TESTS = re.compile(r"#\[cfg\((all\((.*,)?)?test(,.*\)|\))?\)\]")
_LINT = re.compile(r"#!?\[\s*(allow|expect)\b")
_FAILS = kinds("panic! unreachable! unwrap unwrap_err expect expect_err")
_ASSERT = re.compile(r"(debug_|prop_)?assert(_eq|_ne|_matches)?!")
_STANDARD = kinds(
    """Arc BTreeMap BTreeSet Box Cell Cow Default Duration Err HashMap HashSet Instant Mutex Ok
    OsString Path PathBuf Rc RefCell Some String Vec VecDeque alloc core drop std dbg! eprintln!
    format! matches! print! println! vec! write! writeln! concat! stringify! include_str! todo!"""
)
_METHODS = kinds(
    """abs and_then as_bytes as_ref as_slice as_str chars clone cloned collect contains copied count
    enumerate filter into into_iter is_empty is_err is_none is_ok is_some iter join len map map_err
    ok push starts_with to_owned to_string to_vec trim unwrap_or zip"""
)


class Item(NamedTuple):
    """Something declared, with the attributes and the comments that stand before it."""

    node: Node
    before: Sequence[Node]

    @property
    def attributes(self) -> list[str]:
        return ["".join(text(each).split()) for each in self.before if not each.is_extra]

    @property
    def is_test(self) -> bool:
        return any(map(_TEST.match, self.attributes))

    @property
    def is_for_tests(self) -> bool:
        """Whether it is compiled only when the tests are."""
        return self.is_test or any(map(_FOR_TESTS.fullmatch, self.attributes))

    @property
    def name(self) -> str:
        """For an `impl`, that of its type."""
        named = field(self.node, "name") or field(self.node, "type")
        return text(named).partition("<")[0].rpartition("::")[2]


def items(block: Node | None) -> Iterator[Item]:
    before: list[Node] = []
    for node in block.named_children if block else ():
        if node.type == "attribute_item" or (node.is_extra and not field(node, "inner")):
            before.append(node)
        elif not node.is_extra:
            yield Item(node, before)
            before = []


def doc_tests(comments: Iterable[Node]) -> list[str]:
    """The lines of the examples in documentation comments, with their fences."""
    lines, is_inside = [], False
    for comment in comments:
        for line in text(field(comment, "doc")).splitlines():
            is_fence = line.strip(" *").startswith("```")
            if is_fence or is_inside:
                lines.append(line.strip())
            is_inside ^= is_fence
    return lines


class _Rust(Reader):
    grammars = (GRAMMAR,)
    strings = kinds("string_literal raw_string_literal")
    literals = kinds("boolean_literal integer_literal float_literal char_literal")
    blocks = kinds("block")
    exits = kinds("return_expression break_expression continue_expression")
    branches = kinds("if_expression while_expression")
    members = kinds("field_identifier")

    def is_comment(self, node: Node) -> bool:
        return super().is_comment(node) or node.type.endswith("attribute_item")

    def spelling(self, node: Node) -> Sequence[Node | str]:
        if node.type.endswith("attribute_item") and _LINT.match(text(node)):
            return []
        if node.is_extra and not (node.next_sibling and node.next_sibling.is_extra):
            return doc_tests(_comments_up_to(node))
        return super().spelling(node)

    def imports(self, node: Node) -> Iterable[str]:
        if node.type == "use_declaration":
            return [path for _, path in _used(field(node, "argument"), "")]
        if node.type == "mod_item" and not field(node, "body"):
            return [text(field(node, "name"))]
        is_include = text(field(node, "macro")).startswith("include")
        if is_include or (node.type == "attribute" and text(node).startswith("path")):
            return re.findall(r'"([^"]+)"', text(node))
        # Within another macro, it is only tokens.
        if node.type == "token_tree" and node.parent and node.parent.type == "macro_invocation":
            return re.findall(r'\binclude(?:_str|_bytes)?!\s*\(\s*"([^"]+)"', text(node))
        return []

    def binds(self, statement: Node) -> Mapping[str, str]:
        if statement.type != "use_declaration":
            return {}
        return dict(_used(field(statement, "argument"), ""))

    def define_all(self) -> None:
        self._items(self.root, "", is_product=True)

    def _items(self, block: Node | None, prefix: str, *, is_product: bool) -> None:
        for item in items(block):
            node, name = item.node, prefix + item.name
            product = is_product and not item.is_for_tests
            if node.type in ("struct_item", "enum_item", "impl_item", "trait_item"):
                code = [] if node.type in ("impl_item", "trait_item") else parts(node)[1:]
                self.add(name, Definition(tokens=self.tokens(code), bases=(), is_product=product))
            if node.type in ("mod_item", "impl_item", "trait_item"):
                self._items(field(node, "body"), f"{name}::", is_product=product)
            elif node.type == "function_item":
                self.add(name, evolve(self._function(item), is_product=product))
            elif node.type in ("const_item", "static_item", "macro_definition"):
                code = [part for part in parts(node) if part != field(node, "name")]
                name += "!" if node.type == "macro_definition" else ""
                self.add(name, self.define(code, is_product=product))
            elif made := re.match(r"\w*test\w*!\s*[({]\s*(\w+)\s*[,:]", text(node)):
                self.add(prefix + made[1], self.define([node], is_test=True))

    def _function(self, item: Item) -> Definition:
        node, attributes = item.node, item.attributes
        code = [*item.before, *filter(None, [field(node, "parameters"), field(node, "body")])]
        ignored = any(each.startswith("#[ignore") for each in attributes)
        function = self.define(code, field(node, "body"), skipped=ignored, is_test=item.is_test)
        # These say outside the body what it must come to.
        demands = re.compile(r"#\[(should_panic|quickcheck|test_case\(.*=>)").match
        if not ignored and any(map(demands, attributes)):
            return evolve(function, assertions=function.assertions + 1)
        return function

    def link(self, node: Node) -> tuple[Node | None, Link] | None:
        match node.type:
            case "identifier" | "type_identifier" | "self" | "super" | "crate":
                return None, Link(text(node))
            case "scoped_identifier" | "scoped_type_identifier":
                return field(node, "path"), Link(text(field(node, "name")))
            case "field_expression":
                return field(node, "value"), Link(text(field(node, "field")))
            case "generic_function" | "generic_type" | "generic_type_with_turbofish":
                return self.link(parts(node)[0])
            case "macro_invocation":
                name = text(field(node, "macro")).rpartition("::")[2]
                return None, Link(f"{name}!", self._expanded(parts(node)[-1]))
            case "call_expression" | "struct_expression":
                callee, arguments = parts(node)
                step = self.link(callee)
                if step and step[1].arguments is None:
                    return step[0], Link(step[1].name, parts(arguments))
                return callee, Link("", parts(arguments))
        return None

    def _expanded(self, tokens: Node) -> list[Node]:
        """The grammar leaves a macro's input as tokens, but most often it is arguments or code."""
        inside = (tokens.text or b"")[1:-1]
        call = parse(GRAMMAR, b"f(%b\n);" % inside)
        if not call.has_error:
            return parts(field(parts(parts(call)[0])[0], "arguments"))
        # What cannot be parsed even so still yields the calls that are in it.
        return parts(parse(GRAMMAR, b"{%b\n}" % re.sub(rb"\$(?=\()", b"", inside)))

    def visit(self, node: Node, found: Tally) -> None:
        if node.type == "macro_rule":
            self.visit_all(self._expanded(parts(node)[-1]), found)
            return
        if node.type == "try_expression":
            found.check()
        if re.match(r"(let _ =\s*)(std::)?(panic::)?catch_unwind\(", text(node)[:50]):
            self.visit_swallowed(parts(node), found)
        else:
            super().visit(node, found)

    def count(self, chain: Chain, found: Tally) -> None:
        root = self.bindings.get(chain[0].name, chain[0].name).partition("::")[0]
        for at, (name, arguments) in enumerate(chain):
            if arguments is None or not name:
                continue
            if _ASSERT.fullmatch(name):
                compares = name.endswith("_eq!")
                if not self.is_vain(arguments, compares=compares):
                    found.check(exact=compares or is_equation(arguments))
            elif name in _FAILS:
                found.check()
            elif root not in _STANDARD and not (at and name in _METHODS):
                _count_call(chain, at, found)


def _count_call(chain: Chain, at: int, found: Tally) -> None:
    name = chain[at].name
    if name.endswith("!") and "test" in name and not sounds_like_check(name):
        found.presume(name)
    else:
        found.call(mention(chain, at))
    if at == 1 and chain[0].name[:1].isupper():
        found.calls.add(chain[0].name)  # The `Cart` of `Cart::new()`.


def _comments_up_to(comment: Node) -> list[Node]:
    run = [comment]
    while (earlier := run[-1].prev_sibling) and earlier.is_extra:
        run.append(earlier)
    return run[::-1]


def _used(node: Node | None, prefix: str) -> Iterator[tuple[str, str]]:
    """Each name that a part of a `use` binds, with its path."""
    if node is None:
        return
    if node.type == "scoped_use_list":
        yield from _used(field(node, "list"), f"{prefix}{text(field(node, 'path'))}::")
    elif node.type == "use_list":
        for part in parts(node):
            yield from _used(part, prefix)
    else:
        path = (prefix + text(field(node, "path") if field(node, "alias") else node)).strip()
        path = path.removesuffix("::self")
        name = text(field(node, "alias")) or path.rpartition("::")[2]
        yield f".{path}" if name in ("*", "_") else name, path.removesuffix("::*")


RUST = (Language((".rs",), _Rust.read),)
