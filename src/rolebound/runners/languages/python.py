"""Python, read with its own `ast` and `tokenize`."""

from __future__ import annotations

import ast
import io
import re
import sys
import tokenize
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate

from attrs import evolve

from rolebound.runners.languages._module import SETUP, Comment, Definition, Language, Module
from rolebound.runners.languages._python_checks import is_skipped, last_name, mention, mutes, tally
from rolebound.runners.languages._tally import Tally

Function = ast.FunctionDef | ast.AsyncFunctionDef
Import = ast.Import | ast.ImportFrom

_HOOK = re.compile(
    r"(async)?(set_?up|tear_?down)_?(class|module|method|function|TestData)?|pytestmark|__test__"
    r"|pytest_generate_tests",
    re.IGNORECASE,
)
_PLAIN_DECORATOR = re.compile(r"mark\.|fixture|patch|skip|given|method$|property|contextmanager")
_DECORATOR = re.compile(rb"[ \t]*(@[\w.]+)")
_HARMLESS = {*sys.stdlib_module_names, "pytest", "_pytest", "pytest_mock", "typing_extensions"}
# It splits what `ast.unparse` writes. A line's indentation is a token, since it has a meaning.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|\w+|\n +|[=!<>]=|\S""")


def parse(data: bytes) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Such as a bad escape in someone else's code.
        try:
            return ast.parse(data)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def examples(doc: str) -> list[list[str]]:
    """The words of each doctest in a docstring."""
    return [example.split() for example in re.findall(r"(?s)>>>.*?(?:\n\s*\n|\Z)", doc)]


def _read(data: bytes) -> Module | None:
    tree = parse(data)
    try:
        return _module(tree, data) if tree else None
    except (RecursionError, ValueError):  # It is nested too deeply, or holds a vast number.
        return None


def _module(tree: ast.Module, data: bytes) -> Module:
    nodes = list(ast.walk(tree))
    imports = sorted((n for n in nodes if isinstance(n, Import)), key=lambda node: node.lineno)
    imported = tuple(dict.fromkeys(name for node in imports for name in _imported(node)))
    origins = _bindings(imports)
    _strip(tree, nodes)
    starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    definitions = {
        name: evolve(each, span=(starts[each.span[0]], starts[each.span[1]]))
        for name, each in _definitions(tree.body, origins, muted=False)
    }
    if b">>>" in data and not any(each.is_test for each in definitions.values()):
        definitions = {name: evolve(each, is_product=True) for name, each in definitions.items()}
    statements = [(node, _tokens([node])) for node in tree.body]
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return Module(
        definitions=definitions,
        tokens=tuple(token for _, tokens in statements for token in tokens),
        imports=imported,
        strings=tuple(value for value in constants if isinstance(value, str)),
        comments=tuple(sorted([*_comments(data), *_opt_outs(nodes, data)], key=lambda c: c.start)),
        bindings=_bindings(node for node in tree.body if _binds(node)),
        rest=tuple(token for node, tokens in statements if not _binds(node) for token in tokens),
    )


def _imported(node: Import) -> Iterator[str]:
    if isinstance(node, ast.ImportFrom):
        yield "." * node.level + (node.module or "")
    yield from (_origin(node, alias) for alias in node.names if alias.name != "*")


def _origin(node: Import, alias: ast.alias) -> str:
    if isinstance(node, ast.Import):
        return alias.name
    return "." * node.level + ".".join(filter(None, [node.module, alias.name]))


def _loads(node: Import, alias: ast.alias) -> str:
    return next(_imported(node)) if isinstance(node, ast.ImportFrom) else alias.name


def _bound(alias: ast.alias) -> str:
    return (alias.asname or alias.name).partition(".")[0]


def _binds(node: ast.stmt) -> bool:
    """Whether it is an import, and says which names it binds."""
    return isinstance(node, Import) and node.names[0].name != "*"


def _bindings(imports: Iterable[ast.stmt]) -> dict[str, str]:
    return {
        _bound(alias): _origin(node, alias)
        for node in imports
        if isinstance(node, Import)
        for alias in node.names
    }


def _comments(data: bytes) -> Iterator[Comment]:
    if b"#" not in data:
        return
    # In Latin-1 a column is an offset in bytes.
    lines = io.StringIO(re.sub(r"[^\0-\x7f]", "_", data.decode("latin-1")), newline="").readlines()
    starts = [0, *accumulate(map(len, lines))]
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(iter(lines).__next__):
            if token.type == tokenize.COMMENT:
                start = starts[token.start[0] - 1] + token.start[1]
                end = start + len(token.string)
                yield Comment(data[start:end].decode(errors="replace"), start, end)


