"""The parser, which turns a command line into a call of one command."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from rolebound._text import first_paragraph, suggest
from rolebound.cli._command import Args, Command, Result, UsageError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse(words: Sequence[str], commands: Sequence[str]) -> Args:
    """The arguments, with the function to call as `perform`. Only its file is imported."""
    name = words[0] if words else "--help"
    if name not in commands:
        return _no_command(name, commands)
    perform, options = _load(name)
    has_own_help = any("--help" in names for names, _ in options)
    parser = _Parser(
        f"rolebound {name}",
        description=perform.__doc__,
        allow_abbrev=False,
        add_help=not has_own_help,
    )
    for names, how in options:
        parser.add_argument(*names, **how)
    args, unknown = parser.parse_known_intermixed_args(words[1:])
    if unknown:
        flags = [flag for names, _ in options for flag in names if flag.startswith("--")]
        hint = suggest(unknown[0].partition("=")[0], flags) or f" See `{parser.prog} --help`."
        raise UsageError(f'{name} does not take "{unknown[0]}".{hint}')
    args.perform, args.parser, args.words = perform, parser, words
    return args


def _no_command(word: str, commands: Sequence[str]) -> Args:
    if word in ("-h", "--help", "help"):
        rows = [
            f"  {name:<11}{first_paragraph(_load(name).perform.__doc__)}"
            for name in sorted(commands)
        ]
        text = "\n".join(["usage: rolebound COMMAND [--help] ...", "", *rows])
    elif word == "--version":
        from importlib.metadata import version

        text = f"rolebound {version('rolebound')}"
    else:
        meant = "" if word.startswith("-") else suggest(word, commands)
        hint = meant or f" The first word is one of: {', '.join(commands)}."
        raise UsageError(f'"{word}" is not a command.{hint}')
    return Args(perform=lambda _: Result(text))


def _load(name: str) -> Command:
    loaded: Command = getattr(import_module(f"{__package__}.{name}"), name)
    return loaded
