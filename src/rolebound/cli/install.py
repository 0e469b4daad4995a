"""`rolebound install`: add the hooks and the MCP server to a coding agent's project settings."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from rolebound.cli._command import JSON, REPO, Args, Result, UsageError, command, option
from rolebound.cli._setup.agents import AGENTS
from rolebound.cli._setup.edits import Edits
from rolebound.cli._setup.program import COMMAND, choose_program


@command(option("client", choices=list(AGENTS)), COMMAND, REPO, JSON)
def install(args: Args) -> Result:
    """Add the hooks and the MCP server to a coding agent's project settings, keeping the rest."""
    folder, agent = Path(args.repo or "."), AGENTS[args.client]
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}.")
    edits = Edits(folder)
    edits.add(agent.entries(folder), choose_program(args.command))
    changed = [str(folder / path) for path in edits.save()]

    lines = [f"Updated {path}." for path in changed] or ["Already installed."]
    if changed and not args.command:
        lines.append('They name this machine\'s rolebound. To share them, use --command "...".')
    if not args.command and find_spec("mcp") is None:
        lines.append("The agent has no tools until you run: pip install 'rolebound[mcp]'")
    if changed:
        lines.append(f"In {agent.title}: {agent.to_do}")
    return Result("\n".join(lines), {"changed": changed})
