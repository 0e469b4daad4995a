"""What a Python file defines, and which of its definitions a change touched."""

from __future__ import annotations

import ast
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

MODULE = "<module>"
"""Stands for a file's statements that define nothing, and for a file that does not parse."""

Definitions = dict[str, list[ast.AST]]


def parse(source: bytes) -> ast.Module | None:
    """None if it is not Python."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The project's own warnings are not ours to show.
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def defined(source: bytes) -> list[str]:
    """Functions, classes and variables, with those of a class as `Class.name`."""
    return [name for name in _definitions(parse(source)) if name != MODULE]


def names_it(name: str, symbol: str) -> bool:
    """Whether `name`, with more or less of its dotted path, is the symbol or a class around it."""
    return f".{name}." in f".{symbol}." or name.endswith(f".{symbol}")


def changed_outside(before: bytes, after: bytes, allowed: Collection[str]) -> list[str]:
    """The symbols whose syntax changed and that are not allowed to.

    Imports are free, and so is a new helper that an allowed symbol uses.
    """
    tree = parse(after)
    old, new = _definitions(parse(before)), _definitions(tree)
    if tree is None:
        return [] if MODULE in allowed else [MODULE]
    symbols = list(old | new)
    named = {symbol for symbol in symbols if any(names_it(name, symbol) for name in allowed)}
    free = _with_new_helpers(named, old, new)
    return [s for s in symbols if s not in free and _dump(old, s) != _dump(new, s)]


def _with_new_helpers(symbols: set[str], old: Definitions, new: Definitions) -> set[str]:
    """These symbols, the new definitions that they use, those that those use, and so on."""
    while True:
        used = _used(node for symbol in symbols for node in new.get(symbol, ()))
        others = new.keys() - old.keys() - symbols
        helpers = {symbol for symbol in others if _is_helper(symbol, used, old)}
        if not helpers:
            return symbols
        symbols = symbols | helpers


def _is_helper(symbol: str, used: set[str], old: Definitions) -> bool:
    owner, _, name = symbol.rpartition(".")
    return name in used or (owner in used and owner not in old)


def _used(nodes: Iterable[ast.AST]) -> set[str]:
    found = (child for node in nodes for child in ast.walk(node))
    return {getattr(child, "id", None) or getattr(child, "attr", "") for child in found} - {""}


def _dump(definitions: Definitions, symbol: str) -> list[str]:
    return [ast.dump(node) for node in definitions.get(symbol, ())]


def _definitions(tree: ast.Module | None) -> Definitions:
    found: Definitions = defaultdict(list)
    for name, node in _walk(tree.body if tree else [], owner=""):
        found[name].append(node)
    return dict(found)


def _walk(body: Iterable[ast.AST], owner: str) -> Iterator[tuple[str, ast.AST]]:
    prefix = f"{owner}." if owner else ""
    for node in body:
        match node:
            case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Expr(value=ast.Constant()):
                pass
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield prefix + name, node
            case ast.ClassDef(name=name):
                head = [ast.Name(name), *node.decorator_list, *node.bases, *node.keywords]
                yield from ((prefix + name, part) for part in head)
                yield from _walk(node.body, prefix + name)
            case (
                ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
                | ast.AugAssign(target=ast.Name(id=name))
            ):
                yield prefix + name, node
            case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                yield from _walk([*node.body, *node.orelse], owner)
            case ast.If() | ast.Try() | ast.ExceptHandler():
                yield from _walk(ast.iter_child_nodes(node), owner)
            case _:
                yield owner or MODULE, node
