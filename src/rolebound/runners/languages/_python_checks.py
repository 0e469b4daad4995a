"""Which assertions in Python code can be reached and can fail, and what the code calls."""

from __future__ import annotations

import ast
import builtins
import io
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from rolebound.runners.languages._tally import Tally, sounds_like_check

_RUNNER_CHECK = re.compile(
    r"(assert|fail(If|Unless))\w*|(fail|raises|warns|deprecated_call|RaisesGroup)$"
    r"|(no_|re_|fn)?match_lines?|snapshot"
)
_TOOLS = {*sys.stdlib_module_names, "pytest", "_pytest", "mock", "hypothesis", "freezegun"}
_FIXTURES = {"monkeypatch", "capsys", "capfd", "caplog", "tmp_path", "tmpdir", "mocker", "request"}
_BUILTINS = frozenset(dir(builtins))
_METHODS = {
    *(name for kind in (str, bytes, list, dict, Path, io.StringIO) for name in dir(kind)),
    *("subTest", "addCleanup", "skipTest", "enterContext", "setUp", "tearDown", "setUpClass"),
    *("getvalue", "readouterr"),
}


def tally(code: Iterable[ast.AST], bindings: Mapping[str, str]) -> Tally:
    """`bindings` says what each imported name stands for."""
    found = Tally()
    for node in _live(code):
        match node:
            case ast.Assert(test=test) if not _holds(test):
                found.check(exact=_is_exact(test))
            case ast.Raise():
                found.check()
            case ast.Call():
                _count_call(node, found, bindings)
            case ast.Name(id=name, ctx=ast.Load()):
                found.reaches.append(name)
            case ast.Attribute(attr=name):
                found.reaches.append(mention(node))
                if _is_product(node.value, bindings) and isinstance(node.value, ast.Name):
                    found.calls.add(name)
    return found


def is_skipped(body: Iterable[ast.stmt]) -> bool:
    """Whether a function's body always comes to a call that skips it."""
    for node in body:
        if isinstance(node, ast.Expr) and mutes(node.value):
            return True
        if isinstance(node, ast.Raise) and node.exc and "SkipTest" in ast.unparse(node.exc):
            return True
        if isinstance(node, ast.If) and is_skipped(_only_branch(node) or ()):
            return True
    return False


def mutes(node: ast.expr) -> bool:
    """Whether a decorator or a call skips the test, or excuses its failure, with no condition."""
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    name = last_name(call.func)
    owner = last_name(call.func.value) if isinstance(call.func, ast.Attribute) else ""
    conditions = [*call.args[:1], *(k.value for k in call.keywords if k.arg == "condition")]
    if name in ("skipif", "skipIf") or (owner, name) == ("mark", "xfail"):
        return all(_truth(condition) is True for condition in conditions)
    if name == "skipUnless":
        return all(_truth(condition) is False for condition in conditions)
    if name in ("skip", "xfail"):
        return owner in ("pytest", "mark", "unittest", "")
    return name in ("skipTest", "expectedFailure")


def last_name(node: ast.expr) -> str:
    """The `c` of `a.b.c`, of `a.b.c()` and of `a.b.c[0]`."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Subscript):
        return last_name(node.value)
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def mention(node: ast.Name | ast.Attribute) -> str:
    """A name, with a dot before it if it is a member of something other than the test."""
    if isinstance(node, ast.Name):
        return node.id
    return node.attr if last_name(node.value) in ("self", "cls", "super") else f".{node.attr}"


def _count_call(call: ast.Call, found: Tally, bindings: Mapping[str, str]) -> None:
    if not isinstance(call.func, ast.Name | ast.Attribute):
        return
    name = last_name(call.func)
    if _RUNNER_CHECK.match(name):
        if not _is_vain(call):
            found.presume(mention(call.func))
    elif _is_tool(call.func, bindings):
        if sounds_like_check(name):  # Such as subprocess.check_call.
            found.check()
    elif isinstance(call.func, ast.Name) and name in bindings:
        found.call(name, bindings[name].rpartition(".")[2])
    else:
        found.call(mention(call.func))


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute):
        node = node.value
    return getattr(node, "id", "")


def _is_product(node: ast.expr, bindings: Mapping[str, str]) -> bool:
    origin = bindings.get(_root(node))
    return origin is not None and origin.partition(".")[0] not in _TOOLS


def _is_tool(callee: ast.expr, bindings: Mapping[str, str]) -> bool:
    """Whether it is the language's or the runner's own."""
    root = _root(callee)
    if root in bindings:
        return not _is_product(callee, bindings)
    if isinstance(callee, ast.Name):
        return root in _BUILTINS
    return root in _FIXTURES or root == "pytest" or last_name(callee) in _METHODS


def _live(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes that can run and whose failure would be the test's."""
    for node in nodes:
        yield node
        for block in _live_blocks(node):
            yield from _live(block)
        if _leaves(node):
            return


