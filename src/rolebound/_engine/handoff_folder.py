"""Writing a handoff's files, after saving any file of a person's that they would replace."""

from __future__ import annotations

import json
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from rolebound._core.handoff import Section
from rolebound._core.names import stored_as
from rolebound._disk import write_atomically
from rolebound._hashing import short_sha256
from rolebound._work.context import Context
from rolebound._work.handoff import Handoff
from rolebound.errors import HandoffError, WorkspaceError
from rolebound.ports import Store, SupportsSaveFile, supports

_REPLACED = "Files that this handoff replaced"
_WRITTEN = "written"
_REMEMBERED = 8
"""How many digests are kept: enough for what is there, what is coming, and a rival's writes."""


@stored_as("replaced_by_handoff")
@frozen
class Replaced:
    path: str
    whereabouts: str
    command: str


@frozen
class HandoffFolder:
    """Where a run's handoff goes. With no path, it is only journalled.

    The library knows its own files by their digests, which it keeps on a shelf for each folder.
    """

    path: str | None
    known_as: str | None = None
    """Its path when the run began, if it may have moved since."""

    def require_writable(self) -> None:
        if self.path:
            with self._writing():
                Path(self.path).mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=self.path).close()

    def write(self, context: Context, handoff: Handoff) -> Handoff:
        """Returns the handoff as written, which lists the files that it replaced."""
        if self.path is None:
            return handoff
        run, record = context.run, self._written(context.store)
        if _is_superseded(context, record):
            return handoff
        with self._writing():
            Path(self.path).mkdir(parents=True, exist_ok=True)
            files, ours = _encoded(handoff), record.get("digests", [])
            # Format 1 kept no digests, and has overwritten whatever else was there already.
            for name in files if record or run.started.format > 1 else ():
                _save_unless_ours(context, Path(self.path, name), ours)
            if replaced := run.notes(Replaced):
                handoff = _listing(handoff, replaced)
                files = _encoded(handoff)
            digests = [*ours, *map(short_sha256, files.values())][-_REMEMBERED * len(files) :]
            record = {"run_id": run.run_id, "started_at": run.started.at, "digests": digests}
            context.store.put(self._shelf, _WRITTEN, json.dumps(record).encode())
            for name, data in files.items():
                write_atomically(Path(self.path, name), data)
        return handoff

    def forget(self, run_id: str, store: Store) -> None:
        """Drop the digests, unless a later run has used the folder."""
        if self.path and self._written(store).get("run_id") == run_id:
            store.delete(self._shelf)

    @property
    def _shelf(self) -> str:
        place = str(self.known_as or self.path).encode(errors="surrogateescape")
        return f"handoff:{short_sha256(place)}"

    def _written(self, store: Store) -> Mapping[str, Any]:
        return dict(json.loads(store.get(self._shelf, _WRITTEN) or b"{}"))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"The handoff folder {self.path} cannot be written: {error.strerror}."
            raise HandoffError(message) from error


def _is_superseded(context: Context, record: Mapping[str, Any]) -> bool:
    """A run that is closed late must not write over the handoff of one that began since."""
    is_older = context.run.ended and record.get("started_at", 0) > context.run.started.at
    return is_older and bool(context.store.read(record["run_id"], 0, 1))


def _save_unless_ours(context: Context, file: Path, ours: list[str]) -> None:
    if file.is_file() and short_sha256(data := file.read_bytes()) not in ours:
        context.note(_save(context, file, data))


def _save(context: Context, file: Path, data: bytes) -> Replaced:
    if supports(context.workspace, SupportsSaveFile):
        with suppress(WorkspaceError):
            mode = stat.S_IMODE(file.stat().st_mode)
            saved = context.workspace.save_file(str(file), data, mode, "handoff")
            return Replaced(str(file), f"saved as {saved.ref}", saved.recover)
    command = f"store.get({context.run.run_id!r}, {context.keep(data)!r})"
    return Replaced(str(file), "in the run's store", command)


def _listing(handoff: Handoff, replaced: list[Replaced]) -> Handoff:
    lines = dict.fromkeys(
        f"{file.path} was replaced. What it held is {file.whereabouts}: {file.command}"
        for file in replaced
    )
    commands = tuple(file.command for file in replaced)
    others = [section for section in handoff.sections if section.title != _REPLACED]
    section = Section(_REPLACED, tuple(lines), commands=commands)
    return evolve(handoff, sections=(*others, section))


def _encoded(handoff: Handoff) -> dict[str, bytes]:
    return {name: text.encode(errors="replace") for name, text in handoff.files().items()}
