"""Has Poetry, in a scratch checkout, find the environment of the project that was copied.

Poetry names that environment after the project's path. It is only borrowed: a check that installs
is given one of its own.
"""

import os
import sys
from importlib import import_module
from typing import Any

INSTALLING = {"install", "sync", "add", "remove", "update"}


def original(path: str) -> str:
    """The counterpart in the work tree of a path in the checkout."""
    copy, real = os.path.realpath(os.environ["ROLEBOUND_ROOT"]), os.path.realpath(path)
    if not (real + "/").startswith(copy + "/"):
        return path
    return os.environ["ROLEBOUND_ORIGIN"] + real[len(copy) :]


def borrow_the_environment() -> None:
    manager = import_module("poetry.utils.env").EnvManager
    name_for = manager.generate_env_name
    manager.generate_env_name = staticmethod(lambda name, cwd: name_for(name, original(cwd)))


def link_to_the_original() -> None:
    """An active or in-project environment is the user's own, and will outlast the checkout.

    So the project is installed there as from the work tree, which checks are redirected from.
    """
    builder = import_module("poetry.masonry.builders.editable").EditableBuilder
    add_pth = builder._add_pth

    def add_original_pth(self: Any) -> Any:
        files = add_pth(self)
        for file in files:
            file.write_text("".join(original(p) + "\n" for p in file.read_text().splitlines()))
        return files

    builder._add_pth = add_original_pth


def install() -> None:
    own = os.path.join(os.environ["ROLEBOUND_REPORTS"], "poetry")
    commands = [word for word in sys.argv[1:] if word in INSTALLING or word == "run"]
    installs = bool(commands) and commands[0] != "run"
    if installs:
        link_to_the_original()
    if installs or os.path.isdir(own):
        os.environ["POETRY_VIRTUALENVS_PATH"] = own
    else:
        borrow_the_environment()


def is_needed() -> bool:
    """Not in the work tree itself, nor for a Poetry that a test has started."""
    return bool(os.environ.get("ROLEBOUND_ORIGIN") and os.environ.get("ROLEBOUND_REPORTS"))


if __name__ == "rolebound_after_import" and is_needed():
    try:  # noqa: SIM105
        install()
    except (ImportError, AttributeError):
        pass  # A Poetry that is built otherwise is left to itself.
