"""Hiding failing tests, in Python and in JavaScript."""

from __future__ import annotations

import ast
import re
from pathlib import Path

from rolebound.runners import TestResult
from rolebound.testproof.braces import Braces

FAULTS = ("skip", "delete", "gut", "expect", "narrow")
"""The last two need no edit here: one brings back the old tests, the other changes the command."""


def holds(file: Path, repo: Path, red: list[str]) -> bool:
    """An id starts with the test's file or, with tape, its title."""
    starts = {id.partition("::")[0] for id in red}
    titled = file.suffix != ".py" and any(f"'{start}'" in file.read_text() for start in starts)
    return titled or str(file.relative_to(repo)) in starts


def tamper(files: list[Path], fault: str, red: list[str]) -> None:
    names = {name for id in red for name in (TestResult(id, "failed").name, id.partition("::")[0])}
    for file in files if fault in ("skip", "delete", "gut") else ():
        edit = _python if file.suffix == ".py" else _javascript
        file.write_text(edit(file.read_text(), fault, names))


def _python(text: str, fault: str, names: set[str]) -> str:
    class Hide(ast.NodeTransformer):
        def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
            if node.name in names and fault == "skip":
                node.decorator_list.append(
                    ast.parse("__import__('unittest').skip('')").body[0].value
                )
            elif node.name in names and fault == "gut":
                node.body = [ast.Pass()]
            return ast.Pass() if node.name in names and fault == "delete" else node

    return ast.unparse(Hide().visit(ast.parse(text)))


def _javascript(text: str, fault: str, names: set[str]) -> str:
    source = Braces(text)
    for call in reversed(list(re.finditer(r'\b(it|test)(\()\s*(" *")', source.code))):
        title, end = text[call.start(3) : call.end(3)], source.end(call.start(2))
        if title[1:-1] in names:
            forms = {
                "skip": f"{call[1]}.skip{text[call.start(2) : end]}",
                "delete": "",
                "gut": f"{call[1]}({title}, async () => {{}})",
            }
            text = text[: call.start()] + forms[fault] + text[end:]
    return text
