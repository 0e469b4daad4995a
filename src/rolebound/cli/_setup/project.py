"""The project that `init`, `doctor` and `uninstall` act on."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from rolebound.cli._command import UsageError
from rolebound.cli._settings import settings_in
from rolebound.cli._setup.agent import Agent
from rolebound.cli._setup.agents import AGENTS
from rolebound.workspaces import GitWorkspace
from rolebound.workspaces.git._plumbing import split


def project_root(named: str | None) -> Path:
    """The folder that was named; else the nearest that is set up; else the repository's top."""
    here = Path(os.path.abspath(named or "."))
    if not here.is_dir():
        raise UsageError(f"There is no folder {named}.")
    for folder in [] if named else [here, *here.parents]:
        if (folder / ".git").exists() or _has_settings(folder) or installed_agents(folder):
            return folder
    return here


def installed_agents(root: Path) -> list[Agent]:
    """Those that have a hook of ours here."""
    return [agent for agent in AGENTS.values() if agent.is_installed(root)]


def project_files(root: Path) -> list[str]:
    """Those that git does not ignore, whether it tracks them or not."""
    workspace = GitWorkspace(root)
    listed = workspace._repository.git(
        "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    )
    paths = [p for p in map(workspace._from_git, split(listed)) if not p.startswith("../")]
    environments = tuple(p.removesuffix("pyvenv.cfg") for p in paths if p.endswith("/pyvenv.cfg"))
    return [p for p in paths if not p.startswith(environments) and "node_modules/" not in p]


def _has_settings(folder: Path) -> bool:
    with suppress(UsageError):
        return settings_in(folder) is not None
    return True  # The command will say what is wrong with them.
