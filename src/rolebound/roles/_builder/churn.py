"""Churn: a change that only reformats or renames, as opposed to one that may do something.

When in doubt it is not churn: `min` to `max` looks like a rename, and indentation can be meaning.
"""

from __future__ import annotations

import ast
import io
import re
import tokenize
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from rolebound.roles._builder.symbols import parse

Churn = Literal["formatting", "renaming"]

_SCRIPT = re.compile(r"\.([cm]?js|ts|[jt]sx)")
_BRACED = re.compile(rf"{_SCRIPT.pattern}|\.(c|cc|cpp|cs|go|h|hpp|java|json|kt|rs)")
_BY_LINE = re.compile(r"\.(cfg|css|html|ini|rb|rst|sh|sql|toml|ya?ml)")
_DECLARES = {"class", "const", "fn", "func", "function", "let", "mut", "struct", "val", "var"}
_TOKEN = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|\w+|:=|\+\+|--|\S""")


class _Word(NamedTuple):
    text: str
    declares: bool = False


Unit = list[_Word]
"""A stretch of a file within which a rename has to be thorough, such as a function."""


def churn(path: str, before: bytes, after: bytes, asked: Collection[str] = ()) -> Churn | None:
    """What kind of churn the change is, if it is nothing else. New names in `asked` are wanted."""
    suffix = PurePosixPath(path).suffix
    old, new = _units(suffix, before), _units(suffix, after)
    if before == after or old is None or new is None:
        return None
    if old == new:
        return "formatting" if suffix != ".py" or _comments(before) == _comments(after) else None
    return "renaming" if _only_renames(old, new, asked) else None


def moves(gone: Mapping[str, bytes], added: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    """Files that went from one path to another with their content."""
    paths = {tuple(data.split()): path for path, data in added.items() if data.strip()}
    for path, data in gone.items():
        if moved := paths.get(tuple(data.split())):
            yield path, moved


def _only_renames(old: list[Unit], new: list[Unit], asked: Collection[str]) -> bool:
    if list(map(len, old)) != list(map(len, new)):
        return False
    units = list(zip(old, new, strict=True))
    if not all(_is_renamed_throughout(was, now) for was, now in units):
        return False
    pairs = [pair for was, now in units for pair in _differences(was, now)]
    return _are_declared_here(pairs) and not any(b.text.lstrip(".") in asked for _, b in pairs)


def _differences(was: Unit, now: Unit) -> list[tuple[_Word, _Word]]:
    return [(a, b) for a, b in zip(was, now, strict=True) if a.text != b.text]


def _is_renamed_throughout(was: Unit, now: Unit) -> bool:
    renames = {(a.text, b.text) for a, b in _differences(was, now)}
    old_names, new_names = {a for a, _ in renames}, {b for _, b in renames}
    one_to_one = len(renames) == len(old_names) == len(new_names)
    # An old name that lingers, or a new one that was there before, changes what refers to what.
    lingers = any(word.text in old_names for word in now)
    taken = any(word.text in new_names for word in was)
    return one_to_one and not lingers and not taken


def _are_declared_here(pairs: list[tuple[_Word, _Word]]) -> bool:
    """A name that is declared elsewhere was changed to follow it, or to mean something else."""
    renamed = {(a.text.lstrip("."), b.text.lstrip(".")) for a, b in pairs}
    declared = {(a.text, b.text) for a, b in pairs if a.declares and b.declares}
    return renamed <= declared


def _units(suffix: str, source: bytes) -> list[Unit] | None:
    if suffix == ".py":
        tree = parse(source)
        return None if tree is None else [list(_python_words(node)) for node in tree.body]
    text = source.decode("utf-8-sig", "surrogateescape")
    if _BRACED.fullmatch(suffix):
        return [list(_braced_words(text, script=bool(_SCRIPT.fullmatch(suffix))))]
    if suffix == ".md":
        return [[_Word(word) for word in text.split()]]
    if _BY_LINE.fullmatch(suffix):
        return [[_Word(line.rstrip()) for line in text.splitlines() if line.strip()]]
    return None


def _python_words(statement: ast.stmt) -> Iterator[_Word]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = " ".join(str(node.value.value).split())  # A docstring.
        yield _Word(f"<{type(node).__name__}>")
        for field, value in ast.iter_fields(node):
            is_name = isinstance(value, str) and not isinstance(node, ast.Constant)
            yield _name(node, field, value) if is_name else _Word(_shape(node, field, value))


def _name(node: ast.AST, field: str, name: str) -> _Word:
    if isinstance(node, ast.Attribute | ast.keyword):
        return _Word(f".{name}")
    if isinstance(node, ast.Name):
        return _Word(name, declares=isinstance(node.ctx, ast.Store))
    imported = isinstance(node, ast.ImportFrom | ast.alias) and field != "asname"
    return _Word(name, declares=not imported and not name.endswith("__"))


def _shape(node: ast.AST, field: str, value: object) -> str:
    """A field that is no name, in brackets so that no rename can produce it."""
    if isinstance(node, ast.Constant):
        return f"<{value!r}>" if field == "value" else "<>"
    if isinstance(value, list):
        return f"<{[v if isinstance(v, str) else v is None for v in value]}>"
    return "<node>" if isinstance(value, ast.AST) else f"<{value}>"


def _braced_words(text: str, *, script: bool) -> Iterator[_Word]:
    tokens = ["", *_TOKEN.findall(text), ""]
    for previous, token, following in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if script and token == "," and following in ("]", "}", ")"):
            continue
        # In `const int n`, the word after the keyword is a type.
        named = following == ":=" or (previous in _DECLARES and following[:1] in "=:({<;")
        declares = named and token.isidentifier()
        yield _Word(f'"{token[1:-1]}"' if script and token[0] == "'" else token, declares)


def _comments(source: bytes) -> list[str]:
    tokens = tokenize.tokenize(io.BytesIO(b"\n".join(source.splitlines())).readline)
    return [word for t in tokens if t.type == tokenize.COMMENT for word in t.string[1:].split()]
