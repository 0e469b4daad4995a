"""Gemini CLI."""

from collections.abc import Iterator
from pathlib import Path

from rolebound.cli._setup.agent import Agent, switched_off
from rolebound.cli._setup.documents import JSONC
from rolebound.cli._setup.edits import read_document
from rolebound.cli._setup.entries import File, Hook, Server
from rolebound.hosts._hooks.dialect import time_limit
from rolebound.hosts._hooks.gemini import EVENTS

_SETTINGS = File(".gemini/settings.json", JSONC)


def _obstacles(root: Path) -> Iterator[str]:
    yield from switched_off(root, [_SETTINGS], "hooksConfig.enabled", False)
    disabled = read_document(root, _SETTINGS).items(("hooksConfig", "disabled"))
    if any(" hook gemini" in str(command) for command in disabled):
        yield f"{_SETTINGS.path} lists our hook in hooksConfig.disabled. Remove it from there."


AGENT = Agent(
    name="gemini",
    hooks=[
        Hook(
            _SETTINGS,
            "gemini",
            event,
            {"type": "command", "timeout": time_limit(kind) * 1000},
            blocks_on_error=kind == "before_tool",
        )
        for event, kind in EVENTS.items()
    ],
    server=lambda root: Server(_SETTINGS),
    signs=[".gemini/settings.json", "GEMINI.md"],
    executables=["gemini"],
    obstacles=_obstacles,
    to_do="Trust this folder. With -p, set GEMINI_CLI_TRUST_WORKSPACE=true.",
)
