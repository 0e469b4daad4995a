"""The roles, stores and variables that this user trusts here, noted outside every project.

A folder that was cloned or unpacked can bring a store of its own. The code and the addresses in
that are a stranger's, so a command uses them only if `start` was given the same here.
"""

from __future__ import annotations

import json
import os
from hashlib import sha256
from pathlib import Path

from rolebound.cli._command import UsageError
from rolebound.cli._launch_record import LaunchRecord
from rolebound.cli._state_folder import state_folder


def trust(*value: object) -> None:
    note = _note(value)
    try:
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch()
    except OSError as error:
        raise UsageError(
            f"A role, store or variable of your own is noted in {note.parent}, which cannot be "
            f"written: {error.strerror}. Set XDG_STATE_HOME to a folder that can."
        ) from error


def is_trusted(*value: object) -> bool:
    return os.path.isfile(_note(value))


def notes_folder() -> Path:
    return Path(state_folder(), "vouched")


def _note(value: object) -> Path:
    digest = sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
    return notes_folder() / digest


def trust_launch(launch: LaunchRecord) -> LaunchRecord:
    """Trust a launch's own role, store and variables, and return it."""
    if ":" in launch.role:
        trust(launch.role, launch.sources)
    if launch.store:
        trust(launch.store)
    if launch.allow_env:
        trust("allow_env", list(launch.allow_env))
    return launch
