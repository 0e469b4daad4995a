"""Leaving out of a check the steps that only lint.

A linter is judged on the new tests, so what it says of the old ones is no matter. But a step may
also build for the next, or do anything else, so only one that is plainly a linter is left out.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from rolebound.runners._commands import commands_of

# No redirection, substitution, subshell, pipe or other kind of list.
_PLAIN_CHAIN = re.compile(r"""(?:[\w\s./:=,@+*-]|&&|"[\w./*{},-]+"|'[\w./*{},-]+')+""")
_CHANGES_FOLDER = re.compile(r"\b(cd|pushd|source|export|alias)\b|(^|&&)\s*\.\s")
_LINTER = re.compile(
    r"""(?x)
    (?: (?: uv | poetry )\ run\ | (?: npx | pnpm\ exec )\ )? (?: python[\d.]*\ -m\ )?
    (?: mypy | flake8 | pyright | eslint | ruff\ check | ruff\ format(?=.*\ --check\b) | go\ vet
      | cargo\ clippy | tsc(?=.*\ --noEmit(?!\S|\ false)) )
    (?: \ .* )?"""
)
_WRITES = re.compile(
    r" (-o\b|--(fix|output(?!-format)|add-noqa|install|junit|\S*report|tee|create))"
)


def without_linters(command: str, script_of: Callable[[str], str]) -> str:
    """The command less its steps that only lint, which may leave nothing.

    `script_of` gives a step with the text of the scripts that it runs.
    """
    if "\n" in command.strip() or not _PLAIN_CHAIN.fullmatch(command):
        return command
    if _CHANGES_FOLDER.search(command):
        return command
    steps = command.split("&&")
    kept = [step for step in steps if not _only_lints(commands_of(script_of(step.strip())))]
    return command if kept == steps else "&&".join(kept).strip()


def _only_lints(script: str) -> bool:
    steps = (" ".join(step.split()) for step in re.split(r"&&|\n", script.strip()))
    is_plain = _PLAIN_CHAIN.fullmatch(script)
    return bool(is_plain) and all(_LINTER.fullmatch(s) and not _WRITES.search(s) for s in steps)
