"""A project's settings: rolebound.toml, or else `[tool.rolebound]` in pyproject.toml."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
from attrs import field, frozen

from rolebound import roles
from rolebound._codec import MalformedError, structure
from rolebound._core.budget import Budget
from rolebound._text import suggest
from rolebound._work.brief import Brief
from rolebound._work.role import Role
from rolebound.cli._command import UsageError
from rolebound.cli._input import Table, decode, from_toml, read_bytes
from rolebound.cli._launch_record import parse_host_tool

OWN_FILE = "rolebound.toml"
PYPROJECT = "pyproject.toml"
SETTINGS_FILES = (OWN_FILE, PYPROJECT)
"""The first that has settings gives all of them."""


@frozen(kw_only=True)
class Settings:
    role: str = "mission_worker"
    store: str | None = None
    handoff_dir: str | None = None
    observe_only: bool = False
    allow_env: tuple[str, ...] = ()
    budget: Mapping[str, Any] = field(factory=dict)
    tools: Mapping[str, str] = field(factory=dict)
    brief: Mapping[str, Any] = field(factory=dict)
    """Every other key: a default for the brief's field of that name."""
    file: str = OWN_FILE
    """Which of `SETTINGS_FILES` they are from."""

    @property
    def is_assistant(self) -> bool:
        """Whether every prompt is guarded, with no `rolebound start`."""
        return self.role == "assistant"

    @property
    def worker_role(self) -> str:
        """The role of a run that a command begins. Only a prompt begins the assistant's."""
        return "mission_worker" if self.is_assistant else self.role

    def for_brief(self, kind: type[Brief], *, is_own: bool = False) -> Table:
        """The defaults that this kind of brief has fields for."""
        fields = attrs.fields_dict(kind)
        # A project may serve several roles, so another's field is no mistake. Its own role is
        # not loaded to find out, so only a brief of that role shows a slip.
        is_checkable = ":" not in self.role or is_own
        for key in sorted(self.brief.keys() - fields.keys()) if is_checkable else ():
            others = (attrs.fields_dict(getattr(roles, name).brief) for name in roles.__all__)
            if not any(key in theirs for theirs in others):
                hint = suggest(key, [*_OWN, *fields]) or (
                    f" Use {', '.join(_OWN)} or a field of the brief."
                )
                raise _bad(self.file, f'"{key}" is not a setting.{hint}')
        return {key: value for key, value in self.brief.items() if key in fields}

    def budget_for(self, role: Role) -> Budget:
        """TOML has no null, so `false` lifts a limit."""
        limits = {key: None if value is False else value for key, value in self.budget.items()}
        try:
            return structure(attrs.asdict(role.budget) | limits, Budget)
        except MalformedError as error:
            raise _bad(self.file, f"in budget, {error}") from error


_OWN = [name for name in attrs.fields_dict(Settings) if name not in ("brief", "file")]


def find_settings(repo: str | None) -> tuple[Path, Settings]:
    """The folder that was named; else the nearest with settings, within this repository."""
    here = Path(repo or ".").absolute()
    for folder in [here] if repo else folders_around(here):
        if found := settings_in(folder):
            return folder, found
    return here, Settings()


def folders_around(folder: str | Path) -> Iterator[Path]:
    """The folder and those above it, within its repository."""
    here = Path(folder).absolute()
    for each in (here, *here.parents):
        yield each
        if (each / ".git").exists():
            return


def settings_in(folder: Path) -> Settings | None:
    return parse_settings(read_settings_files(folder))


def read_settings_files(folder: Path) -> dict[str, bytes]:
    """The content of each of `SETTINGS_FILES` that the folder has."""
    return {name: read_bytes(folder / name) for name in SETTINGS_FILES if (folder / name).is_file()}


def parse_settings(files: Mapping[str, bytes]) -> Settings | None:
    """The settings in a folder's files, given by name, as from a git tree. None if it has none."""
    for name in SETTINGS_FILES:
        if name in files and (table := settings_table(name, files[name])) is not None:
            return _structured(table, name)
    return None


def settings_table(name: str, data: bytes) -> Table | None:
    """Our keys in one of `SETTINGS_FILES`, as they are written."""
    document = from_toml(decode(data, name), name)
    if name == PYPROJECT:
        return _tool_table(document)
    if isinstance(document.get("rolebound"), dict) or _tool_table(document) is not None:
        raise _bad(name, "its keys go at the top level. Remove the heading that names rolebound.")
    return document


def _structured(given: Table, file: str) -> Settings:
    table = {key.replace("-", "_"): value for key, value in given.items()}
    own = {key: table.pop(key) for key in _OWN if key in table}
    try:
        settings = structure(own | {"brief": table, "file": file}, Settings)
        for description in settings.tools.values():
            parse_host_tool(description)
    except ValueError as error:
        raise _bad(file, str(error).removeprefix("brief")) from error
    return settings


def _tool_table(document: Table) -> Table | None:
    tools = document.get("tool")
    if not isinstance(tools, dict):
        return None
    if "rolebound" not in tools:
        for name in tools:
            if name.lower().replace("-", "").replace("_", "") == "rolebound":
                raise UsageError(f"{PYPROJECT} has [tool.{name}]. Spell it [tool.rolebound].")
        return None
    if not isinstance(table := tools["rolebound"], dict):
        raise _bad(PYPROJECT, "it must be a table.")
    return table


def _bad(file: str, problem: str) -> UsageError:
    where = f"[tool.rolebound] in {file}" if file == PYPROJECT else file
    return UsageError(f"{where}: {problem}")
