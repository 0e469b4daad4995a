"""Merging trees file by file, without running the project's merge drivers."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ._entries import Entry, is_file
from ._repository import Repository
from ._system import token

Side = Literal["ours", "theirs"]


class Merged(NamedTuple):
    tree: str
    conflicts: frozenset[str]


def merge(repository: Repository, *, base: str, ours: str, theirs: str, favour: Side) -> Merged:
    """The tree with both sides' changes. Where they conflict, the favoured side's stand."""
    our_changes = repository.objects.diff(base, ours)
    if not our_changes:
        return Merged(theirs, frozenset())
    entries, conflicts = {}, set()
    for path, (old, their) in repository.objects.diff(base, theirs).items():
        our = our_changes[path].new if path in our_changes else old
        if our in (old, their):
            entries[path] = their
            continue
        entries[path], clean = _merge_file(repository, old, our, their, favour)
        if not clean:
            conflicts.add(path)
    return Merged(repository.objects.amend(ours, entries), frozenset(conflicts))


def _merge_file(
    repository: Repository, old: Entry | None, our: Entry | None, their: Entry | None, favour: Side
) -> tuple[Entry | None, bool]:
    """The merged file, and whether it merged cleanly."""
    favoured = our if favour == "ours" else their
    if not (old and our and their and all(map(is_file, (old, our, their)))):
        return favoured, False
    texts = [repository.git("cat-file", "blob", entry.id) for entry in (our, old, their)]
    if any(b"\0" in text for text in texts):
        return favoured, False
    results = _merge_texts(repository, texts)
    blob = repository.objects.write_blob(results[favour])
    mode = their.mode if our.mode == old.mode else our.mode
    return Entry(mode, blob), results["ours"] == results["theirs"]


def _merge_texts(repository: Repository, texts: list[bytes]) -> dict[str, bytes]:
    """Our text, the old one and theirs, merged once in favour of each side."""
    files = {f"{repository.home}/tmp/{token()}": text for text in texts}
    try:
        repository.system.write(files)
        return {
            side: repository.git("merge-file", "--stdout", f"--{side}", *files)
            for side in ("ours", "theirs")
        }
    finally:
        repository.system.remove(files)
