"""Files that are both gate and source: the gate's part of one version, in the rest of another."""

from __future__ import annotations

import ast
import json
import posixpath
import re
import sys
from collections.abc import Collection, Iterator
from itertools import pairwise

from rolebound.runners._registry import language_of
from rolebound.runners.languages.javascript import inline_tests
from rolebound.runners.languages.python import Function, examples, parse
from rolebound.testproof.gate.inline_tests import graft_rust

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# For each manifest, the tables that describe the product. All others are the gate's.
_PRODUCT = {
    "pyproject.toml": r"project|build-system|dependency-groups"
    r"|tool\.(poetry|uv|flit|setuptools\w*|maturin|hatch\.(build|version|metadata))",
    "setup.cfg": r"metadata|options|bdist_wheel|egg_info",
    "Cargo.toml": r"package|workspace(?!\.lints)|features|bin|target|patch|([a-z]+-)?dependencies",
}
_RUNNER_KEYS = (
    *("scripts", "config", "wireit", "jest", "vitest", "mocha", "ava", "tap", "c8", "nyc"),
    *("eslintConfig", "eslintIgnore", "prettier", "standard", "stylelint", "xo", "tsd"),
)
_TABLE = re.compile(r"(?m)^(?=\[\[?[\w\"' .*():=,-]+\]\]?[ \t]*(?:#.*)?\r?$)")

MANIFESTS = (*_PRODUCT, "package.json")


def graft(path: str, code: bytes, gate: bytes, tests: Collection[str] = ()) -> bytes:
    """`code`, with the runner's settings, doctests and inline tests that `gate` has.

    It is `code` itself if the two agree on those. `tests` names a Python file's test functions.
    """
    name = posixpath.basename(path)
    try:
        if name in _PRODUCT:
            return _manifest(name, code, gate)
        if name == "package.json":
            return _package(code, gate)
        if name.endswith(".rs"):
            return graft_rust(code, gate)
        return _python(code, gate, tests) if name.endswith(".py") else _javascript(code, gate)
    except (ValueError, AttributeError):  # The parts cannot be told apart, so all is the gate's.
        return gate


def is_tidied(path: str, old: bytes, new: bytes, *, imports: bool) -> bool:
    """Whether only the layout, the comments or the types of a source file have changed.

    With `imports`, it may also have put its imports in another order, and lost unused ones.
    """
    language = language_of(path)
    before, after = (language.module(data) if language else None for data in (old, new))
    if before is None or after is None:
        return False
    if before.tokens == after.tokens:
        return True
    if not imports or before.rest != after.rest:
        return False
    mentioned = set(re.findall(r"\w+", " ".join(after.rest)))
    mentioned.update(*(definition.uses for definition in after.definitions.values()))
    lost = before.bindings.keys() - after.bindings.keys()
    is_needed = any(name in mentioned or name.startswith(".") for name in lost)
    return after.bindings.items() <= before.bindings.items() and not is_needed


def _manifest(name: str, code: bytes, gate: bytes) -> bytes:
    is_product = re.compile(rf"\[+ *({_PRODUCT[name]})[ .\]]").match

    def tables(text: str, product: bool) -> str:
        return "\n".join(t for t in _TABLE.split(text) if bool(is_product(t)) == product)

    def settings(text: str) -> object:
        if not name.endswith(".toml"):
            return tables(text, product=False).split()
        document = tomllib.loads(text)
        for outer in ("tool", "tool.hatch", "workspace"):
            document |= {f"{outer}.{key}": value for key, value in document.pop(outer, {}).items()}
        return {key: value for key, value in document.items() if not is_product(f"[{key}]")}

    ours, theirs = code.decode("utf-8-sig"), gate.decode("utf-8-sig")
    if settings(ours) == settings(theirs):
        return code
    # The text is cut at table headers, and parsing it shows whether that was enough.
    grafted = f"{tables(theirs, product=False)}\n{tables(ours, product=True)}"
    return grafted.encode() if settings(grafted) == settings(theirs) else gate


def _package(code: bytes, gate: bytes) -> bytes:
    """The keys keep their order and their indent, since the check may run a formatter on them."""
    ours, theirs = json.loads(code), json.loads(gate)
    product = {key: value for key, value in ours.items() if key not in _RUNNER_KEYS}
    grafted = product | {key: value for key, value in theirs.items() if key in _RUNNER_KEYS}
    if grafted in (ours, theirs):
        return code if grafted == ours else gate
    order = list(ours)
    for earlier, key in pairwise([None, *theirs]):
        if key not in order:
            order.insert(order.index(earlier) + 1 if earlier in order else 0, key)
    indent = re.search(rb'\n([ \t]+)"', code)
    text = json.dumps(
        {key: grafted[key] for key in order if key in grafted},
        indent=indent[1].decode() if indent else 2,
    )
    return f"{text}\n".encode()


def _javascript(code: bytes, gate: bytes) -> bytes:
    own, wanted = inline_tests(code), [gate[start:end] for start, end in inline_tests(gate)]
    if [code[start:end] for start, end in own] == wanted:
        return code
    for start, end in reversed(own):
        code = code[:start] + code[end:]
    return b"\n".join([code, *wanted, b""])


def _python(code: bytes, gate: bytes, tests: Collection[str]) -> bytes:
    module, other = parse(code), parse(gate)
    if module is None or other is None:
        return code if module is None else gate

    def is_test(node: ast.stmt) -> bool:
        return getattr(node, "name", None) in tests

    before = ast.dump(module)
    wanted = [node for node in other.body if is_test(node)]
    if list(map(ast.dump, wanted)) != [ast.dump(node) for node in module.body if is_test(node)]:
        module.body = [node for node in module.body if not is_test(node)] + wanted
    docs = {name: ast.get_docstring(node, False) for name, node in [("", other), *_named(other)]}
    for name, node in [("", module), *_named(module)]:
        own, doc = ast.get_docstring(node, False), docs.get(name)
        if doc is not None and ">>>" in doc and examples(doc) != examples(own or ""):
            node.body[: own is not None] = [ast.Expr(ast.Constant(doc))]
    return code if ast.dump(module) == before else ast.unparse(module).encode()


def _named(scope: ast.Module | ast.ClassDef) -> Iterator[tuple[str, Function | ast.ClassDef]]:
    """Each function, class and method, under the name that pytest would give it."""
    for node in scope.body:
        if isinstance(node, Function | ast.ClassDef):
            yield node.name, node
        if isinstance(node, ast.ClassDef):
            yield from ((f"{node.name}::{name}", inner) for name, inner in _named(node))
