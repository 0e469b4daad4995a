"""The environment that a hook can count on: this one, with no virtual environment active."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping


def deactivated(variables: Mapping[str, str]) -> dict[str, str]:
    """An agent may be started from another terminal, or from an editor."""
    kept = dict(variables)
    if active := kept.pop("VIRTUAL_ENV", None):
        scripts = os.path.realpath(os.path.join(active, "bin"))
        folders = kept.get("PATH", os.defpath).split(os.pathsep)
        kept["PATH"] = os.pathsep.join(f for f in folders if os.path.realpath(f) != scripts)
    return kept


def on_hooks_path(program: str) -> str | None:
    """Where a hook would find a program."""
    return shutil.which(program, path=deactivated(os.environ).get("PATH"))
