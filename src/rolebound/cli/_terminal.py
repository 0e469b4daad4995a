"""Terminal output: colour and progress for a person, and plain text anywhere else."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from rolebound._core.observers import Progress
from rolebound._text import one_line

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = {"running": 36, "waiting": 33, "complete": 32, "blocked": 35, "failed": 31}


class Painted(str):
    """Text whose only escape sequences are ours."""


def safe(text: str) -> str:
    """Escape control characters, so that a worker's text cannot drive the terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def paint(status: str, width: int = 0) -> str:
    """A status in its colour. `write` takes it out again where colour is not wanted."""
    return f"\x1b[1;{_COLOURS.get(status, 39)}m{safe(status):<{width}}\x1b[0m"


def write(stream: TextIO, text: str) -> None:
    if not text:
        return
    if not isinstance(text, Painted):
        text = safe(text)
    elif os.environ.get("NO_COLOR") or not _is_terminal(stream):
        text = re.sub(r"\x1b\[[\d;]*m", "", text)
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.rstrip("\n").encode(encoding, "backslashreplace").decode(encoding) + "\n")
        stream.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _ProgressLine:
    def __call__(self, news: object) -> None:
        if isinstance(news, Progress):
            self.show(f"{news.seconds:3.0f} s  {one_line(news.text)}")

    def show(self, text: str) -> None:
        if _is_terminal(sys.stderr):
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            sys.stderr.write(f"\r\x1b[K{text[: width - 1]}")
            sys.stderr.flush()


@contextmanager
def progress() -> Iterator[_ProgressLine]:
    """A subscriber that keeps one line of a terminal up to date, and clears it at the end."""
    line = _ProgressLine()
    try:
        yield line
    finally:
        line.show("")


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def local_time(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))
