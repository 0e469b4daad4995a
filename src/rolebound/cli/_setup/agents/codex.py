"""Codex CLI."""

from rolebound.cli._setup.agent import Agent, switched_off
from rolebound.cli._setup.documents import TOML
from rolebound.cli._setup.entries import File, Hook, Server
from rolebound.hosts._hooks.dialect import STOP_TIME_LIMIT, TIME_LIMIT

_HOOKS = File(".codex/hooks.json")
_CONFIG = File(".codex/config.toml", TOML)
_SECONDS = {
    "SessionStart": TIME_LIMIT,
    "UserPromptSubmit": TIME_LIMIT,
    "PreToolUse": TIME_LIMIT,
    "PostToolUse": TIME_LIMIT,
    "Stop": STOP_TIME_LIMIT,
    "SessionEnd": 3,  # Codex allows no more.
}

AGENT = Agent(
    name="codex",
    title="Codex",
    hooks=[
        Hook(
            _HOOKS,
            "codex",
            event,
            {"type": "command", "timeout": seconds},
            blocks_on_error=event == "PreToolUse",
        )
        for event, seconds in _SECONDS.items()
    ],
    server=lambda root: Server(_CONFIG, "mcp_servers"),
    signs=[".codex"],
    executables=["codex"],
    obstacles=lambda root: switched_off(root, [_CONFIG], "features.hooks", False),
    to_do="Trust this folder, then approve each hook in /hooks. Until then, Codex skips them.",
)
