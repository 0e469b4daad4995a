"""Which assertions in JavaScript can be reached and can fail, and what the code calls."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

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
from rolebound.runners.languages._tally import Tally, sounds_exact, words

if TYPE_CHECKING:
    from tree_sitter import Node

FUNCTIONS = kinds("arrow_function function_expression function generator_function")
CONTEXT = re.compile(r"t\w?|\wt|this|ctx|context|test|tap|assert")
"""The usual names of the object that a runner passes to a test."""

_CONTEXT_CHECK = re.compile(
    r"(?i)is|not|ok|true|false|truthy|falsy|fail|like|has\w*|type|regex|snapshot|pass|error|iferr(or)?"
    r"|\w*(equals?|same|throws?(async)?|rejects?|resolves?|match\w*|ok|regex|strict)"
)
_ASSERTION_MODULE = re.compile(r"(node:|power-|uvu/)?assert(/strict)?(\.\w+)?|chai\.assert")
_TOOL_MODULE = re.compile(
    r"(node:|@jest/|@testing-library/).*|(vitest|jest|mocha|chai|sinon|supertest|should|tape?|ava"
    r"|nock|fs|path|os|util|url|events|stream|crypto|http|https|child_process|buffer)([./].*)?"
)
_GLOBALS = kinds(
    """Array BigInt Boolean Buffer Date Error JSON Map Math Number Object Promise Proxy RangeError
    Reflect RegExp Set String Symbol TypeError URL Uint8Array WeakMap clearInterval clearTimeout
    console parseFloat parseInt isNaN process require import setImmediate setInterval setTimeout
    structuredClone jest vi sinon expect assert should describe it test done resolve reject super
    before after beforeEach afterEach beforeAll afterAll"""
)
_METHODS = kinds(
    """apply bind call catch concat endsWith entries every filter finally find flat flatMap forEach
    includes indexOf join keys length map pop push reduce repeat replace shift slice some sort split
    startsWith substring then toFixed toLowerCase toString toUpperCase trim values end plan pass"""
)
_NO_MATCHER = re.compile(r"to[A-Z]\w*|to|be|not|have|resolves|rejects|equal|eql|should")


class Checks(Reader):
    strings = kinds("string template_string")
    literals = kinds("true false null undefined number")
    blocks = kinds("statement_block")
    wrappers = kinds("parenthesized_expression non_null_expression as_expression")
    members = kinds("property_identifier")
    _callbacks = 0
    """How many functions, within the definition, hold the code that is being visited."""

    def link(self, node: Node) -> tuple[Node | None, Link] | None:
        match node.type:
            case "identifier" | "shorthand_property_identifier" | "this" | "super" | "import":
                return None, Link(text(node))
            case "member_expression":
                return field(node, "object"), Link(text(field(node, "property")))
            case "call_expression" | "new_expression":
                callee = field(node, "function") or field(node, "constructor")
                given = field(node, "arguments")
                arguments = [given] if given and given.type in self.strings else parts(given)
                step = self.link(callee) if callee else None
                if step and step[0] and step[1].name == "bind":  # It is a call, put off.
                    step = self.link(step[0]) or step
                if step and step[1].arguments is None:
                    return step[0], Link(step[1].name, arguments)
                return callee, Link("", arguments)
        return None

    def skips(self, chain: Chain) -> bool:
        *owner, last = chain
        is_context = not owner or (len(owner) == 1 and bool(CONTEXT.fullmatch(owner[0].name)))
        if not is_context or last.arguments is None or last.name not in ("skip", "todo"):
            return False
        # Vitest's takes a condition, and another function of this name may take anything.
        is_plain = all(each.type in self.strings or self.truth(each) for each in last.arguments)
        return is_plain and (bool(owner) or last.name not in self.bindings)

    def visit(self, node: Node, found: Tally) -> None:
        handler = field(node, "handler") if node.type == "try_statement" else None
        if handler and not self._reacts(handler):
            self.visit_swallowed([field(node, "body")], found)
            self.visit_all([handler, field(node, "finalizer")], found)
            return
        if node.type == "throw_statement":
            found.check()
        elif node.type in ("jsx_opening_element", "jsx_self_closing_element"):
            component = text(field(node, "name")).rpartition(".")[2]
            found.call(component if component[:1].isupper() else "")
        self._callbacks += node.type in FUNCTIONS
        super().visit(node, found)
        self._callbacks -= node.type in FUNCTIONS

    def visit_chain(self, chain: Chain, found: Tally) -> None:
        handlers = (chain[-1].arguments or ()) if chain[-1].name == "catch" else ()
        if any(each.type in FUNCTIONS and not self._reacts(each) for each in handlers):
            swallowed = Tally()
            super().visit_chain(chain, swallowed)
            found.calls |= swallowed.calls
        else:
            super().visit_chain(chain, found)

    def _reacts(self, handler: Node) -> bool:
        found = self.tally([handler])
        return found.assertions > 0 or not {"reject", "done"}.isdisjoint(found.reaches)

    def count(self, chain: Chain, found: Tally) -> None:
        start = self._start_of_assertion(chain)
        self._count_calls(chain[:start], found)
        if start == len(chain):
            return
        if self._is_awaited(found) and chain[-1].name in ("ok", "pass", "toBeTruthy"):
            found.check()
        elif chain[-1].name == "pass":
            return
        elif chain[start].name in ("expect", "expectTypeOf", "should"):
            self._count_matcher(chain, start, found)
        elif (arguments := chain[-1].arguments) is not None:
            name = self._original(chain[0].name) if len(chain) == 1 else chain[-1].name
            compares = bool(re.search(r"(?i)(equals?|same|^is)$", name)) and "not" not in words(
                name
            )
            if name == "fail" or not self.is_vain(arguments, compares=compares):
                found.check(exact=compares or sounds_exact(name) or is_equation(arguments))

    def _is_awaited(self, found: Tally) -> bool:
        """Where assertions are counted, even `t.ok(true)` shows that a callback was called."""
        return self._callbacks > 0 and not {".plan", ".assertions"}.isdisjoint(found.reaches)

    def _start_of_assertion(self, chain: Chain) -> int:
        """Where a chain turns from using the code to judging it, or else its length."""
        names = [link.name for link in chain]
        if _ASSERTION_MODULE.fullmatch(self.bindings.get(names[0], "")):
            return 0
        if len(chain) == 2 and CONTEXT.fullmatch(names[0]) and _CONTEXT_CHECK.fullmatch(names[1]):
            return 0
        for at, name in enumerate(names):
            # On anything but a library, `.expect(200)` is supertest's.
            is_early = at == 0 or (at == 1 and chain[0].arguments is None and len(chain) > 2)
            if name in ("should", "assert") or (name in ("expect", "expectTypeOf") and is_early):
                return len(chain) if names[-1] in ("plan", "end", "async") else at
        return len(chain)

    def _count_matcher(self, chain: Chain, start: int, found: Tally) -> None:
        """For `expect(x).toBe(1)`, `expect(x).to.be.ok` and `x.should.equal(1)`."""
        head, *rest = chain[start:]
        if head.arguments is None and head.name != "should":
            if not rest or rest[0].name not in ("soft", "poll", "element"):
                found.assertions += bool(rest) and rest[0].name in ("fail", "unreachable")
                return
            head, *rest = rest
        if not rest or (rest[-1].arguments is None and _NO_MATCHER.fullmatch(rest[-1].name)):
            return
        names = [link.name for link in rest]
        exact = "not" not in names and any(map(_is_exact_matcher, names))
        subject = (head.arguments or (chain[0].arguments if not chain[0].name else ()) or ())[:1]
        if not self._is_vain_match(subject, rest[-1].arguments or (), exact):
            found.check(exact=exact)

    def _is_vain_match(self, subject: Sequence[Node], wanted: Sequence[Node], exact: bool) -> bool:
        if not subject:
            return False
        if exact and wanted and self.is_vain([*subject, *wanted], compares=True):
            return True
        is_fixed = self.are_literal(subject) or self.truth(subject[0]) is not None
        return is_fixed and (not wanted or self.are_literal(wanted))

    def _count_calls(self, chain: Chain, found: Tally) -> None:
        if not chain:
            return
        root = chain[0].name
        origin = self.bindings.get(root, "")
        is_tool = bool(_TOOL_MODULE.fullmatch(origin)) if origin else root in _GLOBALS
        for at, link in enumerate(chain):
            if link.arguments is None:
                if at == 1 and origin and not is_tool and chain[0].arguments is None:
                    found.calls.add(link.name)
            elif link.name == "expect":
                found.check(exact=True)
            elif _fails_by_itself(link, self._ends_of_tests):
                found.check()
            elif not is_tool and not (at and link.name in _METHODS):
                found.call(mention(chain, at), self._original(link.name) if at == 0 else "")
                # The test fails unless the code calls back, and with no error.
                found.assertions += link.name != "end" and "done" in map(text, link.arguments)

    @cached_property
    def _ends_of_tests(self) -> set[str]:
        """`done`, and the names that this file gives to a wrapper, as in `cb = after(2, done)`."""
        return {"done", *re.findall(r"(\w+) *= *[\w.]+\((?:\w+, *)?done\)", text(self.root))}

    def _original(self, name: str) -> str:
        """The name under which an imported one was exported."""
        _, dot, exported = self.bindings.get(name, "").rpartition(".")
        is_export = dot and exported.isidentifier() and not re.fullmatch(r"[cm]?[jt]sx?", exported)
        return exported if is_export else name


def _fails_by_itself(call: Link, ends: Collection[str]) -> bool:
    """Such as `done(error)`, and Testing Library's queries."""
    if call.name in ends:
        return bool(call.arguments)
    return call.name == "fail" or bool(
        re.match(r"(get|find)(All)?By(Role|Text|Label|Test)", call.name)
    )


def _is_exact_matcher(name: str) -> bool:
    return name in ("toBe", "eql", "true", "false", "undefined", "toBeUndefined") or (
        sounds_exact(name) and name != "is"
    )
