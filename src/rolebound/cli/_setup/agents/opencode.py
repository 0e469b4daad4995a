"""OpenCode."""

from pathlib import Path

from rolebound.cli._setup.agent import Agent
from rolebound.cli._setup.documents import JSONC, Document
from rolebound.cli._setup.entries import File, Script, Server


def _server(root: Path) -> Server:
    name = "opencode.jsonc" if (root / "opencode.jsonc").exists() else "opencode.json"
    return Server(File(name, JSONC), "mcp", lambda argv: {"type": "local", "command": argv})


AGENT = Agent(
    name="opencode",
    title="OpenCode",
    hooks=[Script(File(".opencode/plugins/rolebound.js", Document), "opencode.js")],
    server=_server,
    signs=[".opencode", "opencode.json", "opencode.jsonc"],
    executables=["opencode"],
    to_do="Restart it. It cannot veto a stop, so the agent is prompted again instead.",
)
