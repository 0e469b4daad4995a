"""`export` and `prune`."""

from __future__ import annotations

import rolebound
from rolebound import stores
from rolebound.cli.commands import JSON, PLACE, RUN, Args, Result, UsageError, command, option
from rolebound.cli.finding import find

_SAVED_WORK = {"GitWorkspace": "saved-work.bundle", "FolderWorkspace": "saved-work.tar"}


@command(
    RUN,
    option("--to", required=True, metavar="URL", help="a store, such as jsonl:///FOLDER"),
    *PLACE,
    JSON,
)
def export(args: Args) -> Result:
    """Copy a run's journal, stored output and saved work to another store."""
    if args.to == "memory:":
        raise UsageError("A memory store ends with this command. Use jsonl:///FOLDER.")
    found = find(args)
    target = found.place.store(args.to)
    stores.copy_run(found.id, found.store, target)
    url = getattr(target, "url", None)  # Unlike what was typed, it holds no password.
    text, key = f"Run {found.id} is in {url}.", None
    if archive := found.workspace.export_saved(found.id):
        key = _SAVED_WORK[type(found.workspace).__name__]
        target.put(found.id, key, archive)
        text += f" Its saved work is {key}, on its shelf there."
    return Result(text, {"run_id": found.id, "store": url, "saved_work": key})


@command(
    option("run", metavar="RUN", help="its id"),
    option("--discard-work", action="store_true", help="even if it has the only copy of a file"),
    *PLACE,
    JSON,
)
def prune(args: Args) -> Result:
    """Drop an ended run, with its saved files and scratch copies."""
    found = find(args)
    rolebound.prune(
        found.id, store=found.store, workspace=found.workspace, discard_work=args.discard_work
    )
    found.place.forget(found.id)
    return Result(f"Run {found.id} was pruned.", {"run_id": found.id})
