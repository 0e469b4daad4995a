"""Git's locks on the user's index and branch, taken so that a crash does not leave them stuck."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rolebound._host_name import is_this_host, this_host
from rolebound.errors import WorkspaceError

from ._plumbing import line
from ._repository import Repository

_NOTE = "rolebound/committing"
_HELD_BY = "held-by-rolebound-on-"
_LONGEST_REF_UPDATE = 1.0


@contextmanager
def users_index(repository: Repository) -> Iterator[str]:
    """A copy of the user's index that replaces it at the end, under git's own lock.

    The lock is a symbolic link that names us, so that one left by a crash is known to be ours.
    """
    system, index = repository.system, f"{repository.git_dir}/index"
    with system.lock(f"{repository.home}/writing.lock"):
        _mend(repository)
        try:
            system.link({f"{index}.lock": _HELD_BY + this_host()})
        except OSError as error:
            raise WorkspaceError(
                f"Cannot take {index}.lock: {error}. If no git command is running, remove it."
            ) from error
        try:
            with repository.temporary_index(index) as copy:
                yield copy
                system.rename(copy, index)
        finally:
            system.remove([f"{index}.lock"])


@contextmanager
def committing(repository: Repository) -> Iterator[None]:
    """Leave a note while `git commit` runs, by which its locks are known if it is killed."""
    with repository.system.lock(f"{repository.home}/writing.lock"):
        repository.system.write({f"{repository.git_dir}/{_NOTE}": b""})
        try:
            yield
        finally:
            _mend(repository)


def drop_our_stale_locks(repository: Repository) -> None:
    if repository.system.stat(repository.git_dir, ["index.lock", _NOTE]):
        with repository.system.lock(f"{repository.home}/writing.lock", wait=False) as nobody_else:
            if nobody_else:
                _mend(repository)


def _mend(repository: Repository) -> None:
    system, git_dir = repository.system, repository.git_dir
    found = system.stat(git_dir, ["index.lock", _NOTE])
    if "index.lock" in found and _is_ours(found["index.lock"].target):
        system.remove([f"{git_dir}/index.lock"])
    if note := found.get(_NOTE):
        branch = line(system.read(f"{git_dir}/HEAD") or b"").removeprefix("ref: ")
        names = [f"{git_dir}/HEAD.lock"[1:], f"{repository.common_dir}/{branch}.lock"[1:]]
        if locks := {n: s for n, s in system.stat("", names).items() if s.ctime >= note.ctime}:
            time.sleep(_LONGEST_REF_UPDATE)  # One that a live git holds is gone by then.
            system.remove(f"/{n}" for n, s in system.stat("", locks).items() if s == locks[n])
        system.remove([f"{git_dir}/{_NOTE}"])


def _is_ours(link: str) -> bool:
    return link.startswith(_HELD_BY) and is_this_host(link.removeprefix(_HELD_BY))
