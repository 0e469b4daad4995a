"""Reading blobs and their sizes. An object never changes, so an answer is good for ever."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from typing import Protocol

_MOST_SIZES = 100_000
_MOST_BYTES = 8 << 20
_SMALL = 1 << 18


class Git(Protocol):
    def __call__(self, *args: str, stdin: bytes) -> bytes: ...


class Blobs:
    """A blob's name is its id, or `TREE:PATH`. One that is missing is left out of the answer.

    A process costs far more than one more answer does. So whenever git has to be asked, it is also
    asked for the `likely` names, which the caller expects to want next.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        self._sizes: dict[str, int] = {}
        self._contents: dict[str, bytes] = {}

    def sizes(self, names: Collection[str], likely: Collection[str]) -> dict[str, int]:
        known = self._sizes
        if missing := [name for name in names if name not in known]:
            asked = [*dict.fromkeys([*missing, *likely])]
            rows = self._ask("--batch-check=%(objectsize)", asked).splitlines()
            found = {name: int(row) for name, row in zip(asked, rows, strict=True) if row.isdigit()}
            known = known | found
            self._sizes = known if len(known) <= _MOST_SIZES else {}
        return {name: known[name] for name in names if name in known}

    def read(self, names: Collection[str], likely: Collection[str]) -> dict[str, bytes]:
        known = self._contents
        if missing := [name for name in names if name not in known]:
            small = [name for name in likely if self._sizes.get(name, _SMALL) < _SMALL]
            asked = [*dict.fromkeys([*missing, *small])]
            replies = zip(asked, _objects(self._ask("--batch", asked)), strict=True)
            known = known | {name: data for name, (kind, data) in replies if kind == b"blob"}
            self._contents = known if sum(map(len, known.values())) <= _MOST_BYTES else {}
        return {name: known[name] for name in names if name in known}

    def _ask(self, option: str, names: Collection[str]) -> bytes:
        return self._git("cat-file", option, stdin=os.fsencode("".join(f"{n}\n" for n in names)))


def _objects(batch: bytes) -> Iterator[tuple[bytes | None, bytes]]:
    """The kind and content in each reply of `cat-file --batch`."""
    position = 0
    while position < len(batch):
        start = batch.index(b"\n", position) + 1
        if found := re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", batch[position:start]):
            position = start + int(found[2]) + 1
            yield found[1], batch[start : position - 1]
        else:
            position = start
            yield None, b""
