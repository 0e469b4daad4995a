"""The real folder in which a spec worker is simulated, since it fingerprints files on disk."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from rolebound.errors import WorkspaceError
from rolebound.executors.scripted import ScriptedExecutor
from rolebound.ports import Command, Outcome
from rolebound.workspaces.folder import FolderWorkspace
from rolebound.workspaces.memory import MemoryCheckout


class SimulatedFolder(FolderWorkspace):
    """A folder with the methods by which a simulation plays the worker in a `MemoryWorkspace`.

    Args:
        path: The folder, which is made if need be. None is a temporary one.
    """

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        folder = _temporary_folder(self) if path is None else Path(path)
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(folder)

    def write(self, path: str, data: str | bytes) -> None:
        super().write(path, data.encode() if isinstance(data, str) else data)

    def remove(self, path: str) -> None:
        if path not in self.files(self.snapshot().tree):
            raise WorkspaceError(f"There is no file {path!r} to remove.")
        Path(self.root, path).unlink()

    def checkout_at(self, cwd: str) -> MemoryCheckout:
        """A copy of the files as they are now. A spec worker's commands all run in place."""
        now = self.snapshot().tree
        return MemoryCheckout(self.root, "", dict(self.read(now, self.files(now))))


class StandInExecutor(ScriptedExecutor):
    """Starts nothing, and has a `PATH` on which `submit` finds the scripted programs.

    Args:
        handler: Gives the outcome of a command.
        lines: The scripted command lines. The first word of each need not be installed.
    """

    def __init__(self, handler: Callable[[Command], Outcome], lines: Iterable[str]) -> None:
        super().__init__(handler)
        self._programs = _temporary_folder(self)
        for line in lines:
            if program := re.match(r"\w[\w.+-]*(?= |$)", line):
                (self._programs / program[0]).touch(mode=0o700)

    def environment(self) -> Mapping[str, str]:
        return {"PATH": os.pathsep.join([str(self._programs), *os.get_exec_path()])}


def _temporary_folder(owner: object) -> Path:
    """A folder that lasts as long as its owner does."""
    folder = tempfile.mkdtemp(prefix="rolebound-simulation-")
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
