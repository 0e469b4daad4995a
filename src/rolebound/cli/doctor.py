"""`rolebound doctor`: say whether a project's guard will work."""

from __future__ import annotations

from rolebound.cli._command import JSON, REPO, Args, Result, command, option
from rolebound.cli._setup.diagnosis import diagnose
from rolebound.cli._setup.project import project_root
from rolebound.cli._setup.report import report


@command(option("--no-checks", action="store_true", help="do not run the checks"), REPO, JSON)
def doctor(args: Args) -> Result:
    """Try the settings, the hooks and the checks, and say what would keep them from working."""
    return report(diagnose(project_root(args.repo), run_checks=not args.no_checks))
