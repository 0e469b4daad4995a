"""The text of what the work changed in the tests, for a person to read. It refuses nothing."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from rolebound._secrets import redact
from rolebound._text import clip
from rolebound.runners import TestResult
from rolebound.testproof.evidence import Evidence
from rolebound.testproof.gate.mixed_files import graft
from rolebound.testproof.proof import Proof
from rolebound.testproof.rules.originals import originals
from rolebound.testproof.sources.bodies import Body, Sources

MOST_DIFFS = 200
_LINES_IN_A_ROW = 8
_LINES_IN_A_DIFF = 40
_WIDTH = 300


def diffs(evidence: Evidence, found: Proof, forms: Mapping[str, TestResult]) -> dict[str, str]:
    """A diff for each edited test, and for each gate file whose change those do not show.

    `forms` has the new form of each declared test, by its id.
    """
    revision, diff = evidence.revision, evidence.diff
    edited, excused = {*found.edits.edited}, {*found.changed, *found.waived}
    holders = {test.file for test in (*evidence.work.tests.values(), *revision.old.tests())}
    files = {path for path in evidence.gate.changed if path not in holders}
    texts: dict[str, tuple[bytes, bytes]] = {}
    shown: set[str] = set()
    for test in (*originals(evidence), *revision.old.tests()):
        form = forms.get(test.id) or evidence.moved_to(test) or test
        old, new = revision.old.body(test), revision.new.body(form)
        # Many classes may inherit one test, and once is enough to read it.
        if old and new and test.family in edited and old.home not in shown:
            texts.setdefault(test.family, (_source(revision.old, old), _source(revision.new, new)))
            shown.add(old.home)
        # What changed may be a helper or a table beside it.
        is_explained = new.has_the_support_of(old) if old and new else test.id not in excused
        if not is_explained:
            files.add(test.file)
    # A new file, such as a conftest.py, matters where it may be what changed an old test.
    had_to_change = (TestResult(id, "passed").family for id in found.changed)
    if all(name in edited for name in had_to_change):
        files &= diff.old.keys()
    for path in sorted(files & {*diff.old, *diff.new}):
        was, now = diff.old.get(path, b""), diff.new.get(path, b"")
        is_mixed = path in evidence.gate.mixed_files
        texts[path] = _with_the_same_code(path, was, now) if is_mixed else (was, now)
    return {name: short_diff(*texts[name]) for name in list(texts)[:MOST_DIFFS]}


def short_diff(old: bytes, new: bytes) -> str:
    """The changed lines after "-" and "+", with one line of context. Empty for binary data."""
    if b"\0" in old or b"\0" in new:
        return ""
    before, after = _lines(old), _lines(new)
    rows: list[str] = []
    for hunk in SequenceMatcher(None, before, after).get_grouped_opcodes(1):
        rows += ["…"] if rows else []
        for tag, old_start, old_end, new_start, new_end in hunk:
            if tag == "equal":
                rows += _marked(" ", before[old_start:old_end])
            else:
                rows += _marked("-", before[old_start:old_end])
                rows += _marked("+", after[new_start:new_end])
    if len(rows) > _LINES_IN_A_DIFF:
        rows[_LINES_IN_A_DIFF:] = ["… and more changes"]
    return "\n".join(rows)


def _with_the_same_code(path: str, old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Two versions of a source file that differ only in the tests inside, if those can be found."""
    before = graft(path, new, old)
    after = graft(path, before, new)  # Not `new` itself, since grafting may lay a file out anew.
    return (before, after) if before != after else (old, new)


def _source(sources: Sources, body: Body) -> bytes:
    """A test's own code, from the start of its first line."""
    text, (start, end) = sources.text(body.path), body.span
    return text[text.rfind(b"\n", 0, start) + 1 : end]


def _lines(data: bytes) -> list[str]:
    # Secrets go first, since one that has been cut is no longer recognised.
    lines = redact(data.decode("utf-8-sig", errors="replace")).splitlines()
    return textwrap.dedent("\n".join(lines)).splitlines()


def _marked(mark: str, lines: Sequence[str]) -> Iterator[str]:
    for line in lines[:_LINES_IN_A_ROW]:
        yield f"{mark} {clip(line, _WIDTH)}".rstrip()
    if len(lines) > _LINES_IN_A_ROW:
        yield f"{mark} … and {len(lines) - _LINES_IN_A_ROW} more lines"
