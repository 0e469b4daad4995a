"""The commands that a check may really run.

A check's script holds the whole of a Makefile or a package.json. A linter that only another of
their recipes starts did not run, and its silence must not be taken for a clean result.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache

_MAKE = r"(?:\bg?make|\$[({]MAKE[)}])"
_CALL = re.compile(
    rf"(?:(?P<make>{_MAKE})|\b(?:p?npm|yarn|bun|run-[sp]|concurrently|turbo))\b[^;&|\n]*"
    r"|(?P<submake>\$[({]MAKE[)}])[^;&|\n]*"
)
_RULE = re.compile(r"(?m)^(?<=\n)([\w./%-]+(?: +[\w./%-]+)*) *::?(?![:=/])(.*)((?:\n+\t.*)*)")
_VARIABLE = re.compile(r"(?m)^(?<=\n)(\w+)(?: *[:?]=| +=|=(?=\S*$)) *(.*)$")
_ONLY_NAMES_TOOLS = re.compile(
    r"""(?mx) (?<!-)\b(?: install | echo | printf | which | command\ -v ) \ [^;&|\n]*
    | ^\[[\w:.-]+\]$ | ^(?: deps | env_?list | extras ) \s*=.* (?:\n[\ \t].*)*"""
)


@lru_cache(maxsize=16)
def commands_of(script: str) -> str:
    """The script, with each recipe that it calls written in place, and the others left out."""
    text, scripts = _take_packages(_joined(script))
    targets: dict[str, str] = {}
    if re.search(_MAKE, script):
        text, targets = _take_rules(text)
    return _ONLY_NAMES_TOOLS.sub("", _expand(text, scripts, targets))


def make_recipes(makefile: str) -> Mapping[str, str]:
    """Each target's prerequisites, as calls of `make`, and then its commands. The default is ""."""
    return _take_rules("\n" + _joined(makefile))[1]


def _joined(script: str) -> str:
    return re.sub(r"\\\r?\n", " ", script)


def _take_packages(text: str) -> tuple[str, dict[str, str]]:
    """The text less each package.json, and their scripts."""
    scripts: dict[str, str] = {}
    for opening in reversed(list(re.finditer(r"(?m)^\ufeff?(?=\{)", text))):
        with suppress(ValueError, AttributeError, RecursionError):  # A shell has braces too.
            package, end = json.JSONDecoder().raw_decode(text, opening.end())
            text = text[: opening.start()] + text[end:]
            for name, body in package.get("scripts", {}).items():
                scripts[name] = f"{body}\n{scripts.get(name, '')}".strip()
    return text, scripts


def _take_rules(text: str) -> tuple[str, dict[str, str]]:
    """The text less each rule of a Makefile, and their recipes. The default one is named ""."""
    for name, value in reversed(_VARIABLE.findall(text)):
        text = text.replace(f"$({name})", value).replace(f"${{{name}}}", value)
    text = _VARIABLE.sub("", text)
    targets: dict[str, str] = {}
    for names, needs, recipe in _RULE.findall(text):
        steps = [f"make {need}" for need in needs.partition("#")[0].split()]
        lines = filter(None, map(str.strip, recipe.splitlines()))
        steps += map(_as_shell, lines)
        for name in names.split():
            targets[name] = " && ".join(filter(None, [targets.get(name), *steps]))
            if not name.startswith("."):
                targets.setdefault("", f"make {name}")
    return _RULE.sub("", text), targets


def _as_shell(line: str) -> str:
    """A line of a recipe, less its prefixes. With "-" among them, its failure is ignored."""
    command = line.lstrip("@+-")
    return f"{command} || true" if "-" in line.removesuffix(command) else command


def _expand(text: str, scripts: Mapping[str, str], targets: Mapping[str, str]) -> str:
    seen: set[tuple[bool, str]] = set()

    def in_place(call: re.Match[str]) -> str:
        is_make = bool(call["make"] or call["submake"])
        words = re.findall(r"[\w:./*=-]+", call[0])[1:]
        recipes = targets if is_make else scripts
        names = _goals(words, targets) if is_make else _scripts(words, scripts)
        fresh = [name for name in names if (is_make, name) not in seen]
        seen.update((is_make, name) for name in fresh)
        bodies = [_CALL.sub(in_place, recipes[name]) for name in fresh]
        if bodies and "--" in words:  # These arguments are the recipe's.
            bodies[-1] += call[0][call[0].find(" -- ") + 3 :]
        return " && ".join(bodies) or call[0]

    return _CALL.sub(in_place, text)


def _goals(words: list[str], targets: Mapping[str, str]) -> list[str]:
    return [word for word in words if word in targets] or [""] * ("" in targets)


def _scripts(words: list[str], scripts: Mapping[str, str]) -> list[str]:
    wanted = ["test" if word == "t" else word.removeprefix("npm:") for word in words]
    called = [name for word in wanted for name in scripts if fnmatchcase(name, word)]
    return [each for n in called for each in (f"pre{n}", n, f"post{n}") if each in scripts]
