"""A folder in which checks are looked for, and what the search gives."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from attrs import field, frozen

from rolebound.cli._input import Table, from_json, from_toml, read_bytes


@frozen
class Found:
    command: str
    runs_tests: bool = field(default=False, kw_only=True)


@frozen
class LeftOut:
    """Something that looks like a check, and would not do as one."""

    reason: str


Guess = Found | LeftOut


@frozen
class Folder:
    path: Path
    files: Sequence[str]
    """Those in it, at any depth, that git does not ignore."""
    parent: Folder | None = None
    """The project's root, if this is a subfolder."""

    def subfolder(self, name: PurePosixPath) -> Folder:
        if not name.parts:
            return self
        inside = [p.removeprefix(f"{name}/") for p in self.files if p.startswith(f"{name}/")]
        return Folder(self.path / name, inside, self)

    def and_root(self) -> list[Folder]:
        """Where its lock file and its installed packages may be."""
        return [self, self.parent] if self.parent else [self]

    def has(self, *names: str) -> bool:
        """Whether any of these exists, ignored or not."""
        return any((self.path / name).exists() for name in names)

    def text(self, name: str) -> str:
        """Empty if there is no such file. It is only searched, so a stray byte does no harm."""
        file = self.path / name
        data = read_bytes(file) if file.is_file() else b""
        return data.decode(json.detect_encoding(data), "replace")

    def table(self, name: str, *keys: str) -> Table:
        """A table within a JSON or TOML file. Empty if there is none."""
        read, text = from_json if name.endswith(".json") else from_toml, self.text(name)
        table = read(text, name) if text.strip() else {}
        for key in keys:
            table = inner if isinstance(inner := table.get(key), dict) else {}
        return table
