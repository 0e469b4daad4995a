"""What is remembered of a client's session from one event to the next."""

from __future__ import annotations

import os
from collections.abc import Iterator, MutableMapping
from contextlib import suppress

from rolebound._disk import write_atomically
from rolebound._hashing import short_sha256

State = MutableMapping[str, str]
"""A dict will do where one process answers every event."""


class FolderState(State):
    """A file for each key, since the hooks of parallel tool calls are processes of their own."""

    def __init__(self, folder: os.PathLike[str] | str) -> None:
        self.folder = os.fspath(folder)

    def __getitem__(self, key: str) -> str:
        try:
            with open(f"{self.folder}/{key}", "rb") as file:
                return file.read().decode(errors="surrogatepass")
        except FileNotFoundError:
            raise KeyError(key) from None

    def __setitem__(self, key: str, value: str) -> None:
        if self.get(key) != value:
            os.makedirs(self.folder, exist_ok=True)
            write_atomically(f"{self.folder}/{key}", value.encode(errors="surrogatepass"))

    def __delitem__(self, key: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(f"{self.folder}/{key}")

    def __iter__(self) -> Iterator[str]:
        try:
            return (name for name in os.listdir(self.folder) if not name.startswith("."))
        except (FileNotFoundError, NotADirectoryError):
            return iter(())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def clear(self) -> None:
        for key in self:
            del self[key]
        with suppress(OSError):
            os.rmdir(self.folder)


def digest(text: str) -> str:
    return short_sha256(text.encode(errors="replace"))
