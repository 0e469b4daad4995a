"""A store of files that people can read."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from rolebound._disk import file_name, lock, sync, sync_folder, write_atomically
from rolebound.errors import StoreError
from rolebound.ports import Entry, RunInfo

from ._errors import conflict, too_new
from ._lines import Journal, encode

_FORMAT = 1


class JSONLinesStore:
    """Each run as `RUN.jsonl` in a folder, with its shelf in `RUN.shelf/`.

    Any threads and processes of one machine can share it.

    Each line is an object with `position`, `status`, `digest` and `body`. Read the files with any
    tool, but do not reformat them: the hash chain covers the bytes of each `body`. CRLF line ends,
    a byte order mark, blank lines and a missing last line break make no difference.

    A last record that a crash cut short was never acknowledged. It is left out, and the next append
    moves it to `RUN.torn`. A line that is damaged, missing or repeated raises `StoreError` when a
    read reaches it. A file that has lost whole lines at its end reads as a shorter journal.

    Args:
        folder: Where the files go.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = Path(os.path.abspath(folder))
        self._checked = False
        self.url = f"jsonl:///{self._folder}"

    def append(self, run_id: str, entry: Entry) -> None:
        with self._using(writing=True):
            line, path = encode(entry), self._journal(run_id)
            with _locked(path, writing=True) as file:
                journal = Journal(file)
                if entry.position != len(journal):
                    raise conflict(run_id, entry.position)
                file.seek(max(journal.end - 1, 0))
                if journal.end and file.read(1) != b"\n":  # An editor dropped the last line break.
                    line = b"\n" + line
                if torn := file.read():
                    write_atomically(path.with_suffix(".torn"), torn)
                    file.truncate(journal.end)
                _append_whole(file.fileno(), line, journal.end)
                if entry.position == 0:
                    sync_folder(self._folder)

    def read(self, run_id: str, start: int = 0, stop: int | None = None) -> Sequence[Entry]:
        with self._using(), suppress(FileNotFoundError), _locked(self._journal(run_id)) as file:
            return Journal(file).read(start, stop)
        return []

    def runs(self, status: str | None = None) -> Sequence[RunInfo]:
        runs = []
        with self._using():
            for path in self._folder.glob("*.jsonl"):
                with suppress(FileNotFoundError), _locked(path) as file:
                    if (last := Journal(file).last) and status in (None, last.status):
                        runs.append(RunInfo(unquote(path.stem), last.status, last.position + 1))
        return sorted(runs)

    def put(self, shelf: str, key: str, data: bytes) -> None:
        with self._using(writing=True):
            if not (folder := self._shelf(shelf)).exists():
                folder.mkdir(exist_ok=True)
                sync_folder(self._folder)
            write_atomically(folder / file_name(key), data)

    def get(self, shelf: str, key: str) -> bytes | None:
        with self._using(), suppress(FileNotFoundError):
            return (self._shelf(shelf) / file_name(key)).read_bytes()
        return None

    def keys(self, shelf: str) -> Sequence[str]:
        with self._using():
            return sorted(unquote(path.name) for path in self._shelf(shelf).glob("[!.]*"))

    def delete(self, name: str) -> None:
        with self._using():
            path = self._journal(name)
            with suppress(FileNotFoundError), _locked(path):
                path.unlink()
            path.with_suffix(".torn").unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                shutil.rmtree(self._shelf(name))

    def close(self) -> None:
        """No file stays open between calls."""

    def _journal(self, run_id: str) -> Path:
        return self._folder / f"{file_name(run_id)}.jsonl"

    def _shelf(self, name: str) -> Path:
        return self._folder / f"{file_name(name)}.shelf"

    @contextmanager
    def _using(self, *, writing: bool = False) -> Iterator[None]:
        try:
            if not self._checked:
                self._check_format(writing)
            yield
        except (OSError, ValueError) as error:
            raise StoreError(f"The JSON Lines store at {self._folder} failed: {error}") from error

    def _check_format(self, writing: bool) -> None:
        marker = self._folder / "rolebound-format"
        if marker.exists():
            text = marker.read_text("utf-8-sig", errors="replace").strip()
            if not text.isdecimal():
                raise StoreError(f"{marker} is damaged: it should hold the number of a format.")
            if int(text) > _FORMAT:
                raise too_new(self._folder, int(text), _FORMAT)
            self._checked = True
        elif writing:
            self._folder.mkdir(parents=True, exist_ok=True)
            sync_folder(self._folder.parent)
            write_atomically(marker, b"%d\n" % _FORMAT)


@contextmanager
def _locked(path: Path, *, writing: bool = False) -> Iterator[BinaryIO]:
    while True:
        with path.open("a+b") if writing else path.open("rb") as file:
            lock(file, shared=not writing)
            if os.fstat(file.fileno()).st_nlink:  # Or else it was deleted while we waited.
                yield file
                return


def _append_whole(descriptor: int, line: bytes, end: int) -> None:
    try:
        while line:
            line = line[os.write(descriptor, line) :]
        sync(descriptor)
    except OSError:
        os.ftruncate(descriptor, end)
        raise
