"""Changes to a project's files: made in memory, then written together."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from rolebound._disk import write_atomically
from rolebound.cli._command import UsageError
from rolebound.cli._input import decode, read_bytes
from rolebound.cli._setup.documents import Document
from rolebound.cli._setup.entries import Entry, File
from rolebound.cli._setup.originals import Originals


def read_document(root: Path, file: File) -> Document:
    return _document(file, _content(root / file.path))


class Edits:
    """`add` and `remove` raise `UsageError` for a bad file, and only `save` writes."""

    def __init__(self, root: Path) -> None:
        self._root, self._originals = root, Originals(root)
        self._pending: dict[str, bytes | None] = {}
        self._notes: dict[str, tuple[bytes | None, str] | None] = {}

    def add(self, entries: Sequence[Entry], program: str) -> None:
        for file, in_file in _by_file(entries).items():
            before = self._current(file)
            document = _document(file, before)
            for entry in in_file:
                entry.add(document, program)
            if document.text != _document(file, before).text:
                after = self._pending[file.path] = _encoded(document.text, like=before)
                self._note_original(file, in_file, before, after)

    def remove(self, entries: Sequence[Entry]) -> None:
        for file, in_file in _by_file(entries).items():
            self._pending[file.path] = self._restored(file, in_file, self._current(file))
            self._notes[file.path] = None

    def changed(self) -> list[str]:
        """The paths that `save` would write."""
        return [p for p, data in self._pending.items() if data != _content(self._root / p)]

    def save(self) -> list[str]:
        """Write the files that have changed, and return their paths."""
        changed, path = self.changed(), ""
        try:
            for path in self._notes:
                self._originals.note(path, self._notes[path])
            for path in changed:
                self._write(path, self._pending[path])
        except OSError as error:
            raise UsageError(
                f"{error.filename or path} cannot be written: {error.strerror}."
            ) from error
        return changed

    def _current(self, file: File) -> bytes | None:
        return self._pending.get(file.path, _content(self._root / file.path))

    def _restored(self, file: File, entries: Sequence[Entry], data: bytes | None) -> bytes | None:
        """The file without these entries: as it was before them, if nothing else has changed."""
        stripped = _without(file, entries, data)
        note = self._originals.get(file.path)
        return note[0] if note and note[1] == _digest(stripped) else stripped

    def _note_original(
        self, file: File, entries: Sequence[Entry], before: bytes | None, after: bytes | None
    ) -> None:
        original, stripped = self._restored(file, entries, before), _without(file, entries, after)
        self._notes[file.path] = None if stripped == original else (original, _digest(stripped))

    def _write(self, path: str, data: bytes | None) -> None:
        named = self._root / path
        if data is None and not named.is_symlink():
            named.unlink()
            with suppress(OSError):  # It stops at the first folder that holds something else.
                for folder in Path(path).parents[:-1]:
                    os.rmdir(self._root / folder)
            return
        target = named.resolve()  # A link to shared settings stays a link.
        target.parent.mkdir(parents=True, exist_ok=True)
        emptied = b"{}\n" if path.endswith((".json", ".jsonc")) else b""
        write_atomically(target, emptied if data is None else data)


def _by_file(entries: Sequence[Entry]) -> dict[File, list[Entry]]:
    return {entry.file: [e for e in entries if e.file == entry.file] for entry in entries}


def _without(file: File, entries: Sequence[Entry], data: bytes | None) -> bytes | None:
    document = _document(file, data)
    for entry in reversed(entries):
        entry.remove(document)
    is_unchanged = document.text == _document(file, data).text
    return data if is_unchanged else _encoded(document.text, like=data)


def _content(path: Path) -> bytes | None:
    return read_bytes(path) if os.path.exists(path) else None


def _document(file: File, data: bytes | None) -> Document:
    return file.syntax(file.path, decode(data or b"", file.path))


def _encoded(text: str, *, like: bytes | None) -> bytes | None:
    """With the file's own line ends, and in plain UTF-8, which is all that every agent reads."""
    return text.replace("\n", "\r\n" if b"\r\n" in (like or b"") else "\n").encode() or None


def _digest(data: bytes | None) -> str:
    return sha256(data or b"").hexdigest()
