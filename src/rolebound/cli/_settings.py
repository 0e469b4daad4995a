"""Defaults from `[tool.rolebound]` in pyproject.toml. They are read only when a run starts."""

from __future__ import annotations

from collections.abc import Mapping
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

SETTINGS_FILE = "pyproject.toml"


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
                raise _bad(f'"{key}" is not a setting.{hint}')
        return {key: value for key, value in self.brief.items() if key in fields}

    def budget_for(self, role: Role) -> Budget:
        """TOML has no null, so `false` lifts a limit."""
        limits = {key: None if value is False else value for key, value in self.budget.items()}
        try:
            return structure(attrs.asdict(role.budget) | limits, Budget)
        except MalformedError as error:
            raise _bad(f"in budget, {error}") from error


_OWN = [name for name in attrs.fields_dict(Settings) if name != "brief"]


def find_settings(repo: str | None) -> tuple[Path, Settings]:
    """The folder that was named; else the nearest with settings, within this repository."""
    here = Path(repo or ".").absolute()
    for folder in [here] if repo else [here, *here.parents]:
        if (folder / SETTINGS_FILE).is_file() and (
            found := parse_settings(read_bytes(folder / SETTINGS_FILE))
        ):
            return folder, found
        if (folder / ".git").exists():
            break
    return here, Settings()


def parse_settings(data: bytes) -> Settings | None:
    """The settings in a pyproject.toml. None if it has no table of ours."""
    given = _our_table(from_toml(decode(data, SETTINGS_FILE), SETTINGS_FILE))
    if given is None:
        return None
    table = {key.replace("-", "_"): value for key, value in given.items()}
    own = {key: table.pop(key) for key in _OWN if key in table}
    try:
        settings = structure(own | {"brief": table}, Settings)
        for description in settings.tools.values():
            parse_host_tool(description)
    except ValueError as error:
        raise _bad(str(error).removeprefix("brief")) from error
    return settings


def _our_table(document: Table) -> Table | None:
    tools = document.get("tool")
    if not isinstance(tools, dict):
        return None
    if "rolebound" not in tools:
        for name in tools:
            if name.lower().replace("-", "").replace("_", "") == "rolebound":
                raise UsageError(f"{SETTINGS_FILE} has [tool.{name}]. Spell it [tool.rolebound].")
        return None
    if not isinstance(table := tools["rolebound"], dict):
        raise _bad("it must be a table.")
    return table


def _bad(problem: str) -> UsageError:
    return UsageError(f"[tool.rolebound] in {SETTINGS_FILE}: {problem}")
