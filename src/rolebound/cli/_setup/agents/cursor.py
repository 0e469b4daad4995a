"""Cursor."""

from rolebound.cli._setup.agent import Agent
from rolebound.cli._setup.documents import JSONC
from rolebound.cli._setup.entries import File, FormatVersion, Hook, Server
from rolebound.hosts._hooks.cursor import EVENTS
from rolebound.hosts._hooks.dialect import time_limit

_HOOKS = File(".cursor/hooks.json", JSONC)
_MORE_FIELDS: dict[str, dict[str, object]] = {
    "preToolUse": {"failClosed": True},
    "stop": {"loop_limit": None},  # The role counts its own vetoes.
}

AGENT = Agent(
    name="cursor",
    hooks=[
        FormatVersion(_HOOKS),
        *(
            Hook(
                _HOOKS,
                "cursor",
                event,
                {"timeout": time_limit(kind), **_MORE_FIELDS.get(event, {})},
                is_grouped=False,
            )
            for event, kind in EVENTS.items()
        ),
    ],
    server=lambda root: Server(File(".cursor/mcp.json", JSONC)),
    signs=[".cursor", ".cursorrules"],
    executables=["cursor", "cursor-agent"],
    to_do="Open this folder as a trusted workspace.",
)
