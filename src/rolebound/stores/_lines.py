"""One journal as a file of JSON lines."""

from __future__ import annotations

import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from rolebound.errors import StoreError
from rolebound.ports import Entry

_TEXT = r'"(?:[^"\\]|\\.)*"'
_LINE = re.compile(rf'{{"position":\d+,"status":{_TEXT},"digest":{_TEXT},"body":(.+)}}')


def encode(entry: Entry) -> bytes:
    """The body goes in as it is, so that people can read it and it comes back byte for byte."""
    status, digest = json.dumps(entry.status), json.dumps(entry.digest)
    head = f'"position":{entry.position},"status":{status},"digest":{digest}'
    line = f'{{{head},"body":{entry.body}}}'.encode()
    if b"\r" in line or b"\n" in line or not _is_json(entry.body):
        raise StoreError(f"The body of entry {entry.position} is not one line of JSON.")
    return line + b"\n"


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _decode(line: bytes) -> Entry | None:
    try:
        text = line.removeprefix(BOM_UTF8).strip().decode()
        if match := _LINE.fullmatch(text):
            record = json.loads(text)
            return Entry(record["position"], record["status"], match[1], record["digest"])
    except (ValueError, RecursionError):
        pass
    return None


def _fault(line: bytes) -> str:
    try:
        json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        return f"a line that is not JSON in UTF-8 ({error})"
    return "a record whose keys, types or spacing are not as they were written"


def _is_blank(line: bytes) -> bool:
    return not line.removeprefix(BOM_UTF8).strip()


def _is_torn(line: bytes) -> bool:
    """Whether this is the start of a record whose writer died, and which nobody was promised."""
    line = line.removeprefix(BOM_UTF8)
    if line.endswith(b"\n") or not b'{"position":'.startswith(line.rstrip(b"\0")[:12]):
        return False
    try:
        json.JSONDecoder().raw_decode(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return True
    return False  # It holds a whole record, whatever follows that.


class Journal:
    """An open, locked file. Only a read from the start takes longer as it grows."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.last: Entry | None = None
        self.end = file.seek(0, os.SEEK_END)
        """Where the whole records end. Anything after it is torn."""
        for offset, line in self._backwards():
            if _is_torn(line):
                self.end = offset
                continue
            self.last = _decode(line) or list(self._forwards(0, 0))[-1]  # Which names the damage.
            break

    def __len__(self) -> int:
        return self.last.position + 1 if self.last else 0

    def read(self, start: int, stop: int | None) -> list[Entry]:
        if 0 < start <= len(self):
            # Begin one early, so that even an empty read checks that the end follows on.
            for offset, line in islice(self._backwards(), len(self) - start, None):
                if (entry := _decode(line)) and entry.position == start - 1:
                    count = None if stop is None else max(stop - start + 1, 0)
                    return list(islice(self._forwards(offset, start - 1), 1, count))
                break
        return list(islice(self._forwards(0, 0), start, stop))

    def _forwards(self, offset: int, position: int) -> Iterator[Entry]:
        self._file.seek(offset)
        while offset < self.end and (line := self._file.readline()):
            if not _is_blank(line):
                entry = _decode(line)
                if entry is None or entry.position != position:
                    found = f"entry {entry.position}" if entry else _fault(line)
                    raise StoreError(
                        f"{self._file.name} is damaged at position {position}: byte {offset} "
                        f"starts {found}. Nothing was changed. Mend the line, or use a backup."
                    )
                yield entry
                position += 1
            offset += len(line)

    def _backwards(self) -> Iterator[tuple[int, bytes]]:
        """Each line that is not blank, with its offset, from the last to the first."""
        offset, buffer, size = self.end, b"", 0
        while offset or size:
            cut = buffer.rfind(b"\n", 0, max(size - 1, 0)) + 1
            if cut or not offset:
                if not _is_blank(line := buffer[cut:size]):
                    yield offset + cut, line
                size = cut
            else:
                more = min(offset, max(size, 4096))
                offset = self._file.seek(offset - more)
                buffer, size = self._file.read(more) + buffer[:size], more + size
