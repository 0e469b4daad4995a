"""Keeping a stream of any length in bounded memory."""


class Capture:
    """At most `limit` bytes of a stream: all of it, or its start, a notice and its end."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._kept = bytearray()
        self._total = 0

    def add(self, chunk: bytes) -> None:
        self._total += len(chunk)
        self._kept += chunk
        if len(self._kept) > 2 * self._limit:  # The slack keeps trimming linear.
            del self._kept[self._limit // 2 : len(self._kept) - (self._limit + 1) // 2]

    @property
    def truncated(self) -> bool:
        return self._total > self._limit

    def value(self) -> bytes:
        if not self.truncated:
            return bytes(self._kept)
        notice = b"\n[... cut from %d bytes ...]\n" % self._total
        if 2 * len(notice) > self._limit:
            notice = b""
        room = self._limit - len(notice)
        start, end = room // 2, len(self._kept) - (room + 1) // 2
        return bytes(self._kept[:start] + notice + self._kept[end:])
