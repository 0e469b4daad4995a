"""Files that hold commands under names, for make, npm and their like to run."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping

from rolebound.runners._commands import make_recipes

RECIPES = re.compile(r"(?i)(makefile|\.mk|package\.json|tox\.(ini|toml))$")
IMPLIED = {"make": ("GNUmakefile", "makefile", "Makefile"), "tox": ("tox.ini", "tox.toml")}
IMPLIED |= dict.fromkeys(("npm", "pnpm", "yarn"), ("package.json",))
"""The files that each program reads without being told to."""

_VARIABLE = re.compile(r"\$[({](\w+)[)}]")


def invoked(path: str, text: str, words: Collection[str]) -> str:
    """The commands in such a file that a line with these words sets off, as one script."""
    if path.endswith(".json"):
        recipes = _package_scripts(text)
    elif path.endswith((".ini", ".toml")):
        return "\n".join(re.findall(r"(?m)^commands\w*\s*=(.*(?:\n[ \t].*)*)", text))
    else:
        recipes = {name: _VARIABLE.sub(_guess, body) for name, body in make_recipes(text).items()}
        words = words if recipes.keys() & words else [""]
    chosen: dict[str, str] = {}
    pending = list(words)
    while pending:
        word = pending.pop()
        for name in recipes.keys() & {word, f"pre{word}", f"post{word}"} - chosen.keys():
            chosen[name] = recipes[name]
            pending += re.findall(r"[\w:./-]+", recipes[name])
    return "\n".join(chosen[name] for name in sorted(chosen))


def _package_scripts(text: str) -> Mapping[str, str]:
    try:
        return {name: str(line) for name, line in json.loads(text.encode())["scripts"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _guess(variable: re.Match[str]) -> str:
    """One that the Makefile does not set, such as `$(PYTHON)`, is likely named for its program."""
    return variable[1].lower()
