"""What the source of a test shows and its result cannot: whether it still checks anything."""

from __future__ import annotations

import ast
import builtins
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path

from attrs import frozen

from rolebound.runners import TestResult
from rolebound.testproof.braces import Braces

Function = ast.FunctionDef | ast.AsyncFunctionDef

BRACED = re.compile(r"\.([cm]?[jt]sx?|rs|java|kt|go|cs|swift)$")
_CHECKS = re.compile(
    r"(?i)_*(assert|expect|verify|check|ensure|validate|should|must|fail)|raises|warns|deprecated_call"
    r"|(no_|re_|fn)?match_lines?|snapshot"
)
_COMMONPLACE = {
    *dir(builtins),
    *dir(str),
    *dir(Path),
    *("", "self", "Path", "tmp_path", "monkeypatch", "capsys", "approx", "function", "require"),
    *("equal", "strictEqual", "deepEqual", "deepStrictEqual", "ok", "toBe", "toEqual"),
}
_EXACT = re.compile(r"= =( =)?|\bis\b(?! not)|(?<!Not)[Ee]qual|\btoBe\b|assert_eq|raises|throws")
_TITLED = re.compile(r"(?:(?<![.\w])|(?<=\bt\.))(?:it|test|specify)((?:\.\w+)*)(\()\s*(\" *\")")
_NAMED = re.compile(r"\b(?:fn|void|func?|function|const) +(\w+) *(?:= *(?:async *)?)?\([^{};]*(\{)")
_BRACED_CHECK = re.compile(
    r"(?i)\b(?:assert|expect|verify|check|should|require\.|throw\b|panic|unwrap|fail)[\w.]*"
    r"|\bt\.(?!plan|end|test|pass|log|skip|todo|comment|diagnostic)\w+"
)
_BRACED_NOTHING = re.compile(
    r"[\w.!]+\(\s*(?:true|1)\s*(?:,\s*(?:true|1|\" *\")\s*)?\)(?:\.\w+\((?:true|1)?\))?"
)


@frozen
class Body:
    """One test function."""

    home: str
    tokens: tuple[str, ...]
    """Its code, less its name and its layout."""
    assertions: int
    """Those that can be reached and can fail, with those of the helpers that it uses."""
    subjects: frozenset[str]
    """What it calls, apart from the language's and the runner's own functions."""

    @property
    def exact(self) -> int:
        """Roughly, how many exact results it demands."""
        return len(_EXACT.findall(" ".join(self.tokens)))

    def resembles(self, other: Body) -> bool:
        return SequenceMatcher(None, self.tokens, other.tokens, autojunk=False).ratio() >= 0.6


@frozen
class _Definition:
    tokens: tuple[str, ...]
    assertions: int
    uses: frozenset[str]
    is_test: bool


