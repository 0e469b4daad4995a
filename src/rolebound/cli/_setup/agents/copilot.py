"""GitHub Copilot CLI."""

from collections.abc import Iterator
from pathlib import Path

from rolebound.cli._setup.agent import Agent, switched_off
from rolebound.cli._setup.documents import JSONC
from rolebound.cli._setup.entries import File, FormatVersion, Hook, Server
from rolebound.hosts._hooks.copilot import EVENTS
from rolebound.hosts._hooks.dialect import time_limit

_HOOKS = File(".github/hooks/rolebound.json")
_SETTINGS = [
    File(f"{folder}/{name}", JSONC)
    for folder in (".github/copilot", ".claude")
    for name in ("settings.local.json", "settings.json")
]


def _obstacles(root: Path) -> Iterator[str]:
    yield from switched_off(root, [_HOOKS], "disableAllHooks", True)
    yield from switched_off(root, _SETTINGS, "disableAllHooks", True)


AGENT = Agent(
    name="copilot",
    hooks=[
        FormatVersion(_HOOKS),
        *(
            Hook(
                _HOOKS,
                "copilot",
                event,
                {"type": "command", "timeoutSec": time_limit(kind)},
                command_key="bash",
                is_grouped=False,
            )
            for event, kind in EVENTS.items()
        ),
    ],
    server=lambda root: Server(File(".github/mcp.json")),
    signs=[".github/copilot", ".github/copilot-instructions.md", ".github/hooks"],
    executables=["copilot"],
    obstacles=_obstacles,
    to_do="Trust this folder. With -p, set GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true.",
)
