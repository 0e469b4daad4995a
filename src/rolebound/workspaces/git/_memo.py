"""Remembering an answer for as long as the files that it came from are untouched."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Generic, TypeVar

from ._system import SECOND, Stat

T = TypeVar("T")


class Memo(Generic[T]):
    """It holds one answer. The files must have been looked at before that was worked out."""

    def __init__(self) -> None:
        self._last: tuple[object, Mapping[str, Stat], T] | None = None

    def recall(self, question: object, files: Mapping[str, Stat]) -> T | None:
        last = self._last
        return last[2] if last and last[:2] == (question, files) else None

    def remember(self, question: object, files: Mapping[str, Stat], now: int, answer: T) -> None:
        """`now` is a time by the files' clock, from before they were looked at."""
        if all(_next_change_will_show(file, now) for file in files.values()):
            self._last = question, files, answer


def _next_change_will_show(file: Stat, now: int) -> bool:
    """Two changes in one tick of the clock get the same time, and some disks tick in seconds."""
    tick = 2 * SECOND if file.ctime % SECOND == 0 else 0
    return file.ctime + tick < now
