"""OpenCode."""

from pathlib import Path

from rolebound.cli._setup.agent import Agent
from rolebound.cli._setup.documents import JSONC, Document
from rolebound.cli._setup.entries import File, Script, Server

_SCHEMA = "https://opencode.ai/config.json#"  # The empty fragment tells ours from the user's.


class _Server(Server):
    """With the `$schema` that OpenCode adds as it starts, which would pass for the agent's work."""

    def add(self, document: Document, program: str) -> None:
        if document.get(("$schema",)) is None:
            document.set(("$schema",), _SCHEMA)
        super().add(document, program)

    def remove(self, document: Document) -> None:
        super().remove(document)
        if document.get(("$schema",)) == _SCHEMA:
            document.delete(("$schema",))


def _server(root: Path) -> Server:
    name = "opencode.jsonc" if (root / "opencode.jsonc").exists() else "opencode.json"
    return _Server(File(name, JSONC), "mcp", lambda argv: {"type": "local", "command": argv})


AGENT = Agent(
    name="opencode",
    hooks=[Script(File(".opencode/plugins/rolebound.js", Document), "opencode")],
    server=_server,
    signs=[".opencode", "opencode.json", "opencode.jsonc"],
    executables=["opencode"],
    to_do="Restart it. It cannot veto a stop, so the agent is prompted again instead.",
)