def _live_blocks(node: ast.AST) -> list[list[ast.AST]]:
    match node:
        case ast.Name() | ast.Constant():
            return []
        case ast.If() | ast.While() if (branch := _only_branch(node)) is not None:
            return [[*branch]]
        case ast.For(iter=ast.List(elts=[]) | ast.Tuple(elts=[])):
            return [[*node.orelse]]
        case ast.Try() if any(map(_swallows, node.handlers)):
            return [[*node.orelse], [*node.finalbody]]
        case ast.With() if any(map(_suppresses, node.items)):
            return []
    values = (value for _, value in ast.iter_fields(node))
    blocks = (value if isinstance(value, list) else [value] for value in values)
    return [[child for child in block if isinstance(child, ast.AST)] for block in blocks]


def _leaves(node: ast.AST) -> bool:
    """Whether what follows a statement in its block is never run."""
    if isinstance(node, ast.If):
        return any(map(_leaves, _only_branch(node) or ()))
    if isinstance(node, ast.Expr):
        return mutes(node.value)
    return isinstance(node, ast.Return | ast.Continue | ast.Break)


def _only_branch(node: ast.If | ast.While) -> list[ast.stmt] | None:
    """None if the condition is a real one."""
    truth = _truth(node.test)
    if truth is None:
        return None
    return node.body if truth else node.orelse


def _truth(test: ast.expr) -> bool | None:
    match test:
        case ast.Constant(value=value):
            # pytest evaluates a condition that is given as a string.
            return None if isinstance(value, str) else bool(value)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            truth = _truth(operand)
            return None if truth is None else not truth
        case ast.BoolOp(op=op, values=values):
            decisive = isinstance(op, ast.Or)
            return decisive if decisive in map(_truth, values) else None
    return None


def _holds(test: ast.expr) -> bool:
    """Whether a condition is true whatever the code under test does."""
    if isinstance(test, ast.BoolOp):
        return (any if isinstance(test.op, ast.Or) else all)(map(_holds, test.values))
    is_equation = isinstance(test, ast.Compare) and _is_exact(test)
    if is_equation and isinstance(test, ast.Compare) and _alike([test.left, *test.comparators]):
        return True
    if isinstance(test, ast.Constant):
        return bool(test.value)
    return isinstance(test, ast.Tuple) or not any(isinstance(n, ast.Name) for n in ast.walk(test))


def _is_exact(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp):
        return (all if isinstance(test.op, ast.Or) else any)(map(_is_exact, test.values))
    return isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.Is)


def _alike(sides: list[ast.expr]) -> bool:
    return len(sides) > 1 and len({ast.dump(side) for side in sides}) == 1


def _is_vain(call: ast.Call) -> bool:
    """Such as `self.assertTrue(True)` and `self.assertEqual(x, x)`."""
    name = last_name(call.func)
    if not re.match(r"assert(True|False|Equal|Is)", name) or not call.args:
        return False
    if name == "assertTrue" and _holds(call.args[0]):
        return True
    if name in ("assertEqual", "assertIs") and _alike(call.args[:2]):
        return True
    return all(isinstance(argument, ast.Constant) for argument in call.args)


def _swallows(handler: ast.ExceptHandler) -> bool:
    reacts = tally(handler.body, {}).assertions > 0
    return not reacts and (handler.type is None or _catches_failures(handler.type))


def _suppresses(item: ast.withitem) -> bool:
    call = item.context_expr
    return isinstance(call, ast.Call) and last_name(call) == "suppress" and _catches_failures(call)


def _catches_failures(node: ast.expr) -> bool:
    return bool(re.search(r"\b(AssertionError|(Base)?Exception)\b", ast.unparse(node)))
