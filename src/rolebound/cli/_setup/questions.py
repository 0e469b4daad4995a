"""What `init` asks of a person at a terminal. It goes to standard error, apart from the result."""

from __future__ import annotations

import sys

from rolebound._text import suggest
from rolebound.cli._setup.agents import AGENTS
from rolebound.cli._terminal import write


def tell(text: str) -> None:
    write(sys.stderr, text)


def confirm(question: str) -> bool:
    while (answer := _ask(f"{question} [Y/n]").lower()) not in ("", "y", "yes", "n", "no"):
        tell("Answer y or n.")
    return not answer.startswith("n")


def ask_for_checks(found: list[str]) -> list[str]:
    if found and confirm("Use these checks?"):
        return found
    tell("Type each command that must pass, then an empty line.")
    return list(iter(lambda: _ask("Check:"), ""))


def ask_for_agents(found: list[str]) -> list[str]:
    if found and confirm("Guard these agents?"):
        return found
    while True:
        names = _ask(f"Agents, of {' '.join(AGENTS)}:").lower().replace(",", " ").split()
        unknown = [name for name in names if name not in AGENTS]
        if not unknown:
            return names
        tell(f'There is no agent "{unknown[0]}".{suggest(unknown[0], AGENTS)}')


def _ask(question: str) -> str:
    print(question, end=" ", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise KeyboardInterrupt  # The end of input is no consent.
    return line.strip()
