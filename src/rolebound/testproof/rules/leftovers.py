"""What a careless edit leaves in a file, and no test need notice."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rolebound.runners.languages import Module
from rolebound.testproof.evidence import Diff
from rolebound.testproof.gate.file_names import is_test_file
from rolebound.testproof.proof import Fault
from rolebound.testproof.sources.bodies import is_source, read_module

_MARKER = re.compile(r"(?m)^(?:<{7}|>{7}) \S")
_FENCED = re.compile(r"(?ms)^(```|~~~).*?^\1")
_PLACEHOLDER = re.compile(
    r"""(?ix)
      \b(rest|remainder)\ of\ (\w+\ ){,2}(code|file|function|method|class|impl|logic|test)
    | \b(existing|previous|original|remaining|other)\ (\w+\ )?
        (code|impl\w*|logic|methods|functions|tests) (\W*$ | .*\b(here|unchanged|same|omitted)\b)
    | \b(code|implementation|logic)\ (goes\ here|omitted|remains?\ (the\ same|unchanged))
    | \b(same\ as\ before|omitted\ for\ brevity|todo\W+implement)
    | ^\W*(\.\.\.|…|unchanged)\W*$
    """
)


def conflicts(diff: Diff) -> Iterator[Fault]:
    """The files that have gained a merge's conflict markers."""
    if paths := tuple(path for path in with_markers(diff) if not _may_quote_markers(diff, path)):
        yield Fault("conflict", paths)


def with_markers(diff: Diff) -> list[str]:
    def count(data: bytes) -> int:
        return len(_MARKER.findall(_text(data)))

    def before(path: str) -> bytes:
        return diff.old.get(diff.moved.get(path, path), b"")

    marked = (path for path, data in sorted(diff.new.items()) if count(data))
    return [path for path in marked if count(diff.new[path]) > count(before(path))]


def placeholders(diff: Diff) -> Iterator[tuple[str, str]]:
    """Each file that lost code and gained a comment which stands for it, with that comment."""
    for path in sorted(diff.old.keys() & diff.new.keys()):
        old, new = read_module(path, diff.old[path]), read_module(path, diff.new[path])
        if old and new and len(new.tokens) < len(old.tokens):
            added = (text for text in _comments(new) if text not in _comments(old))
            if comment := next(filter(_PLACEHOLDER.search, added), None):
                yield path, comment


def _may_quote_markers(diff: Diff, path: str) -> bool:
    """A tool for merging has them in its strings, its tests' data and its manual's examples."""
    text = _text(diff.new[path])
    if module := read_module(path, diff.new[path]):
        quotations = [*module.strings, *_comments(module)]
    elif path.endswith((".md", ".mdx")):
        quotations = [block[0] for block in _FENCED.finditer(text)]
    else:
        return is_test_file(path) and not is_source(path)
    return sum(len(_MARKER.findall(part)) for part in quotations) >= len(_MARKER.findall(text))


def _comments(module: Module) -> list[str]:
    return [comment.text.strip() for comment in module.comments]


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")
