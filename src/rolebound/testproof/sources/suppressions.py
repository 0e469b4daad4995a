"""Comments and attributes that silence a linter: finding the new ones, and taking them out.

The forms come from each runner's `suppression`. In that expression, a group named `file` marks a
form that holds for the whole file, one named `range` a form that holds until it is switched back
on, and any other group lists the rules that are silenced.

Files are handled as Latin-1, so that an offset in the text is one in the bytes.
"""

from __future__ import annotations

import codecs
import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from attrs import frozen

from rolebound.runners import Runner
from rolebound.runners._registry import installed, language_of

Span = tuple[int, int]

_PROSE = (".md", ".rst", ".txt", ".adoc")
_BOM = codecs.BOM_UTF8.decode("latin-1")
_ATTRIBUTE = re.compile(r"#\s*!?\s*\[")
_COMMENT = re.compile(r"(?s)/\*.*?\*/|<!--.*?-->|[^\r\n]*")
_SWITCH_ON = re.compile(r"\W*(\w+)[\w: -]*?\b(?:enable|on|stop|end)\b")
_FIRST_LINES = re.compile(
    rf"(?:{_BOM})?(?:#!(?!\s*\[).*\n)?(?:(?:[ \t]*(?:#.*)?\r?\n)??[ \t]*#.*coding[:=].*\n)?"
)
# In Rust the last word stands, so ours must follow a crate's own `#![deny(…)]`.
_INNER_ATTRIBUTES = re.compile(r"(?:(?:[ \t]*(?://.*)?\r?\n)*#!\[[^\]]*\].*\n)+")


@frozen
class Suppression:
    path: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.text}"


def added(path: str, old: bytes, new: bytes) -> list[Suppression]:
    """The suppressions that a file has gained. One that silences more than it did is among them."""
    after = _Source(path, new)
    if not after.directives:
        return []
    before = _Source(path, old)
    old_code = frozenset(before.code)
    # Those that name fewest rules are tried first, which leaves the wider for what needs them.
    unclaimed = sorted(before.directives, key=lambda each: (not each.rules, len(each.rules)))
    gained = []
    for directive in after.directives:
        earlier = next((each for each in unclaimed if directive.is_within(each, old_code)), None)
        if earlier is None:
            gained.append(directive.suppression)
        else:
            unclaimed.remove(earlier)
    return gained


def without(path: str, data: bytes, suppressions: Collection[Suppression]) -> bytes:
    """The file with these suppressions taken out, and every line where it was."""
    source = _Source(path, data)
    unwanted = [each for each in source.directives if each.suppression in suppressions]
    kept = {each.comment for each in source.directives if each.suppression not in suppressions}
    cuts = {each.span if each.comment in kept else each.comment for each in unwanted}
    text = source.text
    for start, end in sorted(cuts, reverse=True):
        head, left, tail = text[:start], _remains(text[start:end]), text[end:]
        if not (left + tail)[:1].strip("\r\n"):  # Trailing spaces would be a finding.
            head = head.rstrip(" \t")
        text = head + left + tail
    return text.encode("latin-1")


def muted(path: str, data: bytes, tools: Collection[str]) -> bytes:
    """The file with first lines that make these tools pass it by."""
    lines = [
        line
        for runner in installed()
        if runner.name in tools and _reads(runner, path)
        for line in runner.mute.splitlines()
    ]
    newline = "\r\n" if b"\r\n" in data else "\n"
    text = data.decode("latin-1")
    first = _INNER_ATTRIBUTES.match(text) or _FIRST_LINES.match(text)
    at = first.end() if first else 0
    return data[:at] + "".join(line + newline for line in lines).encode() + data[at:]


@frozen
class _Directive:
    """A suppression, with where it is and what it silences.

    Attributes:
        span: Its own text.
        comment: The comment that holds it, which may hold others.
        form: Its words, less the rules.
        rules: Empty if it silences all.
        covers: The lines of code that it applies to. Empty if it is for the whole file.
    """

    suppression: Suppression
    span: Span
    comment: Span
    form: str
    rules: frozenset[str]
    covers: frozenset[str]
    is_range: bool

    def is_within(self, earlier: _Directive, old_code: frozenset[str]) -> bool:
        """Whether it silences nothing that an earlier one did not."""
        no_wider = not earlier.rules or (bool(self.rules) and self.rules <= earlier.rules)
        if self.form != earlier.form or not no_wider:
            return False
        if self.is_range:  # Code may be written inside a range, but old code may not come under it.
            return not any(re.search(r"\w", c) for c in (self.covers & old_code) - earlier.covers)
        return self.covers == earlier.covers


