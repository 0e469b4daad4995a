"""Which of a run's saved files exist nowhere else."""

from __future__ import annotations

import os

from ._repository import Repository
from ._saved_files import saved_files
from ._saved_work import refs_of
from ._stashes import stashes


def only_copies(repository: Repository, run_id: str) -> list[str]:
    """Paths whose saved content is in no branch, tag or stash, nor in place in the work tree."""
    blobs = _blobs_only_saved(repository, run_id)
    there = repository.system.stat(repository.top, set(blobs.values()))
    files = [path for path, found in there.items() if not (found.is_folder or found.target)]
    in_place = set(repository.objects.hash_raw(files).values())
    return sorted({path for name, path in blobs.items() if name not in in_place})


def _blobs_only_saved(repository: Repository, run_id: str) -> dict[str, str]:
    """The blobs that only the run's refs hold, each with its path."""
    # Other runs' refs do not count, as they may be pruned too.
    ours = (
        f"--exclude={refs_of(run_id)}/files/*",
        "--exclude=*.modes",
        f"--glob={refs_of(run_id)}/*",
    )
    others = ("--exclude=refs/rolebound/*", "--all", *stashes(repository))
    # Git leaves out only what the two sides share where they part, so each is listed.
    theirs = _objects(repository, *others, "--not", *ours)
    saved = _objects(repository, *ours, "--not", *others)
    request = b"".join(name + b"\n" for name in saved if name not in theirs)
    kinds = repository.git("cat-file", "--batch-check", stdin=request)
    return {
        name.decode(): os.fsdecode(saved[name])
        for name, kind, _ in map(bytes.split, kinds.splitlines())
        if kind == b"blob"
    }


def only_copies_of_files(repository: Repository, run_id: str) -> set[str]:
    """The absolute paths of the files that were saved singly, and are not back in place."""

    def in_place(path: str, blob: str) -> bool:
        found = repository.system.stat("", [path]).get(path)
        return bool(found and found.is_file) and repository.objects.hash_raw([path])[path] == blob

    return {path for path, blob in saved_files(repository, run_id) if not in_place(path, blob)}


def _objects(repository: Repository, *revisions: str) -> dict[bytes, bytes]:
    rows = repository.git("rev-list", "--objects", *revisions).splitlines()
    return {name: path for name, _, path in (row.partition(b" ") for row in rows) if path}