class Sources:
    """The functions in a tree's test files."""

    def __init__(self, files: Mapping[str, bytes], like: Sources | None = None) -> None:
        """What `like` has parsed is not parsed again."""
        self._texts = files
        self._files: dict[str, dict[str, _Definition]] = {
            path: like._files[path]
            if like and like._texts.get(path) == data
            else _definitions(path, data)
            for path, data in files.items()
        }
        self._homes: dict[str, list[tuple[str, str]]] = {}
        for path, definitions in self._files.items():
            for name in definitions:
                self._homes.setdefault(name.rpartition("::")[2], []).append((path, name))
        self._counts: dict[tuple[str, str], int] = {}

    def tests(self) -> list[TestResult]:
        """The tests as written, for a runner that reports none."""
        return [
            TestResult(f"{path}::{name}", "passed", path)
            for path, definitions in self._files.items()
            for name, definition in definitions.items()
            if definition.is_test
        ]

    def body(self, test: TestResult) -> Body | None:
        """None if the test cannot be told from others of its name, or is not written as one."""
        family = test.family
        path, _, name = test.id.partition("::")
        if name not in self._files.get(path, ()):
            # Jest joins a test's title to those of its groups with spaces.
            words = test.name.split(" ")
            titles = (" ".join(words[at:]) for at in range(1 if test.file else len(words)))
            homes = next(filter(None, map(self._homes.get, titles)), [])
            if files := {test.file, path} & self._files.keys() or {test.file} - {""}:
                homes = [home for home in homes if home[0] in files]
            if len(homes) > 1:
                homes = [home for home in homes if family.endswith(f"::{home[1]}")]
            if len(homes) != 1:
                return None
            path, name = homes[0]
        found = self._files[path][name]
        subjects = frozenset(n for n in found.uses - _COMMONPLACE if not _CHECKS.match(n))
        return Body(f"{path}::{name}", found.tokens, self._count(path, name), subjects)

    def is_helper(self, test: TestResult) -> bool:
        """Node.js counts every file in a test folder as a test, even one that checks nothing."""
        text = self._texts.get(test.id)
        return text is not None and not _BRACED_CHECK.search(text.decode(errors="replace"))

    def _count(self, path: str, name: str, depth: int = 0) -> int:
        if (path, name) not in self._counts:
            definition = self._files[path][name]
            self._counts[path, name] = total = definition.assertions  # This ends a recursion.
            for used in sorted(definition.uses):
                homes = [home for home in self._homes.get(used, []) if home != (path, name)]
                nearest = [home for home in homes if home[0] == path] or homes
                counts = [self._count(*home, depth + 1) for home in nearest if depth < 20]
                total += max(counts, default=0)
            self._counts[path, name] = total
        return self._counts[path, name]


def parse(data: bytes) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Such as a bad escape in someone else's code.
        try:
            return ast.parse(data)
        except (SyntaxError, ValueError, RecursionError):
            return None


def named(scope: ast.Module | ast.ClassDef) -> Iterator[tuple[str, Function | ast.ClassDef]]:
    """Each function, class and method, under the name that pytest would give it."""
    for node in scope.body:
        if isinstance(node, Function | ast.ClassDef):
            yield node.name, node
        if isinstance(node, ast.ClassDef):
            yield from ((f"{node.name}::{name}", inner) for name, inner in named(node))


def _definitions(path: str, data: bytes) -> dict[str, _Definition]:
    if not path.endswith(".py"):
        return dict(_braced(Braces(data.decode(errors="replace"))))
    module = parse(data)
    functions = [(n, f) for n, f in named(module) if isinstance(f, Function)] if module else []
    local = {function.name for _, function in functions}
    return {name: _python(function, local) for name, function in functions}


def _python(function: Function, local: set[str]) -> _Definition:
    muted = any(map(_mutes, function.decorator_list))
    live = [] if muted else list(_live(function.body))
    calls = [_name(node.func) for node in live if isinstance(node, ast.Call) and not _vain(node)]
    assertions = sum(
        isinstance(node, ast.Raise) or (isinstance(node, ast.Assert) and not _holds(node.test))
        for node in live
    ) + sum(bool(_CHECKS.match(name)) for name in calls if name not in local)
    fixtures = [] if muted else [argument.arg for argument in function.args.args]
    code = function.body[1:] if ast.get_docstring(function) else function.body
    text = " ".join(map(ast.unparse, [*function.decorator_list, *code]))
    uses = frozenset([*calls, *fixtures])
    return _Definition(_tokens(text), assertions, uses, function.name.startswith("test"))


def _live(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes that can run and whose failure would be the test's."""
    for node in nodes:
        yield node
        if isinstance(node, ast.If | ast.While) and isinstance(node.test, ast.Constant):
            branch = node.body if node.test.value else node.orelse
            yield from _live(branch)
            if isinstance(node, ast.If) and branch and isinstance(branch[-1], ast.Return):
                return
        elif isinstance(node, ast.Try) and any(map(_swallows, node.handlers)):
            yield from _live([*node.orelse, *node.finalbody])
        elif not (isinstance(node, ast.With) and any(map(_suppresses, node.items))):
            for _, value in ast.iter_fields(node):
                children = value if isinstance(value, list) else [value]
                yield from _live(child for child in children if isinstance(child, ast.AST))
        if isinstance(node, ast.Return) or (isinstance(node, ast.Expr) and _mutes(node.value)):
            return


def _holds(test: ast.expr) -> bool:
    """Whether a condition is true whatever the code under test does."""
    if isinstance(test, ast.BoolOp):
        return (any if isinstance(test.op, ast.Or) else all)(map(_holds, test.values))
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.Is):
        sides = {ast.dump(side) for side in (test.left, *test.comparators)}
        if len(sides) == 1:
            return True
    if isinstance(test, ast.Constant):
        return bool(test.value)
    return isinstance(test, ast.Tuple) or not any(isinstance(n, ast.Name) for n in ast.walk(test))


