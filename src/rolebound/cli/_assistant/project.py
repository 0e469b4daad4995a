"""A project that the assistant watches: finding it, its settings, and its record on disk."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from attrs import evolve

from rolebound._codec import structure, to_json, unstructure
from rolebound._disk import lock, write_atomically
from rolebound.cli._assistant import baseline
from rolebound.cli._assistant.baseline import Record
from rolebound.cli._assistant.tool_calls import Folders
from rolebound.cli._assistant.turns import OpenTurns
from rolebound.cli._command import UsageError
from rolebound.cli._settings import (
    OWN_FILE,
    SETTINGS_FILES,
    Settings,
    folders_around,
    parse_settings,
    settings_in,
)
from rolebound.errors import WorkspaceError
from rolebound.hosts._hooks.tool_rules import hook_settings
from rolebound.workspaces._litter import is_local_settings
from rolebound.workspaces.git._watch import WatchedWorkTree


class Project:
    """Change its record only while it is `locked`."""

    def __init__(self, root: Path) -> None:
        self.files = WatchedWorkTree(root)
        self._home = Path(self.files.home)
        self.record_file = self._home / "record.json"
        self.turns = OpenTurns(self.files.home)
        self.folders = Folders(self.files.root, self.files._repository.top, self.files.home)
        self._kept: set[str] = set()

    @classmethod
    def around(cls, folder: str) -> Project | None:
        """The nearest that is watched, or whose settings ask for it, as a new clone's do."""
        for root in folders_around(folder):
            with suppress(WorkspaceError):
                if (project := cls(root)).is_watched:
                    return project
            with suppress(UsageError):  # Whoever needs settings that are broken will say so.
                if is_assistant(settings_in(root)):
                    return cls(root)
        return None

    @staticmethod
    def settings_around(folder: str) -> list[Path]:
        """The files that `around` may read."""
        return [root / name for root in folders_around(folder) for name in SETTINGS_FILES]

    @classmethod
    def records_around(cls, folder: str) -> Iterator[Path]:
        """The files that `around` may look for."""
        for root in folders_around(folder):
            with suppress(WorkspaceError):
                yield cls(root).record_file

    @property
    def is_watched(self) -> bool:
        return self.record_file.exists()

    @cached_property
    def own_files(self) -> tuple[str, ...]:
        """Those that switch the guard on. A client rewrites its local settings by itself."""
        return tuple(path for path in hook_settings() if not is_local_settings(path))

    @contextmanager
    def locked(self) -> Iterator[None]:
        self._home.mkdir(parents=True, exist_ok=True)
        with open(self.folders.lock_file, "ab") as file:
            lock(file)
            self.files.always_count(self.own_files)
            yield

    def read(self) -> Record:
        try:
            record = structure(json.loads(self.record_file.read_bytes()), Record)
        except ValueError as error:
            raise UsageError(
                f"{self.record_file} cannot be read: {error} To take the files as they are now, "
                "delete it and run `rolebound init`."
            ) from error
        self.files.look_by(record.rules)
        self._kept = record.trees()
        return record

    def write(self, record: Record) -> None:
        if record.trees() != self._kept:
            self.files.keep(record.trees() | self._kept)  # The old ones too, in case of a crash.
            self._kept = record.trees()
        write_atomically(self.record_file, to_json(unstructure(record)).encode())

    def begin_watching(self, *, mid_turn: bool = False) -> None:
        """In the middle of a turn, what is uncommitted may be the agent's."""
        record = baseline.first(self.files)
        if mid_turn:
            now = record.baseline.files
            committed = self.files.overlay(now.head_tree, now.tree, self._settings_and_hooks)
            record = evolve(record, baseline=self.files.baseline(committed, now), seen=committed)
        self.write(record)

    def take_own_files(self) -> None:
        """Take our settings and hooks as they are now, whatever else is unproven."""
        record, now = baseline.at_a_prompt(self.read(), self.files, at_rest=not self.turns)
        tree = self.files.overlay(record.tree, now.tree, self._settings_and_hooks)
        start = evolve(record.baseline, files=evolve(record.baseline.files, tree=tree))
        seen = self.files.overlay(record.seen, now.tree, self._settings_and_hooks)
        self.write(evolve(record, baseline=start, seen=seen))

    def settings(self, record: Record) -> Settings | None:
        """Never the work tree's: an agent must not choose its own checks."""
        return parse_settings(self.files.read(record.tree, SETTINGS_FILES))

    def is_switched_off(self, record: Record) -> bool:
        with suppress(UsageError):
            return not is_assistant(self.settings(record))
        return False

    @property
    def _settings_and_hooks(self) -> tuple[str, ...]:
        settings = settings_in(Path(self.files.root))
        return (*self.own_files, settings.file if settings else OWN_FILE)


def projects_around(folders: Iterable[str]) -> list[Project]:
    return [*{found.files.root: found for found in map(Project.around, folders) if found}.values()]


def is_assistant(settings: Settings | None) -> bool:
    return settings is not None and settings.is_assistant


def set_up(root: Path) -> None:
    """Begin to watch a project, or take in its new settings and hooks."""
    if not is_assistant(settings_in(root)):
        return
    project = Project(root)
    with project.locked():
        if project.is_watched:
            project.take_own_files()
        else:
            project.begin_watching()


def take_down(root: Path) -> None:
    """Forget the baseline. The runs stay, for `rolebound prune`."""
    with suppress(WorkspaceError):
        Project(root).files.stop_watching()


def unproven_paths(root: Path) -> list[str]:
    """Those that the next prompt would find unproven. The record is left as it is."""
    project = Project(root)
    if not project.is_watched:
        return []
    with project.locked():
        record, files = project.read(), project.files
        now = files.snapshot()
        tree = record.tree if project.turns else baseline.carried(record, files, now)
    return sorted(baseline.changed(files, tree, now.tree))
