"""What is remembered of a client's session from one event to the next."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from rolebound._disk import write_atomically

State = MutableMapping[str, str]
"""A dict will do where one process answers every event."""


class FolderState(State):
    """A file for each key, since the hooks of parallel tool calls are processes of their own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __getitem__(self, key: str) -> str:
        try:
            return (self.folder / key).read_bytes().decode(errors="surrogatepass")
        except FileNotFoundError:
            raise KeyError(key) from None

    def __setitem__(self, key: str, value: str) -> None:
        if self.get(key) != value:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self.folder / key, value.encode(errors="surrogatepass"))

    def __delitem__(self, key: str) -> None:
        (self.folder / key).unlink(missing_ok=True)

    def __iter__(self) -> Iterator[str]:
        return iter([file.name for file in self.folder.glob("[!.]*")])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def clear(self) -> None:
        for key in self:
            del self[key]
        with suppress(OSError):
            self.folder.rmdir()


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]
