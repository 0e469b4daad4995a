"""The store: where journals and large values are kept."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Entry(NamedTuple):
    """One event as it is stored. A store keeps it as given and never looks into `body`.

    Attributes:
        position: Its place in the journal, from 0.
        status: The run's status after this event.
        body: The event, as text.
        digest: A hash by which damage to the journal is found.
    """

    position: int
    status: str
    body: str
    digest: str


class RunInfo(NamedTuple):
    """A run as a store lists it.

    Attributes:
        run_id: The run's id.
        status: The status of its last entry.
        length: How many entries it has.
    """

    run_id: str
    status: str
    length: int


class Store(Protocol):
    """Append-only journals, and shelves of large values. Safe to share between threads.

    A shelf is a named set of values, each under a key. A run's own shelf is named by its id.

    A store may also have a `url`. One on disk needs it, as `SCHEME:///PATH` with an absolute path:
    by that the library knows that its files are nobody's work, and follows them if they are moved.
    """

    def append(self, run_id: str, entry: Entry) -> None:
        """Add one entry durably.

        Args:
            run_id: The run whose journal it joins.
            entry: The entry.

        Raises:
            ConflictError: Its position is not the next one.
        """

    def read(self, run_id: str, start: int = 0, stop: int | None = None) -> Sequence[Entry]:
        """Read part of a journal.

        Args:
            run_id: The run.
            start: The first position to read.
            stop: The position to stop before, or None for the end.

        Returns:
            The entries in order. An unknown run has none.
        """

    def runs(self, status: str | None = None) -> Sequence[RunInfo]:
        """List the runs, without loading their journals.

        Args:
            status: If given, list only the runs whose last entry has it.

        Returns:
            The runs, ordered by id.
        """

    def put(self, shelf: str, key: str, data: bytes) -> None:
        """Keep or replace a value.

        Args:
            shelf: The shelf's name.
            key: The value's name on that shelf.
            data: The value.
        """

    def get(self, shelf: str, key: str) -> bytes | None:
        """Read a value.

        Args:
            shelf: The shelf's name.
            key: The value's name on that shelf.

        Returns:
            The value, or None if there is none.
        """

    def keys(self, shelf: str) -> Sequence[str]:
        """List a shelf.

        Args:
            shelf: The shelf's name.

        Returns:
            The keys of its values.
        """

    def delete(self, name: str) -> None:
        """Drop a journal and a shelf, if they are there.

        Args:
            name: The run's id, or the shelf's name.
        """
