"""Has tox 4 hand the runners' variables on to each environment's commands.

It acts once the settings have been read, whatever their format, `pass_env` or `set_env`.
"""

import os
from importlib import import_module
from typing import Any

OURS = os.path.join(os.environ.get("ROLEBOUND_REPORTS", ""), "python")


def separator(name: str) -> str:
    """What divides a variable that holds a list, or "" if it holds one value."""
    if name == "PYTEST_PLUGINS":
        return ","
    if name.endswith("PATH"):
        return ":"
    return " " if name.endswith(("OPTIONS", "OPTS", "OPT", "FLAGS")) else ""


def hand_on(variables: "dict[str, str]") -> None:
    names = {*os.environ.get("ROLEBOUND_VARIABLES", "").split(), "ROLEBOUND_SITE"}
    for name in names.intersection(os.environ) - {"PYTHONPATH"}:
        ours, theirs = os.environ[name], variables.get(name)
        if not theirs:
            variables[name] = ours
        elif separator(name) and ours not in theirs:
            variables[name] = theirs + separator(name) + ours
    # Of this one, only our own folders: tox is there to keep the rest from the tests.
    folders = [os.environ.get("ROLEBOUND_SITE"), OURS, *variables.get("PYTHONPATH", "").split(":")]
    variables["PYTHONPATH"] = ":".join(dict.fromkeys(filter(None, folders)))


def install() -> None:
    # A plugin would be neater, but tox drops those that it did not find installed.
    manager: Any = import_module("tox.plugin.manager").MANAGER
    tell_plugins = manager.tox_before_run_commands

    def before_run_commands(tox_env: Any) -> None:
        tell_plugins(tox_env)  # First, since tox makes the variables anew if they change `set_env`.
        if os.environ.get("ROLEBOUND_REPORTS"):  # Otherwise a test has started this tox.
            hand_on(tox_env.environment_variables)

    manager.tox_before_run_commands = before_run_commands


if __name__ == "rolebound_after_import":
    install()
