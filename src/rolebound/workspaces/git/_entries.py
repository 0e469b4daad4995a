"""What a git tree holds, as values."""

from __future__ import annotations

from collections.abc import Iterator, KeysView, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

GITLINK = "160000"


class Entry(NamedTuple):
    mode: str
    id: str


Entries = Mapping[str, Entry | None]
"""What each path is to hold; None for nothing."""


class Difference(NamedTuple):
    old: Entry | None
    new: Entry | None


def is_file(entry: Entry | None) -> bool:
    return entry is not None and entry.mode.startswith("100")


def is_gitlink(entry: Entry | None) -> bool:
    return entry is not None and entry.mode == GITLINK


class Listing(Mapping[str, Entry]):
    """Every entry of one tree. Few are ever looked at, so each stays text until it is."""

    def __init__(self, fields: dict[str, str]) -> None:
        self._fields = fields

    @classmethod
    def parse(cls, rows: Sequence[str]) -> Listing:
        """From the rows of `git ls-tree`."""
        return cls({path: fields for fields, _, path in (row.partition("\t") for row in rows)})

    def with_changes(self, changes: Mapping[str, Difference]) -> Listing:
        fields = self._fields.copy()
        for path, (_, new) in changes.items():
            if new:
                fields[path] = f"{new.mode} - {new.id}"
            else:
                del fields[path]
        return Listing(fields)

    def __getitem__(self, path: str) -> Entry:
        mode, _, name, *_ = self._fields[path].split()
        return Entry(mode, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def keys(self) -> KeysView[str]:
        return self._fields.keys()

    def sizes(self) -> Iterator[tuple[str, str]]:
        """Each path with its blob's size, in git's order, if this came from `ls-tree --long`."""
        return ((path, fields.rpartition(" ")[2]) for path, fields in self._fields.items())

    @cached_property
    def paths(self) -> Sequence[str]:
        return sorted(self._fields)

    @cached_property
    def links(self) -> Mapping[str, Entry]:
        """The symbolic links and the gitlinks."""
        return {path: self[path] for path, fields in self._fields.items() if fields[1] != "0"}
