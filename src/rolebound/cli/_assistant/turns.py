"""The turns that have begun, and whose stop has not been seen: one file for each session."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from rolebound._disk import write_atomically
from rolebound.hosts._hooks.state import FolderState, digest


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
    def __init__(self, home: str) -> None:
        self.folder = f"{home}/turns"

    def __len__(self) -> int:
        return len(self._files())

    def get(self, session: str) -> Turn:
        return _read(self.file(session))

    def begin(self, session: str, prompt: str, tree: str) -> None:
        self.note_activity(session)
        self.put(session, Turn(prompt, tree, began=os.stat(self.file(session)).st_mtime_ns))

    def put(self, session: str, turn: Turn) -> None:
        os.makedirs(self.folder, exist_ok=True)
        write_atomically(self.file(session), json.dumps(turn._asdict()).encode())

    def note_activity(self, session: str) -> None:
        """This opens a turn if there is none, as when background work goes on after a stop."""
        os.makedirs(self.folder, exist_ok=True)
        with open(self.file(session), "ab") as file:
            os.utime(file.fileno())

    def close(self, session: str) -> list[Turn]:
        """Close a turn, and any other that was silent all through it, and so was cut off."""
        own, began = self.file(session), self.get(session).began
        over = [file for file in self._files() if file == own or os.stat(file).st_mtime_ns < began]
        turns = [_read(file) for file in over]
        for file in over:
            os.unlink(file)
        return turns

    def file(self, session: str) -> str:
        return f"{self.folder}/{digest(session)}.json"

    def _files(self) -> list[str]:
        return [
            f"{self.folder}/{name}" for name in FolderState(self.folder) if name.endswith(".json")
        ]


def _read(path: str) -> Turn:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        return Turn(**json.loads(file.read() or b"{}"))
    return Turn()
