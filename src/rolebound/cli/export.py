"""`rolebound export`: copy a run to another store."""

from __future__ import annotations

from rolebound import stores
from rolebound.cli._command import JSON, RUN, RUN_OPTIONS, Args, Result, UsageError, command, option
from rolebound.cli._lookup import find_run

_SAVED_WORK = {"GitWorkspace": "saved-work.bundle", "FolderWorkspace": "saved-work.tar"}


@command(
    RUN,
    option("--to", required=True, metavar="URL", help="a store, such as jsonl:///FOLDER"),
    *RUN_OPTIONS,
    JSON,
)
def export(args: Args) -> Result:
    """Copy a run's journal, stored output and saved work to another store.

    Saved work goes on the run's shelf as saved-work.bundle, or from a plain folder saved-work.tar.
    In any clone, get it back with: git fetch BUNDLE 'refs/rolebound/*:refs/rolebound/*'
    """
    if args.to == "memory:":
        raise UsageError("A memory store ends with this command. Use jsonl:///FOLDER.")
    found = find_run(args)
    target = found.catalog.store(args.to)
    stores.copy_run(found.id, found.store, target)
    url = getattr(target, "url", None)  # Unlike what was typed, it holds no password.
    text, key = f"Run {found.id} is in {url}.", None
    if archive := found.workspace.export_saved(found.id):
        key = _SAVED_WORK[type(found.workspace).__name__]
        target.put(found.id, key, archive)
        text += f" Its saved work is {key}, on its shelf there."
    return Result(text, {"run_id": found.id, "store": url, "saved_work": key})
