"""Codex CLI."""

from collections.abc import Mapping

from rolebound.cli._setup.agent import Agent, switched_off
from rolebound.cli._setup.documents import TOML
from rolebound.cli._setup.entries import File, Hook, Server, command_and_args
from rolebound.hosts._hooks.codex import CONTEXT_LIMIT, EVENTS
from rolebound.hosts._hooks.dialect import time_limit

_HOOKS = File(".codex/hooks.json")
_CONFIG = File(".codex/config.toml", TOML)
_MORE_FIELDS: dict[str, dict[str, object]] = {
    "SessionStart": {"additionalContextLimit": CONTEXT_LIMIT},
    "UserPromptSubmit": {"additionalContextLimit": CONTEXT_LIMIT},
    "PreToolUse": {"onFailure": "block"},  # On Stop, a hook that keeps failing would never let go.
    "SessionEnd": {"timeout": 3},  # Codex allows no more.
}


def _server_fields(argv: list[str]) -> Mapping[str, object]:
    """Codex waits for a server only if it is required, and `finish` runs the checks."""
    return {**command_and_args(argv), "required": True, "tool_timeout_sec": 3600}


AGENT = Agent(
    name="codex",
    hooks=[
        Hook(
            _HOOKS,
            "codex",
            event,
            {"type": "command", "timeout": time_limit(kind), **_MORE_FIELDS.get(event, {})},
            blocks_on_error=kind == "before_tool",
        )
        for event, kind in EVENTS.items()
    ],
    server=lambda root: Server(_CONFIG, "mcp_servers", _server_fields),
    signs=[".codex"],
    executables=["codex"],
    obstacles=lambda root: switched_off(root, [_CONFIG], "features.hooks", False),
    to_do="Trust this folder, then approve each hook in /hooks. Until then, Codex skips them.",
)