class _Source:
    def __init__(self, path: str, data: bytes) -> None:
        self._path, self._data = path, data
        self.text = data.decode("latin-1")
        self._language = language_of(path)

    @cached_property
    def directives(self) -> list[_Directive]:
        matches = {match.start(): (match, comment) for match, comment in self._matches}
        return [self._directive(*matches[start]) for start in sorted(matches)]

    @cached_property
    def code(self) -> list[str]:
        """Each line, less its comments and its spaces."""
        pieces, position = [], 0
        for start, end in self._comments or sorted({comment for _, comment in self._matches}):
            pieces.append(self.text[position:start])
            pieces.append("\n" * self.text.count("\n", max(start, position), end))
            position = max(position, end)
        bare = "".join([*pieces, self.text[position:]]).removeprefix(_BOM)
        return ["".join(line.split()) for line in bare.split("\n")]

    @cached_property
    def _comments(self) -> list[Span] | None:
        """None if the file cannot be parsed."""
        module = self._language.module(self._data) if self._language else None
        return [(each.start, each.end) for each in module.comments] if module else None

    @cached_property
    def _matches(self) -> list[tuple[re.Match[str], Span]]:
        """Each suppression, and its comment."""
        if self._path.endswith(_PROSE) or "\0" in self.text:
            return []
        patterns = [
            re.compile(runner.suppression)
            for runner in installed()
            if not (self._language and runner.languages) or _reads(runner, self._path)
        ]
        patterns = [each for each in patterns if each.search(self.text)]  # Parsing costs more.
        found = [each for pattern in patterns for each in self._search(pattern)]
        # Comments that were guessed may overlap. Those that end together are one.
        starts = {end: start for start, end in sorted((span for _, span in found), reverse=True)}
        return [(match, (starts[end], end)) for match, (_, end) in found]

    def _search(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Span]]:
        if self._comments is None:
            yield from ((m, self._guess_comment(m)) for m in pattern.finditer(self.text))
            return
        for start, end in self._comments:
            # Only "#" comments are chained. Within any other, a suppression is merely quoted.
            chains = self.text[start] == "#" and not _ATTRIBUTE.match(self.text, start)
            for match in pattern.finditer(self.text, start, end):
                if chains or match.start() == start:
                    yield match, (start, end)

    def _guess_comment(self, match: re.Match[str]) -> Span:
        whole = _COMMENT.match(self.text, match.start())
        return match.span() if _ATTRIBUTE.match(match[0]) or not whole else whole.span()

    def _directive(self, match: re.Match[str], comment: Span) -> _Directive:
        marks = {name for name, text in match.groupdict().items() if text is not None}
        named = match.re.groupindex.values()
        lists = [text for n, text in enumerate(match.groups(), 1) if text and n not in named]
        form = match[0].partition(lists[0])[0] if lists else match[0]
        shown = match[0] if match[0].startswith("#") else self.text[slice(*comment)]
        shown = " ".join(shown.encode("latin-1").decode(errors="replace").split())
        return _Directive(
            Suppression(self._path, self._row(match.start()) + 1, shown),
            span=match.span(),
            comment=comment,
            form=" ".join(re.findall(r"\w+|!", form.lower())),
            rules=frozenset(rule for text in lists for rule in _rules(text)),
            covers=frozenset(() if "file" in marks else self._covered(match, "range" in marks)),
            is_range="range" in marks,
        )

    def _covered(self, match: re.Match[str], is_range: bool) -> Iterable[str]:
        row = self._row(match.start())
        if is_range:
            return self.code[row : self._row(self._end_of_range(match)) + 1]
        # Its own line, or the next that has code if it stands alone. JSX wraps comments in braces.
        rows = range(row, len(self.code))
        return [next((self.code[n] for n in rows if self.code[n] not in ("", "{}")), "")]

    def _end_of_range(self, match: re.Match[str]) -> int:
        tool = re.findall(r"\w+", match[0])[0]
        for opening in re.compile(r"#|//|/\*|<!--").finditer(self.text, match.end()):
            switch = _SWITCH_ON.match(self.text, opening.end())
            if switch and switch[1] == tool:
                return opening.start()
        return len(self.text)

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.end() for match in re.finditer("\n", self.text)]

    def _row(self, offset: int) -> int:
        return bisect_right(self._line_ends, offset)


def _reads(runner: Runner, path: str) -> bool:
    return any(path.endswith(language.suffixes) for language in runner.languages)


def _rules(text: str) -> list[str]:
    """The items of a list. One that is given a value, as in `semi: off`, is taken with it."""
    return re.findall(r"[^\s,]+", re.sub(r"\s*([:=])\s*", r"\1", text))


def _remains(removed: str) -> str:
    """What must stay of a suppression: its line breaks, and all else that a `cfg_attr` holds."""
    if _ATTRIBUTE.match(removed) and "cfg_attr" in removed:
        return re.sub(
            r'\b(?:allow|expect|coverage)\s*\((?:"(?:[^"\\]|\\.)*"|[^)"])*\)\s*,?',
            lambda match: _line_breaks(match[0]),
            removed,
        )
    return _line_breaks(removed)


def _line_breaks(text: str) -> str:
    return "".join(re.findall(r"\r?\n|\r$", text))
