"""Claude Code."""

from rolebound.cli._setup.agent import Agent, switched_off
from rolebound.cli._setup.entries import File, Hook, Server
from rolebound.hosts._hooks.dialect import STOP_TIME_LIMIT, TIME_LIMIT

_SETTINGS = File(".claude/settings.json")
_LOCAL_SETTINGS = File(".claude/settings.local.json")
_SECONDS = {
    "SessionStart": TIME_LIMIT,
    "UserPromptSubmit": TIME_LIMIT,
    "PreToolUse": TIME_LIMIT,
    "PostToolUse": TIME_LIMIT,
    "PostToolUseFailure": TIME_LIMIT,
    "Stop": STOP_TIME_LIMIT,
    "SessionEnd": TIME_LIMIT,
}

AGENT = Agent(
    name="claude",
    title="Claude Code",
    hooks=[
        Hook(
            _SETTINGS,
            "claude",
            event,
            {"type": "command", "timeout": seconds},
            blocks_on_error=event == "PreToolUse",
        )
        for event, seconds in _SECONDS.items()
    ],
    server=lambda root: Server(File(".mcp.json")),
    signs=[".claude", "CLAUDE.md"],
    executables=["claude"],
    obstacles=lambda root: switched_off(
        root, [_LOCAL_SETTINGS, _SETTINGS], "disableAllHooks", True
    ),
    to_do="Start it in this folder, and trust the folder if it asks.",
)
