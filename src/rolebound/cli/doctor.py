"""`rolebound doctor`: say whether a project's guard will work."""

from __future__ import annotations

from rolebound.cli._command import JSON, REPO, Args, Result, command, option
from rolebound.cli._setup.diagnosis import diagnose
from rolebound.cli._setup.project import project_root
from rolebound.cli._setup.report import report


@command(option("--no-checks", action="store_true", help="do not run the checks"), REPO, JSON)
def doctor(args: Args) -> Result:
    """Try the settings, the hooks and the checks, and say what would keep them from working.

    "red" marks a check that fails already, "note" something worth knowing, and "problem" something
    that keeps the guard from working, which gives exit code 1. It does not read an agent's settings
    in your home or your organisation's. It starts the hooks' program and runs the checks, so use it
    only in a project that you trust.
    """
    return report(diagnose(project_root(args.repo), run_checks=not args.no_checks))
