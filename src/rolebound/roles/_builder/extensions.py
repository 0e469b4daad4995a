"""The `file:symbol` of each edit beyond the plan, however widely its extension was declared."""

from __future__ import annotations

import re
from collections import defaultdict

from rolebound import Context, fact
from rolebound.facts import changes
from rolebound.proof import is_test_file
from rolebound.roles._builder.symbols import MODULE, changed_outside
from rolebound.roles._builder.work import contents, declared_for

_SOURCE = re.compile(r"\.([cm]?[jt]sx?|cs|go|java|kt|php|rb|rs|swift)$")
_DECLARATION = re.compile(
    r"(?:(?:export|default|pub(?:\(\w+\))?|public|private|internal|abstract|final|static|async"
    r"|unsafe|const) +)*"
    r"(?:function\*?|func(?: \([^)]*\))?|fun|fn|def|class|module|interface|struct|enum|trait|type"
    r"|const|let|var|impl(?:<[^>]*>)?(?: \S+ for)?) +(?P<name>[\w$]+)"
)
_GOES_ON = re.compile(r"[\s{})\]]|end\b|where\b|$")


@fact(name="extended_edits")
def extended_edits(context: Context) -> tuple[str, ...]:
    """A path stands alone where the edit is in no symbol that can be told."""
    brief, (old, new) = context.run.brief, context.get(contents)
    edits = []
    for path in context.get(changes).paths:
        declared = declared_for(context, path)
        in_plan = brief.in_plan(path)
        if not declared or is_test_file(path) or (in_plan and path not in brief.symbols):
            continue
        before, after = old.get(path, b""), new.get(path, b"")
        if path.endswith(".py"):
            symbols = changed_outside(before, after, brief.symbols.get(path, ()))
        else:
            symbols = _changed_declarations(before, after) if _SOURCE.search(path) else []
            symbols = symbols or list(filter(None, declared))
        if not symbols and not in_plan:
            symbols = [MODULE]
        edits += [path if symbol == MODULE else f"{path}:{symbol}" for symbol in symbols]
    return tuple(dict.fromkeys(edits))


def _changed_declarations(before: bytes, after: bytes) -> list[str]:
    old, new = _declarations(before), _declarations(after)
    return [name for name in old | new if old.get(name) != new.get(name)]


def _declarations(source: bytes) -> dict[str, list[str]]:
    """The lines of each declaration that starts at the margin, as git finds a hunk's function."""
    found: dict[str, list[str]] = defaultdict(list)
    name = None
    for line in source.decode("utf-8-sig", "replace").splitlines():
        if not _GOES_ON.match(line):
            declaration = _DECLARATION.match(line)
            name = declaration["name"] if declaration else None
        if name and line.strip():
            found[name].append(line)
    return dict(found)
