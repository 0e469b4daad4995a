"""Which files of a checkout are no longer as they were when it was made."""

from __future__ import annotations

from rolebound.workspaces._paths import under

from ._entries import is_gitlink
from ._plumbing import split
from ._scanner import Scanner

Differences = tuple[set[str], set[str]]
"""The files that were changed or deleted, and those that were created, from the top."""


def in_work_tree(scanner: Scanner, tree: str) -> Differences:
    """Against `tree`, which is what the work tree held."""
    changed, created = set(), set()
    for path, (old, new) in scanner.repository.objects.diff(tree, scanner.scan().tree).items():
        if is_gitlink(old) or is_gitlink(new):
            continue
        if old is None:
            created.add(path)
        elif new is None or new.id != old.id:
            changed.add(path)
    return changed, created


def in_copy(scanner: Scanner, slot: str, top: str) -> Differences:
    """Against the index from which the copy was filled. Git reads only files that were touched."""
    listed = scanner.private_git.run(
        *("ls-files", "-zt", "--modified", "--others", f"--exclude-from={slot}/site/ignore"),
        index=f"{slot}/index",
        work_tree=top,
        config=["core.filemode=false"],
    )
    rows = [(row[0], row[2:]) for row in split(listed) if not row.endswith("/")]
    changed = {path for tag, path in rows if tag != "?"}
    # A link that named the work tree was pointed at the copy, and no command did that.
    found = scanner.system.stat(top, changed)
    changed -= {path for path in found if under(found[path].target, [top])}
    submodules = scanner.system.stat(top, [f"{p}/.git" for p in found if found[p].is_folder])
    changed -= {path.removesuffix("/.git") for path in submodules}
    return changed, {path for tag, path in rows if tag == "?"}