def _opt_outs(nodes: Sequence[ast.AST], data: bytes) -> Iterator[Comment]:
    """Each `@no_type_check`, which speaks to a type checker as a comment does."""
    decorated = (node for node in nodes if isinstance(node, Function | ast.ClassDef))
    decorators = (each for node in decorated for each in node.decorator_list)
    for row in (each.lineno - 1 for each in decorators if last_name(each) == "no_type_check"):
        line = sum(map(len, data.splitlines(keepends=True)[:row]))
        if found := _DECORATOR.match(data, line):
            yield Comment(found[1].decode(), *found.span(1))


def _strip(tree: ast.Module, nodes: Sequence[ast.AST]) -> None:
    """Take out docstrings, types, and the imports that only types need."""
    types: list[ast.expr | None] = []
    # What is handed a function, as in `cli.run(main)`, may read its types.
    calls = (node for node in nodes if isinstance(node, ast.Call))
    given = (each for call in calls for each in (*call.args, *(k.value for k in call.keywords)))
    handed = {each.id for each in given if isinstance(each, ast.Name)}
    handed -= {node.arg for node in nodes if isinstance(node, ast.arg)}  # Those are fixtures.
    for node in nodes:
        if isinstance(node, Function) and not (node.name in handed or _may_read_types(node)):
            types.append(node.returns)
            node.returns = None
            for argument in ast.iter_child_nodes(node.args):
                if isinstance(argument, ast.arg):
                    types.append(argument.annotation)
                    argument.annotation = None
        # In a dataclass or a model, an annotation is what makes a field.
        has_fields = isinstance(node, ast.ClassDef) and "Test" not in node.name
        for part in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, part, None), list):
                block[:] = _bare(block, types, has_fields)
    in_types = {word for each in types if each for word in re.findall(r"\w+", ast.unparse(each))}
    _drop_imports(tree, (in_types | {"annotations", "TYPE_CHECKING"}) - _mentions([tree]))


def _may_read_types(function: Function) -> bool:
    """Whether it has a decorator, such as a web framework's, to which they may mean something."""
    return not all(_PLAIN_DECORATOR.search(ast.unparse(each)) for each in function.decorator_list)


def _bare(block: list[ast.stmt], types: list[ast.expr | None], has_fields: bool) -> list[ast.stmt]:
    kept: list[ast.stmt] = []
    for node in block:
        match node:
            case ast.Expr(value=ast.Constant(value=str(doc))):
                if doctests := examples(doc):
                    kept.append(ast.Expr(ast.Constant(repr(doctests))))
            case ast.AnnAssign(target=target, value=value) if not has_fields:
                types.append(node.annotation)
                if value:
                    kept.append(ast.Assign([target], value, lineno=node.lineno))
            case ast.If(test=test, orelse=[]) if last_name(test) == "TYPE_CHECKING":
                pass
            case _:
                kept.append(node)
    return kept


def _drop_imports(tree: ast.Module, names: set[str]) -> None:
    """That of a module which nothing else loads is kept, since loading it may do anything."""
    imports = [node for node in tree.body if isinstance(node, Import)]
    aliases = [(node, alias) for node in imports for alias in node.names]
    loaded = {_loads(node, alias) for node, alias in aliases if _bound(alias) not in names}
    for node, alias in aliases:
        module = _loads(node, alias)
        if _bound(alias) in names and (module in loaded or module.partition(".")[0] in _HARMLESS):
            node.names.remove(alias)
    tree.body = [node for node in tree.body if not isinstance(node, Import) or node.names]


def _definitions(
    body: Sequence[ast.stmt], origins: Mapping[str, str], muted: bool
) -> Iterator[tuple[str, Definition]]:
    """Those of a module or a class. A later one of the same name replaces an earlier.

    Their spans are in lines as yet.
    """
    muted = muted or any(map(_mutes_its_group, body))
    values: dict[str, list[ast.stmt]] = {}
    for node in _flattened(body):
        if isinstance(node, Function):
            yield _fixture_name(node) or node.name, _function(node, origins, muted)
        elif isinstance(node, ast.ClassDef):
            yield from _class(node, origins, muted)
        for name in _assigned(node):
            values.setdefault(name, []).append(node)
    for name, statements in values.items():
        value = tally(statements, origins).definition(_tokens(statements), _mentions(statements))
        yield name, evolve(value, is_hook=bool(_HOOK.fullmatch(name)))
    if setup := list(filter(_may_touch_any_test, _flattened(body))):
        yield SETUP, Definition(tokens=_tokens(setup), uses=_mentions(setup), is_hook=True)


