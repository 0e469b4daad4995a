"""The stash entries that were there when a run began."""

from __future__ import annotations

from shlex import quote

from rolebound.ports import Saved

from ._plumbing import line
from ._repository import Repository
from ._saved_work import keep, refs_of


def stashes(repository: Repository) -> dict[str, str]:
    """Each entry's commit with its tree, newest first."""
    args = ("--walk-reflogs", "--no-show-signature", "--format=%H %T", "--ignore-missing")
    words = line(repository.git("log", *args, "refs/stash", "--")).split()
    return dict(zip(words[::2], words[1::2], strict=True))


def save_stashes(repository: Repository, run_id: str) -> dict[str, Saved]:
    saved = {}
    for commit, tree in stashes(repository).items():
        ref = f"{refs_of(run_id)}/stashes/{commit[:12]}"
        recover = f"git -C {quote(repository.top)} stash apply {ref}"
        saved[commit] = Saved(tree=tree, ref=ref, recover=recover)
    if saved:
        keep(repository, {stash.ref: commit for commit, stash in saved.items()})
    return saved
