"""A store that lasts as long as the object does."""

from collections.abc import Sequence
from threading import Lock

from rolebound.ports import Entry, RunInfo

from ._errors import conflict


class MemoryStore:
    """Journals in memory, for tests and for runs that need not outlive the process."""

    url = "memory:"

    def __init__(self) -> None:
        self._journals: dict[str, list[Entry]] = {}
        self._shelves: dict[str, dict[str, bytes]] = {}
        self._lock = Lock()

    def append(self, run_id: str, entry: Entry) -> None:
        with self._lock:
            journal = self._journals.get(run_id, [])
            if entry.position != len(journal):
                raise conflict(run_id, entry.position)
            journal.append(entry)
            self._journals[run_id] = journal

    def read(self, run_id: str, start: int = 0, stop: int | None = None) -> Sequence[Entry]:
        return self._journals.get(run_id, [])[start:stop]

    def runs(self, status: str | None = None) -> Sequence[RunInfo]:
        with self._lock:
            runs = [RunInfo(name, j[-1].status, len(j)) for name, j in self._journals.items()]
        return sorted(run for run in runs if status in (None, run.status))

    def put(self, shelf: str, key: str, data: bytes) -> None:
        self._shelves.setdefault(shelf, {})[key] = data

    def get(self, shelf: str, key: str) -> bytes | None:
        return self._shelves.get(shelf, {}).get(key)

    def keys(self, shelf: str) -> Sequence[str]:
        return sorted(self._shelves.get(shelf, ()))

    def delete(self, name: str) -> None:
        with self._lock:
            self._journals.pop(name, None)
            self._shelves.pop(name, None)

    def close(self) -> None:
        """There is nothing to close."""
