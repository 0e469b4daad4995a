"""Files that hold commands under names, for make, npm and their like to run."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping

RECIPES = re.compile(r"(?i)(makefile|\.mk|package\.json|tox\.(ini|toml))$")
IMPLIED = {"make": ("GNUmakefile", "makefile", "Makefile"), "tox": ("tox.ini", "tox.toml")}
IMPLIED |= dict.fromkeys(("npm", "pnpm", "yarn"), ("package.json",))
"""The files that each program reads without being told to."""

_RULE = re.compile(r"(?m)^(\w[\w./ -]*):(?!=)(.*)((?:\n\t.*)*)")


def invoked(path: str, text: str, words: Collection[str]) -> str:
    """The commands in such a file that a line with these words sets off, as one script."""
    if path.endswith(".json"):
        recipes = _package_scripts(text)
    elif path.endswith((".ini", ".toml")):
        return "\n".join(re.findall(r"(?m)^commands\w*\s*=(.*(?:\n[ \t].*)*)", text))
    else:
        recipes = _make_rules(text)
        words = words if recipes.keys() & words else list(recipes)[:1]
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
        return {name: str(script) for name, script in json.loads(text)["scripts"].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _make_rules(text: str) -> Mapping[str, str]:
    """Each target's prerequisites, as the arguments of `make`, and then its commands."""
    text = re.sub(r"\$[({](\w+)[)}]", lambda variable: variable[1].lower(), text)
    return {
        target: f"make {needs}" + re.sub(r"\n\t[@+-]*", "\n", commands)
        for targets, needs, commands in _RULE.findall(text.replace("\\\n", " "))
        for target in targets.split()
    }
