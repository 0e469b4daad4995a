"""A shell script as a list of simple commands. It is read loosely, only to find files in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from attrs import frozen

_TOKEN = re.compile(r"\d?>&\d|&>|\|\||&&|[$<]\(|\d?>>?|[;&|()`\n<]|[\w./+:@*-]+")
_ENDS = frozenset(("||", "&&", "$(", "<(", ";", "&", "|", "(", ")", "`", "\n"))
_ONLY_SHOWS = ("tee", "tail", "head", "cat")
_OWN_FOLDER = re.compile(r"""\$\(dirname [^()]*\)["']?/|\$\{?\w+\}?["']?/""")


@frozen
class SimpleCommand:
    words: tuple[str, ...]
    written: tuple[str, ...]
    """The files that its output is sent to."""
    is_judged: bool
    """Whether its output is kept or passed on, so that something else gives the verdict."""


def simple_commands(script: str) -> Iterator[SimpleCommand]:
    tokens = [*_TOKEN.findall(_OWN_FOLDER.sub("", script.replace("\\\n", " "))), "\n", ""]
    words: list[str] = []
    written: list[str] = []
    opener = before = ""
    for token, following in pairwise(tokens):
        if token in _ENDS:
            is_piped = token == "|" and following not in _ONLY_SHOWS
            is_kept = any(not re.search(r"^/dev/|\blog$", path) for path in written)
            is_captured = opener in ("$(", "<(") or opener == token == "`"
            if words:
                yield SimpleCommand(
                    tuple(words), tuple(written), is_piped or is_kept or is_captured
                )
            words, written, opener = [], [], token
        elif before.endswith(">"):
            written += [] if before.startswith("2") else [token]
        elif ">" not in token and token != "<":
            words.append(token)
        before = token
