"""Telling a change that only reformats or renames from one that may do something.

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

from rolebound.testproof.sources import parse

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
    renamed, declared = set(), set()
    for was, now in zip(old, new, strict=True):
        pairs = {(a, b) for a, b in zip(was, now, strict=True) if a.text != b.text}
        names = {a.text: b.text for a, b in pairs}
        one_to_one = (
            len({(a.text, b.text) for a, b in pairs}) == len(names) == len({*names.values()})
        )
        # An old name that lingers, or a new one that was there before, changes what refers to what.
        lingers = any(word.text in names for word in now)
        taken = any(word.text in names.values() for word in was)
        if not one_to_one or lingers or taken:
            return False
        renamed |= {(a.lstrip("."), b.lstrip(".")) for a, b in names.items()}
        declared |= {(a.text, b.text) for a, b in pairs if a.declares and b.declares}
    # A name declared elsewhere was changed to follow it, or to mean something else.
    return renamed <= declared and not any(name in asked for _, name in renamed)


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
            if isinstance(node, ast.Constant):
                yield _Word(f"<{value!r}>" if field == "value" else "<>")
            elif isinstance(value, list):
                yield _Word(f"<{[v if isinstance(v, str) else v is None for v in value]}>")
            elif not isinstance(value, str):
                yield _Word("<node>" if isinstance(value, ast.AST) else f"<{value}>")
            elif isinstance(node, ast.Attribute | ast.keyword):
                yield _Word(f".{value}")
            elif isinstance(node, ast.Name):
                yield _Word(value, declares=isinstance(node.ctx, ast.Store))
            else:
                imported = isinstance(node, ast.ImportFrom | ast.alias) and field != "asname"
                yield _Word(value, declares=not imported and not value.endswith("__"))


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
