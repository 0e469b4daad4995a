"""A merge, a rebase or the like that git is in the middle of."""

from __future__ import annotations

from collections.abc import Sequence

from rolebound.errors import WorkspaceError

from ._repository import Repository


def unfinished(repository: Repository) -> str:
    """The operation that git is in the middle of, if any."""
    operations = {
        "MERGE_HEAD": "merge",
        "rebase-merge": "rebase",
        "rebase-apply": "rebase or `git am`",
        "CHERRY_PICK_HEAD": "cherry-pick",
        "REVERT_HEAD": "revert",
        "sequencer": "cherry-pick or revert",
    }
    found = repository.system.stat(repository.git_dir, operations)
    return next((operations[name] for name in found), "")


def refuse_unfinished(repository: Repository, unmerged: Sequence[str] = ()) -> None:
    """Raise if git is in the middle of something that a person has to finish."""
    if operation := unfinished(repository):
        raise WorkspaceError(
            f"A {operation} is in progress in {repository.top}. Finish or abort it first."
        )
    if unmerged:
        raise WorkspaceError(
            f"{repository.top} has unmerged paths, such as {unmerged[0]}. Resolve them first."
        )
