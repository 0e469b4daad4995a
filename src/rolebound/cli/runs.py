"""`rolebound runs`: list the runs of a repository."""

from __future__ import annotations

from typing import Any

from rolebound._core.status import Status
from rolebound._engine.journal import read_start
from rolebound._text import clip, one_line
from rolebound.cli._command import JSON, REPO, STORE, Args, Result, command, option
from rolebound.cli._lookup import require_catalogs
from rolebound.cli._terminal import Painted, local_time, paint, safe


@command(
    option("--status", choices=[status.value for status in Status]),
    option("--role", metavar="NAME", help="list only the runs of the role with this name"),
    REPO,
    STORE,
    JSON,
)
def runs(args: Args) -> Result:
    """List the runs of this repository, in all its worktrees, oldest first."""
    rows: list[dict[str, Any]] = []
    for catalog in require_catalogs(args):
        for info, store in catalog.runs(args.status):
            started = read_start(store, info.run_id)[1]
            if args.role not in (None, started.role):
                continue
            rows.append(
                {
                    "run_id": info.run_id,
                    "status": info.status,
                    "role": started.role,
                    "goal": started.brief["goal"],
                    "root": started.root,
                    "started_at": started.at,
                    "events": info.length,
                }
            )
    rows.sort(key=lambda row: row["started_at"])
    width = max((len(row["run_id"]) for row in rows), default=0)
    lines = [
        f"{safe(row['run_id']):<{width}}  {paint(row['status'], 8)}  "
        f"{local_time(row['started_at'])}  {clip(one_line(row['goal']), 60)}"
        for row in rows
    ]
    return Result(Painted("\n".join(lines)), rows)
