"""Claude Code."""

from rolebound.cli._setup.agent import Agent, switched_off
from rolebound.cli._setup.entries import File, Hook, Server
from rolebound.hosts._hooks.claude import EVENTS
from rolebound.hosts._hooks.dialect import time_limit

_SETTINGS = File(".claude/settings.json")
_LOCAL_SETTINGS = File(".claude/settings.local.json")

AGENT = Agent(
    name="claude",
    hooks=[
        Hook(
            _SETTINGS,
            "claude",
            event,
            {"type": "command", "timeout": time_limit(kind)},
            blocks_on_error=kind == "before_tool",
        )
        for event, kind in EVENTS.items()
        if kind != "after_batch"
    ],
    server=lambda root: Server(File(".mcp.json")),
    signs=[".claude", "CLAUDE.md"],
    executables=["claude"],
    obstacles=lambda root: switched_off(
        root, [_LOCAL_SETTINGS, _SETTINGS], "disableAllHooks", True
    ),
    to_do="Start it in this folder, and trust the folder if it asks.",
)