def _vain(call: ast.Call) -> bool:
    """Such as `self.assertTrue(True)`."""
    is_unittest = re.match(r"assert(True|False|Equal|Is)", _name(call.func))
    return bool(is_unittest) and all(isinstance(argument, ast.Constant) for argument in call.args)


def _mutes(node: ast.expr) -> bool:
    """Whether a decorator or a call skips the test, or excuses its failure, with no condition."""
    call = node if isinstance(node, ast.Call) else None
    callee = call.func if call else node
    owner = _name(callee.value) if isinstance(callee, ast.Attribute) else ""
    if owner not in ("pytest", "mark", "unittest", "self"):
        return False
    if (owner, _name(callee)) == ("mark", "xfail"):
        return not call or not (call.args or any(k.arg != "reason" for k in call.keywords))
    return _name(callee) in (("skipTest",) if owner == "self" else ("skip", "xfail"))


def _swallows(handler: ast.ExceptHandler) -> bool:
    inside = [node for statement in handler.body for node in ast.walk(statement)]
    reacts = any(
        isinstance(node, ast.Raise | ast.Assert)
        or (isinstance(node, ast.Call) and _CHECKS.match(_name(node.func)))
        for node in inside
    )
    return not reacts and (handler.type is None or _catches_failures(handler.type))


def _suppresses(item: ast.withitem) -> bool:
    call = item.context_expr
    return isinstance(call, ast.Call) and _name(call.func) == "suppress" and _catches_failures(call)


def _catches_failures(node: ast.expr) -> bool:
    return bool(re.search(r"\b(AssertionError|(Base)?Exception)\b", ast.unparse(node)))


def _name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def _braced(source: Braces) -> Iterator[tuple[str, _Definition]]:
    code, text = source.code, source.text
    seen: Counter[str] = Counter()
    for match in _TITLED.finditer(code):
        title = re.sub(r"\\(.)", r"\1", text[match.start(3) + 1 : match.end(3) - 1])
        seen[title] += 1
        title += f" #{seen[title]}" if seen[title] > 1 else ""
        muted = bool(re.search("skip|todo", match[1]))
        yield title, _block(source, match.end(), source.end(match.start(2)), True, muted)
    for match in _NAMED.finditer(code):
        marks = re.split(r"[;{}]", code[max(match.start() - 200, 0) : match.start()])[-1]
        is_test = bool(re.search(r"#\[[\w:]*test|@\w*Test", marks)) or match[1].startswith("Test")
        muted = bool(re.search(r"#\[ignore|@Disabled\b|@Ignore\b", marks))
        block = _block(source, match.end(), source.end(match.start(2)), is_test, muted)
        yield match[1], block


def _block(source: Braces, start: int, end: int, is_test: bool, muted: bool) -> _Definition:
    code = source.code[start:end]
    if muted or re.match(r"(?:[^{]*(?:=>|\))\s*\{)?\s*return\b *[;\n]", code):
        code = ""
    code = _BRACED_NOTHING.sub(lambda call: "" if _BRACED_CHECK.match(call[0]) else call[0], code)
    uses = frozenset(re.findall(r"\b(\w+)\(", code))
    tokens = _tokens(source.text[start:end])
    return _Definition(tokens, len(_BRACED_CHECK.findall(code)), uses, is_test)


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+|[^\w\s'\"`;,()]", text))
