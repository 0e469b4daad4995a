"""`rolebound diagram`: draw a role or a run."""

from __future__ import annotations

from rolebound import roles
from rolebound._core.diagrams import draw_role, draw_run
from rolebound._engine.journal import read_events
from rolebound.cli._command import JSON, RUN_OPTIONS, Args, Result, command, option
from rolebound.cli._lookup import find_run
from rolebound.cli._role_loader import load_current_role
from rolebound.cli._settings import find_settings


@command(
    option("run", nargs="?", metavar="ROLE|RUN", help="what to draw (default: the project's role)"),
    option("--format", choices=["mermaid", "dot"], default="mermaid"),
    *RUN_OPTIONS,
    JSON,
)
def diagram(args: Args) -> Result:
    """Draw a role's machine, or the path that a run took."""
    if args.run and (":" in args.run or args.run.replace("-", "_") in roles.__all__):
        args.role, args.run = args.run, None
    if args.run:
        found = find_run(args)
        text = draw_run(found.run.role, read_events(found.store, found.id), args.format)
    else:
        root, defaults = find_settings(args.repo)
        text = draw_role(load_current_role(args.role or defaults.role, root)[0], args.format)
    return Result(text, {"format": args.format, "diagram": text})