def _may_touch_any_test(node: ast.stmt) -> bool:
    """Whether a statement does more than define a name, as `shop.price = stub` does."""
    if isinstance(node, ast.Assign | ast.Delete):
        return not all(isinstance(each, ast.Name | ast.Tuple) for each in node.targets)
    if isinstance(node, ast.ImportFrom):
        return not _binds(node)
    return not isinstance(node, Function | ast.ClassDef | ast.Import) and not _assigned(node)


def _flattened(body: Iterable[ast.AST]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With | ast.For):
            yield from _flattened(ast.iter_child_nodes(node))
        elif isinstance(node, ast.stmt):
            yield node


def _assigned(node: ast.stmt) -> list[str]:
    """The names that a statement sets, or whose values it alters as `CASES.pop()` does."""
    match node:
        case ast.Assign(targets=targets) | ast.Delete(targets=targets):
            return [n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name)]
        case (
            ast.AugAssign(target=ast.Name(id=name))
            | ast.AnnAssign(target=ast.Name(id=name))
            | ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append")))
            | ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="extend")))
            | ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="pop")))
        ):
            return [name]
    return []


def _mutes_its_group(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign) and _assigned(node) == ["pytestmark"]:
        return any(map(mutes, getattr(node.value, "elts", [node.value])))
    if isinstance(node, Function) and _HOOK.fullmatch(node.name):
        return is_skipped(node.body)
    return isinstance(node, ast.Expr) and mutes(node.value)


def _class(
    node: ast.ClassDef, origins: Mapping[str, str], muted: bool
) -> Iterator[tuple[str, Definition]]:
    muted = muted or any(map(mutes, node.decorator_list))
    head = [*node.decorator_list, *node.keywords]
    bases = tuple(map(last_name, node.bases))
    yield node.name, Definition(tokens=_tokens(head), uses=_mentions(head), bases=bases)
    for name, member in _definitions(node.body, origins, muted):
        yield f"{node.name}::{name}", member


def _function(node: Function, origins: Mapping[str, str], muted: bool) -> Definition:
    is_fixture = any(last_name(each) == "fixture" for each in node.decorator_list)
    is_test = node.name.startswith("test") and not is_fixture
    if (muted and is_test) or any(map(mutes, node.decorator_list)):
        found = Tally(skipped=True)
    else:
        found = tally(node.body, origins)
        found.skipped = is_skipped(node.body)
        found.reaches += map(last_name, node.decorator_list)
    defaults = [each for each in (*node.args.defaults, *node.args.kw_defaults) if each]
    code = [*node.decorator_list, *defaults, *node.body]
    uses = _mentions(code)
    parameters = {argument.arg for argument in (*node.args.args, *node.args.kwonlyargs)}
    found.calls -= parameters
    found.reaches = [name for name in found.reaches if name not in parameters]
    if is_test or is_fixture:
        fixtures = parameters | set(_marked_fixtures(node))
        uses |= fixtures
        found.reaches += [] if found.skipped else sorted(fixtures)
    is_hook = bool(_HOOK.fullmatch(node.name)) or _keyword(node, "autouse") is True
    lines = [*node.decorator_list, node][0].lineno - 1, node.end_lineno or node.lineno
    function = found.definition(_tokens(code), uses)
    return evolve(function, is_test=is_test, is_hook=is_hook, span=lines)


def _marked_fixtures(node: Function) -> Iterator[str]:
    for mark in node.decorator_list:
        if isinstance(mark, ast.Call) and last_name(mark) == "usefixtures":
            yield from (str(name.value) for name in mark.args if isinstance(name, ast.Constant))


def _fixture_name(node: Function) -> str:
    return str(_keyword(node, "name") or "")


def _keyword(node: Function, name: str) -> object:
    """A constant that was given to its `fixture` decorator."""
    for call in node.decorator_list:
        if isinstance(call, ast.Call) and last_name(call) == "fixture":
            given = {keyword.arg: keyword.value for keyword in call.keywords}
            return getattr(given.get(name), "value", None)
    return None


def _mentions(code: Iterable[ast.AST]) -> frozenset[str]:
    nodes = (node for each in code for node in ast.walk(each))
    return frozenset(mention(n) for n in nodes if isinstance(n, ast.Name | ast.Attribute))


def _tokens(code: Iterable[ast.AST]) -> tuple[str, ...]:
    return tuple(token for node in code for token in _TOKEN.findall(ast.unparse(node)))


PYTHON = (Language((".py", ".pyi"), _read, ambient=r"conftest\.py"),)
