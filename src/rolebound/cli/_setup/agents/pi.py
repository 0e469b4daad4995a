"""pi."""

from rolebound.cli._setup.agent import Agent
from rolebound.cli._setup.documents import Document
from rolebound.cli._setup.entries import File, Script, Server

AGENT = Agent(
    name="pi",
    title="pi",
    hooks=[Script(File(".pi/extensions/rolebound.js", Document), "pi.js")],
    server=lambda root: Server(File(".pi/mcp.json")),
    signs=[".pi", "~/.pi/agent"],  # Other programs are called pi too.
    to_do="Trust this project, or start pi with --approve.",
)
