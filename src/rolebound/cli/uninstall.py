"""`rolebound uninstall`: take out what `init` and `install` put in."""

from __future__ import annotations

from rolebound.cli._assistant import take_down
from rolebound.cli._command import JSON, REPO, Args, Result, command, option
from rolebound.cli._settings import OWN_FILE, SETTINGS_FILES
from rolebound.cli._setup.agent import mentions_us
from rolebound.cli._setup.agents import AGENTS
from rolebound.cli._setup.edits import Edits
from rolebound.cli._setup.originals import Originals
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
    """Take out the hooks, servers and settings that init and install put in, and nothing else.

    A file that nothing else has changed is again as it was, and one that init made is removed.
    Settings that you have edited since lose only the role that init added, and those that it wrote
    in another clone stay. Stored runs stay until you prune them.
    """
    root = project_root(args.repo)
    edits, originals = Edits(root), Originals(root)
    entries = (entry for name in args.agent or AGENTS for entry in AGENTS[name].entries(root))
    edits.remove([entry for entry in entries if mentions_us(root / entry.file.path)])
    settings_files = () if args.agent else SETTINGS_FILES
    for path in settings_files:
        if (owns_role := originals.wrote_role(path)) or originals.get(path):
            edits.remove([AssistantSettings(path, owns_role=owns_role)])
    changed = edits.save()
    for path in settings_files:
        originals.note_role(path, is_ours=False)
    if not args.agent:
        take_down(root)

    lines = [f"{'Updated' if (root / path).exists() else 'Removed'} {path}." for path in changed]
    lines = lines or ["Nothing is installed."]
    if settings_files and (root / OWN_FILE).exists():
        lines.append(f"Kept {OWN_FILE}, which has settings that init did not write here.")
    return Result("\n".join(lines), {"changed": changed})
