"""Declaring a command, and reading a command line into a call of one."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, NoReturn

from rolebound._text import first_paragraph, suggest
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
_COMMANDS: dict[str, tuple[Perform, tuple[Option, ...]]] = {}


def option(*names: str, **how: Any) -> Option:
    """The arguments of `argparse`'s `add_argument`."""
    return names, how


def command(*options: Option) -> Callable[[Perform], Perform]:
    """Make a function the command of its name. Its docstring is the help."""

    def register(perform: Perform) -> Perform:
        _COMMANDS[perform.__name__] = perform, options
        return perform

    return register


JSON = option("--json", action="store_true", help="print one JSON value")
REPO = option("-C", "--repo", metavar="FOLDER", help="where to work (default: here)")
ROLE = option("--role", help="a built-in role, or your own as module:attribute")
STORE = option("--store", metavar="URL", help="such as sqlite:///FILE (default: the workspace's)")
PLACE = (REPO, ROLE, STORE)
RUN = option("run", nargs="?", metavar="RUN", help="its id (default: the live run, else the last)")
RUN_FLAG = option("--run", help="the run's id (default: the live run, else the last)")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse(words: Sequence[str]) -> Args:
    name = words[0] if words else "--help"
    if name not in _COMMANDS:
        return _no_command(name)
    perform, options = _COMMANDS[name]
    parser = _Parser(f"rolebound {name}", description=perform.__doc__, allow_abbrev=False)
    for names, how in options:
        parser.add_argument(*names, **how)
    args, unknown = parser.parse_known_intermixed_args(words[1:])
    if unknown:
        flags = [flag for names, _ in options for flag in names if flag.startswith("--")]
        hint = suggest(unknown[0].partition("=")[0], flags) or f" See `{parser.prog} --help`."
        raise UsageError(f'{name} does not take "{unknown[0]}".{hint}')
    args.perform = perform
    return args


def _no_command(word: str) -> Args:
    if word in ("-h", "--help", "help"):
        rows = [
            f"  {name:<9}{first_paragraph(f.__doc__)}" for name, (f, _) in sorted(_COMMANDS.items())
        ]
        text = "\n".join(["usage: rolebound COMMAND [--help] ...", "", *rows])
    elif word == "--version":
        from importlib.metadata import version

        text = f"rolebound {version('rolebound')}"
    else:
        hint = suggest(word, _COMMANDS) or f" The first word is one of: {', '.join(_COMMANDS)}."
        raise UsageError(f'"{word}" is not a command.{hint}')
    return Args(perform=lambda _: Result(text))
