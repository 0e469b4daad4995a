"""Exporting a run, or moving it to another store."""

import os

from rolebound.errors import ConflictError, StoreError
from rolebound.ports import Store


def move_run(run_id: str, source: Store, target: Store) -> None:
    """Copy a run that has ended, then drop it from `source`.

    Args:
        run_id: The run.
        source: The store that has it.
        target: The store to move it to.

    Raises:
        StoreError: The run has not ended or is not in `source`, or the two are one store.
        ConflictError: The target has an entry for this run that the source has not.
    """
    entries = source.read(run_id)
    if entries and entries[-1].status in ("running", "waiting"):
        raise StoreError(f"Run {run_id!r} is {entries[-1].status}, so it may still be written to.")
    copy_run(run_id, source, target)
    # Two URLs can name one store. Only a value that one has and the other lacks tells them apart.
    probe = f"move:{os.urandom(8).hex()}"
    target.put(probe, "probe", b"")
    same = source.get(probe, "probe") is not None
    target.delete(probe)
    if same:
        raise StoreError(f"The source and the target are one store. Run {run_id!r} stays there.")
    source.delete(run_id)


def copy_run(run_id: str, source: Store, target: Store) -> None:
    """Bring `target` up to date with a run's journal and shelf in `source`.

    It can be repeated, such as after a crash.

    Args:
        run_id: The run.
        source: The store that has it.
        target: The store to copy it to.

    Raises:
        StoreError: The source has no such run.
        ConflictError: The target has an entry for this run that the source has not. Nothing is
            changed.
    """
    entries, there = source.read(run_id), target.read(run_id)
    if not entries:
        raise StoreError(f"The source has no run {run_id!r} to copy.")
    for entry in there:
        if entry.position >= len(entries) or entry != entries[entry.position]:
            raise ConflictError(
                f"The target's run {run_id!r} differs from the source's at position "
                f"{entry.position}. Nothing was copied."
            )
    # The shelf goes first, so that no entry ever refers to a value that is not there.
    for key in source.keys(run_id):
        if (data := source.get(run_id, key)) is not None:
            target.put(run_id, key, data)
    for entry in entries[len(there) :]:
        target.append(run_id, entry)
