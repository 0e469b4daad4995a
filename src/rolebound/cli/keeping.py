"""`export` and `prune`."""

from __future__ import annotations

from rolebound import stores
from rolebound.cli.commands import JSON, PLACE, RUN, Args, Result, UsageError, command, option
from rolebound.cli.finding import find
from rolebound.driver import pruning


@command(
    RUN,
    option("--to", required=True, metavar="URL", help="a store, such as jsonl:///FOLDER"),
    *PLACE,
    JSON,
)
def export(args: Args) -> Result:
    """Copy a run's journal and stored output to another store."""
    if args.to == "memory:":
        raise UsageError("A memory store ends with this command. Use jsonl:///FOLDER.")
    found = find(args)
    target = found.place.store(args.to)
    stores.copy_run(found.id, found.store, target)
    url = getattr(target, "url", None)  # Unlike what was typed, it holds no password.
    return Result(f"Run {found.id} is in {url}.", {"run_id": found.id, "store": url})


@command(
    option("run", metavar="RUN", help="its id"),
    option("--discard-work", action="store_true", help="even if it has the only copy of a file"),
    *PLACE,
    JSON,
)
def prune(args: Args) -> Result:
    """Drop an ended run, with its saved files and scratch copies."""
    found = find(args)
    workspace = type(found.place.workspace)(found.root)
    pruning.prune(found.id, store=found.store, workspace=workspace, discard_work=args.discard_work)
    # What `start` noted, unless another run of the same id lives there.
    if found.place.home.exists() and not found.place.store().read(found.id, 0, 1):
        found.place.store().delete(found.id)
    return Result(f"Run {found.id} was pruned.", {"run_id": found.id})
