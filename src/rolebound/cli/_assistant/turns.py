"""The turns that have begun, and whose stop has not been seen: one file for each session."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rolebound._disk import write_atomically
from rolebound.hosts._hooks.state import digest


class Turn(NamedTuple):
    """Stored as JSON under these field names."""

    prompt: str = ""
    tree: str = ""
    """The files at its prompt. Empty if no prompt was seen."""
    began: int = 0
    """When, by the clock that stamps the files."""
    run: str = ""
    """The id of the run that has judged its stops so far."""
    vetoes: int = 0


class OpenTurns:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __bool__(self) -> bool:
        return bool(self._files())

    def get(self, session: str) -> Turn:
        return _read(self._file(session))

    def begin(self, session: str, prompt: str, tree: str) -> None:
        self.note_activity(session)
        self.put(session, Turn(prompt, tree, began=self._file(session).stat().st_mtime_ns))

    def put(self, session: str, turn: Turn) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self._file(session), json.dumps(turn._asdict()).encode())

    def note_activity(self, session: str) -> None:
        """This opens a turn if there is none, as when background work goes on after a stop."""
        self._folder.mkdir(parents=True, exist_ok=True)
        self._file(session).touch()

    def close(self, session: str) -> list[Turn]:
        """Close a turn, and any other that was silent all through it, and so was cut off."""
        own, began = self._file(session), self.get(session).began
        over = [file for file in self._files() if file == own or file.stat().st_mtime_ns < began]
        turns = [_read(file) for file in over]
        for file in over:
            file.unlink()
        return turns

    def _file(self, session: str) -> Path:
        return self._folder / f"{digest(session)}.json"

    def _files(self) -> list[Path]:
        return list(self._folder.glob("*.json"))


def _read(file: Path) -> Turn:
    with suppress(FileNotFoundError):
        return Turn(**json.loads(file.read_bytes() or b"{}"))
    return Turn()
