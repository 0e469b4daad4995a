"""Cursor."""

from rolebound.cli._setup.agent import Agent
from rolebound.cli._setup.documents import JSONC
from rolebound.cli._setup.entries import File, FormatVersion, Hook, Server
from rolebound.hosts._hooks.dialect import STOP_TIME_LIMIT, TIME_LIMIT

_HOOKS = File(".cursor/hooks.json", JSONC)
_FIELDS: dict[str, dict[str, object]] = {
    "sessionStart": {"timeout": TIME_LIMIT},
    "beforeSubmitPrompt": {"timeout": TIME_LIMIT},
    "preToolUse": {"timeout": TIME_LIMIT, "failClosed": True},
    "postToolUse": {"timeout": TIME_LIMIT},
    "postToolUseFailure": {"timeout": TIME_LIMIT},
    "stop": {"timeout": STOP_TIME_LIMIT, "loop_limit": None},  # The role counts its own vetoes.
    "sessionEnd": {"timeout": TIME_LIMIT},
}

AGENT = Agent(
    name="cursor",
    title="Cursor",
    hooks=[
        FormatVersion(_HOOKS),
        *(
            Hook(_HOOKS, "cursor", event, fields, is_grouped=False)
            for event, fields in _FIELDS.items()
        ),
    ],
    server=lambda root: Server(File(".cursor/mcp.json", JSONC)),
    signs=[".cursor", ".cursorrules"],
    executables=["cursor", "cursor-agent"],
    to_do="Open this folder as a trusted workspace.",
)
