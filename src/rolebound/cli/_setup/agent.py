"""What setting a project up needs to know of one coding agent."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from attrs import frozen

from rolebound.cli._command import UsageError
from rolebound.cli._input import read_bytes
from rolebound.cli._setup.edits import read_document
from rolebound.cli._setup.entries import Entry, File
from rolebound.hosts._hooks import dialect_of


@frozen(kw_only=True)
class Agent:
    name: str
    """As in `rolebound hook NAME`."""
    hooks: Sequence[Entry]
    server: Callable[[Path], Entry]
    """The entry for our MCP server, given the project's root."""
    signs: Sequence[str]
    """Paths that show it to be in use: in the project, or after `~/`."""
    executables: Sequence[str] = ()
    """Programs that show the same, if they are on PATH."""
    obstacles: Callable[[Path], Iterable[str]] = lambda root: ()
    """What in the project's files would keep installed hooks from firing, each with its remedy."""
    to_do: str = ""
    """What the user must do in the agent itself, and we cannot see."""

    @property
    def title(self) -> str:
        return dialect_of(self.name).title

    def entries(self, root: Path) -> list[Entry]:
        return [*self.hooks, self.server(root)]

    def is_in_use(self, root: Path) -> bool:
        has_sign = any(os.path.exists(root / os.path.expanduser(sign)) for sign in self.signs)
        return has_sign or any(map(shutil.which, self.executables))

    def is_installed(self, root: Path) -> bool:
        """True too if a file that names rolebound cannot be read, so that its fault is reported."""
        if not any(mentions_us(root / hook.file.path) for hook in self.hooks):
            return False
        try:
            return bool(self.installed_programs(root))
        except UsageError:
            return True

    def installed_programs(self, root: Path) -> list[str]:
        """What its hooks start here. Empty if they are not installed."""
        found = (p for hook in self.hooks for p in hook.programs(read_document(root, hook.file)))
        return list(dict.fromkeys(found))


def mentions_us(path: Path) -> bool:
    """A file that does not is none of our business, even if it is malformed."""
    return os.path.isfile(path) and b"rolebound" in read_bytes(path).replace(b"\0", b"")


def switched_off(root: Path, files: Sequence[File], key: str, off: object) -> Iterator[str]:
    """An obstacle, if the first of these files to set a dotted key has it turn hooks off."""
    for file in files:
        value = read_document(root, file).get(tuple(key.split(".")))
        if value == off:
            yield f"{file.path} turns hooks off with {key}. Remove that setting."
        if value is not None:
            return
