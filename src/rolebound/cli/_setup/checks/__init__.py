"""Guessing a project's checks from its files. Nothing here runs a command.

A check has to work from a hook, where no virtual environment is active, and in a scratch checkout,
on every teammate's machine. So it names no absolute path, ends by itself and changes no file.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from types import ModuleType

from attrs import evolve

from rolebound.cli._command import UsageError
from rolebound.cli._setup.checks import go, javascript, make, python, rust
from rolebound.cli._setup.checks.folder import Folder, Found, Guess, LeftOut

__all__ = ["Found", "LeftOut", "find_checks"]

_LANGUAGES = (python, javascript, go, rust)
_DEEPEST = 2
_NOT_THE_PRODUCT = frozenset(
    """
    bench benches benchmarks demo demos doc docs example examples fixtures fuzz node_modules samples
    template templates test testdata tests third_party vendor website
    """.split()  # noqa: SIM905
)


def find_checks(root: Path, files: Sequence[str]) -> list[Guess]:
    """The checks of each language's projects, with the reasons for any that were left out.

    Args:
        root: The project's folder.
        files: Those in it that git does not ignore.
    """
    top = Folder(root, files)
    guesses = [guess for language in _LANGUAGES for guess in _outermost(top, language)]
    # A recipe may install or deploy as well, and often expects an active environment.
    if not any(isinstance(guess, Found) and guess.runs_tests for guess in guesses):
        guesses += make.find(top)
    return guesses


def _outermost(top: Folder, language: ModuleType) -> Iterator[Guess]:
    """From the root, and from the subfolders whose tests no folder above them runs."""
    manifests = (PurePosixPath(p) for p in top.files if PurePosixPath(p).name in language.MANIFESTS)
    homes = {path.parent for path in manifests if _may_be_a_project(path.parent)}
    if not homes and language is python:  # It needs no manifest.
        homes = {PurePosixPath()}
    tested: list[PurePosixPath] = []
    for home in sorted(homes, key=lambda home: (len(home.parts), home)):
        if any(home.is_relative_to(outer) for outer in tested):
            continue
        try:
            guesses = list(language.find(top.subfolder(home)))
        except UsageError as error:
            guesses = [LeftOut(str(error))]
        if any(isinstance(guess, Found) and guess.runs_tests for guess in guesses):
            tested.append(home)
        yield from (_from_the_root(guess, home) for guess in guesses)


def _may_be_a_project(folder: PurePosixPath) -> bool:
    is_aside = any(part in _NOT_THE_PRODUCT or part.startswith(".") for part in folder.parts)
    return len(folder.parts) <= _DEEPEST and not is_aside


def _from_the_root(guess: Guess, home: PurePosixPath) -> Guess:
    if not home.parts:
        return guess
    if isinstance(guess, LeftOut):
        return LeftOut(f"In {home}: {guess.reason}")
    return evolve(guess, command=f"cd {shlex.quote(str(home))} && {guess.command}")
