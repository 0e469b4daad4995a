"""`rolebound uninstall`: take out what `init` and `install` put in."""

from __future__ import annotations

from rolebound.cli._command import JSON, REPO, Args, Result, command, option
from rolebound.cli._settings import OWN_FILE, SETTINGS_FILES
from rolebound.cli._setup.agent import mentions_us
from rolebound.cli._setup.agents import AGENTS
from rolebound.cli._setup.edits import Edits
from rolebound.cli._setup.project import project_root
from rolebound.cli._setup.settings_entry import AssistantSettings


@command(
    option(
        "--agent",
        action="append",
        choices=list(AGENTS),
        help="only this agent's hooks and server; repeat it",
    ),
    REPO,
    JSON,
)
def uninstall(args: Args) -> Result:
    """Take out the hooks, servers and settings that init and install put in, and nothing else."""
    root = project_root(args.repo)
    entries = [entry for name in args.agent or AGENTS for entry in AGENTS[name].entries(root)]
    if not args.agent:
        entries += map(AssistantSettings, SETTINGS_FILES)
    edits = Edits(root)
    edits.remove([e for e in entries if e.file.path == OWN_FILE or mentions_us(root / e.file.path)])
    changed = edits.save()

    lines = [f"{'Updated' if (root / path).exists() else 'Removed'} {path}." for path in changed]
    lines = lines or ["Nothing is installed."]
    if not args.agent and (root / OWN_FILE).exists():
        lines.append(f"Kept {OWN_FILE}, which has settings that init did not write in this clone.")
    return Result("\n".join(lines), {"changed": changed})
