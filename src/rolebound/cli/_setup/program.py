"""The program that hooks and servers start: a shell line that ends in `rolebound`."""

from __future__ import annotations

import os
import shlex
import shutil
import sys

from rolebound.cli._command import UsageError, option

COMMAND = option(
    "--command", help='how to run rolebound, such as "uv run rolebound" (default: its path)'
)


def choose_program(given: str | None) -> str:
    """The one that `--command` gives, or else this very installation."""
    if given is None:
        # The client's PATH may not be this shell's; and -I keeps the project off Python's own.
        script = shutil.which("rolebound", path=os.path.dirname(sys.executable))
        return shlex.join([script] if script else [sys.executable, "-I", "-m", "rolebound"])
    words = words_of(given)
    if not words or os.path.basename(words[-1]) != "rolebound":
        raise UsageError('--command must end in rolebound, as "uv run rolebound" does.')
    return given.strip()


def words_of(line: str) -> list[str]:
    """Empty if its quotes do not match."""
    try:
        return shlex.split(line)
    except ValueError:
        return []


def names_this_machine(program: str) -> bool:
    return any(map(os.path.isabs, words_of(program)))


def is_relative(program: str) -> bool:
    return any("/" in word and word[0] not in "/$~" for word in words_of(program)[:1])


def is_gone(program: str) -> bool:
    """Whether it names a file of this machine that is no longer there."""
    return any(os.path.isabs(word) and not os.path.exists(word) for word in words_of(program)[:1])
