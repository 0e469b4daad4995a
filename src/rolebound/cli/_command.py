"""What a command is: its declaration, its result, and the options that many share."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from rolebound.errors import RoleboundError

Args = argparse.Namespace
Option = tuple[tuple[str, ...], dict[str, Any]]


class UsageError(RoleboundError):
    """What was typed, or a file that it names, cannot be used."""


class Exit(IntEnum):
    OK = 0
    REFUSED = 1
    BAD_INPUT = 2
    BROKEN = 3
    INTERRUPTED = 130


class Result(NamedTuple):
    text: str
    data: object = None
    """What `--json` prints in place of the text."""
    code: Exit = Exit.OK


Perform = Callable[[Args], Result]


class Command(NamedTuple):
    perform: Perform
    options: tuple[Option, ...]


def option(*names: str, **how: Any) -> Option:
    """The arguments of `argparse`'s `add_argument`."""
    return names, how


def command(*options: Option) -> Callable[[Perform], Command]:
    """Declare a command. The function's docstring is its help, which users read."""
    return lambda perform: Command(perform, options)


JSON = option("--json", action="store_true", help="print one JSON value")
REPO = option("-C", "--repo", metavar="FOLDER", help="where to work (default: here)")
ROLE = option("--role", help="a built-in role, or your own as module:attribute")
STORE = option("--store", metavar="URL", help="such as sqlite:///FILE (default: the workspace's)")
RUN_OPTIONS = (REPO, ROLE, STORE)
"""With `RUN` or `RUN_FLAG`, all that `find_run` reads."""
RUN = option("run", nargs="?", metavar="RUN", help="its id (default: the live run, else the last)")
RUN_FLAG = option("--run", help="the run's id (default: the live run, else the last)")
