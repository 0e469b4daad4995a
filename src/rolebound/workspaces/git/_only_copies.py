"""Which of a run's saved files exist nowhere else."""

from __future__ import annotations

import os

from ._claim import safe_name
from ._repository import Repository


def only_copies(repository: Repository, run_id: str) -> list[str]:
    """Paths whose saved content is in no branch, tag or stash, nor in place in the work tree."""
    # Other runs' refs do not count, as they may be pruned too.
    ours = f"--glob=refs/rolebound/{safe_name(run_id)}/*"
    others = ("--not", "--exclude=refs/rolebound/*", "--all")
    rows = repository.git("rev-list", "--objects", ours, *others).splitlines()
    named = {row.partition(b" ")[0]: row.partition(b" ")[2] for row in rows if b" " in row}
    kinds = repository.git("cat-file", "--batch-check", stdin=b"".join(n + b"\n" for n in named))
    blobs = {
        name.decode(): os.fsdecode(named[name])
        for name, kind, _ in map(bytes.split, kinds.splitlines())
        if kind == b"blob"
    }
    there = repository.machine.stat(repository.top, set(blobs.values()))
    files = [path for path, found in there.items() if not (found.is_folder or found.target)]
    in_place = set(repository.hash_raw(files).values())
    return sorted({path for name, path in blobs.items() if name not in in_place})
