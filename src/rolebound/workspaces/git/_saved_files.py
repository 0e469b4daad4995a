"""Saving single files that belong to no tree of the project, such as one outside the work tree."""

from __future__ import annotations

import json
import os
from collections.abc import Collection
from shlex import quote

from rolebound.ports import Saved

from ._claim import safe_name
from ._plumbing import line
from ._repository import Repository
from ._saved_work import keep, refs_of
from ._scanner import LARGEST_UNTRACKED, Scanner


def save_file(
    repository: Repository, run_id: str, name: str, data: bytes, mode: int, label: str
) -> Saved:
    """Commit the file alone. The message holds its path and mode, which a tree cannot."""
    permissions = f"{mode & 0o7777:04o}"
    blob = repository.objects.write_blob(data)
    tree = line(repository.git("mktree", stdin=f"100644 blob {blob}\tcontent\n".encode()))
    details = json.dumps({"path": name, "mode": permissions})
    message = f"Saved by rolebound: {safe_name(label)}\n\n{details}"
    digest = repository.digest(os.fsencode(blob + details))
    ref = f"{refs_of(run_id)}/files/{safe_name(label)}-{digest[:12]}"
    keep(repository, {ref: repository.objects.commit_tree(tree, None, message)})
    steps = [
        f"cd {quote(repository.top)}",
        "umask 077",
        f"mkdir -p {quote(os.path.dirname(name))}",
        f"git cat-file blob {ref}:content > {quote(name)}",
        f"chmod {permissions} {quote(name)}",
    ]
    return Saved(tree=tree, ref=ref, recover=f"({' && '.join(steps)})")


def save_local_settings(scanner: Scanner, run_id: str, paths: Collection[str]) -> dict[str, Saved]:
    """No snapshot holds these, so they would otherwise be lost to a worker's `git clean`."""
    repository, saved = scanner.repository, {}
    for path, found in scanner.present(paths).items():
        name = f"{repository.top}/{path}"
        if found.is_file and found.size <= LARGEST_UNTRACKED:
            data = repository.system.read(name) or b""
            saved[path] = save_file(repository, run_id, name, data, found.mode, "settings")
    return saved


def saved_files(repository: Repository, run_id: str) -> list[tuple[str, str]]:
    """The absolute path and the blob of each file that the run saved in this way."""
    rows = repository.git("for-each-ref", "--format=%(tree) %(body)", f"{refs_of(run_id)}/files/")
    pairs = (row.split(" ", 1) for row in line(rows).splitlines() if row)
    return [
        (json.loads(details)["path"], repository.objects.entries(tree)["content"].id)
        for tree, details in pairs
    ]
