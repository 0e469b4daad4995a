"""The folder outside the work tree that holds a run's checkouts, from its making to its removal.

A note names the folder before it is made, and outlasts it, so no kill can make us lose one.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from rolebound.workspaces._paths import under

from ._repository import BIG_INDEX, Repository
from ._system import System, token


def scratch_folder(repository: Repository, private: str) -> str:
    """The folder of the run whose private folder this is."""
    system, note = repository.system, f"{private}/scratch"
    with system.lock(f"{note}.lock"):
        if not (folder := os.fsdecode(system.read(note) or b"")):
            temporary = system.resolve(repository.environment.get("TMPDIR") or "/tmp")
            if under(temporary, [repository.top]):
                temporary = system.resolve("/tmp")
            folder = f"{temporary}/rolebound-{token()}"
            system.write({note: os.fsencode(folder)})
    system.make_folder(folder)
    return folder


def discard(repository: Repository, private: str) -> None:
    """Remove a run's checkouts and its private folder. Large checkouts go in the background."""
    system, folder = repository.system, _named_in(repository.system, private)
    if not (folder and _is_large(system, folder)):
        system.remove(filter(None, [folder, private]))
        return
    moved = f"{_trash(repository)}/{token()}"
    system.make_folder(_trash(repository))
    if system.rename(private, moved):
        with suppress(OSError):  # Then it is left to `finish_removals`.
            system.remove_in_background([folder, moved], lock=f"{moved}/removing.lock")


def finish_removals(repository: Repository) -> None:
    """Remove what is left of earlier runs' checkouts, where the process that was at it has died."""
    system, trash = repository.system, _trash(repository)
    for moved in (f"{trash}/{name}" for name in system.walk(trash, 1)):
        # If it fails, the note stays for the next time.
        with suppress(OSError), system.lock(f"{moved}/removing.lock", wait=False) as is_abandoned:
            if is_abandoned:
                system.remove(filter(None, [_named_in(system, moved), moved]))


def _trash(repository: Repository) -> str:
    """Where a private folder waits, with its note, until the checkouts are gone."""
    return f"{repository.home}/trash"


def _named_in(system: System, private: str) -> str | None:
    """A note can be changed, so it is believed only if it names a folder like ours."""
    folder = os.fsdecode(system.read(f"{private}/scratch") or b"")
    return folder if re.fullmatch(r"/.*/rolebound-[0-9a-f]{16}", folder) else None


def _is_large(system: System, folder: str) -> bool:
    found = system.walk(folder, 2)
    return any(path.endswith("/index") and found[path].size > BIG_INDEX for path in found)
