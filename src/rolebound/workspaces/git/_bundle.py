"""A run's saved work as a git bundle."""

from __future__ import annotations

from ._plumbing import line
from ._repository import Repository
from ._saved_work import refs_of


def bundle(repository: Repository, run_id: str) -> bytes | None:
    """The run's refs, less the history that a clone has. None if that leaves nothing."""
    revisions = [f"--glob={refs_of(run_id)}/*", "--not", *_in_a_clone(repository, run_id)]
    if not repository.git("rev-list", "--max-count=1", *revisions):
        return None
    return repository.git("bundle", "create", "--quiet", "-", *revisions)


def _in_a_clone(repository: Repository, run_id: str) -> list[str]:
    """What has been pushed; with no remote, the starting commit if a branch still holds it."""

    def tips(*args: str) -> list[str]:
        return line(repository.git("for-each-ref", "--format=%(objectname)", *args)).split()

    if tips("--count=1", "refs/remotes/"):
        return ["--remotes"]
    starts = tips(f"{refs_of(run_id)}/base-*")
    return [start for start in starts if tips(f"--contains={start}", "refs/heads/")]
