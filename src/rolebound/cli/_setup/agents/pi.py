"""pi."""

from rolebound.cli._setup.agent import Agent
from rolebound.cli._setup.documents import Document
from rolebound.cli._setup.entries import File, Script, Server, command_and_args

# By default, pi shows the model none of a server's tools, and only scripts can call them.
_SERVER = Server(
    File(".pi/mcp.json"), fields=lambda argv: {**command_and_args(argv), "exposure": "direct"}
)

AGENT = Agent(
    name="pi",
    hooks=[Script(File(".pi/extensions/rolebound.js", Document), "pi")],
    server=lambda root: _SERVER,
    signs=[".pi", "~/.pi/agent"],  # Other programs are called pi too.
    to_do="Trust this project, or start pi with --approve.",
)
